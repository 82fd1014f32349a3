"""Integrals in scripts: written, substituted into, simplified, typeset and refused."""

import pytest
import sympy as sp
from sympy import exp, log, oo

import numeric
from derivations import (
    Derivation,
    ModelError,
    Normal,
    diff,
    integral,
    latex,
    partial,
    prove,
    reals,
    simplify,
    substitute,
)

x, y, mu, t = reals("x y mu t")
s = reals("s", positive=True)
f = sp.Function("f")


def test_simplify_gives_closed_forms():
    assert simplify(integral(x**2 * Normal(x, mu, s**2), x)) == mu**2 + s**2
    assert simplify(sp.Integral(x * y, (x, 0, 1), (y, 0, t))) == t**2 / 4
    assert simplify(integral(x + f(x), x, 0, 1)) == sp.Integral(f(x), (x, 0, 1)) + sp.S.Half


def test_simplify_stays_in_the_vocabulary():
    value = simplify(integral(log(x) * exp(-x), x, 0))
    assert float(value) == pytest.approx(-0.5772156649)
    assert prove(integral(log(x) * exp(-x), x, 0), value)


@pytest.mark.parametrize("body", [x, x / (1 + x**2), exp(x**2)])
def test_simplify_gives_no_value_to_a_divergent_integral(body):
    assert simplify(integral(body, x)) == sp.Integral(body, (x, -oo, oo))


def test_substitution_does_not_capture():
    assert simplify(substitute(integral(x * t, x, 0, 1), {t: x})) == x / 2
    assert simplify(substitute(integral(x, x, 0, x), {x: t})) == t**2 / 2


def test_a_bound_letter_loses_a_false_assumption():
    assert prove(integral(s, s, -1, 1), 0)
    assert prove(integral(sp.Abs(s, evaluate=False), s, -1, 1), 0).verdict == "refuted"


def test_a_derivative_in_an_end():
    assert diff(integral(f(x), x, t, 1), t) == -f(t)


def test_a_calculation_states_what_it_assumes():
    proof = Derivation("mean", "The mean")
    slope = partial(integral(exp(t * x) * Normal(x, 0, s), x), t)
    result = proof.calculate(slope).differentiate().integrate().conclude(expected=s * t * exp(s * t**2 / 2))
    assert result.verdict == "proved"
    assert any("integrable bound" in str(assumption.words) for assumption in result.uses)


def test_typesetting():
    assert latex(integral(x + 1, x, -oo, t)) == r"\int_{-\infty}^t (x + 1)\,\mathrm{d}x"


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: integral(x, x + 1), "needs a symbol"),
        (lambda: integral(x, sp.Symbol("n", integer=True)), "use a real symbol"),
        (lambda: integral(x, x, "0", 1), "expected a SymPy expression"),
        (lambda: simplify(sp.Integral(x, x)), "needs two limits"),
        (lambda: numeric.lambdify([t], integral(x, x, 0, t)), "must be worked out first"),
        (lambda: diff(integral(sp.sign(x - t), x, 0, 1), t), "moves a jump"),
        (lambda: Derivation("d", "D").calculate(integral(f(x), x)).integrate(), "no integral with a known"),
    ],
)
def test_refusals(attempt, message):
    with pytest.raises(ModelError, match=message):
        attempt()
