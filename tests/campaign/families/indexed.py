"""Sums and products rewritten at random, laws that a coincidence of sizes would hide, and laws that need a sign."""

from dataclasses import replace

import sympy as sp

from numeric.terms.binders import apply, cases, guarded, reduction, relation
from tests.algebra.formulas import M, N, formula, i, j, k, v
from tests.campaign.claims import Claim, in_a_context, law, sequence, term, total
from tests.campaign.editing import changed
from tests.campaign.rewrites import REWRITES


def sums(random):
    left = formula(random, random.randint(2, 3))
    if not left.has(sp.Sum, sp.Product):
        left = total(left, random.choice([i, k]))
    right = left
    for _ in range(random.randint(1, 4)):
        right = changed(right, REWRITES, random)
    return Claim(left, right), []


def between(body, lower, upper, kind=sp.Sum):
    return reduction(kind, body, (i, sp.sympify(lower), sp.sympify(upper)))


def _at_size_one(f, g, a):
    before = relation(sp.Lt, j, i)
    return [
        lambda: law(total(f(i), i) * total(g(i), i), total(f(i) * g(j), i, j), total(f(i) * g(i), i)),
        lambda: law(total(f(i) + a, i), total(f(j), j) + N * a, total(f(j), j) + a, N * (f(0) + a)),
        lambda: law(
            total(a * f(i), i, kind=sp.Product),
            a**N * total(f(j), j, kind=sp.Product),
            a * total(f(j), j, kind=sp.Product),
            a**N * total(f(j), j),
        ),
        lambda: law(
            total(f(i), i) ** 2,
            total(f(i) ** 2, i) + 2 * total(guarded(f(i) * f(j), before), j, i),
            total(f(i) ** 2, i) + total(guarded(f(i) * f(j), before), j, i),
        ),
        lambda: law(total(f(i) * g(i), i), total(f(N - 1 - j) * g(N - 1 - j), j), total(f(N - 1 - j) * g(j), j)),
    ]


def _at_equal_sizes(f, g, a):
    return [
        lambda: law(total(f(k), k), between(f(i + 1), 0, M - 1), total(f(i + 1), i)),
        lambda: law(total(f(i) + g(k), i, k), M * total(f(i), i) + N * total(g(k), k), N * total(f(i) + g(i + 1), i)),
        lambda: law(
            total(f(i) * g(k) * sp.KroneckerDelta(i + 1, k), i, k),
            between(f(i) * g(i + 1), 0, apply(sp.Min, N - 1, M - 1)),
            total(f(i) * g(i + 1), i),
            total(f(k - 1) * g(k), k),
        ),
        lambda: law(total(f(i) * a / M, i, k), a * total(f(j), j), a * total(f(j), j) * M / N),
    ]


def _below_five(f, g, a):
    first = sp.Add(*(guarded(f(n), relation(sp.Lt, sp.Integer(n), N)) for n in range(4)))
    wrapped = [between(f(apply(sp.Mod, i, period)) * g(i), 0, N - 1) for period in (N, sp.Integer(4))]
    return [
        lambda: law(total(f(i), i), first + between(f(i), 4, N - 1), first),
        lambda: law(total(f(j) * g(j), j), *wrapped),
        lambda: law(total(f(j), j), *(between(f(i), 0, apply(sp.Min, N - 1, last)) for last in (N + 3, sp.Integer(3)))),
        lambda: law(total(f(j), j), *(total(guarded(f(i), relation(sp.Lt, i, end)), i) for end in (N, sp.Integer(4)))),
    ]


def _unless_empty(f, a, start):
    inhabited, count = relation(sp.Gt, N, start), apply(sp.Max, sp.S.Zero, N - start)
    rest = between(f(i), start + 1, N - 1)
    return [
        lambda: law(between(a, start, N - 1), count * a, (N - start) * a),
        lambda: law(
            between(a, start, N - 1, sp.Product), cases((a ** (N - start), inhabited), (1, True)), a ** (N - start)
        ),
        lambda: law(between(f(i + 1) - f(i), start, N - 1), guarded(f(N) - f(start), inhabited), f(N) - f(start)),
        lambda: law(between(f(i), start, N - 1), guarded(f(start), inhabited) + rest, f(start) + rest),
        lambda: law(between(a / (N - start), start, N - 1), guarded(a, inhabited), a),
    ]


def sizes(random):
    """Each wrong side is right at size 1, or at equal sizes, or below size 5, or unless a range is empty."""
    f, g, a = sequence(random), sequence(random), term(random, without=(i, j, k))
    start = random.choice([sp.S.One, sp.Integer(2), sp.Integer(3), M])
    groups = [_at_size_one, _at_equal_sizes, _below_five, lambda f, g, a: _unless_empty(f, a, start)]
    return in_a_context(random, *random.choice(random.choice(groups)(f, g, a))())


def _root(value, power=sp.S.Half):
    return sp.Pow(value, power, evaluate=False)


def signs(random):
    """Each wrong side is right for positive values."""
    a, b = term(random), term(random)
    size, sign, log = (
        lambda value, function=function: apply(function, value) for function in (sp.Abs, sp.sign, sp.log)
    )
    if random.random() < 0.15:
        power = random.choice([2, 2, 4, -2])
        claim, (wrong,) = law(log(a**power), power * log(size(a)), power * log(a))
        return claim, [replace(wrong, keeps_domain=True)]
    divisor = a + v  # SymPy would cancel a factor such as |x| of a product, and lose the pole at zero.
    laws = [
        lambda: law(_root(a**2), size(a), a),
        lambda: law(_root(a**2) * b, a * sign(a) * b, a * b),
        lambda: law(_root(a**2 + 2 * a * b + b**2), size(a + b), a + b, size(a) + size(b)),
        lambda: law(_root(a**2 * b), size(a) * _root(b), a * _root(b)),
        lambda: law(_root(a * b), _root(size(a)) * _root(size(b)), sign(a) * _root(size(a)) * _root(size(b))),
        lambda: law(divisor * _root(b / divisor**2), sign(divisor) * _root(b), _root(b)),
        lambda: law(_root(a**2, sp.Rational(3, 2)), a**2 * size(a), a**3),
        lambda: law(_root(a**2, v), _root(size(a), 2 * v), sign(a) * _root(size(a), 2 * v)),
        lambda: law(_root(_root(a, 2 * N)), size(a) ** N, a**N),
        lambda: law(log(a * b), log(size(a)) + log(size(b)), log(size(a)) + sign(b) * log(size(b))),
        lambda: law(apply(sp.exp, log(a**2) / 2), size(a), a),
        lambda: law(size(divisor) / divisor, sign(divisor), 1),
        lambda: law(sign(a) ** 2 * b, guarded(b, relation(sp.Ne, a, sp.S.Zero)), b),
        lambda: law(size(a * b), size(a) * size(b), a * size(b)),
        lambda: law(apply(sp.Max, a, -a), size(a), a),
        lambda: law(apply(sp.Max, a * b, sp.S.Zero), (a * b + size(a) * size(b)) / 2, b * apply(sp.Max, a, sp.S.Zero)),
        lambda: law(
            _root(total(a, i, kind=sp.Product) ** 2), size(total(a, i, kind=sp.Product)), total(a, i, kind=sp.Product)
        ),
    ]
    return in_a_context(random, *random.choice(laws)())
