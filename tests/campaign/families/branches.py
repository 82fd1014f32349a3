"""Claims whose slip is hard to see: it lies on a rare branch, behind a vast common term, or in two tiny sides.

Each claim steers the interpreter onto its own branch.
"""

from dataclasses import replace

import mpmath
import sympy as sp

from numeric.terms.binders import apply, cases, guarded, reduction, relation
from tests.algebra.formulas import M, N, i, j, p, u, v, x, y
from tests.campaign.claims import aimed, in_a_context, law, term, total

n = sp.Idx("n", N)
ZERO, TEN = sp.S.Zero, sp.Integer(10)


def _linear(random):
    """A real quantity, and a name in which it is linear."""
    return random.choice(
        [
            *[(u, u), (x[i], x[i])] * 2,
            (u - v, u),
            (u * v, u),
            (x[i] * y[j] + v, v),
            (u / (1 + v**2), u),
            (total(x[n], n), x[0]),
            (total(x[n] * y[n], n) + u, u),
            (total(p[n] * x[n], n) / total(p[n], n), x[0]),
        ]
    )


def _real(random):
    quantity, name = _linear(random)
    return quantity, lambda target, values: aimed(quantity, name, target, values)


def _positive(random):
    """A positive quantity, and how to bring it to a target."""
    inner, aim = _real(random)
    forms = [
        *[(p[i], lambda target, values: aimed(p[i], p[i], target, values))] * 2,
        (p[i] * p[0], lambda target, values: {p: dict.fromkeys(values[p], mpmath.sqrt(target))}),
        (apply(sp.exp, inner), lambda target, values: aim(mpmath.log(target), values)),
        (apply(sp.log, 1 + apply(sp.exp, u)), lambda target, _: {u: target + mpmath.log(-mpmath.expm1(-target))}),
        (u**2 + p[i], lambda target, values: {u: mpmath.sqrt(target / 2)} | aimed(p[i], p[i], target / 2, values)),
    ]
    return random.choice(forms)


def _whole(random):
    forms = [
        *[(N, lambda target, values: {N: int(target)})] * 2,
        (N + M, lambda target, values: {N: int(target) - values[M]}),
        (N * M, lambda target, values: {N: int(target) // values[M] + 1}),
        (M - N, lambda target, values: {M: int(target) + values[N]}),
        (i, lambda target, values: {i: int(target), N: int(target) + 1}),
    ]
    return random.choice(forms)


def _clamp(random, quantity, bound, side):
    """A formula, another way to write it, and what it is unless the quantity is beyond the bound on this side."""
    excess = side * (quantity - bound)
    beyond, ramp = relation(sp.Gt if side > 0 else sp.Lt, quantity, bound), apply(sp.Max, excess, ZERO)
    clamped = apply(sp.Min if side > 0 else sp.Max, quantity, bound)
    outer = random.choice([lambda a: a, lambda a: a, lambda a: a**2, lambda a: apply(sp.log, a), lambda a: 1 / a])
    forms = [
        lambda: (outer(clamped), cases((outer(bound), beyond), (outer(quantity), True)), outer(quantity)),
        lambda: (outer(clamped), outer(quantity - side * ramp), outer(quantity)),
        lambda: (apply(sp.Abs, excess), 2 * ramp - excess, -excess),
        lambda: (guarded(excess, beyond), ramp, ZERO),
        lambda: (apply(sp.sign, ramp), guarded(sp.S.One, beyond), ZERO),
    ]
    return random.choice(forms)()


def _far_out(random):
    large = random.choice([50, 700, 10**4, 10**6, 10**12])
    (quantity, aim), bound, side = random.choice(
        [
            lambda: (_real(random), large, 1),
            lambda: (_real(random), -large, -1),
            lambda: (_positive(random), large, 1),
            lambda: (_positive(random), TEN ** -random.choice([3, 7, 12, 30]), -1),
            lambda: (_whole(random), random.choice([10, 12, 32, 100, 1000, 10**6]), 1),
        ]
    )()
    bound = sp.sympify(bound)
    target = 3 * bound if side * bound > 0 else bound / 3
    return _clamp(random, quantity, bound, side), aim, target


def _in_a_window(random):
    quantity, aim = _real(random)
    centre, width = sp.Rational(random.randint(-40, 40), random.choice([1, 3, 10])), TEN ** -random.choice([2, 4, 9])
    distance = apply(sp.Abs, quantity - centre)
    inside = relation(sp.Gt, quantity, centre - width), relation(sp.Lt, quantity, centre + width)
    near, ends = relation(sp.Lt, distance, width), [apply(sp.sign, quantity - centre + s * width) for s in (1, -1)]
    forms = [
        lambda: (guarded(v, *inside), guarded(v, near), ZERO),
        lambda: (apply(sp.Max, width - distance, ZERO), guarded(width - distance, *inside), ZERO),
        lambda: (apply(sp.Max, distance, width), cases((width, near), (distance, True)), distance),
        lambda: (apply(sp.Min, ends[0], -ends[1]), apply(sp.sign, width - distance), -sp.S.One),
    ]
    return random.choice(forms)(), aim, centre + width / 3


def _at_one_value(random):
    (quantity, aim), number = (
        random.choice([_whole(random), (u, lambda target, _: {u: target})]),
        random.randint(11, 99),
    )
    number = sp.Integer(number)
    spike = guarded(v, relation(sp.Eq, quantity, number))
    return (spike, v * (1 - apply(sp.sign, quantity - number) ** 2), ZERO), aim, number


def _in_a_corner(random):
    """Two conditions, each of them rare, must hold at once."""
    bound = sp.Integer(random.choice([5, 30, 1000]))
    first, second = random.sample([u, v, x[i], y[j]], 2)
    excess = apply(sp.Min, first - bound, -second - bound)
    both = guarded(excess, relation(sp.Gt, first, bound), relation(sp.Lt, second, -bound))

    def aim(target, values):
        return aimed(first, first, target, values) | aimed(second, second, -target, values)

    return (*random.sample([both, apply(sp.Max, excess, ZERO)], 2), ZERO), aim, 2 * bound


def _in_a_long_sum(random):
    bound, body = random.choice([10, 16, 40]), random.choice([x[n], x[n] ** 2 * v, n * x[n]])
    short = reduction(sp.Sum, body, (n, ZERO, apply(sp.Min, N - 1, sp.Integer(bound))))
    masked = total(guarded(body, relation(sp.Le, n, sp.Integer(bound))), n)

    def aim(target, values):
        return {N: int(target), x: {(place,): mpmath.mpf(place % 7 + 1) for place in range(int(target))} | values[x]}

    return (*random.sample([short, masked], 2), total(body, n)), aim, sp.Integer(bound + 3)


def _on_a_rare_branch(random):
    kinds = [*[_far_out] * 6, _in_a_window, _in_a_window, _at_one_value, _in_a_corner, _in_a_long_sum]
    (left, right, usual), aim, target = random.choice(kinds)(random)
    factor, other = random.sample([v, y[j], p[j], M, sp.Rational(-3, 2), y[0], apply(sp.tanh, v)], 2)

    def prepare(values, random):
        return aim(mpmath.mpf(target.p) / target.q, values) if random.random() < 0.5 else {}

    # The second wrong side has the branch too, and goes astray only there.
    sides = left, right, usual, usual, 2 * right - usual
    context = random.choice([lambda side: side, lambda side: side * factor, lambda side: side * factor + other])
    return law(*map(context, sides), prepare=prepare, decades=60)


def _on_no_branch(random):
    """A clamp that nothing reaches, and one that something does."""
    (a, aim), gap = _real(random), TEN ** -random.choice([1, 3, 7])
    bounded, least, target = random.choice(
        [(a**2 + 1, 1, 0), (apply(sp.Abs, a) + 2, 2, 0), (apply(sp.exp, a), 0, -40), (apply(sp.tanh, a), -1, -20)]
    )

    def prepare(values, random):
        return aim(mpmath.mpf(target), values) if random.random() < 0.5 else {}

    never, rarely = (sp.Max(bounded, least + s * gap, evaluate=False) * v for s in (-1, 1))
    return law(bounded * v, never, rarely, prepare=prepare, decades=20)


def _out_of_sight(random):
    a, b = term(random), term(random)
    laws = [
        lambda: law((a + b) ** 2, a**2 + 2 * a * b + b**2, a**2 + b**2),
        lambda: law(apply(sp.Max, a, b), a + b - apply(sp.Min, a, b), a),
        lambda: law(apply(sp.sin, 2 * u) * a, 2 * sp.sin(u) * sp.cos(u) * a, 2 * sp.sin(u) * a),
        lambda: law(total(x[n] * (y[n] + a), n), total(x[n] * y[n], n) + a * total(x[n], n), total(x[n] * y[n], n)),
    ]
    claim, wrong = in_a_context(random, *random.choice(laws)())
    digits = random.choice([12, 20, 40, 80, 150, 400])
    vast = random.choice([TEN**digits, TEN**digits * (1 + v**2), sp.exp(2 * digits + sp.tanh(v)), p[0] * TEN**digits])
    hidings = [
        lambda side: side + vast,
        lambda side: side / vast,
        lambda side: 1 + side / vast,
        lambda side: apply(sp.log, vast + side),
        lambda side: apply(sp.tanh, digits + apply(sp.atan, side)),
    ]
    hiding = random.choice(hidings)
    claim, *wrong = (replace(each.inside(hiding), decades=digits + 5) for each in (claim, *wrong))
    return claim, wrong


def branches(random):
    return random.choice([*[_on_a_rare_branch] * 6, _on_no_branch, *[_out_of_sight] * 3])(random)
