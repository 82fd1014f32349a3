"""Claims that hold under given facts. A mutant may also state a fact over too short a range, or use it too widely."""

from dataclasses import replace

import sympy as sp

from derivations import for_all
from numeric.terms.binders import apply, reduction, relation
from tests.algebra.formulas import A, M, N, h, i, j, limit, p, u, v, value, x, y
from tests.campaign.claims import Claim, in_a_context, law, sequence, term, total

short = sp.Idx("r", (0, N - 2))
z = sp.Symbol("z", real=True)
place = sp.Symbol("n", integer=True)


def stating(*comparisons):
    return tuple(relation(kind, sp.sympify(left), sp.sympify(right)) for left, kind, right in comparisons)


def _changing(array, index, change):
    """Put change(entry, all entries) for each entry in the range of the index, and leave the others alone."""

    def prepare(values, random):
        old = {(n,): values[array][n,] for n in range(int(value(index.upper, values)) + 1)}
        return {array: values[array] | {at: change(entry, list(old.values())) for at, entry in old.items()}}

    return prepare


def _weights(index):
    prepare = _changing(p, index, lambda entry, entries: entry / sum(entries))
    return {"given": stating((total(p[index], index), sp.Eq, 1)), "prepare": prepare}


def _centred(index):
    prepare = _changing(x, index, lambda entry, entries: entry - sum(entries) / len(entries))
    # The entries are rounded, so a zero among them is not exact.
    return {"given": stating((total(x[index], index), sp.Eq, 0)), "prepare": prepare, "ties": False}


def _binary(index):
    return {
        "given": stating((y[index] ** 2, sp.Eq, y[index])),
        "prepare": _changing(y, index, lambda e, _: int(e > 0.7)),
    }


def _above(index):
    return {"given": stating((x[index], sp.Gt, 1)), "prepare": _changing(x, index, lambda entry, _: abs(entry) + 1.25)}


def _mirrored(index, side):
    def prepare(values, random):
        last, old = int(value(index.upper, values)), values[A]
        inside = [(a, b) for a in range(last + 1) for b in range(values[N])]
        return {A: old | {at: old[at] + side * old[at[::-1]] for a, b in inside for at in ((a, b), (b, a))}}

    return {"given": stating((A[index, j], sp.Eq, side * A[j, index])), "prepare": prepare}


def _about_entries(random):
    f, g, a = sequence(random), sequence(random), term(random, without=(i, j))
    mean, side, power = total(p[j] * f(j), j), random.choice([1, -1]), random.randint(2, 4)
    laws = [
        (_weights, lambda: law(total(p[i] * (f(i) + a), i), mean + a, mean + N * a)),
        (_weights, lambda: law(total(p[i] * (f(i) - mean) ** 2, i), total(p[i] * f(i) ** 2, i) - mean**2, mean**2)),
        (_weights, lambda: law(total(p[i] * p[j] * f(j), i, j), mean, total(p[i] ** 2 * f(i), i), total(f(j), j))),
        (_centred, lambda: law(total((x[i] + a) ** 2, i), total(x[i] ** 2, i) + N * a**2, N * a**2)),
        (_centred, lambda: law(total(x[i] * (f(i) - a), i), total(x[j] * f(j), j), 0)),
        (_binary, lambda: law(y[i] ** power * f(i), y[i] * f(i), f(i))),
        (
            _binary,
            lambda: law(total((y[i] - f(i)) ** 2, i), total(y[i] * (1 - 2 * f(i)) + f(i) ** 2, i), total(y[i], i)),
        ),
        (_above, lambda: law(sp.sqrt(x[i] ** 2) * a, x[i] * a, apply(sp.Abs, x[i] * a))),
        (_above, lambda: law(apply(sp.Abs, x[i] - 1) + a, x[i] - 1 + a, apply(sp.Abs, x[i] - 2) + 1 + a)),
        (_above, lambda: law(total(apply(sp.log, x[i] ** 2) * f(i), i), 2 * total(apply(sp.log, x[i]) * f(i), i), 0)),
        (
            lambda index: _mirrored(index, side),
            lambda: law(
                *(s * total(A[i, j] * f(b) * g(c), i, j) for s, b, c in ((1, i, j), (side, j, i), (-side, j, i)))
            ),
        ),
    ]
    fact, make = random.choice(laws)
    claim, wrong = make()
    narrowed = replace(claim, **fact(short))
    return replace(claim, **fact(i)), [*(replace(each, **fact(i)) for each in wrong), narrowed]


def _about_numbers(random):
    a, f, bound = term(random, without=(u,)), sequence(random), random.randint(2, 3)
    delta = sp.KroneckerDelta(i, j)
    count = reduction(sp.Sum, a, (place, sp.Integer(bound), N - 1))

    def set_u(values, random):
        return {u: found} if (found := value(a, values)) is not None else {}

    def under(comparison, weaker, *sides, **details):
        claim, wrong = law(*sides, given=stating(comparison), **details)
        return claim, [*wrong, replace(claim, given=stating(weaker))]

    laws = [
        lambda: law(h(u) * f(i), h(a) * f(i), a * f(i), given=stating((u, sp.Eq, a)), prepare=set_u),
        lambda: under((u, sp.Gt, v), (u, sp.Gt, 0), apply(sp.Max, u, v) * a, u * a, v * a),
        lambda: under((u, sp.Lt, 0), (u, sp.Lt, 1), sp.sqrt(u**2) * a, -u * a, u * a),
        lambda: under((u, sp.Gt, 0), (u, sp.Ge, 0), apply(sp.sign, u) * a, a, 0),
        lambda: under((i, sp.Ne, j), (i, sp.Le, j), delta * h(a) + f(i), f(i), f(j)),
        lambda: under((i, sp.Eq, j), (i, sp.Le, j), delta * f(i), f(j), 0),
        lambda: under((i, sp.Gt, 0), (i, sp.Ge, j), total(sp.KroneckerDelta(j, i - 1) * f(j), j), f(i - 1), f(i)),
        lambda: under((N, sp.Ge, bound), (N, sp.Ge, bound - 1), count, (N - bound) * a, N * a),
        lambda: under((N, sp.Eq, M), (N, sp.Le, M), total(f(i), i), reduction(sp.Sum, f(j), (j, sp.S.Zero, M - 1)), 0),
        lambda: law(
            h(a) * f(i),
            (a**2 + v) * f(i),
            a**2 * f(i),
            given=(for_all(h(z), z**2 + v),),
            prepare=lambda values, random: {"h": lambda at: at**2 + values[v]},
        ),
    ]
    return random.choice(laws)()


def givens(random):
    claim, wrong = (_about_entries if random.random() < 0.6 else _about_numbers)(random)
    bounds = limit(random)
    # Under a sum, a letter is no longer the one that a fact restricts, and it may leave the range of a fact.
    summed = claim.inside(lambda side: reduction(sp.Sum, side, bounds))
    return in_a_context(random, claim, [*wrong, summed], sums=False)


def contradictions(random):
    """A false claim under facts that no point satisfies. In its mutant one fact has slipped, and some points do."""
    a, n = term(random), random.randint(1, 3)
    weights = total(p[i], i)
    pairs = [
        [(u, sp.Gt, n), (u, sp.Lt, 0), (u, sp.Gt, 0)],
        [(u, sp.Gt, v), (u, sp.Le, v), (u, sp.Ge, v)],
        [(u, sp.Eq, 1), (u, sp.Eq, n + 1), (u**2, sp.Eq, 1)],
        [(N, sp.Gt, n), (N, sp.Lt, n + 1), (N, sp.Lt, n + 2)],
        [(i, sp.Lt, j), (j, sp.Lt, i), (j, sp.Le, i + 1)],
        [(i, sp.Lt, j), (N, sp.Eq, 1), (N, sp.Eq, 2)],
        [(x[i], sp.Gt, 0), (total(x[j], j), sp.Lt, 0), (total(x[j], j), sp.Gt, 0)],
        [(x[i], sp.Gt, 0), (x[0], sp.Lt, 0), (x[N], sp.Lt, 0)],
        [(weights, sp.Gt, 1), (weights, sp.Eq, 1), (weights, sp.Ne, 1)],
        [(u**2 + v**2, sp.Lt, 1), (u * v, sp.Gt, 1), (u * v, sp.Lt, 1)],
    ]
    first, contrary, slipped = stating(*random.choice(pairs))
    claim = Claim(a, a + 1 + term(random) ** 2, (first, contrary), vacuous=True)
    return claim, [replace(claim, given=(first, slipped), vacuous=False)]
