"""The value of a name: an index, a parameter, a use of a definition, or something left unspecified."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import permutations

import sympy as sp

from derivations.notes.advice import define
from derivations.notes.meaning import calls, probability
from derivations.notes.meaning.bindings import Binding, Scope, Variable
from derivations.notes.meaning.context import Defined
from derivations.notes.meaning.decorated_letters import Mention
from derivations.notes.meaning.index_ranges import entry_of
from derivations.notes.meaning.interpreter import Interpreter, Parsed
from derivations.notes.meaning.journal import recorded
from derivations.notes.meaning.letter_names import Name
from derivations.notes.meaning.letter_shapes import axes_of, unknown_function
from derivations.notes.meaning.problems import Misfit, Unread
from derivations.notes.meaning.rows import index_letter, is_transpose, letters_in, text_of
from derivations.notes.meaning.tensors import Tensor
from derivations.notes.syntax import Number, Row
from numeric.terms.binders import free, is_leaf, parameter_name
from numeric.terms.nodes import Definition, Use

_DEEPEST = 250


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
        self.read, self.reading, self.journal = read, read.reading, read.journal
        self.touched = self.reading.touched
        self.used: dict[Defined, int] = {}
        """Each definition that was needed, and how deep inside others it was first met."""
        self.unread: dict[Defined, Unread] = {}
        """Definitions that could not be read, whose names were then taken as unspecified."""
        self.loose: dict[str, Mention] = {}
        """Index letters that a definition neither sums nor shows on its left side."""
        self.constants: set[tuple[Name, int]] = set()
        """The names that were taken to depend on nothing, each with its number of subscripts."""
        self._formulas: dict[object, tuple[_Formula, list[Name]] | None] = {}
        self._watched: dict[Hashable, int] = {}

    @recorded
    def touch(self, name: Name) -> None:
        self.touched.append(name)

    @recorded
    def _watch(self, key: Hashable) -> None:
        self._watched[key] = len(self.touched)

    @recorded
    def _touched_since(self, key: Hashable) -> frozenset[Name]:
        return frozenset(self.touched[self._watched[key] :])

    @recorded
    def _note_use(self, found: Defined, depth: int) -> None:
        self.used.setdefault(found, depth)

    @recorded
    def _note_constant(self, name: Name, subscripts: int) -> None:
        self.constants.add((name, subscripts))

    @recorded
    def _note_loose(self, letter: str, mention: Mention) -> None:
        self.loose[letter] = mention

    def parse(self, mention: Mention, row: Row, scope: Scope) -> Parsed:
        if (called := calls.call(self.read, mention, row, scope)) is not None:
            return called
        survey = self.read.survey
        if not mention.bold and (survey.is_transposed(row[0]) or mention.name.letter in survey.dotted):
            self.reading.learn("unmarked tensors")
        return self.read.with_power(self.value(mention, scope), mention.power, scope), row[1:]

    def value(self, mention: Mention, scope: Scope) -> Tensor:
        name, read = mention.name, self.read
        if not mention.subscripts and not mention.bold and name == Name(name.letter, primes=name.primes):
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
        if name not in (Name("e"), Name("pi")) or is_parameter or self.reading.recall(("varied", name)):
            return None
        defined = any(not found.mention.subscripts for found in self.read.definitions_of(name))
        if name.letter == "pi":
            return sp.pi if not defined and self.reading.whether("pi", True) else None
        if mention.power and not isinstance(mention.power[0], Number) and not is_transpose(mention.power):
            return sp.E
        return sp.E if not defined and self.reading.whether("e", bool(mention.power)) else None

    def indices(self, mention: Mention, scope: Scope) -> list[sp.Expr]:
        rows = list(mention.subscripts)
        digits = rows[0][0].text if len(rows) == 1 and len(rows[0]) == 1 and isinstance(rows[0][0], Number) else ""
        if len(digits) == 2:
            return [sp.Integer(digit) for digit in digits]
        return [self.read.subscript(row, scope) for row in rows]

    def lookup(
        self, name: Name, indices: Sequence[sp.Expr], bold: bool, scope: Scope, axes: int | None = None
    ) -> Tensor:
        """The value of a name at these subscripts. `axes` says how many axes it must have, where the caller knows."""
        name = self._array_of_entries(name, len(indices), bold)
        self.touch(name)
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
            if name.is_capital and value.axes and not indices:
                self.reading.learn(("array", name.letter.lower()), len(value.axes))
        for binding in own:
            if binding.rank == len(indices) + len(value.axes):
                value = value.with_entry(binding.value(self.read.algebra, [*indices, *value.axes], value.entry))
        return value

    def _array_of_entries(self, name: Name, subscripts: int, bold: bool) -> Name:
        """The name of the array whose entries these are, such as A for a_ij; or else the name itself."""
        if bold or not subscripts or name.is_capital or self.is_defined(name, subscripts):
            return name
        is_entry = subscripts in self.reading.recall(("array", name.letter))
        if is_entry and self.reading.whether(("entries of", name.letter), subscripts == 2):
            return name._replace(letter=name.letter.capitalize())
        return name

    def is_defined(self, name: Name, subscripts: int) -> bool:
        found = self.read.definitions_of(name)
        return name not in self.reading.held and any(len(each.mention.subscripts) <= subscripts for each in found)

    def _defined(self, name: Name, indices: Sequence[sp.Expr], bold: bool, scope: Scope) -> Tensor | None:
        if name in self.reading.held:
            return None
        context = self.read.context
        candidates = [
            found
            for found in self.read.definitions_of(name)
            if found not in scope.inside and (context.age(found) <= 1 or _is_alike(found, len(indices), bold))
        ]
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
        if found.is_recurrence and not all(isinstance(index, sp.Idx) for index in indices):
            return None
        self.reading.learn("definitions", found)
        formula = self._formula(
            found, tuple(formal for formal, _ in formals), scope.inside, scope.bindings, scope.is_random
        )
        if formula is None:
            return None
        rank = len(pattern.subscripts) + len(formula.axes)
        left = rank - len(indices)
        if (
            not 0 <= left <= 2
            or (bold and not left and not indices)
            or (left and pattern.bold and not bold and indices)
        ):
            return None
        self._note_use(found, len(scope.inside))
        places = [*indices, *(ranges.unnamed() for _ in range(left))]
        arguments = [place for place, letter in zip(places, (*pattern.letters, *formula.axes), strict=True) if letter]
        arguments += [self.read.index(letter, scope) for letter in formula.loose]
        for parameter, argument in zip(formula.definition.parameters, arguments, strict=False):
            ranges.read(parameter, argument)
        entry = Use(formula.definition, *arguments, *formula.carried, *(value for _, value in formals))
        return Tensor(entry, tuple(places[len(indices) :]), formula.is_row and left == 1)

    @recorded
    def _formula(
        self,
        found: Defined,
        formals: tuple[sp.Symbol, ...],
        inside: tuple[Defined | Name, ...],
        bindings: tuple[Binding, ...],
        is_random: bool,
    ) -> _Formula | None:
        key = (found, bindings, is_random)
        if key not in self._formulas:
            if len(inside) > _DEEPEST:
                raise Unread("the definitions are nested too deeply")
            start = len(self.touched)
            try:
                outer = Scope({}, {}, bindings, inside, is_random)
                part = (*key, formals, inside, self.reading.held)
                formula = self.journal.once(part, self._read_formula, found, outer, formals)
                self._formulas[key] = formula, list(dict.fromkeys(self.touched[start:]))
            except Unread as problem:
                self._formulas[key] = None
                self.unread.setdefault(found, problem)
                self.reading.learn("unread", found.unread_because(problem.reason))
        if (known := self._formulas[key]) is None:
            return None
        self.touched += known[1]
        return known[0]

    def _read_formula(self, found: Defined, outer: Scope, formals: tuple[sp.Symbol, ...]) -> _Formula:
        read, pattern = self.read, found.mention
        indices = {letter: read.new_index(letter, outer) for letter in pattern.letters if letter}
        scope = Scope({}, indices, outer.bindings, (*outer.inside, found), outer.is_random)
        value = read.value(found.body, scope)
        if pattern.bold and not value.axes and len(pattern.subscripts) < 2:
            raise Misfit(f"${pattern.name.latex}$ is bold, but equals a number", pattern.span)
        for letter in sorted(scope.free.keys() - letters_in(sum(found.parameters or (), ()))):
            if _reaches(scope.free[letter], value.entry):
                self._note_loose(letter, pattern)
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
        if indices and not any(index.has(sp.Idx) for index in indices):
            self.reading.learn(("numbered", name))
        count, is_row = axes_of(read, name, len(indices), bold) if axes is None else (axes, False)
        own = tuple(read.ranges.unnamed() for _ in range(count))
        places, text = [*indices, *own], self._spelling(name, indices)
        ranks = self.reading.gather(("ranks", name), len(places)) if places else ()
        arguments = self._arguments(name, scope) or probability.sources(read, name, bool(places), scope)
        if arguments:
            return Tensor(unknown_function(read, text, places, arguments), own, is_row)
        self._note_constant(name, len(indices))
        if not places:
            return Tensor(self.symbol(text))
        for place, index in enumerate(places):
            read.ranges.read(read.ranges.axis((name if text == name.latex else text, len(places), place)), index)
        # Arrays of one name and different ranks, such as x_i and x_ni, differ by spaces, which LaTeX does not show.
        text += " " * ranks.index(len(places))
        return Tensor(entry_of(text, bool(self.reading.recall(("positive", text))), *places), own, is_row)

    def symbol(self, text: str) -> sp.Symbol:
        if self.reading.recall(("whole", text)):
            return sp.Symbol(text, integer=True, positive=True)
        return sp.Symbol(text, positive=True) if self.reading.recall(("positive", text)) else sp.Symbol(text, real=True)

    def _spelling(self, name: Name, indices: Sequence[sp.Expr]) -> str:
        """The array's name in LaTeX. w_ji and w_kj may be two arrays, one for each layer, which get a superscript."""
        letters = tuple(index.name.rstrip("'") if isinstance(index, sp.Idx) else "" for index in indices)
        if len(letters) != 2 or not letters[0] or name.above:
            return name.latex
        for lower, upper in permutations(self.reading.gather(("read by", name), letters), 2):
            if lower[0] == upper[1] and lower[1] and len({*lower, *upper}) == 3:
                self.reading.learn(("lower layer", name), lower)
            elif lower == upper[::-1]:
                self.reading.learn(("square", name))
        chained = self.reading.recall(("lower layer", name))
        if chained and self.reading.whether(
            ("layers", name), name.letter in "wW" and not self.reading.recall(("square", name))
        ):
            first = any(letters[0] == lower[0] or letters[1] == lower[1] for lower in chained)
            return name._replace(above=name.above + ("(1)" if first else "(2)")).latex
        return name.latex

    def _arguments(self, name: Name, scope: Scope) -> list[sp.Expr]:
        """What an undefined name depends on, to judge by the derivatives that are taken of it."""
        variables: tuple[Variable, ...] = self.reading.recall(("depends", name))
        if not variables or name in scope.inside:
            return []
        inner = replace(scope, inside=(*scope.inside, name))
        if written := self.reading.recall(("called", name)):
            return calls.arguments_of(self.read, written[0], inner)
        values, sources = {}, set[Name]()
        for variable in variables:
            self._watch(inner.inside)
            values[variable] = self._argument(name, variable, inner)
            sources |= self._touched_since(inner.inside) - {variable.name}
        direct = [variable for variable in variables if variable.name not in sources]
        if len(direct) != 1 or name in sources or not self.is_defined(direct[0].name, direct[0].subscripts):
            self.reading.doubt(f"${name.latex}$ is not defined", define(name.latex))
        return [values[variable] for variable in direct]

    def _argument(self, name: Name, variable: Variable, scope: Scope) -> sp.Expr:
        """What an undefined name is a function of: all of the variable, or for a chain rule only the written entry."""
        entries: tuple[Mention, ...] = self.reading.recall(("entry", variable.name))
        is_between = self.reading.recall(("depends", variable.name)) and not self.is_defined(
            variable.name, variable.subscripts
        )
        if len(entries) == 1 and is_between and not any(letter in scope.bound for letter in entries[0].letters):
            only = f"${name.latex}$ depends on ${variable.name.latex}$ only through ${entries[0].written}$"
            if self.reading.choose(("through", variable.name), (False, True), ("", only)):
                return self.value(entries[0], scope).whole()
        return self.whole(variable, scope)

    def whole(self, variable: Variable, scope: Scope) -> sp.Expr:
        """All of a variable, as one array. It is read once for all uses, unless a definition has a loose index."""
        apart = Scope({}, {}, scope.bindings, scope.inside, scope.is_random)
        whole, loose = self.read.part(_whole, variable, variable, apart.key)
        return _whole(self.read, variable, scope) if loose else whole


def _whole(read: Interpreter, variable: Variable, scope: Scope) -> sp.Expr:
    indices = [read.ranges.unnamed() for _ in range(variable.subscripts)]
    value = read.quantities.lookup(variable.name, indices, variable.bold, scope, variable.axes)
    return Tensor(value.entry, (*indices, *value.axes)).whole()


@lru_cache(maxsize=1 << 14)
def _reaches(name: sp.Basic, expr: sp.Basic) -> bool:
    """Whether the name would still be free with the definitions written out, which could take very long to do."""
    if name not in free(expr) or is_leaf(expr):
        return name in free(expr)
    if not isinstance(expr, Use):
        return any(_reaches(name, part) for part in expr.args)
    definition = expr.definition
    passed = (p for p, argument in zip(definition.parameters, expr.arguments, strict=True) if _reaches(name, argument))
    inside = [*map(parameter_name, passed), *({name} & free(definition))]
    return any(_reaches(each, definition.body) for each in inside)


def array_or_symbol(value: sp.Basic) -> sp.Basic:
    return value.base if isinstance(value, sp.Indexed) else value


def _is_alike(found: Defined, subscripts: int, bold: bool) -> bool:
    """Whether a mention is written as its definition was. One from further back must be."""
    return len(found.mention.subscripts) == subscripts and found.mention.bold == bold


def _misfit(pattern: Mention, indices: Sequence[sp.Expr]) -> int:
    """0 for the very letters of the definition, 1 for some of them, 2 for others, 3 if a number in it differs."""
    names = [index.name.rstrip("'") if isinstance(index, sp.Idx) else "" for index in indices]
    fixed = [
        (row, index)
        for row, letter, index in zip(pattern.subscripts, pattern.letters, indices, strict=False)
        if not letter
    ]
    if any(len(row) != 1 or str(index) != (text_of(row[0]) or index_letter(row[0])) for row, index in fixed):
        return 3
    if len(indices) < len(pattern.subscripts) and not all(pattern.letters):
        return 3
    agreeing = [letter == name for letter, name in zip(pattern.letters, names, strict=False) if letter]
    if len(pattern.subscripts) != len(indices):
        return 2
    return 0 if all(agreeing) else 1 if any(agreeing) else 2


def _same_role(found: Defined, inside: Sequence[object]) -> bool:
    """Whether this is an earlier definition of a quantity that is being defined, and so must not be used in it."""
    return any(
        isinstance(other, Defined)
        and other.mention.name == found.mention.name
        and other.mention.letters == found.mention.letters
        for other in inside
    )
