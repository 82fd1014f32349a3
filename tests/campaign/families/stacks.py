"""Small networks in which one kink feeds another, at points where the kinks of several layers tie at once.

Each is drawn twice, with its rectifiers spelled in different ways. The interpreter says where the slope exists.
"""

from dataclasses import replace
from functools import reduce

import mpmath
import sympy as sp

from numeric.terms.binders import apply, guarded, relation
from numeric.terms.nodes import Definition, Partial
from tests.algebra.formulas import A, M, N, i, j, k, u, v, x, y
from tests.campaign.claims import law, total
from tests.campaign.families.kinks import ZERO, ramp

n, row = sp.Idx("n", N), sp.Idx("r", (1, M))


def _layers(random):
    """A function from a rectifier to a network. Its two matrices are both A, and so is a third."""
    shapes = [lambda r, a: r(a)] * 4 + [lambda r, a: r(-a), lambda r, a: r(a) - a / 4, lambda r, a: r(a) + r(-a)]
    units = random.choices(shapes, k=random.choice([2, 2, 2, 3]))
    signs, is_named = random.choices([1, -1], k=3), random.random() < 0.5
    shift, bias = random.choice([ZERO, u, u * y[n]]), random.choice([ZERO, ZERO, v])
    loss = random.choice([lambda a: a, lambda a: a, lambda a: (a - 1) ** 2, lambda a: apply(sp.tanh, a) + a * v])

    def network(r):
        layer = x[n] + shift
        for depth, unit in enumerate(units):
            summed, own = (row, n) if depth % 2 else (n, row)
            layer = unit(r, signs[depth] * total(A[row, n] * layer, summed) + bias)
            layer = Definition(f"h_{depth}", (own,), layer)(own) if is_named else layer
        return loss(total(A[row, 0] * layer, row) if len(units) % 2 else total(y[n] * layer, n))

    return network


def _meeting(random):
    """The same for a maximum of three, and for jumps that cancel across a sum."""
    a, b, c = random.sample([x[0], u, v, -u, u + v, u * y[0] + x[0], total(x[n], n), ZERO], 3)
    above, below = (total(guarded(y[n], relation(kind, u * y[n] + x[n], ZERO)), n) for kind in (sp.Gt, sp.Lt))
    forms = [
        lambda r: sp.Max(a, b, c, evaluate=False) - r(a - b - r(c - b)) - r(c - b),
        lambda r: sp.Max(a, b, c, evaluate=False) - r(b - c - r(a - c)) - r(a - c),
        lambda r: apply(sp.sign, u) * total(r(u * y[n] + x[n]) + r(-u * y[n] - x[n]), n),
        lambda r: (r(u) - r(-u)) * (above + below),
    ]
    return random.choice(forms)


def _with_ties(values, random):
    """Small whole numbers, with inputs that are mostly zero."""

    def numbers(*choices):
        return lambda: mpmath.mpf(random.choice(choices))

    if random.random() < 0.2:
        return {}
    weight, entry = numbers(*random.choice([(1, 2), (-1, 0, 1, 2), (-1, 1)])), numbers(*[0] * random.choice([2, 40]), 1)
    arrays = {name: {place: draw() for place in values[name]} for name, draw in ((A, weight), (y, weight), (x, entry))}
    return arrays | {u: entry(), v: entry()}


def stacks(random):
    model = random.choice([_layers, _layers, _meeting])(random)
    first = model(lambda a: apply(sp.Max, a, ZERO) if random.random() < 0.7 else ramp(random, a, 0))
    second = model(lambda a: (a + apply(sp.Abs, a)) / 2)
    variables = [[each] for each in (x[i], x[i], u, u, A[k, i]) if first.has(each.args[0] if each.args else each)]
    variables = random.choice([*variables, [x[i]], *([[x[i], x[j]]] * (random.random() < 0.3))])
    left, right, wrong = (reduce(Partial, variables, each) for each in (first, second, model(lambda a: a)))
    claim, wrong = law(left, right, wrong, 2 * right + 1, prepare=_with_ties, thorough=False)
    return replace(claim, compiled=left), wrong
