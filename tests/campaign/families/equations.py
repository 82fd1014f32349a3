"""Equations that follow from given ones. A mutant has a slip, or divides by a factor or a matrix that may vanish."""

from dataclasses import replace

import mpmath
import sympy as sp
from sympy.matrices.expressions.matexpr import MatrixElement

from derivations import partial
from numeric.terms.binders import apply, relation
from tests.algebra.formulas import A, N, i, j, k, p, u, v, value, x, y
from tests.campaign.claims import law, term, total
from tests.campaign.families import matrices

short = sp.Idx("r", (0, N - 2))


def _equal(left, right):
    return relation(sp.Eq, sp.sympify(left), sp.sympify(right))


def _setting(*rules):
    """A `prepare` that gives each symbol, or each entry at i, the value of a formula in turn."""

    def prepare(values, random):
        values = dict(values)
        for name, formula in rules:
            places = range(values[N]) if name.is_Indexed else [values[i]]
            found = {(at,): value(sp.sympify(formula), values | {i: at}) for at in places}
            if None not in found.values():
                values |= {name.base: values[name.base] | found} if name.is_Indexed else {name: found[values[i],]}
        return values

    return prepare


def _summand(random):
    """A formula in i that mentions none of the names that the equations fix."""
    other = random.choice([1, 2, N, x[0], sp.Rational(-3, 2)])
    forms = [x[i], x[i] + other, x[i] * p[i], apply(sp.exp, other * x[i]), A[i, i], total(A[i, j] * x[j], j), x[i + 1]]
    return random.choice(forms)


def _laws(random):
    """Each is the equations, the values that meet them, and two equal sides followed by wrong right sides."""
    f, g, weight = _summand(random), _summand(random), random.choice([p[i], p[i] + 1, x[i] ** 2])
    # Were they equal, SymPy would cancel a/(a + b), and the claim would no longer exclude a = 0.
    a, b = (total(_summand(random), i) + offset for offset in random.sample(range(3), 2))
    mean, sums, c = total(weight * f, i) / total(weight, i), total(f, i), 1 + total(p[i], i)
    exp, log = (lambda z: apply(sp.exp, z)), (lambda z: apply(sp.log, z))
    soft = exp(f) / total(exp(f), i)
    return [
        ([(total(weight * (f - u), i), 0)], [(u, mean)], (u, mean, sums / N, -mean)),
        ([(partial(total(weight * (f - u) ** 2, i), u), 0)], [(u, mean)], (u, mean, mean / 2, total(weight * f, i))),
        ([(a / u, b / (1 - u))], [(u, a / (a + b))], (u, a / (a + b), b / (a + b), a / b)),
        ([(a / u, b / (1 - u))], [(u, a / (a + b))], (a * (1 - u), b * u, b * (1 + u))),
        ([(a * exp(u), c * exp(-u))], [(u, log(c / a) / 2)], (u, log(c / a) / 2, log(c / a), log(a / c) / 2)),
        ([(log(u / (1 - u)), a)], [(u, 1 / (1 + exp(-a)))], (u, 1 / (1 + exp(-a)), 1 / (1 + exp(a)))),
        ([(c * u**2, a)], [(u, -sp.sqrt(a / c))], (abs(u), sp.sqrt(a / c), u, a / c)),
        (
            [(a * u + b * v, c), (b * u, a * v)],
            [(u, a * c / (a**2 + b**2)), (v, b * c / (a**2 + b**2))],
            (u, a * c / (a**2 + b**2), b * c / (a**2 + b**2), c / a),
        ),
        (
            [(f / y[i] + u, 0), (total(y[i], i), 1)],
            [(u, -sums), (y[i], f / sums)],
            random.choice([(y[i], f / sums, f / N, -f / sums), (u, -sums, sums, -N)]),
        ),
        (
            [(log(y[i]) + u, f), (total(y[i], i), 1)],
            [(u, log(total(exp(f), i))), (y[i], soft)],
            (y[i], soft, exp(f), 1 / N),
        ),
        ([(f * y[i], g * (1 - y[i]))], [(y[i], g / (f + g))], (total((f + g) * y[i] * x[i], i), total(g * x[i], i), 0)),
    ]


def _cancelling(random):
    """A factor is cancelled. In the mutants nothing keeps it from zero, though the claim may seem to."""
    f = _summand(random)
    factor = random.choice([u, u - 1, u * x[i], u**2, apply(sp.sin, u), sp.sqrt(u**2) * p[i], u * (u + x[i])])
    zero = 1 if factor == u - 1 else 0
    fact = _equal(factor * y[i], factor * f)
    left, right = random.choice([(y[i], f), (total(y[i] * p[i], i), total(f * p[i], i))])
    claim, wrong = law(left, right, right + 1, given=(fact, relation(sp.Ne, factor, 0)), prepare=_setting((y[i], f)))
    at_zero = replace(claim, given=(fact,), prepare=_setting((u, zero)))
    seeming = [
        partial(sp.sqrt((u - zero) ** 4), u),
        sp.Piecewise((1 / factor, relation(sp.Ne, factor, 0)), (0, True)),
        total(1 / factor, short),
        sp.sqrt(factor),
    ]
    wrong += [at_zero, *(at_zero.inside(lambda side, part=part: side + part * y[i]) for part in seeming)]

    def at_one_entry(values, random):
        return {x: values[x] | {(0,): mpmath.mpf(0)}, y: values[y] | {(at,): 1 for at in range(1, values[N])}}

    one = replace(claim, given=(_equal(x[i] * y[i], x[i]),), prepare=at_one_entry)
    narrow = replace(one, given=(_equal(x[short + 1] * y[short + 1], x[short + 1]), relation(sp.Ne, x[i], 0)))
    narrow = replace(narrow, prepare=lambda *drawn: {y: at_one_entry(*drawn)[y]})
    return claim, [*wrong, *(replace(c, left=total(y[j], j) / x[i], right=N / x[i]) for c in (one, narrow))]


def _linear(random):
    """A vector is found through an inverse. In one mutant the matrix is singular, and is cancelled all the same."""
    first, second = random.sample(matrices.SQUARE, 2)
    forms = [first, first.T, first.T * first + matrices.ONE, first + u * second, first * second, first.I]
    matrix, a, b = random.choice(forms), matrices.a, matrices.b
    source = random.choice([b, second * b, b - second.T * b])

    def prepare(values, random):
        drawn = matrices._entries(values, random)
        return drawn | {
            a: mpmath.matrix(
                [
                    value(MatrixElement(sp.MatMul(sp.Inverse(matrix), source), at, 0), values | drawn)
                    for at in range(values[N])
                ]
            )
        }

    def at(side):
        return MatrixElement(side, j, 0)

    given = (_equal(MatrixElement(matrix * a, i, 0), MatrixElement(source, i, 0)),)
    sides = [a, *(sp.MatMul(m, source) for m in (sp.Inverse(matrix), sp.Inverse(matrix.T), matrix))]
    claim, wrong = law(*map(at, sides), given=given, prepare=prepare, ties=False)

    def singular(values, random):
        return matrices._entries(values, random) | {first: mpmath.zeros(values[N])}

    cancelled = (_equal(MatrixElement(first * a, i, 0), MatrixElement(first * b, i, 0)),)
    return claim, [*wrong, replace(claim, right=at(b), given=cancelled, prepare=singular)]


def equations(random):
    if random.random() < 0.15:
        return _linear(random)
    if random.random() < 0.3:
        return _cancelling(random)
    facts, values, sides = random.choice(_laws(random))
    # A factor that is a sum keeps the facts from serving as plain rules for rewriting.
    scale, shift = random.choice([1, 1 + p[0], -2 - x[0] ** 2]), random.choice([0, 0, x[0], total(p[i], i)])
    given = [_equal(scale * left + shift, scale * right + shift) for left, right in facts]
    random.shuffle(given)
    claim, wrong = law(*sides, given=tuple(given), prepare=_setting(*values), ties=False)
    other = term(random, k)
    context = random.choice([lambda side: side] * 3 + [lambda side: side * other + 1])
    return claim.inside(context), [each.inside(context) for each in wrong]
