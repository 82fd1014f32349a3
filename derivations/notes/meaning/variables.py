"""The random variables that a probability speaks of. In p(x_t | z), the letters say which density is meant."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from derivations.notes.grammar.trees import Name, Op, Tree, named, node, number, written

_MOMENT = r"(\\cdot|[A-Za-z])? ?([+-]?\d+)?"
_STRETCH = re.compile(rf"{_MOMENT}:{_MOMENT}")
_UP_TO = {r"<\cdot": r"1:\cdot -1", r"\le \cdot": r"1:\cdot"}


class Time(NamedTuple):
    """A subscript such as 0, t − 1 or T. They sort in that order."""

    rank: int
    letter: str
    shift: int

    def plus(self, shift: int) -> Time:
        return self._replace(shift=self.shift + shift)

    def tree(self, near: Tree) -> Tree:
        letter, shift = named(Name(self.letter), span=near.span), number(abs(self.shift), near.span)
        shift = node(Op.NEGATE, shift) if self.shift < 0 else shift
        return shift if not self.letter else node(Op.ADD, letter, shift) if self.shift else letter

    @property
    def latex(self) -> str:
        return f"{self.letter}{self.shift:+}".lstrip("+") if self.shift or not self.letter else self.letter


class Variable(NamedTuple):
    name: Name
    times: tuple[Time, ...] = ()
    """One for x_t, and two for the stretch x_{1:t}."""
    scripts: tuple[Tree, ...] = ()
    """Any other subscripts."""

    @property
    def latex(self) -> str:
        script = ":".join(time.latex for time in self.times) + " ".join(map(written, self.scripts))
        return f"{self.name.latex}_{{{script}}}" if script else self.name.latex

    @property
    def family(self) -> tuple[Name, int, int]:
        """Variables of one family take their values in one set."""
        return self.name._replace(primes=0), len(self.times), len(self.scripts)

    def tree(self, like: Tree) -> Tree:
        """How a single time or a stretch is written."""
        if len(self.times) == 1:
            return replace(like, name=self.name, args=(self.times[0].tree(like),))
        ends = (
            r"\cdot" + (f" {t.shift:+}" if t.shift else " " * (n == 0)) if t.rank == 1 else t.latex
            for n, t in enumerate(self.times)
        )
        indices = tuple(named(Name(time.letter), span=like.span) for time in self.times if time.rank == 1)
        return replace(like, name=self.name._replace(below=":".join(ends)), args=indices)


class Outcome(NamedTuple):
    variable: Variable
    value: Tree


def variable_in(tree: Tree) -> Variable:
    """The variable of which this is a value. Both z and z′ are values of z."""
    if tree.op is not Op.NAME:
        return Variable(Name(written(tree), "word"))
    name = tree.name._replace(primes=0)
    label, bare = _UP_TO.get(name.below, name.below), name._replace(below="")
    if label.isdigit() and not tree.args:
        return Variable(bare, (Time(0, "", int(label)),))
    if not label and len(tree.args) == 1 and (time := _time(tree.args[0])):
        return Variable(bare, (time,))
    times = [each for each in map(_time, tree.args) if each]
    if (found := _STRETCH.fullmatch(label)) and len(times) == len(tree.args) == label.count("cdot"):
        ends = ((letter or "", int(shift or 0)) for letter, shift in (found.group(1, 2), found.group(3, 4)))
        return Variable(bare, tuple(times.pop(0).plus(n) if "cdot" in own else _at(own, n) for own, n in ends))
    return Variable(name, (), tree.args)


def _at(letter: str, shift: int) -> Time:
    return Time(bool(letter) + letter.isupper(), letter, shift)


def _time(index: Tree) -> Time | None:
    if index.op is Op.NUMBER:
        return _at("", int(index.text)) if index.text.isdigit() else None
    if index.is_letter:
        return _at(index.name.letter, 0) if index.name == Name(index.name.letter) else None
    if index.op is not Op.ADD or len(index.args) != 2:
        return None
    is_back = index.args[1].op is Op.NEGATE
    start, step = _time(index.args[0]), _time(index.args[1].args[0] if is_back else index.args[1])
    return start.plus(-step.shift if is_back else step.shift) if start and step and not step.letter else None


def halves(call: Tree) -> tuple[Sequence[Tree], Sequence[Tree]]:
    """The arguments before the bar, and those after it."""
    cut = next((position for position, sign in enumerate(call.text, 2) if sign != ","), len(call.args))
    return call.args[1:cut], call.args[cut:]


def probability(head: Tree, event: Sequence[Tree], given: Sequence[Tree] = ()) -> Tree:
    signs = "," * (len(event) - 1) + "|" * bool(given) + "," * (len(given) - 1)
    return node(Op.CALL, head, *event, *given, text=signs, span=head.span)


def small(name: Name) -> Name:
    """The x that stands for a value of X."""
    return name._replace(letter=name.letter.lower()) if len(name.letter) == 1 else name


def outcomes_in(call: Tree) -> tuple[Name, list[Outcome], list[Outcome]]:
    """The distribution, the event and the condition. The label of p_X(u) only says which variable is meant."""
    name = call.args[0].name
    event, given = ([_outcome(part) for each in half for part in _conjuncts(each)] for half in halves(call))
    both, labels = [*event, *given], re.split(r" ?[,|] ?|(?<=\w)(?=\w)", name.below)
    if len(labels) in (len(event), len(both)) and all(len(each) == 1 and each.isupper() for each in labels):
        name = name._replace(below="")
        both[: len(labels)] = (
            Outcome(Variable(small(Name(n))), e.value) for n, e in zip(labels, both[:], strict=False)
        )
    # In q(x′ | x) and in q(x | x′), the first is the later state.
    counts = ([other.variable for other in both[n + 1 :]].count(each.variable) for n, each in enumerate(both))
    both = [
        Outcome(variable._replace(name=variable.name._replace(primes=count)), value)
        for (variable, value), count in zip(both, counts, strict=True)
    ]
    return name, both[: len(event)], both[len(event) :]


def _conjuncts(event: Tree) -> list[Tree]:
    is_both = event.op is Op.OPAQUE and event.text in ("cap", "wedge")
    return [each for part in event.args for each in _conjuncts(part)] if is_both else [event]


def _outcome(argument: Tree) -> Outcome:
    if argument.op is not Op.COMPARE:
        return Outcome(variable_in(argument), argument)
    if argument.text != "=":
        return Outcome(variable_in(argument), node(Op.INDICATOR, argument))
    variable, value = variable_in(argument.args[0]), argument.args[1]
    is_own = value.op is Op.NAME and small(variable.name).letter == value.name.letter
    return Outcome(variable._replace(name=small(variable.name)) if is_own else variable, value)
