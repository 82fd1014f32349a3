"""Count false proofs and false refutations on random identities and their one-slip mutants.

    python -m benchmarks.campaign --count 5000 --seed 0 --processes 2

Each identity is made by rewrites that share no logic with the prover. The loop interpreter decides whether it and
its mutant are true. The prover stands alone, without its witness. The exit status is 1 if anything went wrong.
"""

import argparse
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from random import Random

import sympy as sp

from derivations.proofs.claims import follows
from numeric import compare
from numeric.terms.binders import apply, bound, cases, free, guarded, is_leaf, peel, rebuild, reduction, relation
from numeric.terms.nodes import Use
from numeric.terms.plain import from_plain
from tests.algebra.formulas import INDICES, PARTNER, M, N, condition, differ, formula, i, k, leaf, point, value

SIZES = [(1, 1), (2, 2), (1, 2), (2, 1), (3, 2), (2, 3), (1, 3), (3, 1), (1, 1), (2, 2), (5, 2), (2, 5)]
FAULTS = ("false proofs", "false refutations", "crashes", "wrong rewrites")


class NotHere(Exception):
    """The change does not apply to this part."""


def require(holds):
    if not holds:
        raise NotHere


def put(expr, index, new):
    """Substitution of the simplest kind, which gives up wherever something might be captured."""
    if expr == index:
        return new
    if index not in free(expr):
        return expr
    require(not (isinstance(expr, Use) and index in free(expr.definition)))
    require(not (isinstance(expr, sp.Sum | sp.Product) and (free(new) | {index}) & set(bound(expr))))
    return rebuild(expr, [put(arg, index, new) for arg in expr.args])


def opened(expr, kinds=(sp.Sum, sp.Product)):
    require(isinstance(expr, kinds))
    body, (index, lower, upper) = peel(expr)
    return type(expr), body, index, lower, upper


def join(kind, *parts):
    return sp.Add(*parts) if kind is sp.Sum else sp.Mul(*parts)


def only_if(kind, part, *conditions):
    return cases((part, sp.And(*conditions)), (join(kind), True))


def within(position, lower, upper):
    return relation(sp.Ge, position, lower), relation(sp.Le, position, upper)


def rename(expr, random):
    kind, body, index, lower, upper = opened(expr)
    other = random.choice([PARTNER.get(index, i), sp.Symbol("s", integer=True)])
    require(other not in free(body))
    return reduction(kind, put(body, index, other), (other, lower, upper))


def swap(expr, random):
    kind, body, outer, first, last = opened(expr)
    _, body, inner, lower, upper = opened(body, kind)
    require(inner != outer and inner not in free(first) | free(last))
    if outer not in free(lower) | free(upper):
        return reduction(kind, body, (outer, first, last), (inner, lower, upper))
    require(upper == outer and lower == first)
    return reduction(kind, body, (outer, inner, last), (inner, first, last))


def split_terms(expr, random):
    kind, body, *limit = opened(expr)
    require(isinstance(body, sp.Add if kind is sp.Sum else sp.Mul))
    return join(kind, *(reduction(kind, part, limit) for part in body.args))


def pull_out(expr, random):
    kind, body, *limit = opened(expr, sp.Sum)
    steady = [factor for factor in sp.Mul.make_args(body) if limit[0] not in free(factor)]
    require(steady)
    return sp.Mul(*steady) * reduction(kind, sp.Mul(*(f for f in sp.Mul.make_args(body) if f not in steady)), limit)


def push_in(expr, random):
    factors = list(sp.Mul.make_args(expr))
    kind, body, *limit = opened(factors.pop(random.randrange(len(factors))), sp.Sum)
    require(factors and limit[0] not in free(sp.Mul(*factors)))
    return reduction(kind, sp.Mul(*factors, body), limit)


def distribute(expr, random):
    factors = [expr.base] * 2 if expr.is_Pow and expr.exp == 2 else list(sp.Mul.make_args(expr))
    chosen = factors.pop(random.randrange(len(factors)))
    require(factors and chosen.is_Add)
    return sp.Add(*(sp.Mul(*factors, term) for term in chosen.args))


def shift(expr, random):
    kind, body, index, lower, upper = opened(expr)
    step = random.choice([1, -1, 2])
    return reduction(kind, put(body, index, index - step), (index, lower + step, upper + step))


def reverse(expr, random):
    kind, body, index, lower, upper = opened(expr)
    require(index not in free(lower + upper))
    return reduction(kind, put(body, index, lower + upper - index), (index, lower, upper))


def peel_end(expr, random):
    kind, body, index, lower, upper = opened(expr)
    end, rest = random.choice([(lower, (lower + 1, upper)), (upper, (lower, upper - 1))])
    term = only_if(kind, put(body, index, end), relation(sp.Le, lower, upper))
    return join(kind, term, reduction(kind, body, (index, *rest)))


def split_by_condition(expr, random):
    kind, body, index, lower, upper = opened(expr)
    test = condition(random, [index if index in INDICES else i])
    return join(kind, *(reduction(kind, only_if(kind, body, t), (index, lower, upper)) for t in (test, sp.Not(test))))


def widen(expr, random):
    kind, body, index, lower, upper = opened(expr)
    require(index not in free(lower) | free(upper))
    return reduction(kind, only_if(kind, body, *within(index, lower, upper)), (index, lower - 1, upper + 1))


def insert_delta(expr, random):
    index = random.choice(INDICES)
    require(index in free(expr))
    other = sp.Symbol("t", integer=True)
    require(other not in free(expr))
    body = guarded(put(expr, index, other), relation(sp.Eq, other, index))
    if isinstance(expr, sp.Indexed):
        body = put(expr, index, other) * sp.KroneckerDelta(other, index)
    total = reduction(sp.Sum, body, (other, index.lower, index.upper))
    return cases((total, sp.And(*within(index, index.lower, index.upper))), (expr, True))


def scalar_law(expr, random):
    laws = {
        sp.tanh: lambda a: 2 / (1 + apply(sp.exp, -2 * a)) - 1,
        sp.sin: lambda a: apply(sp.sin, a + 1) * sp.cos(1) - apply(sp.cos, a + 1) * sp.sin(1),
        sp.exp: lambda a: apply(sp.exp, a - 1) * sp.E,
        sp.log: lambda a: apply(sp.log, 8 * a**3) / 3 - sp.log(2),
        sp.Abs: lambda a: sp.Pow(a**2, sp.S.Half, evaluate=False),
        sp.Max: lambda a, *b: (a + apply(sp.Max, *b) + apply(sp.Abs, a - apply(sp.Max, *b))) / 2,
    }
    require(expr.func in laws)
    return laws[expr.func](*expr.args)


def common_denominator(expr, random):
    require(expr.is_Add)
    scale = 1 + leaf(random) ** 2
    return sp.Add(*(term * scale for term in expr.args)) / scale


REWRITES = (
    *(rename, swap, split_terms, pull_out, push_in, distribute, shift, reverse, peel_end),
    *(split_by_condition, widen, insert_delta, scalar_law, common_denominator),
)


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


def places(expr, path=()):
    """The paths to all the parts that are values, and not subscripts, limits or conditions."""
    if isinstance(expr, sp.Expr):
        yield path
    if isinstance(expr, sp.Sum | sp.Product | sp.functions.elementary.piecewise.ExprCondPair | sp.Pow):
        yield from places(expr.args[0], (*path, 0))
    elif not is_leaf(expr) and not isinstance(expr, sp.Indexed | sp.KroneckerDelta | Use):
        for position, arg in enumerate(expr.args):
            yield from places(arg, (*path, position))


def changed_at(expr, path, change, random):
    if not path:
        return change(expr, random)
    args = list(expr.args)
    args[path[0]] = changed_at(args[path[0]], path[1:], change, random)
    return rebuild(expr, args)


def changed(expr, changes, random):
    """The expression after one of the changes, somewhere; or as it was, if none applies."""
    paths = list(places(expr))
    for change in random.sample(changes, len(changes)):
        for path in random.sample(paths, len(paths)):
            with suppress(NotHere):
                result = changed_at(expr, path, change, random)
                if result != expr and not result.has(sp.zoo, sp.nan, sp.I):
                    return result
    return expr


def claims(seed):
    """A formula, an equal one, and a mutant of that."""
    random = Random(seed)
    left = formula(random, random.randint(2, 3))
    if not left.has(sp.Sum, sp.Product):
        index = random.choice([i, k])
        left = reduction(sp.Sum, left, (index, index.lower, index.upper))
    right = left
    for _ in range(random.randint(1, 4)):
        right = changed(right, REWRITES, random)
    return left, right, changed(right, SLIPS, random)


def truth(left, right, points):
    """False if the sides differ at some point, True if they agree at several, and None if they are rarely defined."""
    agreements = 0
    for values in points:
        a = value(left, values)
        b = None if a is None else value(right, values)
        if differ(a, b):
            return False
        agreements += b is not None
    return True if agreements >= 3 else None


def trial(seed):
    """The tallies to which one identity and its mutant each add one."""
    left, right, mutant = claims(seed)
    random = Random(seed)
    points = [point(random, *sizes, ties=n % 3 == 2) for n, sizes in enumerate(SIZES)]
    tallies = []
    try:
        holds = truth(left, right, points) if left != right else None
        if holds is False:
            tallies.append("wrong rewrites")
        elif holds:
            tallies.append("true identities")
            tallies.append("identities proved" if follows(*from_plain(left, right)) else "identities not proved")
            tallies += ["false refutations"] * (compare(left, right).status == "differs")
        if truth(left, mutant, points) is False:
            tallies.append("false mutants")
            tallies += ["false proofs"] * follows(*from_plain(left, mutant))
    except Exception as error:  # One crash must not lose the other counts.
        print(f"{seed}: {error!r}", file=sys.stderr)
        tallies.append("crashes")
    return tallies


def campaign(count, seed, mapping=map):
    """The tallies, and for each the seeds that gave it, so that `claims` can make a case again."""
    seeds = [f"{seed}/{number}" for number in range(count)]
    found = {}
    for case, tallies in zip(seeds, mapping(trial, seeds), strict=True):
        for tally in tallies:
            found.setdefault(tally, []).append(case)
    return Counter({tally: len(cases) for tally, cases in found.items()}), found


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--count", type=int, default=1000, help="identities to make, each with one mutant")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--processes", type=int, default=1)
    options = parser.parse_args()
    with ProcessPoolExecutor(options.processes) as pool:
        counts, seeds = campaign(options.count, options.seed, lambda *work: pool.map(*work, chunksize=20))
    for tally in ("true identities", "identities proved", "identities not proved", "false mutants", *FAULTS):
        examples = seeds.get(tally, [])[:12] if tally in (*FAULTS, "identities not proved") else []
        print(f"{tally:22} {counts[tally]:7}  {' '.join(examples)}".rstrip())
    print(f"{'share proved':22} {counts['identities proved'] / max(counts['true identities'], 1):7.1%}")
    return int(any(counts[fault] for fault in FAULTS))


if __name__ == "__main__":
    sys.exit(main())
