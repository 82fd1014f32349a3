"""A claim with what the interpreter needs to judge it, and the building blocks that the families share."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import mpmath
import sympy as sp

from numeric.terms.binders import apply, free, guarded, reduction
from tests.algebra.formulas import INDICES, A, N, condition, formula, h, leaf, m, p, u, v, value, x, y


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
    """Whether zeros and equal values count. A schoolbook derivative does not speak of them."""
    keeps_domain: bool = False
    """The claim is also false if only its left side is defined, as in ln x² = 2 ln x."""
    vacuous: bool = False
    """The facts contradict each other by construction, and the sides differ."""
    decades: int = 0
    """If values may be as vast as 10^decades or as tiny as 10^−decades. The interpreter then uses more digits."""
    thorough: bool = True
    """Whether the prover, when tried alone, may go on to its last resort, which takes seconds on a deep model."""
    compiled: sp.Expr | None = None
    """A formula whose compiled values are checked too, at the claim's points. `diff` carries out its derivatives."""
    relation: str = "="
    """Or `<=`, or `<`."""

    def __str__(self):
        return f"{self.left} {self.relation} {self.right}" + "".join(f", given {fact}" for fact in self.given)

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


def aimed(quantity, name, target, values):
    """The new value of a symbol, or of an entry's array, at which a quantity that is linear in it meets a target."""

    def moved(number):
        if isinstance(name, sp.Indexed):
            place = tuple(int(value(index, values)) for index in name.indices)
            return {name.base: values[name.base] | {place: mpmath.mpf(number)}}
        return {name: mpmath.mpf(number)}

    start, end = (value(quantity, values | moved(number)) for number in (0, 1))
    return {} if start == end else moved((target - start) / (end - start))


def at_zero(quantity, name, *summed):
    """A `prepare` that mostly makes a quantity exactly zero, at some values of the indices that it is summed over."""

    def prepare(values, random):
        changes = {}
        for _ in range(random.choice([0, 1, 1, 3])):
            place = {each: random.randint(int(each.lower), int(value(each.upper, values))) for each in summed}
            changes |= aimed(quantity, name, 0, values | changes | place)
        return changes

    return prepare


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
