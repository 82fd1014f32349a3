"""One draw as two notes for `check`. Each states all that its claim rests on, in a style that is chosen at random."""

import re
from dataclasses import replace
from functools import partial
from random import Random
from textwrap import indent
from typing import NamedTuple

import sympy as sp

from derivations import Verdict, latex
from derivations.notes.problems import Reason
from derivations.render.boxes import APPLY, TIMES, Cases, Choice, Fence, Macro, Script, row, spell
from derivations.render.latex import Printer
from derivations.reports.report import check
from numeric.terms.binders import free, walk
from numeric.terms.errors import ModelError
from numeric.terms.nodes import Expectation, ForAll, Use
from numeric.terms.recurrences import recurrences_in
from numeric.terms.substitution import unfold_all
from tests.algebra.formulas import h
from tests.campaign.families import FAMILIES
from tests.campaign.oracle import is_general, truth
from tests.campaign.trial import (
    CRASH,
    FALSE_PROVED,
    FALSE_REFUTATION,
    FALSE_TESTED,
    IDENTITY,
    MUTANT,
    PROVED,
    REFUTED,
    WRONG_LAW,
    claims,
    is_true,
    results_of,
    timed,
)

_NOT_WRITTEN = ("depth", "stacks", "bounds", "equations", "probability", "recurrences", "time", "infinite")
NOTE_FAMILIES = [family for family in FAMILIES if family not in _NOT_WRITTEN]
UNWRITTEN = "not written"
_SPELLINGS = {
    r"\ln": [r"\log"],
    r"\frac": [r"\dfrac", r"\tfrac"],
    r"\sum": [r"\sum\limits"],
    r"\prod": [r"\prod\limits"],
    r"\mathbf": [r"\boldsymbol", r"\bm"],
    r"\mathrm{T}": ["T", r"\top", r"\intercal"],
    r"\mathrm{d}": ["d"],
    r"\mathbb{E}": [r"\operatorname{E}", r"\E"],
    r"\operatorname{Tr}": [r"\operatorname{tr}", r"\mathrm{tr}"],
    r"\epsilon": [r"\varepsilon"],
    r"\leq": [r"\le"],
    r"\geq": [r"\ge"],
    r"\neq": [r"\ne"],
}
_SPELLED = re.compile("|".join(re.escape(old) + "(?![A-Za-z])" * old[-1].isalpha() for old in _SPELLINGS))
_DISPLAYS = [
    "$$ LEFT = RIGHT $$",
    "$$\nLEFT\n= RIGHT.\n$$",
    r"\[ LEFT = RIGHT \]",
    "\\begin{equation}\nLEFT = RIGHT\n\\end{equation}",
    "\\begin{align}\nLEFT &= RIGHT .\n\\end{align}",
    "\\begin{align*}\n& LEFT \\\\\n&= RIGHT\n\\end{align*}",
]
_COMMENTS = {"markdown": "<!-- derivations: {} -->", "latex": "% derivations: {}"}
_CLOSING = {"(": ")", "[": "]", r"\{": r"\}"}
_BEFORE_A_GROUP = (TIMES, APPLY, r"\,", "+", "-")


class Unwritable(Exception):
    """No note would say just what the claim does."""


class Note(NamedTuple):
    text: str
    kind: str
    line: int
    """Where the claim starts."""


class Style:
    """One author's habits. None of them changes what a formula means."""

    def __init__(self, random, *, has_matrices):
        self._random = random
        self._spellings = {old: random.choice([old, *others]) for old, others in _SPELLINGS.items()}
        self._slashes, self._powers_of_e, self._squares = (random.random() < 0.3 for _ in range(3))
        self._dots = random.random() < 0.3 and not has_matrices
        self._sizes = random.choice([("", ""), (r"\left", r"\right"), (r"\bigl", r"\bigr")])

    def latex(self, expr):
        """What `derivations.latex` prints, restyled, and with the limits of every sum."""
        # The printer writes the limits of an index that it has seen with two ranges.
        clashes = [sp.Idx(part.name, (-9, -9)) for part in walk(expr) if isinstance(part, sp.Idx)]
        text = spell(self._box(Printer([expr, *clashes]).formula(expr)))
        text = re.sub(r"\\mathbf\{e\}|(?<![A-Za-z])e(?=_)", _as_noise, text)
        return _SPELLED.sub(lambda found: self._spellings[found[0]], text)

    def _box(self, box):
        match box:
            case tuple():
                return tuple(self._row(row(box)))
            case Choice(compact=Macro(command=r"\frac" | r"\sqrt")) if self._slashes and self._random.random() < 0.5:
                return self._box(box.loose)
            case Choice():
                return self._box(box.compact)
            case Fence() if box.left in _CLOSING:
                left = self._random.choice(["(", "(", "["]) if box.left == r"\{" else box.left
                return self._sizes[0] + left, self._box(box.body), self._sizes[1] + _CLOSING[left]
            case Fence():
                return Fence(box.left, self._box(box.body), box.right)
            case Script():
                return Script(*map(self._box, (box.base, box.below, box.above)), box.primes)
            case Macro():
                return Macro(box.command, tuple(map(self._box, box.arguments)))
            case Cases():
                return Cases(tuple(tuple(map(self._box, cells)) for cells in box.rows))
        return r"\cdot" if box == TIMES and self._dots else box

    def _row(self, items):
        for before, item in zip([None, *items], items, strict=False):
            if self._powers_of_e and before == r"\exp":
                yield Script("e", above=self._box(item.body))
            elif self._squares and before in _BEFORE_A_GROUP and isinstance(item, Fence) and item.left == "(":
                yield self._box(Fence("[", item.body, "]"))
            elif not (self._powers_of_e and item == r"\exp"):
                yield self._box(item)


def _as_noise(found):
    """In a note, e_i would be a unit vector."""
    return r" \xi" if found[0] == "e" else r"\boldsymbol{\xi}"


def _parts(*formulas):
    return list(dict.fromkeys(walk(sp.Tuple(*formulas), into_definitions=True)))


def _definitions(claim):
    return list(dict.fromkeys(part.definition for part in _parts(claim.left, claim.right) if isinstance(part, Use)))


def _nameable(claim):
    """A note's definition has a name of its own, and no sum around its use can bind a letter in its body."""
    definitions = _definitions(claim)
    taken = {part.name for part in _parts(claim.left, claim.right) if isinstance(part, sp.Symbol | sp.Idx)}
    names = {each.name for each in definitions} - taken
    is_open = any(name.is_integer for each in definitions for name in free(each))
    if len(names) == len(definitions) and not is_open:
        return claim
    return replace(claim, left=unfold_all(claim.left), right=unfold_all(claim.right))


def _range(index, style, shift=0):
    return rf"{style.latex(index.lower + shift)} \le {index.name} \le {style.latex(index.upper + shift)}"


def _names(*formulas):
    return sorted(free(sp.Tuple(*formulas)), key=str)


def _descriptions(claim, style):
    """The sentences that say what kind of thing each name is."""
    formulas = claim.left, claim.right, *claim.given
    parts = _parts(*formulas)
    for name in _names(*formulas):
        if isinstance(name, sp.Symbol) and name.is_integer:
            yield f"Let ${name}$ be {'a positive' if name.is_positive else 'an'} integer."
    if any(part.func == h or getattr(part, "name", "") == "h" for part in parts):
        yield "Let $h(z)$ be a smooth function."
    for variable in dict.fromkeys(part.variable for part in parts if isinstance(part, Expectation)):
        yield f"Let ${style.latex(variable)}$ be a random {'variable' if variable.is_Symbol else 'vector'}."


def _statements(claim, style):
    """Each shape, definition, sign, range and fact: the verb of its directive, its formula, and what it is for."""
    matrices = sorted(sp.Tuple(claim.left, claim.right).atoms(sp.MatrixSymbol), key=str)
    for matrix in matrices:
        lengths = r" \times ".join(str(length) for length in matrix.shape if length != 1)
        yield "shape", rf"{style.latex(matrix)} \in \mathbb{{R}}^{{{lengths}}}", ""
    for definition in reversed(_definitions(claim)):
        yield "define", f"{style.latex(definition(*definition.parameters))} = {style.latex(definition.body)}", ""
    for name in _names(claim.left, claim.right, *claim.given):
        if name.is_positive and not name.is_integer and not isinstance(name, sp.Idx):
            is_array = isinstance(name, sp.IndexedBase)
            yield ("assume", f"{name}_l > 0", "l") if is_array else ("assume", f"{style.latex(name)} > 0", "")
    for name in _names(claim.left, claim.right, *(fact for fact in claim.given if not is_general(fact))):
        if isinstance(name, sp.Idx):
            # The rows of a matrix in a note count from 1.
            yield "assume", _range(name, style, shift=int(bool(matrices))), ""
    for fact in claim.given:
        if isinstance(fact, ForAll):
            yield "define", style.latex(fact.equation), ""
        else:
            indices = [name for name in _names(fact) if isinstance(name, sp.Idx) and is_general(fact)]
            yield "assume", style.latex(fact), ", ".join(_range(index, style) for index in indices)


def _in_prose(verb, formula, scope):
    opening = {"shape": "Let", "define": "Define", "assume": "Assume that"}[verb]
    return f"{opening} ${formula}${f' for all ${scope}$' if scope else ''}."


def note_of(claim, random):
    """Raises `Unwritable`."""
    if recurrences_in(sp.Tuple(claim.left, claim.right)):
        raise Unwritable("the steps of a recurrence are not printed")
    claim, style = _nameable(claim), Style(random, has_matrices=claim.left.has(sp.MatrixExpr))
    names = _names(claim.left, claim.right, *claim.given)
    if len(set(map(str, names))) < len(names):
        raise Unwritable("two quantities have one name")
    kind, has_directives = random.choice(list(_COMMENTS)), random.random() < 0.6
    try:
        if latex(claim.left) == latex(claim.right):
            raise Unwritable("the sides print alike")
        lines = list(_descriptions(claim, style))
        for verb, formula, scope in _statements(claim, style):
            directive = _COMMENTS[kind].format(f"{verb} {formula}" + (rf" \quad \forall {scope}" if scope else ""))
            lines.append(directive if has_directives else _in_prose(verb, formula, scope))
        left, right = style.latex(claim.left), style.latex(claim.right)
    except ModelError as error:
        raise Unwritable(str(error)) from error
    before = "\n".join([*lines, "", "Then", ""])
    display = random.choice(_DISPLAYS).replace("LEFT", left).replace("RIGHT", right)
    return Note(f"{before}{display}\n", kind, before.count("\n") + 1)


def trial(name):
    return timed(name, _both_notes)


def _both_notes(name, pair):
    tests = [partial(_in_a_note, test) for test in (_test_identity, _test_mutant)]
    return results_of(name, pair, tests, lambda claim: indent(note_of(claim, Random(name)).text, "    ").strip())


def _in_a_note(test, claim, name):
    try:
        return test(claim, note_of(claim, Random(name)), name)
    except Unwritable:
        return [UNWRITTEN]


def _checked(note):
    """The verdicts on what leads up to the claim, the claim's own, and whether the checker failed."""
    steps = check(note.text, kind=note.kind).steps
    own = [step.verdict for step in steps if step.line >= note.line]
    has_failed = len(own) != 1 or any(step.reason is Reason.BUG for step in steps)
    return [step.verdict for step in steps if step.line < note.line], own, has_failed


def _test_identity(claim, note, name):
    holds = is_true(claim, name)
    if holds is False:
        yield WRONG_LAW
    elif holds:
        yield IDENTITY
        before, own, has_failed = _checked(note)
        if has_failed:
            yield CRASH
        if Verdict.REFUTED in before + own:
            yield FALSE_REFUTATION
        if Verdict.PROVED in own:
            yield FALSE_PROVED if claim.vacuous else PROVED


def _test_mutant(claim, note, name):
    if truth(claim, Random(name)) is False:
        yield MUTANT
        _, own, has_failed = _checked(note)
        if has_failed:
            yield CRASH
        tallies = {Verdict.PROVED: FALSE_PROVED, Verdict.REFUTED: REFUTED}
        # Sides that differ only in their domains do agree at every sample.
        tallies |= {} if claim.keeps_domain else {Verdict.TESTED: FALSE_TESTED}
        yield from (tallies[verdict] for verdict in own if verdict in tallies)


def shown(name):
    """The two notes of a draw, each with its verdicts."""
    lines = []
    for title, claim in zip(("identity", "mutant"), claims(name), strict=True):
        try:
            note = note_of(claim, Random(name))
        except Unwritable as error:
            lines.append(f"{title}: {UNWRITTEN}, since {error}\n")
            continue
        lines.append(f"{title}, in {note.kind}:\n{note.text}")
        steps = check(note.text, kind=note.kind).steps
        lines += [f"line {step.line}: {step.verdict}: {'; '.join([step.message, *step.details])}" for step in steps]
        lines.append("")
    return "\n".join(lines)
