"""Integrals whose values are known by construction: from a primitive, or from Gauss's and Euler's formulas."""

from dataclasses import replace

import mpmath
import sympy as sp

from numeric.terms.binders import apply, cases, free, relation
from numeric.terms.nodes import DefiniteIntegral
from numeric.terms.plain import from_plain
from tests.algebra.formulas import N, h, i, p, u, v, x, y
from tests.campaign.claims import law, sequence, total
from tests.campaign.editing import put
from tests.campaign.families.calculus import slope

t = sp.Symbol("t", real=True)
c = sp.Symbol("c", positive=True)


def _positive(values, random):
    return {c: mpmath.mpf(random.randint(4, 16)) / 8}


def _from_primitive(random, a, b, rate):
    power = random.randint(1, 3)
    primitives = [
        lambda: a * t**power + b * t,
        lambda: (a * t + b) ** power,
        lambda: t ** (power - 1) * apply(sp.exp, a * t),
        lambda: (t + b) * apply(sp.exp, -rate * t),
        lambda: t ** (power - 1) * apply(sp.exp, -rate * t**2),
        lambda: h(t) * a,
        lambda: h(a * t + b),
    ]
    (primitive,) = from_plain(random.choice(primitives)())
    lower, upper = map(sp.sympify, random.choice([(0, 1), (-1, 2), (0, v), (u, v), (v, 0), (-c, c)]))
    first, last = put(primitive, t, lower), put(primitive, t, upper)
    return slope(primitive, t), lower, upper, last - first, last, first - last


def _from_a_table(random, a, b, rate):
    n, gamma = random.randint(0, 3), lambda value: apply(sp.gamma, sp.sympify(value))
    bell = apply(sp.exp, -((t - a) ** 2) / (2 * rate)) / sp.sqrt(2 * sp.pi * rate)
    moments = [sp.S.One, a, a**2 + rate, a**3 + 3 * a * rate, a**4 + 6 * a**2 * rate + 3 * rate**2]
    decay, euler = apply(sp.exp, -rate * t), gamma(c + n) / rate ** (c + n)
    beta = gamma(c) * gamma(n + rate) / gamma(c + n + rate)
    unless_zero = cases((0, relation(sp.Eq, a, sp.S.Zero)), (b, True))
    laws = [
        (t**n * (t + b) * bell, -sp.oo, sp.oo, moments[n + 1] + b * moments[n], a**n * (a + b)),
        (apply(sp.exp, b * t) * bell, -sp.oo, sp.oo, *(apply(sp.exp, a * b + b**2 * rate * s) for s in (sp.S.Half, 1))),
        ((t - a) ** 2 * bell * b, a, sp.oo, rate * b / 2, rate * b),
        (t**n * decay * b, 0, sp.oo, b * sp.factorial(n) / rate ** (n + 1), b * sp.factorial(n) / rate**n),
        (t ** (c + n - 1) * decay * a, 0, sp.oo, a * euler, a * euler * (c + n)),
        (t ** (c - 1) * (1 - t) ** (n + rate - 1) * a, 0, 1, a * beta, a * beta * c),
        (a * t ** (-1 - rate - n), 1, sp.oo, a / (rate + n), -a / (rate + n)),
        # Where the rate is zero the integrand is too, and the usual formula fails.
        (b * a**2 * apply(sp.exp, -(a**2) * t), 0, sp.oo, unless_zero, b),
        (
            b * a * apply(sp.exp, -(a**2) * t**2),
            -sp.oo,
            sp.oo,
            b * sp.sqrt(sp.pi) * apply(sp.sign, a),
            b * sp.sqrt(sp.pi),
        ),
    ]
    return random.choice(laws)


def integrals(random):
    a, b = random.choice([u, x[i], y[i], x[i] - u, 2 * y[0]]), sequence(random)(i)
    rate = random.choice([c, p[i], c * N, c + 1])
    body, lower, upper, *sides = random.choice([_from_primitive, _from_a_table])(random, a, b, rate)

    def integral(body):
        return DefiniteIntegral(body, t, sp.sympify(lower), sp.sympify(upper))

    if random.random() < 0.6:
        left = integral(body)
    else:
        is_outside = i in free(sp.Tuple(lower, upper)) or random.random() < 0.5
        left = total(integral(body), i) if is_outside else integral(total(body, i))
        sides = [total(side, i) for side in sides]
    claim, wrong = law(left, *sides, prepare=_positive)
    return replace(claim, reference=claim.right), [replace(each, reference=claim.right) for each in wrong]
