"""Derivatives and Taylor series, worked by the schoolbook rules with no use of the project's own derivative."""

from contextlib import suppress

import sympy as sp

from numeric.terms.binders import apply, cases, free, reduction, relation
from numeric.terms.nodes import Call, Partial, Remainder
from numeric.terms.plain import from_plain
from tests.algebra.formulas import INDICES, A, N, formula, h, i, j, k, u, x
from tests.campaign.claims import Claim, law, term, total
from tests.campaign.editing import NotHere, changed, opened, put, require
from tests.campaign.rewrites import REWRITES

small = sp.Symbol("epsilon", real=True)
_SLOPES = {
    sp.exp: lambda a: apply(sp.exp, a),
    sp.log: lambda a: 1 / a,
    sp.sin: lambda a: apply(sp.cos, a),
    sp.cos: lambda a: -apply(sp.sin, a),
    sp.tanh: lambda a: 1 - apply(sp.tanh, a) ** 2,
    sp.atan: lambda a: 1 / (1 + a**2),
    sp.Abs: lambda a: apply(sp.sign, a),
}


def slope(expr, variable):
    """Raises `NotHere` for what the simplest rules do not cover."""

    def d(part):
        return slope(part, variable)

    if getattr(variable, "base", variable) not in free(expr):
        return sp.S.Zero
    if isinstance(expr, sp.Symbol):
        return sp.S.One
    if isinstance(expr, sp.Indexed):
        return sp.Mul(*map(sp.KroneckerDelta, expr.indices, variable.indices))
    if expr.is_Add:
        return sp.Add(*map(d, expr.args))
    if expr.is_Mul:
        first, rest = expr.args[0], sp.Mul(*expr.args[1:])
        return d(first) * rest + first * d(rest)
    if expr.is_Pow:
        require(d(expr.exp) == 0)
        return expr.exp * expr.base ** (expr.exp - 1) * d(expr.base)
    if isinstance(expr, sp.Piecewise):
        # A piece that holds only where the variable has one value has no slope of its own.
        ties = [tie for _, test in expr.args for tie in test.atoms(sp.Eq, sp.Ne)]
        require(all(getattr(variable, "base", variable) not in free(tie) for tie in ties))
        return cases(*((d(value), test) for value, test in expr.args))
    if isinstance(expr, sp.Max):
        first, rest = expr.args[0], apply(sp.Max, *expr.args[1:])
        return cases((d(rest), relation(sp.Lt, first, rest)), (d(first), True))
    if isinstance(expr, Call):
        return expr.partial(0) * d(expr.arguments[0])
    if expr.func in _SLOPES:
        return _SLOPES[expr.func](expr.args[0]) * d(expr.args[0])
    kind, body, index, *ends = opened(expr)
    if index in free(variable):
        letter = sp.Symbol("s", integer=True)
        require(letter not in free(body))
        body, index = put(body, index, letter), letter
    return reduction(sp.Sum, d(body), (index, *ends)) if kind is sp.Sum else expr * _log_slope(body, index, ends, d)


def _log_slope(factor, index, ends, d):
    return reduction(sp.Sum, d(factor) / factor, (index, *ends))


def derivatives(random):
    while True:
        (expr,) = from_plain(formula(random, 2))
        variable = random.choice([u, x[i], x[i], x[j], x[0], x[N - 1], A[i, j], A[k, k]])
        with suppress(NotHere):
            require(getattr(variable, "base", variable) in free(expr))
            right = slope(expr, variable)
            return Claim(
                Partial(expr, variable),
                changed(right, REWRITES, random) if random.random() < 0.5 else right,
                ties=False,
            ), []


def _perturbed(random):
    """A formula that is smooth in the small variable, wherever its parts are defined."""
    index = random.choice(INDICES)
    a, b, c = (term(random, index) for _ in range(3))
    positive = 1 + a**2
    forms = [
        lambda: apply(random.choice([sp.exp, sp.sin, sp.cos, sp.tanh, sp.atan]), a + small * b),
        lambda: apply(random.choice([sp.exp, sp.sin, sp.tanh]), small * b) * (a + small * c),
        lambda: apply(sp.log, positive + small * b),
        lambda: (positive + small * b) ** random.choice([sp.S.Half, -sp.S.Half, -1, N]),
        lambda: (a + small * b) ** 3,
        lambda: (c + small**2 * a) / (1 - small * b),
        lambda: h(a + small * b),
    ]
    (body,) = from_plain(random.choice(forms)())
    return total(body, index) if random.random() < 0.5 else body


def series(random):
    """The wrong sides have a term too few, a lost factorial, or an order too high; or a kink has been overlooked."""
    while True:
        expr, order = _perturbed(random), random.choice([1, 2, 2, 3])
        with suppress(NotHere):
            slopes = [expr]
            for _ in range(order - 1):
                slopes.append(slope(slopes[-1], small))
            terms = [put(part, small, sp.S.Zero) * small**power for power, part in enumerate(slopes)]
            break
    polynomial, rest = sp.Add(*(part / sp.factorial(n) for n, part in enumerate(terms))), Remainder(small, order)
    kink = small ** (order - 2) * (apply(sp.Abs, small) - small) if order > 1 else apply(sp.sign, small) - 1
    wrong = [polynomial + Remainder(small, order + 1), polynomial - terms[-1] / 2 + rest, polynomial + kink + rest]
    return law(expr, polynomial + rest, *wrong, *[sp.Add(*terms) + rest] * (order > 2), ties=False)
