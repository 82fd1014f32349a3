"""A finished derivation as plain data. The prover writes it, and every renderer reads it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

import sympy as sp

from derivations.kernel.theorem import Theorem
from derivations.verdict import Verdict as Verdict
from numeric.terms.nodes import Definition, Remainder

Prose = tuple[str | sp.Basic, ...]
"""Words and formulas in turn. A string is plain text, except for LaTeX between dollar signs."""


Standing = Theorem | Verdict
"""What is known of a claim: its theorem, or any verdict but `proved`."""
_BEST_FIRST = (Verdict.TESTED, Verdict.CONDITIONAL, Verdict.SKIPPED, Verdict.REFUTED)


def verdict_of(standing: Standing) -> Verdict:
    """The one place that says `proved`, and it takes a theorem."""
    if standing is Verdict.PROVED:
        raise TypeError("only a Theorem makes a claim proved")
    return Verdict.PROVED if isinstance(standing, Theorem) else standing


def weakest(standings: Iterable[Standing]) -> Verdict | None:
    """The worst verdict, unless all are theorems."""
    return max((each for each in standings if isinstance(each, Verdict)), key=_BEST_FIRST.index, default=None)


def without_remainder(side: sp.Expr) -> sp.Expr:
    return sp.Add(*(term for term in sp.Add.make_args(side) if not isinstance(term, Remainder)))


@dataclass(frozen=True)
class Assumption:
    """Something taken as given. Renderers number these A1, A2, ... in the order of the record's items."""

    words: Prose
    fact: sp.Basic | None = None
    """A comparison or a `ForAll`; None for a hypothesis that only words can state."""


@dataclass(frozen=True)
class Step:
    """`= expression`, continuing a chain."""

    expression: sp.Expr
    reason: Prose
    standing: Standing
    uses: tuple[Assumption, ...] = ()
    message: str = ""
    """Why the step is not proved."""
    inherits: tuple[Assumption, ...] = ()
    """What the earlier results that it cites rest on."""
    relation: str = "="

    @property
    def verdict(self) -> Verdict:
        return verdict_of(self.standing)


@dataclass(frozen=True)
class Chain:
    """`start = step = step ...`, after a few words that say what it is for."""

    start: sp.Expr
    steps: tuple[Step, ...]
    lead: Prose = ()

    @property
    def ends(self) -> tuple[sp.Expr, sp.Expr]:
        return self.start, self.steps[-1].expression if self.steps else self.start


@dataclass(frozen=True)
class Measurement:
    """One numeric check of a result."""

    method: str
    """A short phrase, such as "compiled gradient against finite differences"."""
    samples: int
    max_error: float
    """The largest relative error over the samples."""
    passed: bool
    decided: bool = True

    @property
    def outcome(self) -> str:
        return "passed" if self.passed else "failed" if self.decided else "undecided"


@dataclass(frozen=True)
class Quantity:
    """A letter of a model that was read from LaTeX."""

    name: sp.Basic
    shape: tuple[sp.Expr | None, ...]
    """The length of each axis, where the model gives one."""


@dataclass(frozen=True)
class ReadAs:
    """How a model in LaTeX was read, since its author did not have to declare anything."""

    quantities: tuple[Quantity, ...] = ()
    functions: tuple[sp.Basic, ...] = ()
    """Those that it leaves unspecified."""
    facts: tuple[sp.Basic, ...] = ()
    guesses: tuple[str, ...] = ()
    tables: tuple[sp.Indexed, ...] = ()
    """An entry of each array that data index, to give the range of those data."""


@dataclass(frozen=True)
class Result:
    """A statement `left = right`, with its proof."""

    title: Prose
    labels: tuple[str, ...]
    """The book's equation numbers, such as "5.141", and exercises, such as "ex5.29"."""
    left: sp.Expr
    right: sp.Expr
    standing: Standing
    """Of the statement itself, whatever the comparison with `expected` gives."""
    chains: tuple[Chain, ...]
    """Lemmas first, then the main line."""
    conclusion: Prose = ()
    """The checked inference that leads from the chains to the statement, where that is not one chain of equals."""
    uses: tuple[Assumption, ...] = ()
    """All that the result rests on, in any step or in the conclusion."""
    expected: Step | None = None
    """The formula that the script expects, such as the book's: a separate claim, compared with `right`."""
    in_matrices: sp.Basic | None = None
    """`right` in matrix notation, where the derivative was asked for in a whole vector or matrix."""
    matrix_entries: tuple[tuple[sp.MatrixSymbol, sp.Expr], ...] = ()
    """The matrices that only `in_matrices` names, each with its entry."""
    read_as: ReadAs = ReadAs()
    measurements: tuple[Measurement, ...] = ()
    message: str = ""
    """Why the verdict is not `proved`; for a refutation, the counterexample."""
    erratum: bool = False
    """The script holds this statement to be false, so that `refuted` is its success."""
    relation: str = "="

    @property
    def verdict(self) -> Verdict:
        """That of the statement, or of the comparison with `expected` if that is worse."""
        own = verdict_of(self.standing)
        return (weakest([self.standing, self.expected.standing]) or own) if self.expected else own

    @property
    def derived(self) -> Verdict | None:
        """The verdict without the comparison with `expected`, where only that comparison makes it worse."""
        return None if (own := verdict_of(self.standing)) is self.verdict else own

    @property
    def succeeded(self) -> bool:
        return self.verdict == (Verdict.REFUTED if self.erratum else Verdict.PROVED)

    @property
    def sides_differ(self) -> bool:
        """Whether the statement itself is refuted. Two wrong steps may cancel, and a wrong lemma may not matter."""
        if self.standing is not Verdict.REFUTED:
            return False
        unproved = [chain.ends for chain in self.chains for step in chain.steps if step.verdict != Verdict.PROVED]
        return not self.chains or unproved == [(self.left, self.right)]

    @property
    def max_error(self) -> float | None:
        return max((check.max_error for check in self.measurements), default=None)


@dataclass(frozen=True)
class Remark:
    words: Prose


@dataclass(frozen=True)
class Defined:
    """A definition, shown as `name(parameters) = body`."""

    definition: Definition
    words: Prose = ()
    label: str = ""
    meaning: sp.Expr | None = None
    """For an error of backpropagation, the derivative that it names."""
    in_matrices: tuple[sp.Basic, sp.Basic] | None = None
    """Both sides in matrix notation, where the gradients were asked for in it."""


Item = Remark | Defined | Assumption | Result


@dataclass
class Record:
    name: str
    """Safe as a file name, such as "soft-weight-sharing"."""
    title: str
    items: list[Item] = field(default_factory=list)
    value: sp.Expr | None = None
    """What the NumPy module should compute besides the results: the loss itself."""

    @property
    def results(self) -> list[Result]:
        return [item for item in self.items if isinstance(item, Result)]
