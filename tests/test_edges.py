"""Kinks at ties, zeros, and integer functions at their edges: `diff`, `lambdify` and `prove` against plain loops."""

from contextlib import suppress

import mpmath
import pytest
import sympy as sp
from hypothesis import assume, given
from hypothesis import strategies as st

from derivations import ModelError, diff, partial, prove
from numeric import lambdify
from tests.algebra.formulas import N, i, u, v, value, x, y
from tests.algebra.properties import RANDOMS, examples
from tests.campaign.claims import total
from tests.campaign.compiled import wrong_number
from tests.campaign.families import FAMILIES
from tests.campaign.oracle import truth
from tests.loops import entries

a, b = sp.symbols("a b", integer=True)
each_kind = pytest.mark.parametrize("kind", ["kinks", "zeros", "integers"])
FEW = st.sampled_from([0, 0, 1, -1, 2])
"""Values among which ties are common."""
QUARTERS = st.integers(-40, 40).map(lambda number: number / 4)


@each_kind
@examples(40)
@given(RANDOMS)
def test_a_compiled_formula_is_right_wherever_it_has_a_value(kind, random):
    identity, _ = FAMILIES[kind].draw(random)
    assert wrong_number(identity, random) is None, identity.compiled


@each_kind
@examples(12)
@given(RANDOMS)
def test_a_true_claim_is_not_refuted(kind, random):
    identity, _ = FAMILIES[kind].draw(random)
    assert truth(identity, random, enough=4) is not False
    assert prove(identity.left, identity.right).verdict != "refuted", str(identity)


@each_kind
@examples(25)
@given(RANDOMS)
def test_a_false_claim_is_neither_proved_nor_tested(kind, random):
    mutant = random.choice(FAMILIES[kind].draw(random)[1])
    assume(truth(mutant, random) is False)
    assert prove(mutant.left, mutant.right).verdict in ("refuted", "skipped"), str(mutant)


def _kinked(parts):
    """Any nest of kinks, with no thought for whether they cancel."""
    pairs = st.tuples(parts, parts)
    return st.one_of(
        st.builds(lambda kind, pair: kind(*pair), st.sampled_from([sp.Add, sp.Mul]), pairs),
        st.builds(lambda kind, pair: kind(*pair, evaluate=False), st.sampled_from([sp.Max, sp.Min]), pairs),
        st.builds(lambda kind, part: kind(part, evaluate=False), st.sampled_from([sp.Abs, sp.sign]), parts),
        parts.map(lambda part: -part),
    )


@examples(60)
@given(st.recursive(st.sampled_from([u, u, v, u - 1, 2 * u, u - v, sp.S.Zero, sp.S.One]), _kinked, max_leaves=5))
def test_a_nest_of_kinks_has_its_true_derivative_at_every_tie(formula):
    slope = lambdify([u, v], diff(formula, u))
    for at in ((first, second) for first in (-1, 0, 1) for second in (-1, 0, 1)):
        if (expected := value(partial(formula, u), dict(zip((u, v), at, strict=True)))) is not None:
            assert slope(*at) == pytest.approx(float(expected), abs=1e-12), at


@pytest.fixture(scope="module")
def cross_entropy():
    score = u * x[i]
    loss = total(sp.Max(score, 0) - score * y[i] + sp.log(1 + sp.exp(-abs(score))), i)
    return partial(loss, u), lambdify([u, x, y], diff(loss, u))


@given(FEW, st.lists(st.tuples(FEW, st.integers(0, 1)), min_size=1, max_size=4))
def test_the_stable_cross_entropy_has_its_true_gradient_at_ties(cross_entropy, weight, data):
    gradient, compiled = cross_entropy
    inputs, targets = zip(*data, strict=True)
    expected = value(gradient, {N: len(data), u: weight, x: entries(inputs), y: entries(targets)})
    assert compiled(weight, inputs, targets) == pytest.approx(float(expected), abs=1e-12)


@pytest.fixture(scope="module")
def compiled():
    """The function of two whole numbers or of two reals, compiled once."""
    functions = {}
    return lambda formula, *names: functions.get(formula) or functions.setdefault(formula, lambdify(names, formula))


@given(st.integers(-25, 50), st.integers(-5, 25))
def test_a_binomial_coefficient_of_whole_numbers_is_exact(compiled, n, k):
    formula = sp.binomial(a, b)
    expected = value(formula, {a: n, b: k}, decades=4)
    assume(expected is not None and abs(expected) < 2**53)
    assert compiled(formula, a, b)(n, k) == int(expected)


@pytest.mark.parametrize("formula", [sp.binomial(u, v), sp.factorial(u + v), sp.gamma(u) / sp.gamma(v)], ids=str)
@given(QUARTERS, QUARTERS)
def test_gamma_and_its_relatives_are_right_on_both_sides_of_their_poles(compiled, formula, first, second):
    expected = value(formula, {u: first, v: second})
    assume(expected is not None)
    assert compiled(formula, u, v)(first, second) == pytest.approx(float(expected), rel=1e-11, abs=0)


@pytest.mark.parametrize("formula", [sp.Mod(a, b), sp.Mod(a**3, b), sp.floor(a / b), sp.Mod(a * b + 1, 7)], ids=str)
@given(st.integers(-(2**62), 2**62) | st.integers(-5000, 5000), st.integers(-120, 120).filter(bool))
def test_a_remainder_is_exact_or_refused_as_too_large(compiled, formula, number, modulus):
    with mpmath.workdps(100):
        expected = int(value(formula, {a: number, b: modulus}, decades=10))
    with suppress(*[ModelError] * (abs(number) > 5000)):
        assert int(compiled(formula, a, b)(number, modulus)) == expected
