"""Random indexed formulas whose index names collide, and points at which the loop interpreter can judge them.

Everything is drawn from a `random.Random`, so that Hypothesis and the campaign share one generator.
"""

import functools
import itertools

import mpmath
import sympy as sp

from numeric.terms.binders import apply, cases, guarded, reduction, relation
from numeric.terms.nodes import Definition
from numeric.terms.plain import from_plain
from tests.loops import NoDerivative, evaluate

N, M = sp.symbols("N M", integer=True, positive=True)
i, j, k, m = sp.Idx("i", N), sp.Idx("j", N), sp.Idx("k", (1, M)), sp.Idx("m", (1, M))
x, y, A = (sp.IndexedBase(name, real=True) for name in "xyA")
p = sp.IndexedBase("p", positive=True)
u, v = sp.symbols("u v", real=True)
h = sp.Function("h")
INDICES = (i, j, k, m)
PARTNER = {i: j, j: i, k: m, m: k}
DIGITS = 50
_WINDOW = range(-6, 12)


def leaf(random, near=INDICES):
    """An entry, a number or a delta, most often in one of the indices that are `near`."""
    a, b = random.choice([*near, *near, *INDICES]), random.choice([*near, *INDICES])
    return random.choice(_leaves(a, b))


@functools.cache
def _leaves(a, b):
    entries = [x[a], x[a], y[a], y[a], p[a], A[a, b], x[a + 1], y[N - 1 - a], x[sp.Mod(a + 1, N, evaluate=False)]]
    return [*entries, u, v, sp.Rational(-3, 2), a, N, x[0], sp.KroneckerDelta(a, PARTNER[a])]


def limit(random):
    index = random.choice(INDICES)
    first, last, other = index.lower, index.upper, PARTNER[index]
    unusual = [(first + 1, last), (first, last - 2), (first, last + 1), (first, other), (other + 1, last), (1, 2)]
    return index, *map(sp.sympify, random.choice([(first, last)] * 7 + unusual))


def condition(random, near):
    a = random.choice(near)
    sides = random.choice([(a, PARTNER[a]), (a, PARTNER[a] + 1), (a, a.lower), (x[a], 0), (x[a], u), (u, 0)])
    return relation(random.choice([sp.Lt, sp.Ge, sp.Eq, sp.Ne]), *map(sp.sympify, sides))


def formula(random, depth, near=INDICES):
    if depth == 0:
        return leaf(random, near)

    def part(near=near):
        return formula(random, random.choice([depth - 1, depth - 1, random.randrange(depth)]), near)

    def over(kind, function=lambda body: body):
        bounds = limit(random)
        return reduction(kind, function(part((bounds[0], bounds[0], near[0]))), bounds)

    def defined():
        index = random.choice(INDICES)
        argument = random.choice([index, PARTNER[index]])
        return Definition("d", (index, u), *from_plain(part((index,)) * u + leaf(random)))(argument, leaf(random, near))

    builders = [
        *[lambda: part() + random.choice([1, -1, 2]) * part()] * 3,
        *[lambda: part() * part()] * 3,
        *[lambda: over(sp.Sum)] * 4,
        *[lambda: over(sp.Sum, lambda body: body * leaf(random))] * 2,
        lambda: over(sp.Product),
        lambda: part() ** 2,
        lambda: part() / leaf(random, near),
        lambda: part() / (1 + part() ** 2),
        lambda: part() / over(sp.Sum, lambda body: apply(sp.exp, leaf(random)) + body**2),
        lambda: apply(random.choice([sp.exp, sp.tanh, sp.sin]), leaf(random, near)) * part(),
        lambda: apply(random.choice([sp.log, sp.Abs]), part()),
        lambda: sp.sqrt(part()),
        lambda: leaf(random, near) ** random.choice([*near, N - 1, v]),
        lambda: h(part()),
        lambda: guarded(part(), condition(random, near)),
        lambda: cases((part(), condition(random, near)), (part(), True)),
        lambda: apply(sp.Max, part(), leaf(random, near)),
        defined,
    ]
    result = random.choice(builders)()
    return leaf(random, near) if result.has(sp.zoo, sp.nan, sp.I) else result


def point(random, rows, columns, *, ties):
    """Values for every name. With `ties` they are few, so that zeros and equal values are common."""
    signs = random.choice([(1, -1), (1, -1), (1,)])

    def number():
        size = random.randrange(3) if ties else random.randrange(1, 1 << 20) / (1 << 19)
        return mpmath.mpf(size * random.choice(signs))

    def row(draw):
        return {(place,): draw() for place in _WINDOW}

    values = {N: rows, M: columns, u: number(), v: number(), x: row(number), y: row(number)}
    values[p] = row(lambda: abs(number()) + 0.5)
    values[A] = {place: number() for place in itertools.product(range(-2, 8), repeat=2)}
    values |= {index: random.randrange(rows) for index in (i, j)}
    values |= {index: random.randint(1, columns) for index in (k, m)}
    return values | {"h": lambda z: mpmath.sin(1.25 * z + 0.5) + mpmath.sin(0.375 * z - 1)}


def value(expr, values, *, decades=0):
    """The value, or None where a part is not real, or where the result is so large that it may be a pole."""
    mpmath.mp.trap_complex = True
    try:
        with mpmath.workdps(max(DIGITS, mpmath.mp.dps)):
            result = evaluate(expr, values)
    except (ZeroDivisionError, NoDerivative, mpmath.libmp.ComplexResult, KeyError):
        return None
    finally:
        mpmath.mp.trap_complex = False
    return result if abs(result) < 10 ** (12 + decades) else None


def differ(left, right, *, decades=0):
    """Whether two values are both defined, and further apart than rounding can explain."""
    if left is None or right is None:
        return False
    return abs(left - right) * 10 ** (10 + decades) > max(1, abs(left), abs(right))
