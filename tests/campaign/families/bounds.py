"""Inequalities: a classic one about random formulas, in a place that keeps its direction."""

from dataclasses import replace

import sympy as sp

from numeric.terms.binders import apply, guarded, reduction, relation
from numeric.terms.nodes import Expectation
from tests.algebra.formulas import INDICES, N, condition, h, i, j, leaf, limit, p, u, v, x
from tests.campaign.claims import law, sequence, term, total
from tests.campaign.families import chance, facts

HALF = sp.S.Half


def _of(function):
    return lambda *arguments: apply(function, *map(sp.sympify, arguments))


exp, log, size, largest, tanh = map(_of, (sp.exp, sp.log, sp.Abs, sp.Max, sp.tanh))


def _bound(smaller, larger, *wrong, relation="<=", **details):
    claim, slips = law(smaller, larger, *wrong, relation=relation, **details)
    return claim, [*slips, replace(claim, left=claim.right, right=claim.left)]


def _of_numbers(random):
    a, b, c = (random.choice([leaf, leaf, term])(random) for _ in range(3))
    s, t = p[random.choice(INDICES)], random.choice([p[j], exp(b), 1 + b**2, N])
    laws = [
        lambda: _bound(2 * a * b, s * a**2 + b**2 / s, (a**2 + b**2) / 2, s * a**2 + b**2, u * a**2 + b**2 / u),
        lambda: _bound((a + b + c) ** 2, 3 * (a**2 + b**2 + c**2), 2 * (a**2 + b**2 + c**2)),
        lambda: _bound(log(a), a - 1, a / 2, a - 1 - (a - 1) ** 2 / 2),
        lambda: _bound(1 + a, exp(a), exp(-a), exp(a) - a**2 / 2),
        lambda: _bound(1 - 1 / s, log(s), log(s) / 2, -log(s)),
        lambda: _bound(sp.sqrt(s * t), (s + t) / 2, (s + t) / 3, 2 * s * t / (s + t)),
        lambda: _bound(sp.sqrt(a**2 + b**2), size(a) + size(b), a + b, size(a + b)),
        lambda: _bound(size(a - b), size(a - c) + size(c - b), size(a) - size(b), size(a - c) + c - b),
        lambda: _bound(largest(a, b), log(exp(a) + exp(b)), (a + b) / 2, log(exp(a) + exp(b)) - 1),
        lambda: _bound(tanh(a), tanh(a + b**2), tanh(a + b), tanh(a) ** 2),
        lambda: _bound(a - a**2, sp.Rational(1, 4), sp.Rational(1, 8), 0),
        lambda: _bound(a * sp.sqrt(a), a**2 / 2 + a / 2, a**2, a),
        lambda: _bound(guarded(sp.S.One, relation(sp.Le, a, 0)), exp(-a), exp(a), exp(-a) / 2),
        lambda: _bound(s / (1 + s), log(1 + s), s / 2, log(s)),
    ]
    return random.choice(laws)()


def _of_sums(random):
    f, g = sequence(random), sequence(random)
    ends = random.choice([(0, N - 1)] * 3 + [(1, N - 1), (0, N - 3)])

    def over(body, index=i, kind=sp.Sum):
        return reduction(kind, body(index), (index, *map(sp.sympify, ends)))

    def norm(each):
        return sp.sqrt(over(lambda n: each(n) ** 2))

    inner, mass = over(lambda n: f(n) * g(n)), over(p.__getitem__)
    mean = over(lambda n: p[n] * f(n)) / mass
    laws = [
        lambda: _bound(inner**2, norm(f) ** 2 * norm(g) ** 2, over(lambda n: (f(n) * g(n)) ** 2), norm(f) * norm(g)),
        lambda: _bound(inner, norm(f) * norm(g), norm(f) + norm(g), norm(f) * norm(g) / 2),
        lambda: _bound(norm(lambda n: f(n) + g(n)), norm(f) + norm(g), size(norm(f) - norm(g)), norm(f)),
        lambda: _bound(over(f) ** 2, N * norm(f) ** 2, norm(f) ** 2, (N - 2) * norm(f) ** 2),
        lambda: _bound(size(over(f)), over(lambda n: size(f(n))), over(f), size(f(0))),
        lambda: _bound(exp(mean), over(lambda n: p[n] * exp(f(n))) / mass, over(lambda n: p[n] * exp(f(n)))),
        lambda: _bound(
            f(j) ** 2, total(f(i) ** 2, i), reduction(sp.Sum, f(i) ** 2, (i, sp.S.One, N - 1)), total(f(i), i) ** 2
        ),
        lambda: _bound(over(lambda n: 1 + p[n], kind=sp.Product), exp(mass), 1 + mass),
        lambda: _bound(-over(lambda n: p[n] * log(p[n] / exp(f(n)))), over(lambda n: exp(f(n))) - mass, 0),
    ]
    return random.choice(laws)()


def _under_facts(random):
    f = sequence(random)
    laws = [
        (
            facts._weights,
            lambda: _bound(total(p[i] * f(i), i) ** 2, total(p[i] * f(i) ** 2, i), total(p[i] ** 2 * f(i) ** 2, i)),
        ),
        (facts._weights, lambda: _bound(total(p[i] * f(i), i), log(total(p[i] * exp(f(i)), i)), f(0))),
        (facts._weights, lambda: _bound(-total(p[i] * log(p[i]), i), log(N), log(N) / 2)),
        (facts._above, lambda: _bound(x[j] * f(j) ** 2, x[j] ** 2 * f(j) ** 2, x[j + 1] ** 2 * f(j) ** 2)),
        (facts._above, lambda: _bound(N, total(x[i] ** 2, i), total(x[i] - 1, i), total(x[i + 1], i), relation="<")),
        (
            facts._above,
            lambda: _bound(0, total(log(x[i]), i), reduction(sp.Sum, x[i], (i, sp.S.One, N - 1)), relation="<"),
        ),
    ]
    fact, make = random.choice(laws)
    claim, wrong = make()
    return replace(claim, **fact(i)), [
        *(replace(each, **fact(i)) for each in wrong),
        replace(claim, **fact(facts.short)),
        claim,
    ]


def _of_means(random):
    def mean(body):
        return Expectation(body, chance.t)

    f, g = (random.choice([chance.t, chance.t * u + v, h(chance.t), chance.t**2]) for _ in range(2))
    laws = [
        lambda: _bound(mean(f) ** 2, mean(f**2), mean(f**2) / 2, f**2),
        lambda: _bound(exp(mean(f)), mean(exp(f)), exp(f), mean(exp(-f))),
        lambda: _bound(mean(f * g) ** 2, mean(f**2) * mean(g**2), mean(f) ** 2 * mean(g) ** 2),
        lambda: _bound(size(mean(f)), mean(size(f)), mean(f)),
    ]
    claim, wrong = random.choice(laws)()
    wrong = [each for each in wrong if chance.t not in each.right.free_symbols]
    return replace(claim, prepare=chance._skewed), [replace(each, prepare=chance._skewed) for each in wrong]


def bounds(random):
    claim, wrong = random.choice([_of_numbers] * 5 + [_of_sums] * 3 + [_under_facts, _of_means])(random)
    other, test, ends = term(random), condition(random, INDICES), limit(random)
    keeping = [lambda side: side, lambda side: side + other, lambda side: side * p[i] - other]
    losing_strictness = [
        lambda side: side * size(other),
        lambda side: guarded(side, test),
        lambda side: reduction(sp.Sum, side, ends),
    ]
    turning = [lambda side: side * other, lambda side: side**2, lambda side: 1 / side, size]
    needs_its_range = bool(claim.given) or ends[0] == j
    context = random.choice(keeping + losing_strictness[: 3 - needs_its_range] * (claim.relation == "<="))
    wrong = [*(each.inside(context) for each in wrong), claim.inside(random.choice(turning))]
    return claim.inside(context), [
        *wrong,
        replace(claim, relation="<").inside(random.choice([*keeping, *losing_strictness])),
    ]
