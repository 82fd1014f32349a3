"""Expectations, with and without given moments; and the marginals, conditionals and entropies of a joint table."""

import mpmath
import sympy as sp

from derivations.probability import distribution, divergence, entropy, mutual_information
from numeric.terms.binders import apply, guarded, relation
from numeric.terms.nodes import Expectation
from tests.algebra.formulas import A, N, h, i, j, u, x
from tests.campaign.claims import in_a_context, law, sequence, term, total
from tests.campaign.families.facts import stating

t, noise = sp.Symbol("t", real=True), sp.IndexedBase("e", real=True)
spread = sp.Symbol("c", positive=True)


def _skewed(values, random):
    def number():
        return mpmath.mpf(random.uniform(-2, 2))

    chances = [mpmath.mpf(share) / 8 for share in (1, 2, 5)]
    return {
        (Expectation, t): [(chance, number()) for chance in chances],
        (Expectation, noise): [(chance, {(n,): number() for n in range(values[N])}) for chance in chances],
    }


def _white(values, random):
    """Each outcome moves one entry, a long way up or a short way down, so only the first two moments are special."""
    size = values[N]
    outcomes = [
        (mpmath.mpf(share) / (3 * size), {(n,): mpmath.mpf(step * (n == moved)) for n in range(size)})
        for moved in range(size)
        for share, step in ((1, 2), (2, -1))
    ]
    return {(Expectation, noise): outcomes, spread: mpmath.mpf(2) / size}


def _random_part(random, base):
    other = term(random, without=(i, j))
    forms = [
        lambda: base,
        lambda: base * other + 1,
        lambda: base**2,
        lambda: apply(random.choice([sp.exp, sp.tanh, sp.Abs]), base + other),
        lambda: h(base),
        lambda: guarded(other, relation(sp.Gt, base, u)),
    ]
    return random.choice(forms)()


def _by_linearity(random):
    variable, base = random.choice([(t, t), (noise, noise[i])])
    a, f = term(random, without=(i, j)), sequence(random)
    first, second = _random_part(random, base), _random_part(random, base)

    def mean(body):
        return Expectation(body, variable)

    laws = [
        lambda: (mean(a * first + second), a * mean(first) + mean(second), a * (mean(first) + mean(second))),
        lambda: (mean((first - a) ** 2), mean(first**2) - 2 * a * mean(first) + a**2, (mean(first) - a) ** 2),
        lambda: (mean((first - mean(first)) * second), mean(first * second) - mean(first) * mean(second), 0),
        lambda: (mean(total(f(i) * first, i)), total(f(i) * mean(first), i), total(f(i), i) * mean(first)),
        lambda: (mean(first * mean(second)), mean(first) * mean(second), mean(first * second)),
        lambda: (
            mean(apply(sp.exp, first + a)),
            apply(sp.exp, a) * mean(apply(sp.exp, first)),
            apply(sp.exp, a + mean(first)),
        ),
        lambda: (
            mean(apply(sp.Max, first, a) + apply(sp.Min, first, a)),
            mean(first) + a,
            mean(apply(sp.Abs, first)) + a,
        ),
    ]
    return law(*random.choice(laws)(), prepare=_skewed)


def _with_moments(random):
    f, g, a = sequence(random), sequence(random), term(random, without=(i, j))
    given = stating(
        (Expectation(noise[i], noise), sp.Eq, 0),
        (Expectation(noise[i] * noise[j], noise), sp.Eq, spread * sp.KroneckerDelta(i, j)),
    )
    first, second = total(f(i) * noise[i], i), total(g(j) * noise[j], j)
    laws = [
        ((first + a) ** 2, spread * total(f(i) ** 2, i) + a**2, spread * total(f(i), i) ** 2 + a**2),
        (first * (second + a), spread * total(f(i) * g(i), i), spread * total(f(i) * g(j), i, j)),
        (total((noise[i] - f(i)) ** 2, i), N * spread + total(f(i) ** 2, i), spread + total(f(i) ** 2, i)),
        ((noise[i] + a) ** 3, Expectation(noise[i] ** 3, noise) + 3 * spread * a + a**3, 3 * spread * a + a**3),
    ]
    body, *sides = random.choice(laws)
    return law(Expectation(body, noise), *sides, given=given, prepare=_white)


def expectations(random):
    return in_a_context(random, *(_by_linearity if random.random() < 0.8 else _with_moments)(random))


def _small(values, random):
    """The interpreter repeats each inner sum, so the table must be small."""
    return {N: min(values[N], 2)}


def probability(random):
    """The interpreter adds up the tables, so it knows none of these laws."""
    f, g = sequence(random), sequence(random)
    weights = [1 + A[i, j] ** 2, apply(sp.exp, A[j, i]), 2 + A[j, i] ** 2 + x[i] ** 2, 1 / (1 + A[i, j] ** 2)]
    p, q = (distribution(name, i, j, weight=own) for name, own in zip("pq", random.sample(weights, 2), strict=True))
    a, b = random.sample([i, j], 2)
    both = f(a) * g(b)

    def log(value):
        return apply(sp.log, value)

    laws = [
        lambda: (p(a, given=b), p(b, given=a) * p(a) / total(p(b, given=a) * p(a), a), p(b, given=a) * p(b) / p(a)),
        lambda: (total(p(a, given=b) * (f(a) + u), a), p.mean(f(a), given=b) + u, p.mean(f(a)) + u),
        lambda: (p.mean(p.mean(both, given=b)), p.mean(both), p.mean(f(a)) * p.mean(g(b))),
        lambda: (p.mean(both), q.mean(both * p(a, b) / q(a, b)), q.mean(both * q(a, b) / p(a, b))),
        lambda: (entropy(p), entropy(p, a) + entropy(p, b, given=a), entropy(p, b) + entropy(p, b, given=a)),
        lambda: (mutual_information(p, a, b), entropy(p, a) - entropy(p, a, given=b), entropy(p, a) - entropy(p, b)),
        lambda: (-p.mean(log(q(a, b))), entropy(p) + divergence(p, q), entropy(p) + divergence(q, p)),
        lambda: (
            log(p(b)),
            total(q(a, given=b) * (log(p(a, b) / q(a, given=b)) + log(q(a, given=b) / p(a, given=b))), a),
            total(q(a, given=b) * log(p(a, b) / q(a, given=b)), a),
        ),
    ]
    return in_a_context(random, *law(*random.choice(laws)(), prepare=_small, thorough=False), sums=False)
