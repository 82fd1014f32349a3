"""One integral, by the surest method that applies. A sample remembers whether any of its values is an estimate."""

from __future__ import annotations

from dataclasses import dataclass

from flint import arb

from numeric.witness.integrals.curves import Curve, Kink, Letter, NoClosedForm, Variable
from numeric.witness.integrals.exact import integrated
from numeric.witness.integrals.quadrature import Integrand, Unsettled, enclose, estimate
from numeric.witness.numbers import Imprecise, Number, new_tag

_BITS, _NESTED_BITS = 24, 14
"""What quadrature asks of one integral, and of each of several nested ones, whose costs multiply."""


@dataclass
class Integrator:
    """The integrals of one sample."""

    certain: bool = False
    """Whether an enclosure must take the place of each estimate."""
    tolerance: arb | None = None
    """Once an estimate has been used, the widest relative ball that counts as agreement."""
    _symbolic: int = 0
    _numeric: int = 0
    """How many enclosing integrals are being taken in closed form, and how many by quadrature."""

    def __call__(self, body: Integrand, lower: Number | None, upper: Number | None, *, nested: bool) -> Number:
        """None is an infinite end. `nested` says that the body holds further integrals."""
        variable = Variable(new_tag(), 0, None if lower is None or upper is None else 1)
        start: Number
        if lower is None and upper is None:
            variable, start, stretch = Variable(variable.tag, None, None), 0, 1
        elif lower is None or upper is None:
            start, stretch = (upper, -1) if lower is None else (lower, 1)
        else:
            start, stretch = lower, upper - lower

        # With the ends moved into the integrand, a derivative in an end is one in a parameter.
        def function(t: Number) -> Number:
            value = body(start + stretch * t)
            return value * stretch if variable.upper else value

        try:
            return self._in_closed_form(function, variable)
        except Kink as kink:
            if kink.variable is not variable:
                raise
            middle = start + stretch * kink.at
            return self(body, lower, middle, nested=nested) + self(body, middle, upper, nested=nested)
        except (NoClosedForm, Imprecise):
            if self._symbolic:
                raise
        return self._by_quadrature(function, variable, nested)

    def _in_closed_form(self, function: Integrand, variable: Variable) -> Number:
        self._symbolic += 1
        try:
            line = Curve([(1, ((variable.tag, Letter.PLAIN),), {})], {variable.tag: variable})
            return integrated(function(line), variable)
        finally:
            self._symbolic -= 1

    def _by_quadrature(self, function: Integrand, variable: Variable, nested: bool) -> Number:
        bits = _NESTED_BITS if nested or self._numeric else _BITS
        self._numeric += 1
        try:
            if not self.certain:
                self.tolerance = (arb(2) ** -bits).max(self.tolerance or arb(0))
                return estimate(function, variable, bits)
            if nested:
                raise Unsettled
            return enclose(function, variable)
        finally:
            self._numeric -= 1
