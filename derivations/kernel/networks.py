"""Proofs about deep formulas, in which arrays stand for the layers so that each step is shallow.

Where to cut, and the short form of each error, are proposed from outside. All of it is checked here.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

import sympy as sp

from derivations.kernel.algebraic import is_positive, must_hold
from derivations.kernel.derivative import Ties, carry_out, name_of
from derivations.kernel.equality import are_equal
from derivations.kernel.mint import minted
from derivations.kernel.prover import Facts, is_ambiguous, provisos_of
from derivations.kernel.same_formula import are_one_formula
from derivations.kernel.theorem import Theorem
from derivations.kernel.under_binders import facts_for_all_indices, indices_of, narrows
from numeric.terms.binders import REDUCTIONS, free, fresh, holds, is_leaf, reduction, relation
from numeric.terms.nodes import Array, Definition, Operator, Partial, Recurrence, Remainder, Use
from numeric.terms.ranges import declared_range, limit_of
from numeric.terms.substitution import replace, unfold
from numeric.terms.work import TooHard


class _StandIn(sp.Dummy):  # type: ignore[misc]
    """Differs from every other symbol, and yet reads as the name of what it stands for."""

    def _sympystr(self, printer: Any) -> str:
        return str(self.name)


def holds_operator(expr: sp.Basic) -> bool:
    """Whether there is a derivative, a recurrence or the like, from which a cut would hide what it acts on."""
    return holds(expr, Operator | Recurrence | Remainder)


class Network:
    """The arrays that stand for the layers of one problem. What holds for all their values holds for the layers."""

    def __init__(self, problem: sp.Basic) -> None:
        self.problem = problem
        self.formulas: dict[sp.Basic, Definition] = {}
        self.facts: list[sp.Basic] = []
        self._equals: dict[sp.Basic, sp.Expr] = {}
        """For some layers, another value, which was proved from those facts within the ranges of the parameters."""

    def stand_in(self, formula: Definition, *, try_sign: bool = False) -> sp.Basic:
        """A new array for the values of a formula in earlier ones; a symbol, if the formula has no subscripts."""
        anywhere = {index: sp.Idx(f"#{place}") for place, index in enumerate(formula.parameters)}
        positive = try_sign and not narrows(formula.body, self.problem) and is_positive(replace(formula.body, anywhere))
        label = _StandIn(formula.name, real=True, positive=positive or None)
        array = sp.IndexedBase(label) if formula.parameters else label
        self.formulas[array] = formula
        return array

    def stands_for(self, opened: sp.Basic, written: sp.Basic) -> bool:
        return free(written).isdisjoint(self.formulas) and are_one_formula(opened, written, self.formulas)

    def written_out(self, expr: sp.Expr, arrays: Sequence[sp.Basic]) -> sp.Expr:
        """Put its value for each of these arrays in turn."""
        for array in arrays:
            formula = self.formulas[array]
            if array in self._equals and not self.reads_within(expr, [array]):
                raise TooHard(f"{array} may be read outside its range")
            value, limits = self._equals.get(array, formula.body), (sp.Tuple(i, 0, 0) for i in formula.parameters)
            expr = replace(expr, {array: Array(value, *limits) if formula.parameters else value})
        return expr

    def agree(self, left: sp.Expr, right: sp.Expr, given: Facts, *, thorough: bool) -> bool:
        """Whether two opened formulas are equal, from facts that are about neither one entry nor a stand-in."""
        are_general = facts_for_all_indices(given) == tuple(given) and free(sp.Tuple(*given)).isdisjoint(self.formulas)
        return are_general and self._are_equal(left, right, given, thorough)

    def _are_equal(self, left: sp.Expr, right: sp.Expr, given: Facts, thorough: bool) -> bool:
        is_as_wide = not narrows(sp.Tuple(left, right), sp.Tuple(self.problem, *given))
        return is_as_wide and are_equal(left, right, given, thorough=thorough)

    def identify(self, array: sp.Basic, value: sp.Expr, writing: Sequence[sp.Basic], given: Facts) -> bool:
        """From now on write this value for a layer, if the two are equal once some arrays are written out."""
        left, right = (self.written_out(side, writing) for side in (self.formulas[array].body, value))
        if found := self.agree(left, right, given, thorough=False):
            self._equals[array] = value
            self.facts += given
        return found

    def equation(self, opened: sp.Tuple, writing: Sequence[sp.Basic], given: Facts, thorough: bool) -> Theorem | None:
        """The two sides of the problem are equal if their opened forms are, once some arrays are written out."""
        if not self.stands_for(opened, self.problem) or not free(sp.Tuple(*given)).isdisjoint(self.formulas):
            return None
        left, right = (self.written_out(side, writing) for side in opened)
        if holds_operator(self.problem) or not self._are_equal(left, right, given, thorough):
            return None
        return minted(*self.problem, given=[*self.facts, *given])

    def reads_within(self, expr: sp.Basic, arrays: Collection[sp.Basic]) -> bool:
        """Whether these arrays are read only within the ranges of their parameters, and under no operator."""
        if free(expr).isdisjoint(arrays) or isinstance(expr, sp.Symbol):
            return True
        if isinstance(expr, Use):
            return self.reads_within(unfold(expr), arrays)
        if isinstance(expr, sp.Indexed) and expr.base in arrays:
            pairs = zip(expr.indices, self.formulas[expr.base].parameters, strict=True)
            return all(free(at).isdisjoint(arrays) and self.lie_within((at, at), index) for at, index in pairs)
        limits = expr.args[1:] if isinstance(expr, (*REDUCTIONS, Array)) else ()
        are_true = all(
            isinstance(index, sp.Idx) and (not index.args[1:] or self.lie_within(ends, index))
            for index, *ends in limits
        )
        is_plain = are_true and not is_leaf(expr) and not isinstance(expr, Operator)
        return is_plain and all(self.reads_within(part, arrays) for part in expr.args)

    def lie_within(self, ends: Sequence[sp.Expr], index: sp.Idx) -> bool:
        """Whether all from one end to the other is in the declared range of an index."""
        bounds = declared_range(index)
        if bounds is None or indices_of(sp.Tuple(*bounds)):
            return False
        conditions = relation(sp.Ge, ends[0], bounds[0]), relation(sp.Le, ends[1], bounds[1])
        return all(must_hold(condition, (), (self.problem,)) for condition in conditions)


class ChainRule:
    """The derivatives of a network's problem, whose opened form is `top`.

    The error of a layer is the derivative in its entries. With the layers held fixed, that is the derivative of the
    top, plus each error above times the derivative of its layer. So is a gradient.
    """

    def __init__(self, network: Network, top: sp.Expr, ties: Ties) -> None:
        self._network, self._top, self._ties, self._layers = network, top, ties, dict(network.formulas)
        self._slopes: dict[sp.Expr, sp.Expr] = {}
        self._facts: dict[sp.Expr, list[sp.Basic]] = {}
        """For each variable, the facts that its slope rests on."""
        self._entries: dict[sp.Basic, sp.Expr] = {}
        """For each layer, the entry at which its error was found."""
        pieces = sp.Tuple(top, *(formula.body for formula in self._layers.values()))
        is_cut = not holds_operator(network.problem) and network.stands_for(top, network.problem)
        if not is_cut or not network.reads_within(pieces, self._layers):
            raise TooHard("the layers were not shown to make up the model")

    def readers(self, variable: sp.Expr) -> list[sp.Basic]:
        return [array for array, formula in self._layers.items() if name_of(variable) in free(formula)]

    def expansion(self, variable: sp.Expr) -> sp.Expr:
        """The chain rule for one variable. The errors of its readers must have been accepted."""
        terms = [Partial(self._top, variable)] if name_of(variable) in free(self._top) else []
        for array in self.readers(variable):
            entry, indices = self._entries[array], list[sp.Expr]()
            for parameter in self._layers[array].parameters:
                indices.append(fresh(parameter, {*free(self._network.problem), *free(variable), *indices}))
            error = replace(self._slopes[entry], dict(zip(entry.args[1:], indices, strict=True)))
            term = error * Partial(self._layers[array](*indices), variable)
            terms.append(reduction(sp.Sum, term, *map(limit_of, reversed(indices))))
        return sp.Add(*terms)

    def accept(self, variable: sp.Expr, value: sp.Expr, given: Facts = (), writing: Sequence[sp.Basic] = ()) -> bool:
        """Take a value for the slope in a variable, if it equals the expansion once some arrays are written out."""
        exact = carry_out(self.expansion(variable), self._ties)
        offered = self._network.written_out(value, writing)
        if exact != offered and not self._network.agree(exact, offered, given, thorough=True):
            return False
        above = (fact for array in self.readers(variable) for fact in self._facts[self._entries[array]])
        self._slopes[variable], self._facts[variable] = (
            value,
            list(dict.fromkeys([*above, *given, *self._network.facts])),
        )
        if (formula := self._layers.get(name_of(variable))) and self._is_general(variable.args[1:], formula):
            self._entries[name_of(variable)] = variable
        return True

    def _is_general(self, indices: Sequence[sp.Expr], formula: Definition) -> bool:
        """Whether these subscripts reach every entry of a layer, and are tied to nothing else."""
        ranges = [declared_range(index) for index in formula.parameters]
        are_new = len(set(indices) - free(self._network.problem)) == len(indices)
        return are_new and None not in ranges and list(map(declared_range, indices)) == ranges

    def gradient(self, variable: sp.Expr, answer: sp.Expr) -> Theorem | None:
        """The theorem that the slope which was accepted, written as `answer`, is the derivative."""
        claim, facts = Partial(self._network.problem, variable), self._facts[variable]
        is_shown = self._network.stands_for(self._slopes[variable], answer) and not is_ambiguous(claim, answer, facts)
        if not is_shown or not free(variable).isdisjoint(self._network.formulas):
            return None
        return minted(claim, answer, given=facts, provisos=provisos_of(claim, answer))
