"""Whether an equation that does not hold was meant to: many an equals sign states a condition, and claims nothing."""

from __future__ import annotations

from dataclasses import dataclass

import sympy as sp

from derivations.algebra.tidy.cost import cost
from derivations.notes import wording
from derivations.notes.advice import Verb, define
from derivations.notes.edits.edit import Rank
from derivations.notes.findings import Finding
from derivations.notes.meaning import cues
from derivations.notes.meaning.context import Context
from derivations.notes.meaning.interpretations import Claim, quantities
from derivations.notes.meaning.letter_names import Name
from derivations.notes.meaning.quantities import array_or_symbol
from derivations.notes.meaning.rows import base_of, operands, rows_in, scripts_of, span_of
from derivations.notes.step import Role, Step
from derivations.notes.syntax import Big, Letter, Node, Row
from derivations.notes.trial import sides_agree
from derivations.verdict import Verdict
from numeric.terms.binders import REDUCTIONS, free
from numeric.terms.nodes import Remainder, Unknown

_SHORT, _LONG = 12, 24
"""The lengths below which an equation is seldom a claim, and above which no edit makes it hold by chance."""
_CONDITION = "a condition or an equation to solve, not an identity"


@dataclass(frozen=True)
class Doubtful:
    """An equation that may be no claim. It is refuted if an edit of this rank or better mends it, else `otherwise`."""

    otherwise: Finding
    rank: Rank | None = None


def standing(step: Step, claim: Claim, context: Context) -> Doubtful | None:
    """Say why a false equation may not have been meant as an identity. Returns None if it surely was."""
    if not step.continues and cues.DENIAL.search(context.lead):
        return Doubtful(step.skipped("the words before it say that it is wrong"))
    if step.role is Role.REDEFINITION:
        return _redefinition(step, claim, context)
    if step.role is Role.SOLUTION:
        return Doubtful(step.given("a definition, or the solution of an equation"), Rank.LIKELY)
    if not quantities(claim.right) and not claim.right.has(Remainder):
        return _against_a_number(step, claim, context)
    if claim.brought_in or claim.knows("vacuous") or not quantities(claim.left):
        return _with_new_names(step, claim, context)
    if cues.APPROXIMATION.search(context.lead) and not claim.sides.has(Remainder):
        return Doubtful(step.skipped("the words before it say that it is not exact"))
    return _on_old_definitions(step, claim, context) or _alone(step, claim, context)


def _redefinition(step: Step, claim: Claim, context: Context) -> Doubtful:
    given = step.given("a new definition")
    own = [found for found, depth in claim.definitions.items() if depth == 0]
    if claim.brought_in or not own or context.age(own[0]) or cues.ANOTHER_DEFINITION.search(context.lead):
        return Doubtful(given)
    return Doubtful(given, Rank.POSSIBLE if cost(claim.right) > _SHORT else Rank.LIKELY)


def _against_a_number(step: Step, claim: Claim, context: Context) -> Doubtful | None:
    """The standing of an equation such as Σ π = 1. It is a condition, unless its left side cannot vary either."""
    condition = step.given(_CONDITION)
    is_introduced = bool(cues.CONDITION.search(context.lead)) and not step.continues
    if not quantities(claim.left):
        is_computed = claim.left.has(*REDUCTIONS) or claim.knows("integral") or not free(claim.sides)
        if len(step.left) == 1 and claim.left.is_Atom and not step.continues:
            return Doubtful(condition)
        return None if (is_computed and step.display) or step.continues else Doubtful(condition, Rank.LIKELY)
    if claim.reading.doubts or claim.knows("vacuous"):
        is_claim = claim.knows("derivative") and claim.right != 0
        return None if is_claim else Doubtful(condition)
    is_worked_out = claim.knows("derivative") or (step.continues and _has_values(claim))
    if is_worked_out and claim.right != 0 and not is_introduced:
        return None
    others = (value for value in (sp.S.Zero, sp.S.One) if value != claim.right)
    is_constant = any(sides_agree(claim, claim.left, value, with_equations=False) for value in others)
    return None if is_constant and step.display else Doubtful(condition)


def _has_values(claim: Claim) -> bool:
    """Whether numbers have been given for all that the left side mentions, as in a worked example."""
    known = {array_or_symbol(fact.lhs) for _, fact in claim.facts if isinstance(fact, sp.Eq) and fact.rhs.is_number}
    return quantities(claim.left) <= known


def _with_new_names(step: Step, claim: Claim, context: Context) -> Doubtful:
    """The standing of a step whose right side has new names. It is a claim only if they cancel, or one is a typo."""
    new = sorted(claim.brought_in, key=str)
    uses = [_uses(name, step.right) for name in new]
    undefined = next((doubt for doubt in claim.reading.doubts if doubt.advice.verb is Verb.DEFINE), None)
    if undefined is not None and claim.knows("derivative"):
        return Doubtful(step.skipped(undefined.reason, undefined.advice))
    if not new:
        return Doubtful(step.given(_CONDITION))
    if step.continues or claim.knows("derivative") or claim.knows("integral"):
        written = _as_written(uses[0][0]) if uses[0] else new[0].name
        reason = f"it brings in {wording.names(new)}, which the left side does not define"
        otherwise = step.skipped(reason, define(written))
    else:
        otherwise = step.given(_CONDITION)
    if claim.knows("vacuous") or not quantities(claim.left):
        return Doubtful(otherwise)
    if all(len(found) > 1 for found in uses) and quantities(claim.left) <= quantities(claim.right):
        return Doubtful(otherwise, Rank.LIKELY)
    is_slip = len(new) == 1 and len(quantities(claim.left) - quantities(claim.right)) <= 1
    return Doubtful(otherwise, Rank.SURE if is_slip and otherwise.verdict is Verdict.SKIPPED else None)


def _uses(quantity: sp.Basic, row: Row) -> list[Node]:
    letters = ((node, base_of(node)) for node in operands(row))
    return [
        node
        for node, base in letters
        if isinstance(base, Letter)
        and quantity.name.strip().split("_")[0].split("^")[0] == Name(base.name, accents=base.accents).latex
    ]


def _as_written(node: Node) -> str:
    """A name with its subscripts, and without its power."""
    below, above = scripts_of(node)
    if not above:
        return node.span.text
    return base_of(node).span.text + (f"_{{{span_of(below).text}}}" if below else "")


def _on_old_definitions(step: Step, claim: Claim, context: Context) -> Doubtful | None:
    old = next((found.mention for found in claim.definitions if context.age(found)), None)
    is_one_model = not context.has_exercises and context.redefined.isdisjoint(d.mention.name for d in claim.definitions)
    if old is None or (is_one_model and claim.knows("derivative")):
        return None
    reason = f"it does not follow from the definition of ${old.name.latex}$ in an earlier section"
    return Doubtful(step.skipped(reason, define(old.written)), Rank.POSSIBLE)


def _alone(step: Step, claim: Claim, context: Context) -> Doubtful | None:
    """The standing of a step whose sides have the same names, and that rests on no distant definition."""
    if step.continues or claim.knows("integral") or claim.sides.has(Remainder):
        return None
    left, right, length = quantities(claim.left), quantities(claim.right), cost(claim.sides)
    rank = Rank.POSSIBLE if length > _LONG else Rank.LIKELY
    is_functional = any(isinstance(name, Unknown) for name in left) and not claim.knows("expectation")
    if claim.knows("derivative"):
        equation = step.skipped("it does not hold for every function, and may be a differential equation")
        return Doubtful(equation, Rank.POSSIBLE) if is_functional and not claim.definitions else None
    condition = step.given(_CONDITION)
    if not claim.definitions and not claim.knows("expectation"):
        if all(map(_is_expanded, claim.sides)) or _differ_only_in_subscripts(step):
            return Doubtful(condition)
        if cues.CONDITION.search(context.lead) or length < _SHORT or min(map(cost, claim.sides)) < 3:
            return Doubtful(condition, rank)
    if not step.display or is_functional or len(left - right) >= len(right):
        return Doubtful(condition, rank)
    return Doubtful(condition, Rank.POSSIBLE) if _is_recurrence(step) else None


def _is_recurrence(step: Step) -> bool:
    is_name = len(step.left) == 1 and isinstance(base_of(step.left[0]), Letter)
    return is_name and base_of(step.left[0]) in map(base_of, operands(step.right))


def _is_expanded(side: sp.Expr) -> bool:
    """Whether this is a sum of products of plain names, which leaves no algebra to get wrong."""
    factors = (factor.as_base_exp() for term in sp.Add.make_args(side) for factor in sp.Mul.make_args(term))
    return all(isinstance(base, sp.Symbol | sp.Indexed | sp.Rational) and power.is_Integer for base, power in factors)


def _differ_only_in_subscripts(step: Step) -> bool:
    """Whether the sides are alike but for subscripts, as in a symmetry or at the boundary between two classes."""
    left, right = ([_outline(node) for node in operands(row)] for row in (step.left, step.right))
    return left == right and not any(isinstance(node, Big) for node in operands(step.left))


def _outline(node: Node) -> object:
    base = base_of(node)
    return type(base) if rows_in(base) else base
