"""Write out what authors leave to the context: words, the t of a transpose, the index of a bare Σ, and ellipses."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise, starmap, takewhile, zip_longest

from derivations.notes import habits
from derivations.notes.grammar.ellipses import without_ellipses
from derivations.notes.grammar.prefixes import is_derivative
from derivations.notes.grammar.rows import (
    SEPARATORS,
    above,
    all_nodes,
    all_rows,
    base_of,
    below,
    bound_nodes,
    bracket_at,
    free_letters,
    is_bold,
    is_differential,
    is_letter,
    is_mark,
    label,
    letter_of,
    marks_in,
    span_of,
    stem_of,
    terms,
    with_rows_changed,
)
from derivations.notes.grammar.sets import with_plain_sets
from derivations.notes.syntax import (
    Big,
    Block,
    Directive,
    Formula,
    Fraction,
    Letter,
    Mark,
    Node,
    Number,
    Row,
    Scripted,
    Statement,
    Unreadable,
    Word,
)


def respelled(blocks: Sequence[Block]) -> Sequence[Block]:
    statements = [each for block in blocks if isinstance(block, Formula) for each in block.statements]
    nodes = [node for each in statements for side in each.sides for node in all_nodes(side)]
    changes: list[Callable[[Row], Row]] = [partial(_joined, run) for run in _words(statements, nodes)]
    if any(isinstance(node, Big) and not bound_nodes(node)[1:] and not marks_in(node.below, ["="]) for node in nodes):
        changes.append(_with_sigmas)
    if any(isinstance(node, Unreadable) or is_mark(node, "in") for node in nodes):
        changes.append(with_plain_sets)
    if _t_only_transposes(nodes):
        changes.append(_with_transposes)
    return [
        replace(block, statements=tuple(_changed(each, changes) for each in block.statements))
        if isinstance(block, Formula | Directive)
        else block
        for block in blocks
    ]


def _changed(statement: Statement, changes: Sequence[Callable[[Row], Row]]) -> Statement:
    sides = statement.sides
    for change in changes:
        sides = tuple(with_rows_changed(side, change) for side in sides)
    if any(_lacks_its_index(node) for side in sides for node in all_nodes(side)):
        free = {letter for side in sides for letter in free_letters(with_rows_changed(side, _without_bare_sums))}
        sides = tuple(with_rows_changed(side, partial(_with_indices, free, _bound_in(side))) for side in sides)
    return replace(statement, sides=without_ellipses(sides))


def _lacks_its_index(node: Node) -> bool:
    return isinstance(node, Big) and node.name in ("sum", "prod") and all(isinstance(n, Number) for n in node.below)


def _without_bare_sums(row: Row) -> Row:
    return tuple(node for term in terms(row) for node in takewhile(lambda each: not _lacks_its_index(each), term))


def _bound_in(side: Row) -> set[str]:
    return {letter_of(own) for big in all_nodes(side) if isinstance(big, Big) for own in bound_nodes(big)}


def _with_indices(free: set[str], bound: set[str], row: Row) -> Row:
    """A bare sum runs over the one index in its term that means nothing yet. Σ Σ runs over two."""
    done: Row = ()
    for term in terms(row):
        for place in reversed([n for n, node in enumerate(term) if _lacks_its_index(node)]):
            big, rest = term[place], term[place + 1 :]
            scripts = {letter_of(n) for each in all_nodes(rest) for n in all_nodes((*below(each), *above(each)))}
            letters = (free_letters(rest) & scripts & habits.INDICES) - free - free_letters(above(big))
            letters = letters - bound or letters
            signs = 1 + len(list(takewhile(_lacks_its_index, reversed(term[:place]))))
            if isinstance(big, Big) and len(letters) == signs and not (signs > 1 and big.above):
                start = (Mark("=", span=big.span), *big.below) if big.below else ()
                term = *term[:place], replace(big, below=(Letter(max(letters), span=big.span), *start)), *rest
        done += term
    return done


def _words(statements: Sequence[Statement], nodes: Sequence[Node]) -> list[Row]:
    """The runs of letters that stand where only one name can. On a left side, Ax is none if A also occurs alone."""
    rows = [row for each in statements for side in each.sides for row in all_rows(side)]
    lefts = [each.sides[0] for each in statements if each.relations and each.relations[0].text in ("=", ":=")]
    bottoms = (node.bottom[1:] for node in nodes if isinstance(node, Fraction) and is_derivative(node))
    found = [run for run in map(_run, bottoms) if run and span_of(run).text.islower()]
    counts = Counter(map(base_of, nodes))
    for run in dict.fromkeys(filter(None, map(_run, lefts))):
        count = sum(tuple(map(base_of, row[n : n + len(run)])) == run for row in rows for n in range(len(row)))
        found += [run] * any(counts[letter] == count * run.count(letter) for letter in run)
    return sorted(dict.fromkeys(found), key=len, reverse=True)


def _run(row: Row) -> Row:
    """The letters of RSS(β), KL(p ‖ q) or net_j."""
    bracket = bracket_at(row, len(row) - 1) if row else None
    run = tuple(map(base_of, row[: -1 if bracket else None]))
    if len(run) < 2 or len(row) < 3 or not all(map(letter_of, (*row[: len(run) - 1], run[-1]))):
        return ()
    is_product = bracket is not None and (len(terms(bracket.row)) > 1 or not set(run).isdisjoint(bracket.row))
    is_spelled = all(each.span.end == following.span.start for each, following in pairwise(run))
    return run if is_spelled and not is_product and not is_differential(run[-2]) and stem_of(run[0]) else ()


def _joined(run: Row, row: Row) -> Row:
    for start in range(len(row) - len(run) + 1):
        *letters, last = row[start : start + len(run)]
        if (*letters, base_of(last)) == run:
            word = Word("".join(map(letter_of, run)), span=span_of((*letters, last)))
            whole = replace(last, base=word, span=word.span) if isinstance(last, Scripted) else word
            return *row[:start], whole, *_joined(run, row[start + len(run) :])
    return row


def _with_sigmas(row: Row) -> Row:
    """A sum sign with nothing after it, or with an inverse, is the letter Σ."""

    def spelled(node: Node, following: Node | None) -> Node:
        is_last = following is None or is_mark(following, *SEPARATORS)
        if not isinstance(node, Big) or node.name != "sum" or not (is_last or label(node.above) == "-1"):
            return node
        sigma = Letter("Sigma", span=node.span)
        return Scripted(sigma, node.below, node.above, span=node.span) if node.below or node.above else sigma

    return tuple(starmap(spelled, zip_longest(row, row[1:])))


def _t_only_transposes(nodes: Sequence[Node]) -> bool:
    """Whether a lone t stands nowhere but above something, and once above a capital or a vector, as in Aᵗ."""
    raised = [node for node in nodes if _has_raised_t(node)]
    is_on_an_array = any(is_bold(node) or ((stem := stem_of(node)) and stem.is_capital) for node in raised)
    is_on_e = any(is_letter(base_of(node), "e") for node in raised)
    return is_on_an_array and not is_on_e and sum(letter_of(node) == "t" for node in nodes) == len(raised)


def _has_raised_t(node: Node) -> bool:
    return isinstance(node, Scripted) and list(map(letter_of, above(node))) == ["t"]


def _with_transposes(row: Row) -> Row:
    return tuple(
        replace(node, above=(Mark("top", span=node.above[0].span),))
        if isinstance(node, Scripted) and _has_raised_t(node)
        else node
        for node in row
    )
