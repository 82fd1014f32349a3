"""Binomial coefficients, factorials, remainders and floors, at negative, fractional and large arguments.

Most wrong sides are right in the range where the function is usually met.
"""

from dataclasses import replace

import mpmath
import sympy as sp

from numeric.terms.binders import guarded, reduction, relation
from tests.algebra.formulas import M, N, i, j, p, u, v, x, y
from tests.campaign.claims import law, total

a, b, c, t = sp.symbols("a b c t", integer=True)
_LARGE = (1_000_003, -1_000_003, 94_906_267, 10**9 + 7, 2**53 + 1, -(3**35))


def _unevaluated(function):
    """SymPy's own evaluation has other conventions at the edges."""
    return lambda *arguments: function(*arguments, evaluate=False)


choose, gamma, factorial, mod, floor, size = map(
    _unevaluated, (sp.binomial, sp.gamma, sp.factorial, sp.Mod, sp.floor, sp.Abs)
)


def _where(body, left, kind, right):
    return guarded(sp.sympify(body), relation(kind, sp.sympify(left), sp.sympify(right)))


def _over(body, lower, upper):
    return reduction(sp.Sum, body, (t, sp.sympify(lower), sp.sympify(upper)))


def _small(values, random):
    return {name: random.randint(-4, 6) for name in (a, b, c)}


def _binomials(random):
    shift = random.randint(-2, 2)
    natural = random.choice([N, N - 1, N + M, i, 2 * N])
    whole = random.choice([a, a + shift, -N, N - M, a - i])
    n = random.choice([natural, whole, whole, u, x[i] + shift, a / 2])
    k = random.choice([b, b, b + shift, j, M, j - 1, M - N])
    usual = guarded(choose(n, k), relation(sp.Ge, k, sp.S.Zero), relation(sp.Le, k, n))

    def only_for_natural(make):
        claim, wrong = law(*make(natural))
        return claim, [*wrong, *[law(*make(whole)[:2])[0]] * 2]

    laws = [
        lambda: law(choose(n, k), choose(n - 1, k - 1) + choose(n - 1, k), usual, choose(n - 1, k - 1) + choose(n, k)),
        lambda: law(k * choose(n, k), n * choose(n - 1, k - 1), n * choose(n - 1, k), k * usual),
        lambda: law((n - k) * choose(n, k), (k + 1) * choose(n, k + 1), (n - k) * usual),
        lambda: law(choose(n, k), (-1) ** k * choose(k - n - 1, k), size(choose(n, k)), choose(n, size(k))),
        lambda: law(choose(n, c) * choose(c, k), choose(n, k) * choose(n - k, c - k), choose(n, c) * choose(c, c - k)),
        lambda: law(choose(whole, whole), _where(1, whole, sp.Ge, 0), 1),
        lambda: law(choose(whole, whole - 1), _where(whole, whole, sp.Ge, 0), whole),
        lambda: law(_where(1, choose(natural, k), sp.Gt, 0), _where(_where(1, k, sp.Ge, 0), k, sp.Le, natural), 1),
        lambda: law(choose(u, v), gamma(u + 1) / gamma(v + 1) / gamma(u - v + 1), choose(u, floor(v))),
        lambda: only_for_natural(lambda n: (choose(n, k), choose(n, n - k), choose(n, n - k + 1))),
        lambda: only_for_natural(lambda n: (choose(n, k), _where(choose(n, k), k, sp.Le, n))),
        lambda: only_for_natural(lambda n: (choose(n, n + M) + k, k)),
        lambda: law(_over(choose(N, t) * u**t, 0, N + abs(shift)), (1 + u) ** N, (1 + u) ** (N + abs(shift))),
        lambda: law(_over(choose(N, t), -abs(shift), N + M), 2**N, _over(choose(N, t), 0, M)),
        lambda: law(_over(choose(t, M), 0, N), choose(N + 1, M + 1), choose(N + 1, N - M) + _where(1, M, sp.Gt, N)),
        lambda: law(_over((-1) ** t * choose(n, t), 0, M), (-1) ** M * choose(n - 1, M), 0),
        lambda: law(_over(choose(n, t) * choose(c, M - t), 0, M), choose(n + c, M), choose(size(n + c), M)),
    ]
    return *random.choice(laws)(), _small


def _near_poles(values, random):
    near = random.randint(-6, 1) + random.choice([1, -1]) * mpmath.ldexp(1, -random.choice([1, 2, 10, 30]))
    return _small(values, random) | ({u: near} if random.random() < 0.6 else {})


def _vast(values, random):
    return _small(values, random) | {u: mpmath.mpf(random.choice([0.25, 170.5, 1000, 1e6 + 0.5, 1e10, 1e15]))}


def _gammas(random):
    shift, steps = random.randint(-2, 2), random.randint(1, 3)
    z = random.choice([u, u + shift, shift - u, u + N, x[i] + shift, a / 2, a + shift, u + sp.S.Half])
    rising = sp.Mul(*(z + step for step in range(steps)))
    if random.random() < 0.3:
        laws = [
            lambda: law(gamma(z + steps) / gamma(z), rising, z**steps, size(rising)),
            lambda: law(factorial(z + steps - 1) / factorial(z - 1), rising, rising + 1),
            lambda: law(gamma(z) / factorial(z + steps - 1), 1 / rising, 1 / size(rising)),
            lambda: law(choose(z + steps - 1, steps), rising / sp.factorial(steps), z**steps / sp.factorial(steps)),
        ]
        return *random.choice(laws)(), _vast
    sine = sp.sin(sp.pi * z, evaluate=False)
    doubled = 2 ** (1 - 2 * z) * sp.sqrt(sp.pi) * gamma(2 * z)
    laws = [
        lambda: law(factorial(z), gamma(z + 1), gamma(z), factorial(floor(z)), _where(gamma(z + 1), z, sp.Ge, 0)),
        lambda: law(gamma(z + steps), rising * gamma(z), size(rising * gamma(z)), rising * gamma(size(z))),
        lambda: law(factorial(z), z * factorial(z - 1), size(z) * factorial(z - 1)),
        lambda: law(gamma(z) * gamma(1 - z), sp.pi / sine, sp.pi / size(sine)),
        lambda: law(gamma(z) * gamma(z + sp.S.Half), doubled, size(doubled), doubled / 2),
        lambda: law(size(gamma(z)), sp.Pow(gamma(z) ** 2, sp.S.Half, evaluate=False), gamma(z)),
    ]
    return *random.choice(laws)(), _near_poles


def _multiples(values, random):
    """Exact multiples are where a quotient in floating point falls short."""
    modulus = random.choice([1, 2, 3, 7, 49, 107])
    number = random.choice([random.randint(-9, 9), modulus * random.randint(-3, 3), random.choice(_LARGE)])
    return _small(values, random) | {a: number, M: modulus}


def _remainders(random):
    shift, degree = random.randint(-2, 2), random.randint(2, 3)
    q = random.choice([a, a, a + shift, a * b, a - N, i - j, a**degree])
    d = random.choice([M, M, N + 1, *map(sp.Integer, (2, 3, 7, 49))])
    z = random.choice([u, x[i] + shift, q / d, u / 2])
    laws = [
        lambda: law(mod(q, d), q - d * floor(q / d), mod(size(q), d), q - d * floor(size(q) / d)),
        lambda: law(floor(q / d), (q - mod(q, d)) / d, sp.sign(q) * floor(size(q) / d), q / d),
        lambda: law(mod(q + c * d, d), mod(q, d), mod(q, d) + c * d, mod(size(q), d)),
        lambda: law(mod(-q, d), mod(d - mod(q, d), d), d - mod(q, d), -mod(q, d)),
        lambda: law(mod(q, -d), -mod(-q, d), mod(q, d), mod(q, d) - d),
        lambda: law(mod(a**degree + c, d), mod(mod(a, d) ** degree + c, d), mod(a, d) ** degree + mod(c, d)),
        lambda: law(mod(mod(q, degree * d), d), mod(q, d), mod(mod(q, d + degree), d)),
        lambda: law((-1) ** q, 1 - 2 * mod(q, 2), 1 - 2 * sp.sign(q) * mod(q, 2)),
        lambda: law(floor(-z), -floor(z) - _where(1, z, sp.Ne, floor(z)), -floor(z), -floor(z) - 1),
        lambda: law(floor(2 * z), floor(z) + floor(z + sp.S.Half), 2 * floor(z)),
        lambda: law(floor(z + c), floor(z) + c, floor(size(z)) + c),
        lambda: law(floor(floor(z) / d), floor(z / d), floor(z) / d),
        lambda: law(mod(z, 1), z - floor(z), size(z) - floor(size(z))),
    ]
    return *random.choice(laws)(), _multiples


def integers(random):
    claim, wrong, prepare = random.choice([_binomials, _binomials, _gammas, _remainders])(random)
    factor, other = random.sample([v, y[i], p[j], N, sp.Rational(-3, 2), y[0]], 2)
    index = random.choice([i, j])
    context = random.choice(
        [
            lambda side: side,
            lambda side: side * factor,
            lambda side: side * factor + other,
            lambda side: total(side * factor, index),
        ]
    )
    claim, *wrong = (replace(each, prepare=prepare, decades=60) for each in (claim, *wrong))
    return replace(claim.inside(context), compiled=claim.left), [each.inside(context) for each in wrong]
