"""Solving, matching coefficients, induction and minimising: the results that are more than a chain of equals."""

from contextlib import suppress

import pytest
from sympy import Eq, Ne, Piecewise, cos, sqrt

from derivations import (
    Derivation,
    ModelError,
    Verdict,
    arrays,
    at,
    expect,
    for_all,
    indices,
    partial,
    prove,
    reals,
    remainder,
    total,
    unknown,
)
from tests.proofs.symbols import A, M, N, a, b, i, j, lam, t, u, w, x

c = arrays("c")
n, m = indices("n", M, first=0), indices("m", M - 1, first=0)
y, y0, y1 = unknown("y", u), unknown("y_0", u), unknown("y_1", u, lam)
MEAN = expect(t, t, given=u)


def assert_not_proved(attempt):
    """Declining with an error is as sound as a weaker verdict."""
    with suppress(ModelError):
        result = attempt()
        assert result.verdict != Verdict.PROVED, f"{result.left} = {result.right}"


def test_solve_for_a_stationary_point(proof):
    result = proof.solve(partial(total((x[i] - a) ** 2, i) + lam * a**2, a), a, expected=total(x[i], i) / (N + lam))
    assert (result.left, result.verdict) == (a, Verdict.PROVED)


@pytest.mark.parametrize("factor", [a, a**2, a - 1, total(x[i], i), total(x[i] ** 2, i), N - 1, cos(a) + 1], ids=str)
def test_solve_with_a_factor_that_may_be_zero_is_conditional(proof, factor):
    result = proof.solve(factor * u - b, u)
    assert (result.verdict, result.conclusion) == (Verdict.CONDITIONAL, ())
    assert result.message.endswith("≠ 0")


def test_solve_cites_why_the_factor_is_not_zero(proof):
    nonzero = proof.assume(Ne(a, 0))
    result = proof.solve(a * u - b, u)
    assert (result.right, result.verdict, result.uses) == (b / a, Verdict.PROVED, (nonzero,))
    assert proof.solve(a * b * u - 1, u).verdict == Verdict.CONDITIONAL


@pytest.mark.parametrize("expr", [u**2 - 1, u**2 - u, u * cos(u), total(A[i, j] * x[j], j) - 1], ids=str)
def test_solve_does_not_lose_a_root(proof, expr):
    assert_not_proved(lambda: proof.solve(expr, u if expr.has(u) else x[i]))


def test_solve_with_a_wrong_expected_root(proof):
    assert proof.solve(2 * u - b, u, expected=2 * b).verdict == Verdict.REFUTED


def test_match_finds_each_unknown_in_turn(proof):
    p, q = reals("p q")
    same = proof.match((u + p) ** 2 + q, u**2 + a * u + b, every=u)
    assert same.find(p, title="The shift", label="1.1") == a / 2
    assert prove(same.find(q, expected=b - a**2 / 4), b - a**2 / 4)
    assert [result.verdict for result in proof.record.results] == [Verdict.PROVED, Verdict.PROVED]
    assert all(len(result.uses) == 1 for result in proof.record.results)


def test_match_entries_of_an_array(proof):
    assert proof.match(total(c[i] * lam * x[i], i), total(w[i] * x[i], i), every=x[i]).find(c[i]) == w[i] / lam
    assert proof.record.results[0].verdict == Verdict.PROVED


def test_match_does_not_build_on_an_uncertain_value(proof):
    p, q = reals("p q")
    same = proof.match(p * (a * u + 1) + q, u, every=u)
    same.find(p)
    assert proof.record.results[0].verdict == Verdict.CONDITIONAL
    with pytest.raises(ModelError, match="cannot go on to q"):
        same.find(q)


def test_match_needs_a_variable_that_is_free(proof):
    proof.assume(Eq(total(x[i], i), 1))  # So w = 1 meets the requirement.
    with suppress(ModelError):
        proof.match(total(w[i] * x[i], i), 1, every=x[i]).find(w[i])
    assert not any(result.succeeded and result.right == 0 for result in proof.record.results)


def recurrence(proof, following, index=m):
    proof.assume(Eq(c[0], 1))
    rule = proof.assume(Eq(c[index + 1], following))
    return proof.calculate(c[index + 1]).use(rule).conclude()


@pytest.mark.parametrize(
    ("following", "closed"), [(a * c[m], a**n), (c[m] + b, 1 + n * b), (2 * c[m] + 1, 2 ** (n + 1) - 1)], ids=str
)
def test_induct_finds_a_closed_form(proof, following, closed):
    result = proof.induct(c[n], recurrence(proof, following), expected=closed)
    assert result.verdict == Verdict.PROVED, result.message
    assert len(result.uses) == 2


def test_induct_with_a_wrong_expected_formula(proof):
    assert proof.induct(c[n], recurrence(proof, 2 * c[m]), expected=2 ** (n + 1)).verdict == Verdict.REFUTED


@pytest.mark.parametrize("index", [indices("m", M - 2, first=0), indices("m", M - 1), indices("m", N - 1, first=0)])
def test_induct_needs_a_recurrence_over_the_whole_range(proof, index):
    with pytest.raises(ModelError, match="the recurrence must give"):
        proof.induct(c[n], recurrence(proof, 2 * c[index], index))


def test_induct_needs_a_recurrence_without_conditions_on_its_index(proof):
    capped = proof.define("c", n, Piecewise((n, n <= 20), (0, True)))
    proof.assume(m < 20)
    step = proof.claim(capped[m + 1], capped[m] + 1)
    assert_not_proved(lambda: proof.induct(capped[n], step))


def test_induct_needs_a_proved_recurrence(proof):
    proof.assume(Eq(c[0], 1))
    assert_not_proved(lambda: proof.induct(c[n], proof.claim(c[m + 1], 2 * c[m])))
    assert_not_proved(lambda: proof.induct(c[n], proof.refute(c[m + 1], 2 * c[m])))


def test_induct_does_not_take_a_recurrence_from_another_derivation(proof):
    foreign = recurrence(Derivation("other"), 2 * c[m])
    proof.assume(Eq(c[0], 1))
    assert_not_proved(lambda: proof.induct(c[n], foreign))


@pytest.mark.parametrize("following", [c[m] ** 2 + 1, (m + 1) * c[m], c[m] + m, sqrt(c[m] + 2)], ids=str)
def test_induct_needs_a_linear_recurrence_with_constant_coefficients(proof, following):
    assert_not_proved(lambda: proof.induct(c[n], recurrence(proof, following)))


def risk(loss):
    return expect(expect(loss, t, given=u), u)


def minimise(proof, objective, **options):
    proof.assume(for_all(y(u), y0(u) + lam * y1(u, lam)))
    return proof.minimise(objective, y0(u), small=lam, **options)


def test_minimise_completes_the_square_and_is_then_known(proof):
    objective = risk((2 * y(u) - t) ** 2) + lam * expect(y(u) ** 2, u)
    result = minimise(proof, objective, expected=MEAN / 2)
    assert result.verdict == Verdict.PROVED, result.message
    later = proof.claim(y(u), MEAN / 2 + remainder(lam))
    assert later.verdict == Verdict.PROVED
    assert set(later.uses) >= set(result.uses)


def test_failed_minimiser_is_not_then_known(proof):
    assert minimise(proof, risk((y(u) - t) ** 2), expected=2 * MEAN).verdict == Verdict.REFUTED
    assert proof.claim(y0(u), MEAN).verdict == Verdict.REFUTED


@pytest.mark.parametrize(
    "loss",
    [
        -((y(u) - t) ** 2),
        a * (y(u) - t) ** 2,
        y(u) * t,
        (y(u) - t) ** 4,
        (y(u) - t) ** 2 + y(u) ** 3,
        (y(u) - t) ** 2 + cos(y(u)),
        (y(u) - t) ** 2 + partial(y(u), u) ** 2,
        (y(u) - t) ** 2 + y(0) ** 2,
        (y(u) - t) ** 2 + y(-u) ** 2,
        (y(u) - t) ** 2 + y(u) ** 2 / lam,
    ],
    ids=str,
)
def test_minimise_needs_a_convex_quadratic_in_one_value(proof, loss):
    assert_not_proved(lambda: minimise(proof, risk(loss)))


@pytest.mark.parametrize(
    "condition",
    [for_all(y(0), 0), y(u) > 0, Eq(expect(y(u), u), 0), Eq(at(partial(y0(u), u), u, 0), 0), for_all(y1(u, lam), 0)],
    ids=str,
)
def test_minimise_refuses_other_conditions_on_the_function(proof, condition):
    proof.assume(condition)
    with pytest.raises(ModelError, match="must be free of other conditions"):
        minimise(proof, risk((y(u) - t) ** 2))
