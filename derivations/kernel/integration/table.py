"""The integrals of single terms. Each formula is used only where its integral converges absolutely.

Three definite integrals are taken as known: Gauss's, and Euler's for the gamma and beta functions. All else comes from
antiderivatives, each of which is checked by differentiating it.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import sympy as sp

from derivations.kernel.algebraic import are_algebraically_equal, is_positive
from derivations.kernel.derivative import derivative
from derivations.kernel.integration.integrands import Integrand, is_natural
from numeric.terms.binders import apply, cases, free, relation
from numeric.terms.nodes import Call
from numeric.terms.substitution import replace
from numeric.terms.work import TooHard, remembered

_x, _mean, _rate, _shape = (sp.Dummy(name, real=True) for name in "xmbs")
_width = sp.Dummy("v", positive=True)
_bell = sp.exp(-((_x - _mean) ** 2) / (2 * _width))


def _checked(primitive: sp.Expr, integrand: sp.Expr, x: sp.Symbol = _x) -> sp.Expr:
    if not are_algebraically_equal(derivative(primitive, x), integrand):
        raise TooHard(f"the antiderivative of {integrand} was not confirmed")
    return primitive


@remembered
def _gaussian_parts(degree: int) -> tuple[sp.Expr, sp.Expr]:
    """M and R with ∫ x^n bell = M ∫ bell + R bell. So M is the Gaussian's moment."""
    parts = [(sp.S.Zero, sp.S.Zero), (sp.S.One, sp.S.Zero)]
    for n in range(degree):
        moment, rest = (_mean * last + n * _width * before for before, last in zip(*parts[-2:], strict=True))
        parts.append((sp.expand(moment), sp.expand(rest - _width * _x**n)))
    moment, rest = parts[-1]
    _checked(moment * sp.sqrt(sp.pi * _width / 2) * _erf(_x, _mean, _width) + rest * _bell, _x**degree * _bell)
    return moment, rest


def _erf(x: sp.Expr, mean: sp.Expr, variance: sp.Expr) -> sp.Expr:
    return sp.sign(x) if x.is_infinite else apply(sp.erf, (x - mean) / sp.sqrt(2 * variance))


@remembered
def _exponential_part(degree: int) -> sp.Expr:
    """R with ∫ x^n exp(b x) = R exp(b x)."""
    rest = sp.Add(*((-1) ** n * sp.ff(degree, n) * _x ** (degree - n) / _rate ** (n + 1) for n in range(degree + 1)))
    _checked(rest * sp.exp(_rate * _x), _x**degree * sp.exp(_rate * _x))
    return rest


def factored(expr: sp.Expr) -> sp.Expr:
    """An expression as one fraction in lowest terms. SymPy sees only arithmetic, with a letter for each other part."""
    letters: dict[sp.Expr, sp.Symbol] = {}

    def hidden(part: sp.Expr) -> sp.Expr:
        if part.is_Add or part.is_Mul or (part.is_Pow and part.exp.is_Integer):
            return part.func(*map(hidden, part.args))
        return part if part.is_Rational else letters.setdefault(part, sp.Symbol(f"u{len(letters)}"))

    return sp.factor(hidden(expr)).xreplace({letter: part for part, letter in letters.items()})


class Convergence(IntEnum):
    """What follows for a term from the convergence of the integral that it is part of."""

    UNKNOWN = 0
    UNLESS_CANCELLED = 1
    """It converges, or its coefficient is zero: ∫ b exp(-b x) dx from 0 to infinity is 1, but 0 at b = 0."""
    CERTAIN = 2


@dataclass(frozen=True)
class Table:
    """The integrals of single terms over one range."""

    x: sp.Symbol
    lower: sp.Expr
    upper: sp.Expr
    """The lower end is not oo, and the upper end is not -oo."""
    given: Sequence[sp.Basic]
    convergence: Convergence

    def __call__(self, term: Integrand) -> sp.Expr | None:
        """The integral of the term, without its scale and its sums. Its exponent has no coefficient that is zero."""
        degrees = term.exponent.keys() - {0}
        offset = term.exponent.get(0, sp.S.Zero)
        if term.rest == 1 and is_natural(term.power) and not term.logs and degrees in ({1}, {2}, {1, 2}):
            rate = term.exponent.get(1, sp.S.Zero)
            if 2 in degrees:
                return self._gaussian(int(term.power), term.exponent[2], rate, offset)
            value = self._exponential(int(term.power), rate)
        elif degrees:
            value = self._gamma(term, *degrees) if len(degrees) == 1 and term.rest == 1 else None
        else:
            value = self._power(term) if term.rest == 1 and not term.logs else None
            value = self._beta(term) if value is None else value
            value = self._of_derivative(term) if value is None else value
        return None if value is None else value * apply(sp.exp, offset)

    @property
    def _infinite_ends(self) -> int:
        return sum(end in (sp.oo, -sp.oo) for end in (self.lower, self.upper))

    def _needs_positive(self, value: sp.Expr) -> bool:
        """Whether a value is positive, either by the facts or because the integral could not otherwise converge."""
        if is_positive(value, self.given):
            return True
        if not self.convergence or value.is_nonpositive or is_positive(-value, self.given):
            return False
        # The formulas for natural powers have a pole only at zero, and elsewhere vanish with the coefficient.
        return self.convergence is Convergence.CERTAIN or is_positive(value**2, self.given)

    def _between_ends(self, primitive: sp.Expr) -> sp.Expr:
        """The difference of a primitive between the ends. It must tend to zero at each infinite end."""
        ends = ((self.upper, 1), (self.lower, -1))
        return sp.Add(*(side * replace(primitive, {self.x: end}) for end, side in ends if end not in (sp.oo, -sp.oo)))

    def _gaussian(self, degree: int, a: sp.Expr, b: sp.Expr, c: sp.Expr) -> sp.Expr | None:
        is_needed = self._infinite_ends == 2 or (self._infinite_ends == 1 and b == 0)
        if not (self._needs_positive(-a) if is_needed else is_positive(-a, self.given)):
            return None
        mean, variance = factored(-b / (2 * a)), factored(-1 / (2 * a))
        moment, rest = (replace(part, {_mean: mean, _width: variance, _x: self.x}) for part in _gaussian_parts(degree))
        mass = (_erf(self.upper, mean, variance) - _erf(self.lower, mean, variance)) / 2
        peak = apply(sp.exp, factored(c - b**2 / (4 * a)))
        bell = apply(sp.exp, factored(a * self.x**2 + b * self.x + c))
        return moment * mass * peak * sp.sqrt(2 * sp.pi * variance) + self._between_ends(rest * bell)

    def _exponential(self, degree: int, rate: sp.Expr) -> sp.Expr | None:
        falls = [rate * side for end, side in ((self.lower, 1), (self.upper, -1)) if end in (sp.oo, -sp.oo)]
        if len(falls) == 2 or not all(map(self._needs_positive, falls)):
            return None
        part = replace(_exponential_part(degree), {_x: self.x, _rate: rate})
        value = self._between_ends(part * apply(sp.exp, rate * self.x))
        if falls or is_positive(rate**2, self.given):
            return value
        return cases(
            (self._power(Integrand(power=sp.Integer(degree))), relation(sp.Eq, rate, sp.S.Zero)), (value, True)
        )

    def _power(self, term: Integrand) -> sp.Expr | None:
        """The integral of x^s. An s that is not a natural number comes only from a variable that is positive."""
        x, raised = self.x, term.power + 1
        inside = all(end == sp.oo or is_positive(end, self.given) for end in (self.lower, self.upper))
        if self._infinite_ends:
            allowed = inside and self._needs_positive(-raised)
        elif is_natural(term.power):
            allowed = True
        elif inside and raised == 0:
            return self._between_ends(_checked(sp.log(x), 1 / x, x))
        elif inside:
            allowed = is_positive(raised**2, self.given)
        elif self.lower == 0 and is_positive(self.upper, self.given) and self._needs_positive(raised):
            return replace(_checked(x**raised / raised, x**term.power, x), {x: self.upper})
        else:
            allowed = is_positive(raised, self.given)
        return self._between_ends(_checked(x**raised / raised, x**term.power, x)) if allowed else None

    def _gamma(self, term: Integrand, degree: int) -> sp.Expr | None:
        """∫ x^(s-1) exp(-b x^n) dx = Γ(s/n) / (n b^(s/n)), from 0 to infinity."""
        rate = -term.exponent[degree]
        if (self.lower, self.upper) != (0, sp.oo) or not all(map(self._needs_positive, (rate, term.power + 1))):
            return None
        return _with_logs(sp.gamma(_shape / degree) * rate ** (-_shape / degree) / degree, term)

    def _beta(self, term: Integrand) -> sp.Expr | None:
        """∫ x^(s-1) (1 - x)^(r-1) dx = Γ(s) Γ(r) / Γ(s + r), from 0 to 1."""
        powers = [factor.as_base_exp() for factor in sp.Mul.make_args(term.rest) if factor != 1]
        other = 1 + sp.Add(*(power for _, power in powers))
        if (self.lower, self.upper) != (0, 1) or self.x in free(other) or any(b != 1 - self.x for b, _ in powers):
            return None
        if not all(map(self._needs_positive, (other, term.power + 1))):
            return None
        if other == 1:
            return _with_logs(1 / _shape, term)
        return _with_logs(sp.gamma(_shape) * apply(sp.gamma, other) / apply(sp.gamma, _shape + other), term)

    def _of_derivative(self, term: Integrand) -> sp.Expr | None:
        """The fundamental theorem, for a derivative of an unspecified function over a finite range."""
        call = term.rest
        if self._infinite_ends or term.power != 0 or term.logs or not isinstance(call, Call):
            return None
        for n in range(len(call.partials)):
            primitive = Call(call.unknown, sp.Tuple(*call.partials[:n], *call.partials[n + 1 :]), *call.arguments)
            if derivative(primitive, self.x) == call:
                return self._between_ends(primitive)
        return None


def _with_logs(value: sp.Expr, term: Integrand) -> sp.Expr:
    """The integral with factors of ln x, each of which is one derivative in the power of x."""
    for _ in range(term.logs):
        value = derivative(value, _shape)
    return replace(value, {_shape: term.power + 1})
