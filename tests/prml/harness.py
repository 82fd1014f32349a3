"""Run one numeric check twice: on a script's derived formula, which must pass, and on a planted slip, which must not.

A check is a function of the formula and of Hypothesis's `draw`. It raises `Mismatch` or `Inconclusive`, or returns.
"""

from collections import Counter
from functools import cache

import numpy as np
import pytest
import sympy as sp
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from derivations import Verdict, prove, substitute
from numeric import gradcheck, lambdify
from numeric.strategies import inputs
from numeric.terms.binders import free
from numeric.terms.nodes import AtInfinity, MomentRemainder, Remainder

_SHARE_OF_EXAMPLES = 1 / 8
"""One draw costs many evaluations, so a check takes only this share of the profile's examples."""


class Mismatch(AssertionError):
    """The numbers contradict the formula."""


class Inconclusive(Exception):
    """This draw shows nothing either way."""


def holds(check, *, shrink=True):
    """Run `check(draw)` on many draws. None may fail, and most must be conclusive."""
    outcomes = Counter()

    @settings(
        max_examples=int(settings().max_examples * _SHARE_OF_EXAMPLES),
        phases=[Phase.generate, Phase.shrink] if shrink else [Phase.generate],
        report_multiple_bugs=False,
    )
    @given(st.data())
    def run(data):
        try:
            check(data.draw)
        except Inconclusive as reason:
            outcomes[str(reason)] += 1
        else:
            outcomes["passed"] += 1

    run()
    assert outcomes["passed"] > outcomes.total() / 2, f"too few draws were conclusive: {dict(outcomes)}"


def rejects(check):
    with pytest.raises(Mismatch):
        holds(check, shrink=False)


def checks(result, *, slip, claim=None, facts=()):
    """Turn `check(formula, draw)` into two tests of a result, and require that the prover rejects the slip.

    `claim(formula)` gives the two sides to prove, for a result that solves an equation and so is not an identity.
    `facts` are earlier results that it rests on. With either, the derived formula is proved again, as a control.
    The slip keeps the result's remainder. An erratum's right side is a slip already, and its left side the truth.
    """
    truth = result.left if result.erratum else result.right
    slipped = slip + (truth - without_remainder(truth))
    known = [*(assumption.fact for assumption in result.uses if assumption.fact is not None), *facts]

    # No sample can certify that a limit, or a remainder in moments, is wrong.
    caught = Verdict.SKIPPED if sp.Tuple(result.left, truth).has(AtInfinity, MomentRemainder) else Verdict.REFUTED

    def expect_verdict(formula, verdict):
        outcome = prove(*(claim(formula) if claim else (result.left, formula)), given=known)
        assert outcome.verdict == verdict, outcome

    def decorate(check):
        @pytest.mark.parametrize("variant", ["derived", "slip"])
        def test(variant):
            if variant == "derived":
                holds(lambda draw: check(truth, draw))
                assert result.succeeded, result.message
                if claim or facts:
                    expect_verdict(truth, Verdict.PROVED)
            else:
                rejects(lambda draw: check(slipped, draw))
                expect_verdict(slipped, caught)

        test.result = result
        return test

    return decorate


def result_for(script, unknown):
    """The result that finds an unknown, of which `Matching.find` returns only the value."""
    (result,) = (result for result in script.proof.record.results if result.left == unknown)
    return result


def without_remainder(formula):
    return sp.Add(*(term for term in sp.Add.make_args(formula) if not isinstance(term, Remainder)))


def _output(formula, axes):
    return sp.Eq(sp.IndexedBase("output")[axes], formula, evaluate=False) if axes else formula


@cache
def _concrete(formula, functions):
    return substitute(without_remainder(formula), functions)


def concrete(formula, functions=None):
    """A formula without its remainder, and with each unspecified function replaced."""
    return _concrete(formula, tuple((functions or {}).items()))


@cache
def _compiled(formula, names, axes):
    used = [name for name in names if name in free(formula) or name.is_integer]
    return used, lambdify(used, _output(formula, axes))


def evaluate(formula, values, *axes):
    """The value of the compiled formula, with one axis for each index named. `values` may hold more than it needs."""
    used, function = _compiled(formula, tuple(values), axes)
    return function(*(values[name] for name in used))


@cache
def values_for(*formulas, facts=(), **limits):
    """A strategy for a dictionary with every size, number and array of some formulas."""
    names = sorted((name for name in free(sp.Tuple(*formulas)) if not isinstance(name, sp.Idx)), key=str)
    outputs = [_output(f, tuple(sorted((i for i in free(f) if isinstance(i, sp.Idx)), key=str))) for f in formulas]
    return inputs(names, outputs, given=facts, **limits).map(lambda drawn: dict(zip(names, drawn, strict=True)))


def generator(draw):
    """For checks that need values in general position, where Hypothesis favours zeros and ties."""
    return np.random.default_rng(draw(st.integers(0, 2**32)))


def agree(actual, expected, tolerance=1e-10):
    assert np.shape(actual) == np.shape(expected), (actual, expected)
    if not np.allclose(actual, expected, rtol=tolerance, atol=tolerance):
        raise Mismatch(f"{actual} is not {expected}")


def slopes_agree(function, gradient, point):
    outcome = gradcheck(function, gradient, point)
    if outcome.status == "inconclusive":
        raise Inconclusive(outcome.reason)
    if not outcome.ok:
        raise Mismatch(str(outcome))


def is_gradient(formula, objective, variable, draw, *, axes=(), functions=None, facts=(), scale=2.0):
    """Compare with finite differences of the objective, whose own free indices are `axes`, in a whole array."""
    formula, objective = concrete(formula, functions), concrete(objective, functions)
    values = draw(values_for(objective, formula, facts=facts, scale=scale))
    name, entry = (variable.base, variable.indices) if variable.is_Indexed else (variable, ())
    slopes_agree(
        lambda point: evaluate(objective, values | {name: point}, *axes),
        lambda point: evaluate(formula, values | {name: point}, *axes, *entry),
        values[name],
    )


def gradient_test(result, *, slip, **options):
    """The two tests of a result whose left side is a derivative."""

    @checks(result, slip=slip)
    def test(formula, draw):
        is_gradient(formula, result.left.body, result.left.variable, draw, **options)

    return test


def shrinks_at_order(gap, order, start):
    """Check that `gap(size)` falls like `size ** order`, from its values as the size is halved twice.

    A faster fall is inconclusive: the leading coefficient can be small by chance, but not at most draws.
    """
    gaps = np.array([np.linalg.norm(gap(start / 2**halvings)) for halvings in range(3)])
    if gaps.min() < 1e-14:
        raise Inconclusive("the gap is lost in rounding")
    coarse, fine = np.log2(gaps[:-1] / gaps[1:])
    if abs(coarse - fine) > 0.05:
        raise Inconclusive("the order has not settled")
    if fine < order - 0.5:
        raise Mismatch(f"the gap falls at order {fine:.2f}, not {order}: {gaps}")
    if abs(fine - order) > 0.15:
        raise Inconclusive(f"the order is near {fine:.1f}")
