"""True claims at which a sample can seem to differ, and what the witness takes for granted of its balls."""

import pytest
import sympy as sp
from flint import arb, ctx, fmpq

from numeric import compare
from numeric.terms.nodes import Expectation, Remainder
from numeric.witness import calculus
from numeric.witness.numbers import Undefined

u, v, t, z = sp.symbols("u v t z", real=True)
c = sp.Symbol("c", positive=True)

TRUE = {
    "a given that rounding alone satisfies": (u, v, sp.Eq(sp.erf(u), sp.erf(v))),
    "a given that saturates": (u, v, sp.Eq(sp.tanh(100 * u), sp.tanh(100 * v))),
    "a given with a tiny slope": (u, v, sp.Eq(1 + (u - v) * sp.exp(-300), 1)),
    "total expectation": (Expectation(Expectation(t, t, z), z), Expectation(t, t)),
    "a mean given itself": (Expectation(t, t, t), t),
    "conditions in another order": (Expectation(t, t, u, v), Expectation(t, t, v, u)),
    "a series under an endless integral": (sp.Integral(c**2 * sp.exp(-c * t), (t, 0, sp.oo)), c + Remainder(c, 2)),
    "a series under a peak": (sp.Integral(c**2 / (c**2 + t**2), (t, 0, 1)), sp.pi * c / 2 + Remainder(c, 2)),
    "a step whose middle is a float": (2 * sp.Heaviside(u, 0.5), sp.sign(u) + 1),
    "two remainders": (sp.exp(u + v), 1 + u + v + Remainder(u, 2) + Remainder(v, 2)),
}
FALSE = {
    "under a given that is met in balls": (u, 2 * v, sp.Eq(sp.exp(u), sp.exp(v))),
    "a mean that ignores its condition": (Expectation(t, t, z), Expectation(t, t)),
    "a mixed term that two remainders do not absorb": (u * v, Remainder(u, 3) + Remainder(v, 3)),
}


@pytest.mark.parametrize("name", TRUE | FALSE)
def test_only_what_is_false_is_refuted(name):
    left, right, *given = (TRUE | FALSE)[name]
    assert (compare(left, right, given=given).status == "differs") is (name in FALSE)


def test_a_comparison_of_balls_is_true_only_if_it_is_certain():
    around_zero = arb(0, 1)
    for ball in (around_zero, arb.nan()):
        assert not any([ball == 0, ball != 0, ball > 0, ball >= 0, ball < 0, ball <= 0])


def test_the_working_precision_is_restored_after_an_error():
    before = ctx.prec
    with pytest.raises(Undefined), ctx.workprec(before + 100):
        calculus.log(0)
    assert ctx.prec == before


@pytest.mark.parametrize(
    ("function", "outside"),
    [(sp.log, -1), (sp.asin, 2), (sp.acos, -2), (sp.atanh, 1), (sp.gamma, 0), (sp.loggamma, fmpq(-1, 2))],
)
def test_no_ball_that_is_not_a_number_gets_out(function, outside):
    """Arb's sine of such a ball is finite, so it would pass for a value."""
    with pytest.raises(Undefined):
        calculus.OPERATIONS[function](outside)
