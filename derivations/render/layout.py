"""What a proof says, and in what order. Every back end shows exactly this.

Nothing is called a proof, and no step is shown with a bare equals sign, unless its verdict is `proved`. Two formulas
are shown with ≠ only if those very two are known to differ.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields, is_dataclass, replace

import sympy as sp

from derivations.proofs.record import (
    Assumption,
    Chain,
    Defined,
    Item,
    Prose,
    ReadAs,
    Record,
    Remark,
    Result,
    Step,
    Verdict,
)
from derivations.render.blocks import Equations, Heading, Link, Math, Paragraph, ProofBlock, Spans, Style, Table, Words
from derivations.render.boxes import Box, Fence, Script, joined, spell
from derivations.render.indices import ranges
from derivations.render.latex import Printer
from derivations.render.markup import visible
from derivations.render.prose import cited, sentence, words
from derivations.render.symbols import QUESTIONED
from numeric.terms.binders import free, heads
from numeric.terms.nodes import Definition, Recurrence, Recurrent
from numeric.terms.recurrences import reads_in
from numeric.terms.substitution import entry as entry_at
from numeric.terms.work import working

_KINDS = {0: ("a number", "numbers"), 1: ("a vector", "vectors"), 2: ("a matrix", "matrices")}
_MEANINGS = {
    Verdict.PROVED: "for every size, wherever both sides are defined",
    Verdict.TESTED: "at every informative sample, but not proved",
    Verdict.CONDITIONAL: "on a fact that was not stated",
    Verdict.REFUTED: "",
    Verdict.GIVEN: "and not proved",
    Verdict.SKIPPED: "and so not proved",
}


@working()
def document(record: Record) -> list[ProofBlock]:
    layout = _Layout(record.items)
    read = layout.read_as([result.read_as for result in record.results])
    return [Heading(layout.prose((record.title,)), 1), *read, *layout.ranges(), *layout.items(record.items)]


@working()
def excerpt(part: Result | Chain) -> list[ProofBlock]:
    """One result or chain alone, after the assumptions that it cites."""
    layout = _Layout(part)
    if isinstance(part, Result):
        return [*layout.ranges(), *layout.items([part])]
    return [*layout.ranges(), *layout.assumptions(part), *layout.chain(part)]


def counterexamples(record: Record) -> list[list[ProofBlock]]:
    """For each erratum that was refuted: its heading, its statement and its counterexample."""
    found = list(filter(_is_counterexample, record.results))
    if not found:
        return []
    layout = _Layout(record.items)
    list(layout.assumptions(record.items))  # They keep the numbers that they have in the derivation.
    return [[*layout.statement(result), Paragraph(layout.verdict(result))] for result in found]


def summary(results: Iterable[Result]) -> tuple[tuple[Spans, ...], ...]:
    """A row for each result: its title, labels, verdict and largest numeric error."""
    return tuple(
        (
            _alone(result.title or (result.left,)),
            (Words(visible(", ".join(result.labels))),),
            (Words(result.verdict + " (erratum)" * result.erratum, Style.GOOD if result.succeeded else Style.BAD),),
            () if result.max_error is None else (Words(f"{result.max_error:.1e}" if result.max_error else "0"),),
        )
        for result in results
    )


def plain_text(prose: Prose) -> str:
    """Prose as one string, with its formulas between dollar signs."""
    return "".join(s.text if isinstance(s, Words) else f"${spell(s.box)}$" for s in _alone(prose))


def _alone(prose: Prose) -> Spans:
    return _Layout(prose).prose(prose)


def _contents(value: object) -> Iterator[object]:
    """Everything inside part of a record, down to its formulas."""
    yield value
    if is_dataclass(value):
        value = [getattr(value, field.name) for field in fields(value)]
    if isinstance(value, tuple | list):
        for part in value:
            yield from _contents(part)


class _Layout:
    def __init__(self, whole: object) -> None:
        self._formulas = [part for part in _contents(whole) if isinstance(part, sp.Basic)]
        self._printer = Printer(self._formulas)
        self._numbers: dict[Assumption, int] = {}
        self._recurrences: set[Recurrence] = set()

    def prose(self, prose: Prose, style: Style = Style.PLAIN) -> Spans:
        spans: list[Words | Math] = []
        for before, part, after in zip(["(", *prose], prose, [*prose[1:], ")"], strict=False):
            if isinstance(part, str):
                opens = not isinstance(before, str) and re.match(r"[\w($]", part)
                closes = not isinstance(after, str) and re.search(r"[^\s(\[]$", part)
                spans.extend(words(" " * bool(opens) + part + " " * bool(closes), style))
            else:
                spans.extend([Words(" ")] * (not isinstance(before, str)) + [Math(self._printer.mention(part))])
        return tuple(spans)

    def read_as(self, readings: Sequence[ReadAs]) -> Iterator[ProofBlock]:
        groups: dict[tuple[sp.Expr | None, ...], list[Box]] = {}
        for quantity in dict.fromkeys(quantity for reading in readings for quantity in reading.quantities):
            groups.setdefault(quantity.shape, []).append(self._printer.formula(quantity.name))
        spans: list[Words | Math] = []
        for shape, names in groups.items():
            one, several = _KINDS.get(len(shape), ("an array", "arrays"))
            spans += [Words("; " if spans else "Read as: "), Math(joined(",", names))]
            spans.append(Words(f", {several if names[1:] else one}"))
            if shape and None not in shape:
                lengths = joined(r"\times", map(self._printer.factor, shape))
                spans += [Words(" of size " if shape[1:] else " of length "), Math(lengths)]
        for function in dict.fromkeys(function for reading in readings for function in reading.functions):
            spans += [Words("; "), Math(self._printer.mention(function)), Words(", an unspecified function")]
        for fact in dict.fromkeys(fact for reading in readings for fact in reading.facts):
            spans += [Words("; assuming "), Math(self._printer.formula(fact))]
        spans += [Words(f"; {guess}") for guess in dict.fromkeys(g for reading in readings for g in reading.guesses)]
        if spans:
            yield Paragraph((*spans, Words(".")))

    def ranges(self) -> Iterator[ProofBlock]:
        groups: dict[tuple[sp.Expr, sp.Expr], list[sp.Idx]] = {}
        for _, declared in sorted(ranges(self._formulas).items()):
            for bounds, index in declared.items():
                groups.setdefault(bounds, []).append(index)
        show = self._printer.formula
        spans: list[Words | Math] = []
        for (lower, upper), indices in groups.items():
            values = joined(",", [show(lower), r"\ldots", show(upper)])
            spans += [Words("; " if spans else "Indices: "), Math((joined(",", map(show, indices)), "=", values))]
        if spans:
            yield Paragraph((*spans, Words(". A sum or product with no limits runs over the whole range.")))
        formal = {p for head in heads(*self._formulas) if isinstance(head, Definition) for p in head.parameters}
        used = free(sp.Tuple(*self._formulas)) - formal
        signed = (name for name in used if name.is_positive and not name.is_integer)
        if names := sorted(
            dict.fromkeys(show(name.label if isinstance(name, sp.IndexedBase) else name) for name in signed), key=spell
        ):
            yield Paragraph((Words("Positive throughout: "), Math(joined(",", names)), Words(".")))

    def items(self, items: Sequence[Item]) -> Iterator[ProofBlock]:
        in_matrices: list[tuple[sp.Basic, sp.Basic]] = []
        for before, item in zip([None, *items], items, strict=False):
            if isinstance(item, Result) and in_matrices:
                yield Paragraph((Words("In matrix notation:"),))
                for name, formula in in_matrices:
                    yield Equations(self._printer.formula(name), (Link("=", self._printer.formula(formula)),))
                in_matrices.clear()
            yield from self.assumptions(item)
            if isinstance(item, Remark):
                yield Paragraph(self.prose(item.words))
            elif isinstance(item, Defined) and isinstance(item.definition.body, Recurrent):
                yield from self._recurrence(item)
            elif isinstance(item, Defined):
                if item.words:
                    yield Paragraph(sentence(self.prose(item.words), ":"))
                elif not _leads_to_a_definition(before):
                    yield Paragraph((Words("We write:"),))
                left, body = self._printer.mention(item.definition), self._printer.formula(item.definition.body)
                in_matrices += filter(None, [item.in_matrices])
                if item.meaning is not None:
                    left = left, "=", self._printer.formula(item.meaning)
                yield Equations(left, (Link("=", body),), visible(item.label))
            elif isinstance(item, Result):
                yield from self._result(item)

    def _recurrence(self, item: Defined) -> Iterator[ProofBlock]:
        """All the equations of a recurrence, where the first of its states is introduced."""
        recurrence, show = item.definition.body.recurrence, self._printer.formula
        if recurrence in self._recurrences:
            return
        self._recurrences.add(recurrence)
        time, *ends = recurrence.members[0][1].limits[0]
        first, last = ends[:: recurrence.direction]
        times = Math((show(time), "=", joined(",", [show(first), r"\ldots", show(last)])))
        yield Paragraph((*self.prose(item.words), Words(" " * bool(item.words) + "For "), times, Words(", in turn:")))
        starts: list[Words | Math] = []
        for state, steps, start in recurrence.members:
            yield Equations(show(state[steps.indices]), (Link("=", show(steps.body)),))
            reads = (read for _, other, _ in recurrence.members for read in reads_in(other, recurrence.states))
            for shift in range(1, 1 + max((abs(shift) for other, shift in reads if other == state), default=0)):
                place = (first - shift * recurrence.direction, *start.indices[1:])
                sides = show(state[place]), show(entry_at(start, place))
                if len({re.sub(r"[{},\s]", "", spell(side)) for side in sides}) > 1:  # Not h_0 = h_0.
                    starts += [Words(", " if starts else "It starts from "), Math((sides[0], "=", sides[1]))]
        if starts:
            yield Paragraph((*starts, Words(".")))

    def assumptions(self, part: object) -> Iterator[ProofBlock]:
        """Number and state each assumption in or under a part that has not been stated yet."""
        for assumption in _contents(part):
            if isinstance(assumption, Assumption) and assumption not in self._numbers:
                self._numbers[assumption] = len(self._numbers) + 1
                name = Words(f"Assumption A{len(self._numbers)}.", Style.STRONG)
                yield Paragraph((name, Words(" "), *sentence(self.prose(assumption.words or (assumption.fact,)))))
                if assumption.words and assumption.fact is not None:
                    yield Equations(self._printer.formula(assumption.fact), tag=f"A{len(self._numbers)}")

    def _cited(self, uses: Iterable[Assumption]) -> str:
        return ", ".join(f"A{number}" for number in sorted({self._numbers[assumption] for assumption in uses}))

    def statement(self, result: Result) -> Iterator[ProofBlock]:
        title, labels = self.prose(result.title or ("Result",)), cited(result.labels)
        yield Heading((Words(_warning(result)), *title, Words(f" ({labels})" * bool(labels))), 2)
        numbers = [label for label in result.labels if label[:1].isdigit()]
        relation = QUESTIONED if _only_a_step_is_refuted(result) else _relation(_own_verdict(result), result.relation)
        link = Link(relation, self._printer.formula(result.right))
        yield Equations(self._printer.formula(result.left), (link,), visible(numbers[0]) if len(numbers) == 1 else "")
        if result.in_matrices is not None:
            spans: Spans = (Words("In matrix notation, that is "), Math(self._printer.formula(result.in_matrices)))
            for place, (matrix, entry) in enumerate(dict(result.matrix_entries).items()):
                named = self._printer.formula(matrix), "=", Fence("[", self._printer.formula(entry), "]")
                spans += (Words(", " if place else ", with "), Math(named))
            yield Paragraph((*spans, Words(".")))

    def _result(self, result: Result) -> Iterator[ProofBlock]:
        yield from self.statement(result)
        proved = _own_verdict(result) == Verdict.PROVED
        opening: Spans = (Words("Proof." if proved else "Working.", Style.EMPHASIS), Words(" "))
        # A lone formula says nothing, unless words lead up to it.
        chains = [chain for chain in result.chains if chain.steps or chain.lead]
        if len(chains) > 1 and not chains[-1].lead:
            chains[-1] = replace(chains[-1], lead=("Then:",))
        for chain in chains:
            yield from self.chain(chain, opening)
            opening = ()
        if result.conclusion and not _is_counterexample(result):
            yield Paragraph((*opening, *sentence(self.prose(result.conclusion))))
        elif opening and proved and result.left == result.right:
            yield Paragraph((*opening, Words("The two sides are the same expression.")))
        yield from self._closing(result)
        if result.measurements:
            rows = tuple(
                (
                    words(check.method),
                    (Words(str(check.samples)),),
                    (Math(_scientific(check.max_error)),),
                    (Words(check.outcome, Style.GOOD if check.passed else Style.BAD),),
                )
                for check in result.measurements
            )
            yield Table(("Numeric check", "Samples", "Largest relative error", "Outcome"), rows)

    def chain(self, chain: Chain, opening: Spans = ()) -> Iterator[ProofBlock]:
        if opening or chain.lead:
            yield Paragraph((*opening, *self.prose(chain.lead)))
        lines = [self._printer.formula(line) for line in (chain.start, *(step.expression for step in chain.steps))]
        # A step may only move what the page does not show, such as the reach of a guard.
        shown = [
            step
            for step, before, after in zip(chain.steps, lines, lines[1:], strict=False)
            if spell(before) != spell(after) or step.uses or step.verdict != Verdict.PROVED
        ]
        yield Equations(lines[0], tuple(map(self._link, shown or chain.steps)))

    def _link(self, step: Step) -> Link:
        reason = self.prose(step.reason)
        if step.uses:
            reason += (Words(f"{' ' * bool(reason)}({self._cited(step.uses)})"),)
        if step.verdict != Verdict.PROVED:
            style = Style.PLAIN if step.verdict == Verdict.GIVEN else Style.BAD
            note = f"[{step.verdict}: {step.message}]" if step.message else f"[{step.verdict}]"
            reason += (Words(" " * bool(reason)), *words(note, style))
        return Link(_relation(step.verdict, step.relation), self._printer.formula(step.expression), reason)

    def verdict(self, result: Result) -> Spans:
        """Of the derivation alone, apart from the formula that the script expects."""
        if _only_a_step_is_refuted(result):
            return Words("A step is refuted", Style.BAD), Words(", so the statement is not proved.")
        if result.derived:
            result = replace(result, expected=None, message="")
        meaning = _MEANINGS[result.verdict]
        text = f" {meaning}" if meaning else ""
        if result.uses:
            text += f", given {self._cited(result.uses)}"
        if result.erratum and not result.succeeded:
            text += ". It was expected to be refuted"
        verdict = Words(result.verdict.capitalize(), Style.GOOD if result.succeeded else Style.BAD)
        if _is_counterexample(result) and result.conclusion:
            return sentence((verdict, Words(f"{text}. "), *self.prose(result.conclusion)))
        return sentence((verdict, Words(text + ": " * bool(result.message)), *words(result.message)))

    def _closing(self, result: Result) -> Iterator[ProofBlock]:
        """The verdict, and how the formula compares with the one that the script expects."""
        verdict, show = self.verdict(result), self._printer.formula
        if result.expected is None:
            yield Paragraph(verdict)
            return
        agrees = result.expected.verdict == Verdict.PROVED
        if agrees and spell(show(result.expected.expression)) == spell(show(result.right)):
            yield Paragraph((*verdict, Words(" This is the expected formula.")))
            return
        outcome = "is proved equal" if agrees else "is not proved equal"
        yield Paragraph((*verdict, Words(f" The expected formula {outcome} to it:")))
        compared = result.left if _own_verdict(result) == Verdict.PROVED else result.right
        yield Equations(show(compared), (self._link(result.expected),))


def _own_verdict(result: Result) -> Verdict:
    return result.derived or result.verdict


def _only_a_step_is_refuted(result: Result) -> bool:
    return _own_verdict(result) == Verdict.REFUTED and not result.sides_differ


def _warning(result: Result) -> str:
    """What opens the heading of a result that is not simply proved."""
    if _is_counterexample(result):
        return "Counterexample: "
    if result.verdict == Verdict.PROVED:
        return ""
    return "Expected formula not proved: " if result.derived == Verdict.PROVED else "Not proved: "


def _is_counterexample(result: Result) -> bool:
    return result.erratum and result.succeeded


def _leads_to_a_definition(item: Item | None) -> bool:
    if isinstance(item, Remark):
        return any(isinstance(end, str) and end.rstrip().endswith(":") for end in item.words[-1:])
    return isinstance(item, Defined) and not item.words


def _relation(verdict: Verdict, sign: str = "=") -> str:
    if sign != "=":  # A bound that is not proved has the verdict beside it.
        return {"<=": r"\le", ">=": r"\ge"}.get(sign, sign)
    return "=" if verdict in (Verdict.PROVED, Verdict.GIVEN) else r"\neq" if verdict == Verdict.REFUTED else QUESTIONED


def _scientific(error: float) -> Box:
    digits, _, exponent = f"{error:.1e}".partition("e")
    if not exponent or not error:
        return "0" if not error else r"\infty" if digits == "inf" else "?"
    return (*digits, r"\times", "1", Script("0", above=tuple(str(int(exponent)))))
