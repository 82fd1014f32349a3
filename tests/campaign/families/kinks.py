"""Derivatives of functions with a seam, on which they may be smooth, have a kink, or jump.

Each function is drawn together with the smooth formulas that it equals on either side of its seam. Those give its
derivatives, and say how smooth it is, with no rule for differentiating a kink.
"""

from dataclasses import replace
from functools import cache, reduce
from typing import NamedTuple

import sympy as sp

from numeric.terms.binders import apply, cases, guarded, relation
from numeric.terms.nodes import Definition, Partial
from tests.algebra.formulas import A, N, i, j, k, p, u, v, x, y
from tests.campaign.claims import at_zero, law, total
from tests.campaign.editing import put
from tests.campaign.families.calculus import slope

z, n = sp.Symbol("z", real=True), sp.Idx("n", N)
ZERO, ONE = sp.S.Zero, sp.S.One
_CURVES = (z, z + z**2, sp.exp(z) - 1, sp.tanh(z), sp.sin(z), z - z**3 / 4, 2 * sp.log((1 + sp.exp(z)) / 2))
"""Smooth functions that pass through the origin with slope 1."""


class Seamed(NamedTuple):
    """A function of z, and what it equals below, at and above z = 0."""

    formula: sp.Expr
    below: sp.Expr
    at: sp.Expr
    above: sp.Expr

    def smoothness(self):
        """How many derivatives it has on the seam, up to 2. A jump has −1."""
        if not _at_seam(self.below, 0) == self.at == _at_seam(self.above, 0):
            return -1
        return next((order - 1 for order in (1, 2) if _at_seam(self.below, order) != _at_seam(self.above, order)), 2)


@cache
def _derivative(branch, order):
    return slope(_derivative(branch, order - 1), z) if order else branch


def _at_seam(branch, order):
    return put(_derivative(branch, order), z, ZERO)


def _combined(operation, *functions):
    return Seamed(*(operation(*parts) for parts in zip(*functions, strict=True)))


def _switch(random, a, above, below):
    """One value where a > 0 and another where a < 0. Either may serve at zero."""
    kind = random.choice([sp.Gt, sp.Ge, sp.Lt, sp.Le])
    first, second = (above, below) if kind in (sp.Gt, sp.Ge) else (below, above)
    return cases((first, relation(kind, a, ZERO)), (second, True))


def ramp(random, a, depth=1):
    """One of many ways to write max(a, 0)."""
    plain = [
        *[lambda: apply(sp.Max, a, ZERO)] * 3,
        lambda: (a + apply(sp.Abs, a)) / 2,
        lambda: a - apply(sp.Min, a, ZERO),
        lambda: apply(sp.Max, 2 * a, a) - a,
        lambda: apply(sp.Max, a + 1, ONE) - 1,
        lambda: a * (1 + apply(sp.sign, a)) / 2,
        lambda: _switch(random, a, a, ZERO),
    ]
    nested = [
        lambda: sp.Max(ramp(random, a, 0), a / 2, evaluate=False),
        lambda: sp.Min(ramp(random, a, 0), apply(sp.Abs, 2 * a), evaluate=False),
        lambda: sp.Abs(ramp(random, a, 0), evaluate=False),
        lambda: ramp(random, a - ramp(random, -a, 0), 0),
    ]
    return random.choice(plain + nested * depth)()


def _size(random):
    return random.choice([sp.Abs(z)] * 3 + [sp.Max(z, -z), z * sp.sign(z), ramp(random, z) + ramp(random, -z, 0)])


def _piece(random):
    """A function that is continuous, and zero on its seam."""
    f, g = random.choices(_CURVES, k=2)
    mirrored, side = put(f, z, -z), random.choice([1, -1])
    forms = [
        lambda: (put(f, z, ramp(random, z)), ZERO, f),
        lambda: (put(f, z, -ramp(random, -z)), f, ZERO),
        lambda: (put(f, z, side * _size(random)), put(f, z, -side * z), put(f, z, side * z)),
        lambda: (sp.sign(z) * put(f, z, _size(random)), -mirrored, f),
        lambda: (_switch(random, z, f, g), g, f),
        lambda: (guarded(f, relation(sp.Ne, z, ZERO)), f, f),
        lambda: (sp.sign(z) ** 2 * f, f, f),
        lambda: (sp.Max(z, z + side * z**2, evaluate=False), *[z + max(side, 0) * z**2] * 2),
    ]
    formula, below, above = random.choice(forms)()
    return Seamed(formula, below, ZERO, above)


def _step(random):
    signum = Seamed((1 + sp.sign(z)) / 2, ZERO, sp.S.Half, ONE)
    closed = Seamed(guarded(ONE, relation(sp.Ge, z, ZERO)), ZERO, ONE, ONE)
    return random.choice([signum, closed, Seamed(guarded(ONE, relation(sp.Gt, z, ZERO)), ZERO, ZERO, ONE)])


def _seamed(random):
    """Most often a further ramp cancels the kink, and sometimes a squared one cancels the jump in curvature."""
    first, second, curve, step = _piece(random), _piece(random), random.choice(_CURVES), _step(random)
    scale = random.choice([1, -1, 2, sp.Rational(-1, 2)])
    forms = [
        *[lambda: first] * 4,
        lambda: _combined(lambda a, b: a + scale * b, first, second),
        lambda: _combined(lambda a, b: a * (b + scale), first, second),
        lambda: _combined(lambda a: put(curve, z, a), first),
        lambda: _combined(lambda s, a, b: s * (a + scale) + (1 - s) * (b + scale), step, first, second),
        lambda: _combined(lambda s, a: a + scale * s, step, first),
    ]
    function = random.choice(forms)()
    for order, chance in ((1, 0.75), (2, 0.4)):
        if function.smoothness() == order - 1 and random.random() < chance:
            gap = (_at_seam(function.above, order) - _at_seam(function.below, order)) / order
            cure = Seamed(gap * ramp(random, z) ** order, ZERO, ZERO, gap * z**order)
            function = _combined(lambda a, b: a - b, function, cure)
    return function


class Place(NamedTuple):
    """Where a function is applied. Its argument is linear in the variables, and has slope ±1 in `aim`."""

    argument: sp.Expr
    aim: sp.Expr
    variables: tuple
    summed: tuple = ()


def _places(random):
    """First those in which one term alone depends on the variable, and then those in which kinks can meet."""
    offset = random.choice([0, 0, 1, -2, sp.Rational(7, 4), 40])
    alone = [
        Place(u - offset, u, (u, u)),
        Place(v - 2 * u, v, (u, u)),
        Place(u * x[i] + v, v, (u, u)),
        Place(x[n] - offset, x[n], (x[i], x[j]), (n,)),
        Place(y[n] - u * x[n], y[n], (x[i], x[i]), (n,)),
    ]
    shared = [
        Place(u * x[n] - y[n], y[n], (u, u), (n,)),
        Place(x[n] - u + offset, x[n], (u, x[i]), (n,)),
        Place(total(A[k, n] * x[n], n) + v, v, (x[i], x[j]), (k,)),
        Place(x[n] - x[0] + v, v, (x[i], x[j]), (n,)),
    ]
    return alone, shared


def _claims(random, formula, place, order, slopes, **details):
    """That the derivative of a weighted sum of the formula comes from each of the slopes. The first is right."""
    argument, aim, variables, summed = place
    weight = random.choice([ONE, ONE, v, *([y[n], p[n]] if summed == (n,) else [A[k, 0]] if summed else [])])
    applied = put(formula, z, argument)
    if random.random() < 0.2:
        applied = Definition("f", (z,), formula)(argument)
    elif summed and random.random() < 0.25:
        applied = put(formula, z, Definition("a", summed, argument)(*summed))
    left = reduce(Partial, variables[:order], total(weight * applied, *summed))
    inner = sp.Mul(*(slope(argument, variable) for variable in variables[:order]))
    rights = [total(weight * put(each, z, argument) * inner, *summed) for each in slopes]
    claim, wrong = law(left, *rights, prepare=at_zero(argument, aim, *summed), **details)
    return replace(claim, compiled=left), wrong


def _on_a_seam(random):
    function = _seamed(random)
    smoothness, (alone, shared) = function.smoothness(), _places(random)
    # The second derivative of many kinks takes seconds.
    is_small = len(function.formula.atoms(sp.Max, sp.Min, sp.Abs, sp.sign, sp.Piecewise)) <= 2
    order = 2 if smoothness > 0 and is_small and random.random() < 0.3 else 1
    below, above = _derivative(function.below, order), _derivative(function.above, order)
    middle = (_at_seam(function.below, order) + _at_seam(function.above, order)) / 2

    def with_seam(number):
        return cases((above, relation(sp.Gt, z, ZERO)), (below, relation(sp.Lt, z, ZERO)), (number, True))

    # Kinks in different terms may cancel, and then only the mean of the two slopes is right.
    is_alone = smoothness < 0 or random.random() < 0.5
    rights = [with_seam(middle)]
    if is_alone or smoothness >= order:
        rights += [above if above == below else _switch(random, z, above, below)] * 2
    wrong = [with_seam(ZERO if middle else ONE), with_seam(middle / 2 - 1)] if smoothness >= order else [above, below]
    place = random.choice(alone if is_alone else shared)
    return _claims(random, function.formula, place, order, [random.choice(rights), *wrong])


def _from_a_textbook(random):
    """A textbook picks any slope at a kink. That must not be refuted, even where two kinks happen to cancel."""
    rectified, leak = sp.Max(z, 0), sp.Rational(1, random.choice([4, 10, 100]))
    formula, derivative = random.choice(
        [
            (rectified, _switch(random, z, ONE, ZERO)),
            (sp.Max(1 - (z + 1), 0), _switch(random, z, ZERO, -ONE)),
            (sp.Max(z, leak * z), _switch(random, z, ONE, leak)),
            (sp.Abs(z), sp.sign(z)),
            ((rectified - 1) ** 2 / 2, (rectified - 1) * _switch(random, z, ONE, ZERO)),
            (sp.tanh(rectified), (1 - sp.tanh(rectified) ** 2) * _switch(random, z, ONE, ZERO)),
        ]
    )
    place = random.choice(random.choice(_places(random)))
    return _claims(random, formula, place, 1, [derivative, ONE, put(derivative, z, -z)], ties=False)


def kinks(random):
    return (_from_a_textbook if random.random() < 0.15 else _on_a_seam)(random)
