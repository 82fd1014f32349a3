"""Probabilities that stand for several others: of a complement, of a union, and of a whole sequence."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from derivations.notes import habits
from derivations.notes.grammar.trees import Name, Op, Tree, node, number, walk, written
from derivations.notes.meaning.variables import Time, halves, outcomes_in, probability, small, variable_in
from derivations.notes.problems import Guesses, Premise
from derivations.notes.scopes.declarations import Scope

_OPPOSITES = {">": "<=", ">=": "<", "!=": "="}
_MOST_EVENTS = 4


def by_inclusion(calls: Sequence[Tree], guesses: Guesses) -> Iterator[tuple[Tree, Tree]]:
    """P(Aᶜ) = 1 − P(A), and P(A ∪ B) = P(A) + P(B) − P(A ∩ B), also beside other events and after the bar."""
    events = list(dict.fromkeys(part for call in calls for each in call.args[1:] for part in _parts(each)))
    denied = {each: other for each in events for other in events if other == _opposite(each)} | _second_values(
        events, guesses
    )
    for call in calls:
        (event, given), parts = halves(call), [part for each in call.args[1:] for part in _parts(each)]
        if len(parts) <= _MOST_EVENTS and any(each in denied or each.text == "cup" for each in parts):
            whole, condition = (_joint(call.args[0], list(own), denied) for own in ([*event, *given], given))
            yield call, node(Op.DIVIDE, whole, condition, span=call.span)


def _parts(event: Tree) -> list[Tree]:
    inner = event.args if event.op is Op.OPAQUE and event.text in ("cap", "cup") else ()
    return [*[event] * (event.text != "cap"), *(part for each in inner for part in _parts(each))]


def _opposite(event: Tree) -> Tree | None:
    if event.op is Op.COMPARE and event.text in _OPPOSITES:
        return node(Op.COMPARE, *event.args, text=_OPPOSITES[event.text])
    is_complement = event.op is Op.POWER and event.args[1].name in (Name("c"), Name("C"))
    return event.args[0] if is_complement and event.args[0].name.is_capital else None


def _second_values(events: Sequence[Tree], guesses: Guesses) -> dict[Tree, Tree]:
    """That y = 0 is the complement of y = 1, and C₂ that of C₁, where a claim has just those two."""
    values: dict[Name, list[Tree]] = {}
    for each in events:
        if each.text == "=" and not each.args[1].names:
            values.setdefault(each.args[0].name, []).append(each)
        elif each.op is Op.NAME and each.name.is_capital and any(not t.letter for t in variable_in(each).times):
            values.setdefault(each.name.stem, []).append(each)
    found = {}
    for first, second in (own for own in values.values() if len(own) == 2):
        words = Premise(f"${written(first)}$ and ${written(second)}$ are the only two possibilities")
        is_one_variable = first.op is Op.NAME or first.args[0] == second.args[0]
        if is_one_variable and guesses.choose(
            words, f"there may be more than ${written(first)}$ and one other", usually_first=False
        ):
            found[second] = first
    return found


def _joint(head: Tree, events: list[Tree], denied: Mapping[Tree, Tree]) -> Tree:
    def joint(place: int, *own: Tree) -> Tree:
        return _joint(head, [*events[:place], *own, *events[place + 1 :]], denied)

    for place, event in enumerate(events):
        if event in denied:
            return node(Op.ADD, joint(place), node(Op.NEGATE, joint(place, denied[event])))
        if event.op is Op.OPAQUE and event.text == "cap":
            return joint(place, *event.args)
        if event.op is Op.OPAQUE and event.text == "cup":
            both = node(Op.NEGATE, joint(place, *event.args))
            return node(Op.ADD, *(joint(place, each) for each in event.args), both)
    return probability(head, list(dict.fromkeys(events))) if events else number(1, head.span)


def by_the_chain_rule(
    calls: Sequence[Tree], parts: Sequence[Tree], scope: Scope, guesses: Guesses
) -> Iterator[tuple[Tree, Tree]]:
    """p(x_{1:T}) as the product of those p(x_t | …) that the claim adds or multiplies."""
    totals = [part for part in parts if part.op is Op.SUM and part.text in ("sum", "prod") and not part.args[4:]]
    factors = [(total, each) for total in totals for each in walk(total.args[0]) if each in calls]
    for call in calls:
        own = ((total, each) for total, each in factors if each.args[0] == call.args[0] and each != call)
        for total, factor in own:
            if _is_a_factor(call, factor, total, scope, guesses):
                yield call, node(Op.SUM, factor, *total.args[1:], text="prod", span=call.span)
                break


def _is_a_factor(call: Tree, factor: Tree, total: Tree, scope: Scope, guesses: Guesses) -> bool:
    (_, whole, before), (_, single, after) = outcomes_in(call), outcomes_in(factor)
    if (
        len(whole) != 1
        or len(single) != 1
        or any(v != variable_in(value) for v, value in (*whole, *single, *before, *after))
    ):
        return False
    (sequence, _), (one, value) = whole[0], single[0]
    limits = tuple(time for end in total.args[2:4] for time in variable_in(value.with_args(end)).times if end)
    if value.args != total.args[1:2] or small(sequence.name) != one.name or sequence.scripts or not one.times:
        return False
    start, now = limits[0] if limits else Time(0, "", 1), one.times[0]
    if sequence.times not in (limits, ()) or (not sequence.times and start != Time(0, "", 1)):
        return False
    given, own = ({each.variable for each in side} for side in (before, after))
    if own == given | {one._replace(times=(start, now.plus(-1)))}:
        return True
    first, last = (one._replace(times=(time.plus(-1),)) for time in (start, now))
    if first in given and own == given - {first} | {last}:
        is_said = bool(habits.MARKOV.search(scope.prose)) and not habits.NOT_MARKOV.search(scope.prose)
        words, other = (
            f"the ${one.name.latex}$ form a Markov chain",
            f"the ${one.name.latex}$ may depend on all their past",
        )
        return guesses.choose(Premise(words), other, usually_first=is_said)
    names = {each.name for each in given}
    stated = (
        each for each in scope.independences if each.first == each.second and set(map(small, each.given)) <= names
    )
    is_said = any(one.name in map(small, each.first) for each in stated)
    words, other = (f"the ${written(value)}$ {what}" for what in ("are independent", "may be dependent"))
    return own == given and guesses.choose(Premise(words), other, usually_first=is_said)
