"""Derivatives by Taylor series, also at a seam: a point where a formula changes from one piece to another.

A seam has a derivative if its pieces join smoothly, and would do so for general values of everything else. Two real
kinks that cancel only by an accident of the values have none, so that the usual gradient of a ReLU is never refuted.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from functools import partial
from random import Random

import sympy as sp
from flint import fmpq

from numeric.terms.binders import free, holds_integral
from numeric.terms.ranges import integer_symbols
from numeric.terms.work import spend
from numeric.witness.mentions import in_order, random_variables
from numeric.witness.numbers import Number, Seam, Undefined, coefficient, new_tag, perturbed, vanishes
from numeric.witness.scope import Entry, Evaluator, Scope, Table, bind, slot
from numeric.witness.values import domain_of

Change = Callable[[Entry, Number], Number]
"""The new value of an entry, from its present one. A symbol has the one entry ()."""
Path = Callable[[Callable[[Number, Number], Number]], Scope]
"""A scope along a line, given a function that makes a moving number from a value and its speed."""
_SPARE_ORDERS = 4
"""At a seam, a series needs further terms to tell its sign, and loses some when it is divided by a zero."""


class Derivative:
    """The derivative of `formula`, of some order, in a symbol or in the entry of an array that `entry` picks."""

    def __init__(
        self, formula: sp.Expr, body: Evaluator, price: int, name: sp.Basic, entry: Callable[[Scope], Entry], order: int
    ) -> None:
        self.formula, self.body, self.price = formula, body, price
        self.name, self.entry, self.order = name, entry, order

    def __call__(self, scope: Scope) -> Number:
        term: Number = self._term(scope)
        if isinstance(seam := term, Seam):
            is_plain = not holds_integral(self.formula) and not random_variables(self.formula)
            term = self._joined(scope, partial(self._moved, scope)) if is_plain else None
            if term is None or not self._is_smooth_jointly(scope) or not self._stays_smooth(scope):
                raise seam
        return term * math.factorial(self.order)

    def _value(self, scope: Scope, order: int) -> Number:
        spend(self.price * (order + 1) ** 2)
        return self.body(scope)

    def _moved(self, scope: Scope, moving: Callable[[Number, Number], Number]) -> Scope:
        chosen = self.entry(scope)
        return _changed(scope, self.name, lambda entry, value: moving(value, 1) if entry == chosen else value)

    def _term(self, scope: Scope) -> Number:
        """The Taylor coefficient, or else the seam that this derivative's own perturbation met."""
        tag = new_tag()
        try:
            series = self._value(self._moved(scope, lambda value, _: perturbed(value, tag, self.order)), self.order)
        except Seam as seam:
            if seam.tag != tag:
                raise
            return seam
        return coefficient(series, tag, self.order)

    def _joined(self, scope: Scope, path: Path) -> Number | None:
        """The Taylor coefficient along a path, if it and all lower ones are the same on both sides of the point."""
        ahead, behind = self._one_side(path, 1), self._one_side(path, -1)
        if not ahead or not behind or not vanishes(ahead[0] - self._value(scope, 0)):
            return None
        return ahead[-1] if all(vanishes(a - b) for a, b in zip(ahead, behind, strict=True)) else None

    def _one_side(self, path: Path, side: int) -> list[Number]:
        """The Taylor coefficients on one side, or none if that side has no series."""
        tag, length = new_tag(one_sided=True), self.order + _SPARE_ORDERS
        try:
            series = self._value(path(lambda value, speed: perturbed(value, tag, length, side * speed)), length)
            return [coefficient(series, tag, power) * side**power for power in range(self.order + 1)]
        except Undefined as error:
            if isinstance(error, Seam) and error.tag < tag:
                raise  # It is for an enclosing derivative to settle.
            return []

    def _names(self) -> list[sp.Basic]:
        """The real symbols and the arrays."""
        names = free(self.formula).difference(*integer_symbols(self.formula))
        return in_order(name for name in names if isinstance(name, sp.IndexedBase) or not name.is_integer)

    def _is_smooth_jointly(self, scope: Scope) -> bool:
        """Whether the pieces also join when all reals move at once. Two kinks that only met here then part."""
        random = Random(0)
        speeds = Table(lambda _: _small(random))
        reals = [name for name in self._names() if not domain_of(name).whole]

        def path(moving: Callable[[Number, Number], Number]) -> Scope:
            def change(place: int, entry: Entry, value: Number) -> Number:
                return moving(value, speeds[place, entry])

            inner = scope
            for name in reals:
                inner = _changed(inner, name, partial(change, slot(name)))
            return inner

        return self._joined(scope, path) is not None

    def _stays_smooth(self, scope: Scope) -> bool:
        """Whether the seam is smooth after each change of the other values that keeps it. Weights then differ."""
        random = Random(1)
        for name in self._names():
            steps = Table(lambda _: random.randint(1, 9)) if domain_of(name).whole else Table(lambda _: _small(random))
            if name == self.name:
                steps[self.entry(scope)] = 0
            # First the whole array at once. If that loses the seam, then each entry that was read.
            groups: list[Iterable[Entry] | None] = [None]
            for group in groups:
                trial = _changed(scope, name, partial(_stepped, steps, group))
                if self._is_at_seam(trial):
                    if self._joined(trial, partial(self._moved, trial)) is None:
                        return False
                    scope = trial
                elif group is None and len(steps) > 1:
                    groups += [[entry] for entry, step in steps.items() if step]
        return True

    def _is_at_seam(self, scope: Scope) -> bool:
        try:
            self._value(scope, 0)
            return isinstance(self._term(scope), Seam)
        except Undefined:
            return False


def _small(random: Random) -> Number:
    return fmpq(random.randrange(65, 1024, 2), 4096)


def _stepped(steps: Table, group: Iterable[Entry] | None, entry: Entry, value: Number) -> Number:
    return value + steps[entry] if group is None or entry in group else value


def _changed(scope: Scope, name: sp.Basic, change: Change) -> Scope:
    inner, before = scope.copy(), scope[slot(name)]
    is_array = isinstance(name, sp.IndexedBase)
    bind(inner, name, Table(lambda entry: change(entry, before[entry])) if is_array else change((), before))
    return inner
