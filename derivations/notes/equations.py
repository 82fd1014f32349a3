"""What one equals sign is: a definition, a value, an update, or an equation to be decided. Each is then remembered."""

from __future__ import annotations

from dataclasses import replace

from derivations.notes import declarations as said
from derivations.notes.decision import confirm, decide
from derivations.notes.findings import Finding
from derivations.notes.meaning.calls import PROBABILITIES
from derivations.notes.meaning.context import RECENT_SECTIONS, Context, Defined, Fact
from derivations.notes.meaning.rows import (
    all_nodes,
    base_of,
    has_derivative,
    is_list,
    is_mark,
    operands,
    scripts_of,
    text_of,
)
from derivations.notes.step import Role, Step
from derivations.notes.syntax import Mark, Node, Row
from derivations.verdict import Verdict

HOLDS = (Verdict.PROVED, Verdict.TESTED, Verdict.CONDITIONAL)


def settle(step: Step, sign: str, context: Context) -> tuple[Finding, Defined | None]:
    """The finding, and the definition that the step makes or repeats."""
    found = _as_definition(step, sign, context)
    if found is None:
        return _equation(step, sign, context), None
    if said.is_assignment(found):
        return _assignment(step, found, context), None
    if said.mentions_itself(found, context):
        return _self_reference(step, found, context), None
    return _definition(step, found, sign, context), found


def _as_definition(step: Step, sign: str, context: Context) -> Defined | None:
    left, right = (step.right, step.left) if sign == "=:" else (step.left, step.right)
    found = said.as_definition(left, right, context)
    if found is None or sign != "=":
        return found
    name = found.mention.unprimed().name
    is_slope = bool(found.mention.name.primes and found.parameters)
    if is_slope and (name.letter == "sigma" or any(context.definitions_of(name))):
        return None
    is_known = bool(_earlier(found, context)) or _is_sigmoid(found)
    if is_known and (found.is_square or not _is_name(left)):
        return None  # The square, the inverse or the logarithm of a defined quantity.
    is_alias = len(operands(right)) <= 3 and not any(isinstance(node, Mark) for node in operands(right))
    return replace(found, is_passing=is_alias and not step.display)


def _equation(step: Step, sign: str, context: Context) -> Finding:
    finding = decide(step, context) if sign == "=" else step.given("a definition")
    if finding.verdict is Verdict.SKIPPED:
        context.facts.append(Fact(step.left, "=", step.right, context.place, is_unchecked=True))
    if finding.verdict is not Verdict.GIVEN:
        return finding
    _note(step, context)
    named = said.as_definition(step.right, step.left, context) if _is_name(step.right) else None
    if named and named.parameters is None and not _earlier(named, context) and not said.mentions_itself(named, context):
        said.remember(replace(named, is_passing=True), context)
    return finding


def _note(step: Step, context: Context, *, is_value: bool = False) -> None:
    if not has_derivative(step.left + step.right):
        context.facts.append(Fact(step.left, "=", step.right, context.place, is_value=is_value))


def _assignment(step: Step, found: Defined, context: Context) -> Finding:
    if is_list(found.body):
        said.note_list(found, context)
    elif _earlier(found, context) or _is_sigmoid(found):
        if (finding := confirm(step, context)).verdict in HOLDS:
            return finding
    elif found.parameters is None:
        _note(step, context, is_value=True)
    return step.given("a value, a range or a list of entries")


def _self_reference(step: Step, found: Defined, context: Context) -> Finding:
    if found.parameters is not None:
        return decide(step, context)
    is_recurrence = said.is_recurrence(found, context)
    is_claim = is_recurrence and any(not other.is_recurrence for other in _earlier(found, context))
    finding = decide(step, context) if is_claim else confirm(step, context)
    if finding.verdict in (*HOLDS, Verdict.REFUTED):
        return finding
    if len(step.right) == 1 + is_mark(step.right[0], "-"):
        _note(step, context)  # A symmetry.
    elif is_recurrence:
        said.remember(replace(found, is_recurrence=True), context)
    else:
        said.forget(found, context)
    return step.given("an update, a recurrence or a condition")


def _definition(step: Step, found: Defined, sign: str, context: Context) -> Finding:
    context.coming = [other for other in context.coming if other.body is not found.body]
    earlier = _earlier(found, context)
    is_solved = not earlier and _is_in_last_equation(step, context)
    finding = step.given("a new definition" if earlier else "a definition")
    if any(other.body == found.body and other.mention == found.mention for other in earlier):
        finding = step.given("it restates a definition")
    elif sign == "=" and (earlier or is_solved or _is_sigmoid(found) or _is_among_probabilities(found)):
        is_close = is_solved or any(not context.age(other) for other in earlier)
        role = Role.SOLUTION if is_solved else Role.REDEFINITION
        decided = (decide if is_close else confirm)(replace(step, role=role), context)
        finding = finding if decided.verdict is Verdict.SKIPPED else decided
    if finding.verdict is Verdict.GIVEN or is_solved or (earlier and context.age(earlier[0])):
        said.remember(found, context)
    return finding


def _earlier(found: Defined, context: Context) -> list[Defined]:
    """The recent definitions that this one could repeat or replace."""
    own = found.mention
    return [
        other
        for other in context.definitions.get(own.name, [])[::-1]
        if context.age(other) <= (0 if other.is_passing else RECENT_SECTIONS)
        and len(other.mention.subscripts) <= len(own.subscripts)
        and all(
            a == b or letter
            for a, b, letter in zip(other.mention.subscripts, own.subscripts, other.mention.letters, strict=False)
        )
        and (not found.names_its_arguments or said.form_of(other) == said.form_of(found))
    ]


def _is_in_last_equation(step: Step, context: Context) -> bool:
    last = next((fact for fact in reversed(context.facts) if fact.relation == "=" and not fact.is_value), None)
    if last is None or last.is_firm or last.is_unchecked or last.place.paragraph + 1 < context.place.paragraph:
        return False
    return base_of(step.left[0]) in all_nodes(last.left + last.right)


def _is_among_probabilities(found: Defined) -> bool:
    """Whether a probability is given in terms of probabilities, as in Bayes' rule, which is a claim."""
    return found.mention.name.letter in PROBABILITIES and found.mention.name.letter in found.letters


def _is_sigmoid(found: Defined) -> bool:
    mention = found.mention
    return mention.name.letter in ("sigma", "sigmoid") and found.parameters is not None and not mention.subscripts


def _is_name(row: Row) -> bool:
    return not is_mark(row[0], "-") and text_of(row[0]) not in ("ln", "log") and not _is_inverse(row[0])


def _is_inverse(node: Node) -> bool:
    return list(map(text_of, scripts_of(node)[1])) == ["-", "1"]
