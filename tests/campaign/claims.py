"""A claim with what the interpreter needs to judge it, and the building blocks that the families share."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import sympy as sp

from numeric.terms.binders import apply, free, guarded, reduction
from tests.algebra.formulas import INDICES, A, N, condition, formula, h, leaf, m, p, u, v, x, y


@dataclass(frozen=True)
class Claim:
    left: sp.Expr
    right: sp.Expr
    given: tuple = ()
    prepare: Callable = lambda values, random: {}
    """The values to change at a point, so that the facts can hold there. The interpreter then checks that they do."""
    reference: sp.Expr | None = None
    """What the left side equals by construction, where the interpreter would be too slow to find that out."""
    ties: bool = True
    """Whether zeros and equal values count. Nothing is claimed of a derivative at a kink."""
    keeps_domain: bool = False
    """The claim is also false if only its left side is defined, as in ln x² = 2 ln x."""
    vacuous: bool = False
    """The facts contradict each other by construction, and the sides differ."""

    def __str__(self):
        return f"{self.left} = {self.right}" + "".join(f", given {fact}" for fact in self.given)

    def equal_to(self, *rights):
        return [replace(self, right=sp.sympify(right)) for right in rights]

    def inside(self, context):
        reference = None if self.reference is None else context(self.reference)
        return replace(self, left=context(self.left), right=context(self.right), reference=reference)


def law(left, right, *wrong, **details):
    """A true claim, and the claims that put each of the wrong right sides in its place."""
    claim = Claim(sp.sympify(left), sp.sympify(right), **details)
    return claim, claim.equal_to(*wrong)


def total(body, *indices, kind=sp.Sum):
    return reduction(kind, body, *((index, index.lower, index.upper) for index in indices))


def term(random, *near, without=()):
    """A small formula that mentions one of the indices that are `near`, if any are, and none of the names `without`."""
    while True:
        found = formula(random, random.choice([0, 0, 1, 1]), near or INDICES)
        if free(found) and free(found).isdisjoint(without) and (not near or not free(found).isdisjoint(near)):
            return found


def in_a_context(random, claim, wrong, *, sums=True):
    """The claims with both sides put in one place of a larger formula."""
    other, test, index = term(random), condition(random, INDICES), random.choice(INDICES)
    factor, function = leaf(random), random.choice([sp.exp, sp.tanh, sp.Abs])
    contexts = [
        lambda side: side,
        lambda side: side * factor + other,
        lambda side: side * other,
        lambda side: factor / (other + side),
        lambda side: apply(function, side / (1 + factor**2)),
        lambda side: h(side) * factor,
        lambda side: guarded(side, test),
    ]
    context = random.choice(contexts + [lambda side: total(side * factor, index)] * 2 * sums)
    return claim.inside(context), [each.inside(context) for each in wrong]


def sequence(random):
    """A random function of one whole number, which mentions no other index."""
    a, b = random.choices([x, y, p], k=2)
    other, function = random.choice([u, v, N, x[0], sp.Rational(-3, 2)]), random.choice([sp.exp, sp.tanh, sp.Abs])
    forms = [
        lambda at: a[at],
        lambda at: a[at] * b[at],
        lambda at: a[at] + other,
        lambda at: a[at + 1] - other * b[at],
        lambda at: apply(function, a[at] * other),
        lambda at: h(a[at]) * other,
        lambda at: at * a[at],
        lambda at: a[at] / (other + b[at]),
        lambda at: A[at, at],
        lambda at: total(A[at, m] * b[m], m),
    ]
    form = random.choice(forms)
    return lambda at: form(sp.sympify(at))
