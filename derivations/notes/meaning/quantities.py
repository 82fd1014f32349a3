"""The value of a name: an index, a parameter, a use of a definition, or something left unspecified."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import sympy as sp

from derivations.notes.meaning import calls, probability
from derivations.notes.meaning.context import Defined
from derivations.notes.meaning.names import Mention, Name, is_transpose
from derivations.notes.meaning.reading import Misfit, Unread
from derivations.notes.meaning.scope import Scope
from derivations.notes.meaning.shapes import MATRIX_WORDS, axes_of, unknown_function
from derivations.notes.meaning.tensors import Tensor
from derivations.notes.syntax import Number, Row
from numeric.terms.binders import free
from numeric.terms.nodes import Definition, Use
from numeric.terms.ranges import array_of

if TYPE_CHECKING:
    from derivations.notes.meaning.expressions import Interpreter, Parsed

_DEEPEST = 40


@dataclass(frozen=True)
class Variable:
    """A whole quantity that something is differentiated in."""

    name: Name
    subscripts: int
    axes: int
    bold: bool


@dataclass(frozen=True)
class _Formula:
    definition: Definition
    axes: tuple[sp.Idx, ...]
    is_row: bool
    loose: tuple[str, ...]
    """Index letters in the body that the left side does not show."""
    carried: tuple[sp.Idx, ...]


class Quantities:
    def __init__(self, read: Interpreter) -> None:
        self.read, self.reading = read, read.reading
        self.touched: list[Name] = []
        self.used: dict[Defined, int] = {}
        """Each definition that was needed, and how deep inside others it was first met."""
        self.opaque: list[tuple[Defined, Unread]] = []
        """Definitions that could not be read, whose names were then taken as unspecified."""
        self._formulas: dict[object, tuple[_Formula, list[Name]]] = {}

    @property
    def expects_matrices(self) -> bool:
        in_words = self.read.context.says(MATRIX_WORDS) and not self.reading.recall("entries")
        return bool(self.reading.recall("unmarked tensors") or self.reading.recall("bold") or in_words)

    def parse(self, mention: Mention, row: Row, scope: Scope) -> Parsed:
        if (called := calls.call(self.read, mention, row, scope)) is not None:
            return called
        return self.read.with_power(self.value(mention, scope), mention.power, scope), row[1:]

    def value(self, mention: Mention, scope: Scope) -> Tensor:
        name, read = mention.name, self.read
        if not mention.subscripts and not mention.bold and replace(name, primes=0).is_plain:
            letter = name.letter + "'" * name.primes
            is_parameter = any(binding.name == name and binding.replaces for binding in scope.bindings)
            if letter in scope.bound or (
                self.reading.recall(("free", scope.inside[-1:], letter))
                and not is_parameter
                and letter in read.survey.indices
            ):
                return Tensor(read.index(letter, scope))
            if (constant := self._constant(mention, is_parameter)) is not None:
                return Tensor(constant)
            self.reading.learn(("bare", name))
        if name.font == "word" and len(name.letter) > 12:
            raise Unread(f"the words `{name.letter}` stand in the formula", mention.span)
        return self.lookup(name, self.indices(mention, scope), mention.bold, scope)

    def _constant(self, mention: Mention, is_parameter: bool) -> sp.Expr | None:
        name = mention.name
        defined = any(not found.mention.subscripts for found in self.read.context.definitions_of(name))
        if name.primes or is_parameter or self.reading.recall(("varied", name)):
            return None
        if (
            name.letter == "e"
            and mention.power
            and not isinstance(mention.power[0], Number)
            and not is_transpose(mention.power)
        ):
            return sp.E
        if (
            name.letter == "e"
            and not defined
            and self.reading.choose("e", (True, False) if mention.power else (False, True))
        ):
            return sp.E
        return sp.pi if name.letter == "pi" and not defined and self.reading.choose("pi", (True, False)) else None

    def indices(self, mention: Mention, scope: Scope) -> list[sp.Expr]:
        rows = list(mention.subscripts)
        digits = rows[0][0].text if len(rows) == 1 and len(rows[0]) == 1 and isinstance(rows[0][0], Number) else ""
        if len(digits) == 2:
            return [sp.Integer(digit) for digit in digits]
        return [self.read.subscript(row, scope) for row in rows]

    def lookup(
        self, name: Name, indices: Sequence[sp.Expr], bold: bool, scope: Scope, axes: int | None = None
    ) -> Tensor:
        """`axes` says how many axes the value must have, where the caller knows."""
        self.touched.append(name)
        if bold:
            self.reading.learn("bold")
        elif len(indices) > 1 and name.is_capital:
            self.reading.learn("entries")
        own = [binding for binding in scope.bindings if binding.name == name]
        fitting = [
            n
            for n, b in enumerate(own)
            if b.replaces and (b.rank == len(indices) or (b.rank > len(indices) and (bold or not indices)))
        ]
        if fitting:
            own = own[fitting[-1] :]
            value = Tensor(sp.S.Zero, tuple(self.read.ranges.unnamed() for _ in range(own[0].rank - len(indices))))
        else:
            value = self._defined(name, indices, bold, scope) or self._unspecified(name, indices, bold, scope, axes)
        for binding in own:
            if binding.rank == len(indices) + len(value.axes):
                value = value.with_entry(binding.value([*indices, *value.axes], value.entry))
        return value

    def is_defined(self, name: Name, subscripts: int) -> bool:
        found = self.read.context.definitions_of(name)
        return name not in self.reading.held and any(len(each.mention.subscripts) <= subscripts for each in found)

    def _defined(self, name: Name, indices: Sequence[sp.Expr], bold: bool, scope: Scope) -> Tensor | None:
        if name in self.reading.held:
            return None
        candidates = [found for found in self.read.context.definitions_of(name) if found not in scope.inside]
        if any(isinstance(inside, Defined) and inside.mention.name == name for inside in scope.inside):
            candidates = [found for found in candidates if not _same_role(found, scope.inside)]
        for found in sorted(candidates, key=lambda found: _misfit(found.mention, indices)):
            if (value := self.use(found, indices, bold, scope)) is not None:
                return value
        return None

    def use(
        self,
        found: Defined,
        indices: Sequence[sp.Expr],
        bold: bool,
        scope: Scope,
        formals: Sequence[tuple[sp.Symbol, sp.Expr]] = (),
    ) -> Tensor | None:
        """The definition at these subscripts, or None if it is about something else of the same name."""
        pattern, ranges = found.mention, self.read.ranges
        if _misfit(pattern, indices) > 2 or (len(pattern.subscripts) > len(indices) and not bold):
            return None
        try:
            formula = self._formula(found, scope, tuple(formal for formal, _ in formals))
        except Misfit as misfit:
            raise Unread(f"in the definition of ${pattern.name.latex}$, {misfit.reason}", misfit.span) from None
        except Unread as problem:
            self.opaque.append((found, problem))
            return None
        rank = len(pattern.subscripts) + len(formula.axes)
        left = rank - len(indices)
        if (
            not 0 <= left <= 2
            or (bold and not left and not indices)
            or (left and pattern.bold and not bold and indices)
        ):
            return None
        self.used.setdefault(found, len(scope.inside))
        places = [*indices, *(ranges.unnamed() for _ in range(left))]
        arguments = [place for place, letter in zip(places, (*pattern.letters, *formula.axes), strict=True) if letter]
        arguments += [self.read.index(letter, scope) for letter in formula.loose]
        for parameter, argument in zip(formula.definition.parameters, arguments, strict=False):
            ranges.read(parameter, argument)
        entry = Use(formula.definition, *arguments, *formula.carried, *(value for _, value in formals))
        return Tensor(entry, tuple(places[len(indices) :]), formula.is_row and left == 1)

    def _formula(self, found: Defined, outer: Scope, formals: tuple[sp.Symbol, ...]) -> _Formula:
        key = (found, outer.bindings, outer.is_random)
        if key not in self._formulas:
            if len(outer.inside) > _DEEPEST:
                raise Unread("the definitions are nested too deeply")
            start = len(self.touched)
            self._formulas[key] = self._read_formula(found, outer, formals), self.touched[start:]
        formula, names = self._formulas[key]
        self.touched += dict.fromkeys(names)
        return formula

    def _read_formula(self, found: Defined, outer: Scope, formals: tuple[sp.Symbol, ...]) -> _Formula:
        read, pattern = self.read, found.mention
        indices = {letter: read.new_index(letter, outer) for letter in pattern.letters if letter}
        scope = Scope({}, indices, outer.bindings, (*outer.inside, found), outer.is_random)
        value = read.value(found.body, scope)
        if pattern.bold and not value.axes and len(pattern.subscripts) < 2:
            raise Misfit(f"${pattern.name.latex}$ is bold, but equals a number", pattern.span)
        if scope.free:
            self.reading.doubts.append(
                f"the definition of ${pattern.name.latex}$ has the loose index {', '.join(scope.free)}"
            )
        body = sp.sqrt(value.entry) if found.is_square else value.entry
        carried = tuple(sorted((name for name in free(body) & outer.carried if isinstance(name, sp.Idx)), key=str))
        parameters = [*indices.values(), *value.axes, *scope.free.values(), *carried, *formals]
        return _Formula(
            Definition(pattern.name.latex, parameters, body), value.axes, value.is_row, tuple(scope.free), carried
        )

    def _unspecified(
        self, name: Name, indices: Sequence[sp.Expr], bold: bool, scope: Scope, axes: int | None
    ) -> Tensor:
        read = self.read
        count, is_row = axes_of(read, name, len(indices), bold, scope) if axes is None else (axes, False)
        own = tuple(read.ranges.unnamed() for _ in range(count))
        places, text = [*indices, *own], self._spelling(name, indices)
        if places:
            self.reading.learn(("ranks", name), len(places))
        arguments = self._arguments(name, scope) or probability.sources(read, name, bool(indices), scope)
        if arguments:
            return Tensor(unknown_function(read, text, places, arguments), own, is_row)
        if not places:
            return Tensor(self.symbol(text))
        for place, index in enumerate(places):
            read.ranges.read(read.ranges.axis((name if text == name.latex else text, len(places), place)), index)
        ranks = self.reading.recall(("ranks", name))
        # Arrays of one name and different ranks, such as x_i and x_ni, differ by spaces, which LaTeX does not show.
        text += " " * (len(places) - min(ranks))
        sign = {"positive": True} if self.reading.recall(("positive", text)) else {}
        return Tensor(sp.IndexedBase(text, real=True, **sign)[tuple(places)], own, is_row)

    def symbol(self, text: str) -> sp.Symbol:
        if self.reading.recall(("whole", text)):
            return sp.Symbol(text, integer=True, positive=True)
        return sp.Symbol(text, positive=True) if self.reading.recall(("positive", text)) else sp.Symbol(text, real=True)

    def _spelling(self, name: Name, indices: Sequence[sp.Expr]) -> str:
        """w_ji and w_kj may be two arrays, one for each layer."""
        letters = tuple(index.name.rstrip("'") if isinstance(index, sp.Idx) else "" for index in indices)
        if len(letters) != 2 or not letters[0]:
            return name.latex
        self.reading.learn(("read by", name), letters)
        seen = self.reading.recall(("read by", name))
        chained = [(a, b) for a in seen for b in seen if a[0] == b[1] and a[1] and len({*a, *b}) == 3]
        if chained and self.reading.choose(("layers", name), (name.letter in "wW", name.letter not in "wW")):
            first = any(letters[0] == lower[0] or letters[1] == lower[1] for lower, _ in chained)
            return replace(name, above=name.above + ("(1)" if first else "(2)")).latex
        return name.latex

    def _arguments(self, name: Name, scope: Scope) -> list[sp.Expr]:
        """What an undefined name depends on, to judge by the derivatives that are taken of it."""
        variables: list[Variable] = self.reading.recall(("depends", name))
        if not variables or name in scope.inside:
            return []
        inner = replace(scope, inside=(*scope.inside, name))
        if written := self.reading.recall(("called", name)):
            return calls.arguments_of(self.read, written[0], replace(scope, bound={**scope.bound}))
        values, sources = {}, set()
        for variable in variables:
            start = len(self.touched)
            values[variable] = self.whole(variable, inner)
            sources |= set(self.touched[start:]) - {variable.name}
        direct = [variable for variable in variables if variable.name not in sources]
        if len(direct) != 1 or not self.is_defined(direct[0].name, direct[0].subscripts):
            self.reading.doubts.append(f"${name.latex}$ is not defined")
        return [values[variable] for variable in direct]

    def whole(self, variable: Variable, scope: Scope) -> sp.Expr:
        indices = [self.read.ranges.unnamed() for _ in range(variable.subscripts)]
        value = self.lookup(variable.name, indices, variable.bold, scope, variable.axes)
        return array_of(value.entry, *indices, *value.axes) if indices or value.axes else value.entry

    def check_opaque(self) -> None:
        """An unreadable definition does no harm, unless it may hide a variable of differentiation."""
        for found, problem in self.opaque:
            reason = f"the definition of ${found.mention.name.latex}$ was not read: {problem.reason}"
            if self.reading.learnt.get("derivative"):
                raise Unread(reason, problem.span)
            self.reading.doubts.append(reason)


def _misfit(pattern: Mention, indices: Sequence[sp.Expr]) -> int:
    """0 for the very letters of the definition, 1 for some of them, 2 for others, 3 if a number in it differs."""
    names = [index.name.rstrip("'") if isinstance(index, sp.Idx) else "" for index in indices]
    fixed = [
        (row, index)
        for row, letter, index in zip(pattern.subscripts, pattern.letters, indices, strict=False)
        if not letter
    ]
    if any(len(row) != 1 or str(index) != getattr(row[0], "text", None) for row, index in fixed):
        return 3
    if len(indices) < len(pattern.subscripts) and not all(pattern.letters):
        return 3
    agreeing = [letter == name for letter, name in zip(pattern.letters, names, strict=False) if letter]
    if len(pattern.subscripts) != len(indices):
        return 2
    return 0 if all(agreeing) else 1 if any(agreeing) else 2


def _same_role(found: Defined, inside: Sequence[object]) -> bool:
    """An earlier definition of the quantity that is being defined. It must not be mixed into the later one."""
    return any(
        isinstance(other, Defined)
        and other.mention.name == found.mention.name
        and other.mention.letters == found.mention.letters
        for other in inside
    )
