"""Seeded random formulas and hostile text, for the tests that must hold whatever is typeset."""

import random

import sympy as sp

from derivations.render.symbols import ARITY, SYMBOLS
from numeric.terms.binders import apply, guarded, reduction, relation
from numeric.terms.nodes import At, Expectation, Partial
from tests.render.models import D, a, b, bias, gamma, h, i, i2, j, mu, normal, sigma, total, w, w1, x, xi, y

LEAVES = [a, b, xi, D, w[i], x[i + 1], mu[j], sigma[j] ** 2, w1[j, i2], bias[j], sp.Symbol("Lambda"), sp.Symbol("rate")]
LEAVES += [sp.KroneckerDelta(i, i2), y(x), y(x).partial(0, i), sp.Rational(3, 7), sp.Integer(12)]


def formula(rng: random.Random, size: int):
    """An expression with about this many leaves."""
    if size <= 1:
        return rng.choice(LEAVES)

    def parts(count):
        return [formula(rng, max(1, round(size * rng.uniform(0.5, 1.5) / count))) for _ in range(count)]

    def smaller():
        return formula(rng, size - 1)

    def terms():
        return sp.Add(*(rng.choice([1, 1, -1]) * part for part in parts(min(size, rng.randint(2, 6)))))

    def product():
        return sp.Mul(*parts(min(size, rng.randint(2, 5))))

    makers = [
        *[terms] * 5,
        *[product] * 4,
        lambda: parts(2)[0] / (a + parts(2)[0] ** 2),
        lambda: smaller() ** rng.choice([2, 3, sp.Rational(3, 2)]),
        lambda: sp.Pow(smaller(), sp.S.Half, evaluate=False),
        lambda: sp.Pow(*parts(2), evaluate=False),
        lambda: total(smaller(), rng.choice([i, j, i2])),
        lambda: reduction(sp.Product, smaller(), (i, 2, D - 1)),
        lambda: rng.choice([sp.exp, sp.log, sp.tanh, sp.Abs, sp.factorial])(smaller(), evaluate=False),
        lambda: apply(sp.sin, smaller()),
        lambda: rng.choice([h(smaller()), gamma(j, smaller())]),
        lambda: normal(*parts(3)),
        lambda: Partial(smaller(), w[i]),
        lambda: At(Partial(parts(2)[0], xi), xi, parts(2)[0]),
        lambda: Expectation(smaller(), xi),
        lambda: guarded(smaller(), relation(sp.Le, i, D - 1)),
        lambda: sp.Piecewise((parts(2)[0], relation(sp.Gt, a, b)), (parts(2)[0], True), evaluate=False),
    ]
    made = rng.choice(makers)()
    return a if made.has(sp.nan, sp.zoo, sp.I) else made


_COMMANDS = r"\left \right \left( \right) \text{ \cdot #1 #2 \\ \input{missing} \end{align*} \def \write18{x} ^^5c"
_FRAGMENTS = [*"{}{}__^^''()[]|$$&%#~\\\"`<>*,. -+=x1é重θ²\n\t\x1b\u202e", *_COMMANDS.split()]


def hostile_text(rng: random.Random) -> str:
    pools = [_FRAGMENTS, [*"xyz{}_^'", *ARITY], [*"xyz_^'", *SYMBOLS]]
    pool = rng.choice(pools)
    return "".join(rng.choice(pool) + rng.choice(["", " "]) for _ in range(rng.randint(1, 8)))
