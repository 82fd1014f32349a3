"""Powers of zero and products with a zero factor, and their derivatives. Most wrong sides are right away from zero."""

from dataclasses import replace
from functools import reduce

import sympy as sp

from numeric.terms.binders import apply, cases, guarded, relation
from numeric.terms.nodes import Definition, Partial
from tests.algebra.formulas import M, N, i, j, p, u, v, x, y
from tests.campaign.claims import at_zero, law, total
from tests.campaign.families.calculus import slope

n, r = sp.Idx("n", N), sp.Idx("r", N)
ZERO, ONE = sp.S.Zero, sp.S.One


def _power(base, exponent):
    return sp.Pow(base, exponent, evaluate=exponent.is_Number)


def _base(random):
    """A quantity that is linear in a variable, that variable, and a name in which its slope is ±1."""
    offset = random.choice([0, 0, 1, sp.Rational(-3, 2)])
    return random.choice(
        [(u - offset, u, u)] * 2 + [(v - 2 * u, u, v), (u * y[i] + v, u, v), (x[i] - offset, x[i], x[i])]
    )


def _falling(base, exponent, order):
    """A derivative of a power in its base, with no negative power where the coefficient is zero."""
    factors = [exponent - step for step in range(order)]
    body = sp.Mul(*factors) * _power(base, exponent - order)
    return guarded(body, *(relation(sp.Ne, factor, ZERO) for factor in factors))


def _series(random, base, variable):
    exponent = random.choice([n, n, n + 1, 2 * n, 2 * n + 1, N - 1 - n])
    weight = random.choice([y[n], p[n], y[n] * p[n], 1 / apply(sp.factorial, n), (-1) ** n * p[n], 1 / (n + 1)])
    series, order = total(weight * _power(base, exponent), n), random.choice([1, 1, 2])
    if random.random() < 0.2:
        series = Definition("s", (v,), total(weight * _power(v, exponent), n))(base)
    inner = slope(base, variable)
    right = total(weight * _falling(base, exponent, order), n) * inner**order
    if order == 1 and random.random() < 0.4:
        outer = random.choice([lambda a: a**2, lambda a: apply(sp.sin, a), lambda a: apply(sp.log, 1 + a**2)])
        t = sp.Symbol("t", real=True)
        return Partial(outer(series), variable), Definition("c", (t,), slope(outer(t), t))(series) * right
    return reduce(Partial, [variable] * order, series), right


def _whole_power(random, base, variable):
    exponent, order = random.choice([N, N - 1, j, j + 1, 2 * j, N + M - 2]), random.choice([0, 1, 1, 2])
    factor = random.choice([ONE, p[j], y[j] + 2])
    left = reduce(Partial, [variable] * order, factor * _power(base, exponent))
    if order == 0:
        return left, factor * cases((1, relation(sp.Eq, exponent, ZERO)), (base * _power(base, exponent - 1), True))
    return left, factor * _falling(base, exponent, order) * slope(base, variable) ** order


def _real_power(random, base, variable):
    exponent = random.choice([p[j], p[j] + 1, 2 * p[j], p[j] * M])
    size, degree = random.choice([(base, 1), (apply(sp.Abs, base), 1), (base**2, 2)])
    power, is_not_zero = _power(size, exponent), relation(sp.Ne, base, ZERO)
    if random.random() < 0.5:
        order = random.choice([1, 1, 2])
        rate = slope(exponent, p[j]) * apply(sp.log, size)
        return reduce(Partial, [p[j]] * order, power), guarded(power * rate**order, is_not_zero)
    inner = slope(base, variable)
    if size == base:
        return Partial(power, variable), exponent * _power(base, exponent - 1) * inner
    return Partial(power, variable), guarded(degree * exponent * power / base * inner, is_not_zero)


def _of_a_power(random):
    base, variable, aim = _base(random)
    left, right = random.choice([_series, _series, _whole_power, _real_power])(random, base, variable)
    is_zero = relation(sp.Eq, base, ZERO)
    wrong = [guarded(right, sp.Not(is_zero)), right * apply(sp.sign, base) ** 2, cases((1, is_zero), (right, True))]
    return law(left, right, *wrong, prepare=at_zero(base, aim))


def _of_a_product(random):
    """The usual slip takes the derivative as the product times a sum of ratios, and drops a ratio with no value."""
    offset = random.choice([0, 0, 1])
    root, aim, variable = random.choice(
        [
            (lambda at: x[at] - offset, x[n], x[i]),
            (lambda at: x[at] - u, x[n], random.choice([u, x[i]])),
            (lambda at: u * x[at] + y[at], y[n], random.choice([u, x[i]])),
        ]
    )
    form = random.choice(
        [
            *[lambda a, at: a] * 2,
            lambda a, at: a * p[at],
            lambda a, at: apply(sp.tanh, a),
            lambda a, at: a * apply(sp.exp, a),
            lambda a, at: a**2,
            lambda a, at: _power(a, at + 1),
        ]
    )
    factor, other = form(root(n), n), form(root(r), r)
    product, rate = total(factor, n, kind=sp.Product), slope(factor, variable)
    rest = total(cases((1, relation(sp.Eq, r, n)), (other, True)), r, kind=sp.Product)
    ratios = total(guarded(rate / factor, relation(sp.Ne, root(n), ZERO)), n)
    right, scale = total(rate * rest, n), random.choice([ONE, v, p[0]])
    wrong = [product * ratios, guarded(right, relation(sp.Ne, product, ZERO))]
    sides = [scale * side for side in (right, *wrong)]
    return law(Partial(scale * product, variable), *sides, prepare=at_zero(root(n), aim, n))


def zeros(random):
    claim, wrong = (_of_a_product if random.random() < 0.3 else _of_a_power)(random)
    return replace(claim, compiled=claim.left), wrong
