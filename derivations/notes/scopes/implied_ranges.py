"""The bounds that a step takes for granted by the way in which it is written."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from derivations.notes.grammar.matrices import ELIDED
from derivations.notes.grammar.trees import Name, Op, Tree, mentions, node, number, walk, written
from derivations.notes.scopes.declarations import Fact, Scope


def implied_ranges(sides: Sequence[Tree], scope: Scope) -> list[Fact]:
    pairs = dict.fromkeys([*_of_ellipses(sides), *_of_labels(sides, scope)])
    return [Fact(node(Op.COMPARE, *pair, text="<="), r" \le ".join(map(_spelled, pair))) for pair in pairs]


def _of_ellipses(sides: Sequence[Tree]) -> Iterator[tuple[Tree, Tree]]:
    """Whoever writes x₂ + ⋯ + xₙ means 2 ≤ n."""
    free = frozenset[Name]().union(*(side.names for side in sides)) - {Name("infty")}
    for lower, upper in (part.args[2:4] for part in walk(*sides) if part.op is Op.SUM and part.name == ELIDED):
        is_plain = lower.text == "0" or (lower.text == "1" and upper.is_letter)
        if upper.names and lower.names | upper.names <= free and not is_plain:
            yield lower, upper


def _of_labels(sides: Sequence[Tree], scope: Scope) -> Iterator[tuple[Tree, Tree]]:
    """Beside a sum over k from 1 to K, a label in [y_n = k] is one of those; and so is that of z_{y_n} beside z_k."""
    limits: dict[Name, dict[tuple[Tree, ...], Tree]] = defaultdict(dict)
    for total in (part for part in walk(*sides) if part.op is Op.SUM):
        index, lower, upper = total.args[1:4]
        inside = list(walk(total, *(found.body for found in scope.reached([total]))))
        tests = (part for part in inside if part.op is Op.COMPARE and part.text == "=" and index in part.args)
        arrays = {(part.name, len(part.args)) for part in inside if part.op is Op.NAME and part.args[-1:] == (index,)}
        picks = [each.args[-1] for each in mentions(*sides) if (each.name, len(each.args)) in arrays]
        for label in (*picks, *(side for test in tests for side in test.args)):
            if label.op is Op.NAME and label.args:
                limits[label.name].setdefault((lower or number(1, total.span), upper), label)
    bounded = {name for fact in scope.facts if fact.origin is None for name in fact.tree.names}
    for name, found in limits.items():
        ((lower, upper), label), *others = found.items()
        is_all = (lower.text == "1" and upper.is_letter) or (lower.text == "0" and upper.op is Op.ADD)
        if is_all and not others and name not in bounded and name not in scope.definitions:
            yield from ((lower, label), (label, upper))


def _spelled(limit: Tree) -> str:
    """LaTeX for a limit that the author did not write in that form."""
    if limit.op is Op.ADD:
        return " + ".join(map(_spelled, limit.args)).replace("+ -", "- ")
    return "-" + written(limit.args[0]) if limit.op is Op.NEGATE else written(limit)
