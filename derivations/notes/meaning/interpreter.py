"""What the module for each kind of notation may use: the state of one pass, and the value of any row inside it.

Those modules call back into the grammar, which `expressions` supplies in a subclass.
"""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, Protocol, TypeVar

import sympy as sp

from derivations.notes.meaning.bindings import Letters, Scope, ScopeKey, Variable
from derivations.notes.meaning.choices import Reading
from derivations.notes.meaning.context import Context, Defined
from derivations.notes.meaning.decorated_letters import Mention
from derivations.notes.meaning.index_ranges import Ranges
from derivations.notes.meaning.journal import recorded
from derivations.notes.meaning.letter_names import Name
from derivations.notes.meaning.rows import index_letter, is_bold, operands
from derivations.notes.meaning.tensors import Algebra, Tensor
from derivations.notes.syntax import Node, Row
from numeric.terms.binders import free

Parsed = tuple[Tensor, Row]
"""A value, and what is left of the row after it."""
T = TypeVar("T")


class Names(Protocol):
    """Gives the values of names. `quantities` implements it."""

    def touch(self, name: Name) -> None: ...
    def symbol(self, text: str) -> sp.Symbol: ...
    def value(self, mention: Mention, scope: Scope) -> Tensor: ...
    def indices(self, mention: Mention, scope: Scope) -> list[sp.Expr]: ...
    def whole(self, variable: Variable, scope: Scope) -> sp.Expr: ...
    def lookup(
        self, name: Name, indices: Sequence[sp.Expr], bold: bool, scope: Scope, axes: int | None = None
    ) -> Tensor: ...
    def use(
        self,
        found: Defined,
        indices: Sequence[sp.Expr],
        bold: bool,
        scope: Scope,
        formals: Sequence[tuple[sp.Symbol, sp.Expr]] = (),
    ) -> Tensor | None: ...


class Interpreter(ABC):
    """Gives a meaning to the rows of one step, in one pass of one reading.

    Terms are remembered, so definitions and prose are reached only through the recorded methods: see `journal`.
    """

    quantities: Names

    def __init__(self, context: Context, reading: Reading) -> None:
        self.context, self.survey, self.reading = context, context.survey, reading
        self.journal = reading.journal
        self.journal.memory = context.memory
        self.ranges = Ranges(self.journal)
        self.algebra = Algebra(self.ranges)
        self.variances: list[sp.Expr] = []
        self._formals: dict[Hashable, sp.Dummy] = {}

    @abstractmethod
    def value(self, row: Row, scope: Scope) -> Tensor:
        """The value of a sum of terms."""

    @abstractmethod
    def term(self, row: Row, scope: Scope) -> Tensor:
        """The value of a product, with its sign."""

    @abstractmethod
    def factor(self, row: Row, scope: Scope) -> Parsed:
        """The first factor of a row, and the rest of the row."""

    @abstractmethod
    def with_scripts(self, value: Tensor, node: Node, scope: Scope) -> Tensor:
        """Apply the scripts that stand on a bracket."""

    @abstractmethod
    def with_power(self, value: Tensor, above: Row, scope: Scope) -> Tensor:
        """Apply a superscript, which is a power or a transpose."""

    @recorded
    def consult(self, question: Callable[..., T], *arguments: Any) -> T:
        """Ask the context about its definitions."""
        return question(self.context, *arguments)

    @recorded
    def definitions_of(self, name: Name) -> tuple[Defined, ...]:
        return self.context.definitions_of(name)

    @recorded
    def hears(self, cue: re.Pattern[str]) -> bool:
        return _is_in(cue, self.context.prose)

    @recorded
    def note_variance(self, variance: sp.Expr) -> None:
        self.variances.append(variance)

    @recorded
    def has_gaussian(self) -> bool:
        return bool(self.variances)

    @recorded
    def part(self, read: Callable[..., T], key: Hashable, subject: Any, scope: ScopeKey) -> tuple[T, Letters]:
        """Return `read(self, subject, scope)`, remembered under the key, and the scope's free indices afterwards."""
        return self.journal.once((read, key, scope, self.reading.held), self._read_part, read, subject, scope)

    def _read_part(self, read: Callable[..., T], subject: Any, key: ScopeKey) -> tuple[T, Letters]:
        scope = Scope(dict(key[0]), dict(key[1]), *key[2:])
        return read(self, subject, scope), tuple(scope.free.items())

    @recorded
    def formal(self, name: str, key: Hashable) -> sp.Dummy:
        """Make a bound variable. It clashes with no name of the author's, and is the same in every reading."""
        if key not in self._formals:
            self._formals[key] = sp.Dummy(name, dummy_index=len(self._formals), real=True)
        return self._formals[key]

    def expect_arrays(self, row: Row) -> None:
        """Note that this row must be a vector or a matrix, whatever the type of its letters."""
        if not any(map(is_bold, operands(row))):
            self.reading.learn("unmarked tensors")

    def number(self, row: Row, scope: Scope, purpose: str = "this") -> sp.Expr:
        return self.value(row, scope).number(purpose)

    def new_index(self, letter: str, scope: Scope) -> sp.Idx:
        name, taken = letter, {index.name for index in scope.carried if isinstance(index, sp.Idx)}
        while name in taken:
            name += "'"
        return self.ranges.new(name, letter)

    def index(self, letter: str, scope: Scope) -> sp.Expr:
        if letter not in scope.bound and letter not in scope.free:
            scope.free[letter] = self.new_index(letter, scope)
            self.reading.learn(("free", scope.inside[-1:], letter))
        return scope.bound[letter] if letter in scope.bound else scope.free[letter]

    def subscript(self, row: Row, scope: Scope) -> sp.Expr:
        """An index, or a formula in indices and sizes."""
        letters = (index_letter(node) for node in row)
        for letter in (letter for letter in letters if letter and (letter in scope.bound or not letter[0].isupper())):
            self.index(letter, scope)
        if len(row) == 1 and (letter := index_letter(row[0])) and letter[0].islower():
            return self.index(letter, scope)
        return self.whole_number(row, scope)

    def whole_number(self, row: Row, scope: Scope) -> sp.Expr:
        for letter in map(index_letter, row):
            if letter.isupper() and letter not in scope.bound:
                self.reading.learn(("whole", letter))  # Before it is read, lest it be taken for a matrix.
        value = self.number(row, replace(scope, is_random=False), "a subscript or a limit")
        for name in sp.ordered(free(value)):
            if isinstance(name, sp.Symbol):
                self.reading.learn(("whole", name.name))
        return value


@lru_cache(maxsize=64)
def _is_in(cue: re.Pattern[str], prose: str) -> bool:
    return bool(cue.search(prose))
