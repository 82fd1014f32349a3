"""Changes that a careless hand might make. Most of them change the value, and the interpreter says which."""

import sympy as sp

from numeric.terms.binders import apply, cases, free, reduction, relation
from tests.algebra.formulas import INDICES, PARTNER, M, N, leaf
from tests.campaign.editing import opened, put, require


def wrong_limit(expr, random):
    kind, body, index, lower, upper = opened(expr)
    exchanged = put(upper, N, M) if N in free(upper) else put(upper, M, N)
    ends = [(lower + 1, upper), (lower - 1, upper), (lower, upper - 1), (lower, upper + 1), (lower, exchanged)]
    return reduction(kind, body, (index, *random.choice([*ends, (lower, apply(sp.Min, upper, lower + 3))])))


def wrong_index(expr, random):
    index = random.choice(INDICES)
    require(isinstance(expr, sp.Indexed | sp.KroneckerDelta) and index in free(expr))
    return put(expr, index, random.choice([PARTNER[index], index + 1]))


def wrong_factor(expr, random):
    return expr * random.choice([-1, 2, N, N / M, sp.Rational(1001, 1000)])


def true_only_at_small_sizes(expr, random):
    size = random.choice([N, M])
    return expr + leaf(random) * random.choice([size - 1, N - M, sp.Mul(*(size - n for n in range(1, 5)))])


def sum_of_product(expr, random):
    kind, body, *limit = opened(expr)
    require(isinstance(body, sp.Mul if kind is sp.Sum else sp.Add))
    return body.func(*(reduction(kind, part, limit) for part in body.args))


def lost_guard(expr, random):
    require(isinstance(expr, sp.Piecewise | sp.Abs | sp.Max))
    return expr.args[0].expr if isinstance(expr, sp.Piecewise) else expr.args[0]


def wrong_comparison(expr, random):
    require(isinstance(expr, sp.Piecewise))
    (first, test), *rest = (pair.args for pair in expr.args)
    parts = list(sp.And.make_args(test))
    chosen = parts.pop(random.randrange(len(parts)))
    near = {sp.Lt: sp.Le, sp.Le: sp.Lt, sp.Gt: sp.Ge, sp.Ge: sp.Gt, sp.Eq: sp.Ge, sp.Ne: sp.Gt}
    require(type(chosen) in near)
    return cases((first, sp.And(*parts, relation(near[type(chosen)], *chosen.args))), *rest)


def careless_sign(expr, random):
    return random.choice([apply(sp.Abs, expr), sp.Pow(expr**2, sp.S.Half, evaluate=False)])


SLIPS = (
    *(wrong_limit, wrong_index, wrong_factor, true_only_at_small_sizes),
    *(sum_of_product, lost_guard, wrong_comparison, careless_sign),
)
