"""The witness's three ways to integrate, against mpmath."""

import mpmath
import pytest
import sympy as sp
from flint import arb, ctx
from sympy import exp, log, oo

from derivations import integral, reals
from numeric.witness.evaluate import evaluator
from numeric.witness.problem import Problem
from numeric.witness.sample import Recipe, Sample

x = reals("x")


def ball(body, ends, *, certain):
    """The value, and whether it is an estimate."""
    expr = integral(body, x, ends[0], ends[-1])
    with ctx.workprec(256):
        sample = Sample(Problem([expr], []), Recipe(0, {}))
        sample.integrator.certain = certain
        return arb(evaluator(expr)(sample.scope())), sample.integrator.tolerance is not None


def reference(body, ends):
    with mpmath.workdps(20):
        return arb(str(mpmath.quad(sp.lambdify(x, body, "mpmath"), list(map(float, ends)))), 1e-14)


@pytest.mark.parametrize(
    ("body", "ends"),
    [
        (x**3 * exp(x - x**2), (-oo, oo)),
        (x**2 * exp(x - x**2), (-1, 2)),
        (x**2 * exp(3 * x), (-oo, 1)),
        (sp.sqrt(x) * log(x) * exp(-2 * x**3), (0, 1, oo)),
        (log(x) * log(1 - x) * sp.sqrt(1 - x), (0, 1)),
        (abs(x - 1) * exp(-(x**2)), (-oo, 1, oo)),
    ],
)
def test_closed_forms(body, ends):
    value, is_estimate = ball(body, ends, certain=False)
    assert not is_estimate
    assert value.rad() < 1e-60
    assert value.overlaps(reference(body, ends))


@pytest.mark.parametrize(
    ("body", "ends"),
    [
        (sp.sin(3 * x) / (2 + x), (2, -1)),
        (1 / (1 + x**2), (-oo, 0, oo)),
        (log(1 + exp(x)) * exp(-(x**2)), (-oo, 0, oo)),
        (x / (1 + exp(x)), (0, oo)),
        (exp(-(x**4)) * (x - 3), (-oo, 0, 1)),
        (1 / (1 + x**2) ** sp.Rational(3, 2), (1, oo)),
    ],
)
def test_estimates_and_enclosures(body, ends):
    for certain, widest in ((False, 1e-9), (True, 0.02)):
        value, is_estimate = ball(body, ends, certain=certain)
        assert is_estimate != certain
        assert value.rad() < widest
        assert value.overlaps(reference(body, ends))
