"""Each kind of step in a calculation, where it applies and where it must not."""

import pytest
from sympy import Abs, Eq, KroneckerDelta, exp, log, sin, sqrt

from derivations import (
    Derivation,
    ModelError,
    Verdict,
    arrays,
    at,
    expect,
    for_all,
    limit,
    partial,
    product,
    prove,
    remainder,
    total,
)
from numeric.terms.nodes import MomentRemainder
from tests.proofs.symbols import M, N, a, b, h, i, j, lam, t, u, w, x, xi


def proved(calculation):
    result = calculation.conclude()
    assert result.verdict == Verdict.PROVED, result.message
    return result.right


def test_steps_of_ones_own(proof):
    calculation = proof.calculate((a + b) ** 2).equals(a * (a + b) + b * (a + b), "distribute")
    assert calculation.value == a * (a + b) + b * (a + b)
    result = calculation.equals(a**2 + 2 * a * b + b**2).conclude("Square", label="1.1")
    assert (result.left, result.right, result.verdict) == ((a + b) ** 2, a**2 + 2 * a * b + b**2, Verdict.PROVED)
    assert result.chains[0].steps[0].reason == ("distribute",)


def test_wrong_steps_fail_even_if_they_cancel(proof):
    start = total(x[i] + a, i)
    result = proof.calculate(start).equals(total(x[i], i) + a).equals(total(x[i], i) + N * a).conclude()
    assert [step.verdict for step in result.chains[0].steps] == [Verdict.REFUTED, Verdict.REFUTED]
    assert (result.verdict, result.succeeded) == (Verdict.REFUTED, False)


def test_chains_point_at_the_one_wrong_step(proof):
    (chain,) = proof.calculate(2 * (a + b)).equals(2 * a + b).equals(a * (2 + b) + b * (1 - a)).chains()
    assert [step.verdict for step in chain.steps] == [Verdict.REFUTED, Verdict.PROVED]


def test_unfold_opens_the_outermost_or_the_named_definitions(proof):
    inner = proof.define("z", i, w[i] * x[i])
    outer = proof.define("y", (), total(inner[i] ** 2, i))
    assert proved(proof.calculate(outer).unfold()) == total(inner[i] ** 2, i)
    assert proved(proof.calculate(outer).unfold(outer, inner)) == total(w[i] ** 2 * x[i] ** 2, i)
    assert proved(proof.calculate(outer + inner[j]).unfold(inner)) == outer + w[j] * x[j]


def test_use_puts_in_an_assumed_equation(proof):
    normalised = proof.assume(Eq(total(w[i], i), 1))
    result = proof.calculate(a * total(w[j], j)).use(normalised).conclude()
    assert (result.right, result.verdict, result.uses) == (a, Verdict.PROVED, (normalised,))


def test_assumption_of_another_derivation_proves_nothing(proof):
    foreign = Derivation("other").assume(Eq(a, 1))
    assert proof.calculate(a * b).use(foreign).conclude().verdict == Verdict.REFUTED


def test_differentiate_under_a_sum_and_at_a_point(proof):
    along = total(w[i] * partial(total(x[j] ** 2, j), x[i]), i)
    assert proved(proof.calculate(along).differentiate()) == 2 * total(w[i] * x[i], i)
    assert proved(proof.calculate(at(partial(sin(a * u), u), u, 0)).differentiate()) == a


def test_simplify_cancels_and_recognises(proof):
    mean = proof.define("m", (), total(x[i], i) / N)
    assert proved(proof.calculate(total((x[i] + 1) ** 2 - x[i] ** 2 - 1, i) / N).simplify()) == 2 * mean


def test_split_logs_of_positive_factors(proof):
    p = arrays("p", positive=True)
    assert proved(proof.calculate(log(lam * product(p[i], i))).split_logs()) == log(lam) + total(log(p[i]), i)


def test_split_logs_leaves_factors_of_unknown_sign(proof):
    assert proof.calculate(log(product(x[i], i))).split_logs().value == log(product(x[i], i))


def test_limit_needs_a_small_ratio(proof):
    geometric = limit(b + a**M, M)
    with pytest.raises(ModelError, match="cannot take the limit"):
        proof.calculate(geometric).take_limit()
    assert proof.claim(geometric, b).verdict != Verdict.PROVED
    small = proof.assume(Abs(a) < 1)
    result = proof.calculate(geometric).take_limit().conclude()
    assert (result.right, result.verdict, result.uses) == (b, Verdict.PROVED, (small,))


def test_series_keeps_its_remainder(proof):
    calculation = proof.calculate(exp(a * u)).series(u, 3)
    assert calculation.value == 1 + a * u + a**2 * u**2 / 2
    assert proved(calculation) == calculation.value + remainder(u, 3)


@pytest.mark.parametrize(
    ("last", "follows"),
    [(1 + remainder(u), True), (1 + u, False), (1 + u + remainder(u, 3), False), (1 + remainder(u, 2), False)],
    ids=str,
)
def test_remainder_may_grow_but_not_shrink(proof, last, follows):
    result = proof.calculate(exp(u)).series(u, 2).equals(last).conclude()
    assert result.succeeded == follows


def test_no_series_at_a_kink(proof):
    assert proof.claim(Abs(u), remainder(u, 2)).verdict != Verdict.PROVED
    with pytest.raises(ModelError, match="cannot expand in u"):
        proof.calculate(Abs(u)).series(u, 2)


def test_series_under_an_expectation_states_its_bound(proof):
    moments = (proof.assume(Eq(expect(xi, xi), 0)), proof.assume(Eq(expect(xi**2, xi), lam)))
    result = proof.calculate(expect(h(a + xi), xi)).series(xi, 3).average(xi).conclude()
    assert result.verdict == Verdict.PROVED
    assert prove(result.right - MomentRemainder(xi, 3), h(a) + lam / 2 * partial(h(a), a, a))
    *used, bound = result.uses
    assert (tuple(used), bound.fact) == (moments, None)


def test_average_uses_only_the_moments_given(proof):
    proof.assume(Eq(expect(t, t), 0))
    assert proved(proof.calculate(expect((a + t) ** 2, t)).average(t)) == a**2 + expect(t**2, t)


def test_average_over_a_vector(proof):
    proof.assume(Eq(expect(x[i] * x[j], x), lam * KroneckerDelta(i, j)))
    assert proved(proof.calculate(expect(total(w[i] * x[i], i) ** 2, x)).average(x)) == lam * total(w[i] ** 2, i)


def test_in_powers_of_and_name_coefficient(proof):
    calculation = proof.calculate((a + lam * b) * (1 + lam)).in_powers_of(lam)
    assert calculation.value == a + lam * (a + b) + lam**2 * b
    first = calculation.name_coefficient(lam, "c", words="The first-order term")
    assert first.definition.body == a + b
    assert proved(calculation) == a + lam * first + lam**2 * b


def test_drop_keeps_what_is_not_small(proof):
    dropped = proved(proof.calculate(a + u * b + u**2 * h(u) + sin(u) ** 3).drop(remainder(u, 2)))
    assert dropped == a + u * b + remainder(u, 2)
    assert proof.claim(sqrt(lam), remainder(lam)).verdict != Verdict.PROVED


@pytest.mark.parametrize(("left", "right"), [(lam * h(u), remainder(lam)), (partial(h(u), lam), 0)], ids=str)
def test_function_may_depend_on_a_symbol_through_a_fact(proof, left, right):
    proof.assume(for_all(h(u), u / lam))
    assert proof.claim(left, right).verdict != Verdict.PROVED
