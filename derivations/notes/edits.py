"""The small edits that undo common slips, made on the author's own formula."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass, fields, replace

from derivations.notes.meaning.names import is_transpose
from derivations.notes.meaning.rows import (
    base_of,
    bound_letters,
    free_letters,
    index_letter,
    is_letter,
    is_mark,
    span_of,
    terms,
)
from derivations.notes.syntax import Big, Bracket, Letter, Mark, Node, Number, Row, Scripted, Span, Word


@dataclass(frozen=True)
class Edit:
    row: Row
    """The row once edited."""
    cause: str
    span: Span
    help: str
    about: Node | None = None
    """The node that is changed. One that also stands on the other side is less likely to be the slip."""
    rank: int = 0


def edits(row: Row, letters: Collection[str], *, has_tensors: bool) -> Iterator[Edit]:
    """`letters` are the indices of the step."""
    yield from _signs(row)
    yield from _scopes(row)
    for place, node in enumerate(row):
        for edit in _of_node(node, letters, has_tensors):
            yield replace(edit, row=(*row[:place], *edit.row, *row[place + 1 :]), about=node)
        for item in fields(node):
            inner = getattr(node, item.name)
            is_subscript = item.name == "below" or (
                isinstance(node, Scripted) and is_transpose(inner) if item.name == "above" else False
            )
            if item.name in ("row", "top", "bottom", "above", "base") and inner and not is_subscript:
                for edit in edits(inner if isinstance(inner, tuple) else (inner,), letters, has_tensors=has_tensors):
                    if item.name != "base" or (
                        len(edit.row) == 1 and isinstance(inner, Bracket) and isinstance(edit.row[0], Bracket)
                    ):
                        changed = replace(node, **{item.name: edit.row[0] if item.name == "base" else edit.row})
                        yield replace(edit, row=(*row[:place], changed, *row[place + 1 :]))
    yield from _deletions(row)


def _signs(row: Row) -> Iterator[Edit]:
    parts = terms(row)
    for place, term in enumerate(parts):
        first = term[0]
        if is_mark(first, "+", "-"):
            sign = "+" if is_mark(first, "-") else "-"
            help = "remove this minus sign" if sign == "+" and not place else f"write `{sign}` here"
            flipped, span = (Mark(sign, span=first.span), *term[1:]), first.span
        elif len(parts) > 1:
            flipped, span, help = (Mark("-", span=first.span), *term), span_of(term), "put a minus sign before this"
        else:
            continue
        yield Edit(_joined([*parts[:place], flipped, *parts[place + 1 :]]), "a sign is wrong", span, help, first)


def _joined(parts: list[Row]) -> Row:
    return tuple(node for part in parts for node in part)


def _scopes(row: Row) -> Iterator[Edit]:
    """Σ_i (a_i + b) for Σ_i a_i + b; and ln Σ for Σ ln."""
    for place, (node, following) in enumerate(zip(row, row[1:], strict=False)):
        if isinstance(node, Big) and node.name == "sum" and isinstance(following, Bracket):
            own, parts = set(bound_letters(node)), terms(following.row)
            if (
                len(parts) > 1
                and not own & free_letters(parts[-1])
                and (place + 2 == len(row) or is_mark(row[place + 2], "+", "-"))
            ):
                outside = span_of(parts[-1][1:] or parts[-1])
                edited = (*row[: place + 1], replace(following, row=_joined(parts[:-1])), *parts[-1], *row[place + 2 :])
                cause = f"${outside.text}$ is counted once for each ${', '.join(sorted(own))}$"
                yield Edit(edited, cause, outside, "move it out of the sum", rank=-1)
        if isinstance(node, Word) and node.text in ("ln", "log") and isinstance(following, Bracket | Big):
            inner = following.row if isinstance(following, Bracket) else row[place + 1 :]
            if inner and isinstance(inner[0], Big) and inner[0].name == "sum":
                rest = row[place + 2 :] if isinstance(following, Bracket) else ()
                edited = (*row[:place], inner[0], node, Bracket("(", inner[1:], span=following.span), *rest)
                cause = "the logarithm of a sum is not the sum of the logarithms"
                yield Edit(edited, cause, node.span.to(inner[0].span), "take the logarithm inside the sum", rank=-1)


def _of_node(node: Node, letters: Collection[str], has_tensors: bool) -> Iterator[Edit]:
    span = node.span
    if isinstance(node, Number) and node.text.isdigit():
        value = int(node.text)
        for other in dict.fromkeys(n for n in (value - 1, value + 1, 2 * value, value // 2) if n > 0 and n != value):
            yield Edit(
                (Number(str(other), span=span),),
                "a number is wrong",
                span,
                f"write `{other}` here" if other > 1 else "it should be 1",
                rank=1,
            )
    if isinstance(node, Big):
        yield from _limits(node)
    if not isinstance(base_of(node), Letter | Bracket) or is_letter(base_of(node), "partial", "nabla"):
        return
    scripted = node if isinstance(node, Scripted) else Scripted(node, span=span)
    if isinstance(scripted.base, Letter):
        yield from _subscripts(scripted, letters)
    plain = replace(scripted, above=()) if scripted.below or scripted.primes else scripted.base
    if scripted.above and not isinstance(scripted.above[0], Bracket):
        cause = "a transpose is wrong" if is_transpose(scripted.above) else "a power is wrong"
        yield Edit((plain,), cause, span, "remove the superscript", rank=1)
    elif not scripted.above:
        one, two = Number("1", span=span), Number("2", span=span)
        yield Edit((replace(scripted, above=(two,)),), "a square is missing", span, "square this", rank=2)
        yield Edit(
            (replace(scripted, above=(Mark("-", span=span), one)),),
            "an inverse is missing",
            span,
            "invert this",
            rank=2,
        )
        if has_tensors:
            yield Edit(
                (replace(scripted, above=(Mark("top", span=span),)),),
                "a transpose is missing",
                span,
                "transpose this",
                rank=1,
            )
    if is_letter(scripted.base, "h", "f", "g", "phi", "sigma") and not scripted.below:
        yield Edit(
            (replace(scripted, primes=scripted.primes + 1),), "a derivative is missing", span, "add a prime", rank=1
        )


def _subscripts(node: Scripted, letters: Collection[str]) -> Iterator[Edit]:
    cause = "an index is wrong"
    if not node.below and index_letter(node.base) not in letters:
        for letter in letters:
            yield Edit(
                (replace(node, below=(_index(letter, node.span),)),),
                "an index is missing",
                node.span,
                f"add the subscript ${letter}$",
            )
    for place, part in enumerate(node.below):
        for letter in (letter for letter in letters if index_letter(part) in letters and letter != index_letter(part)):
            below = (*node.below[:place], _index(letter, part.span), *node.below[place + 1 :])
            yield Edit(
                (replace(node, below=below),), cause, node.span, f"write ${letter}$ for ${index_letter(part)}$ here"
            )
        if is_mark(part, "+", "-"):
            flipped = Mark("+" if is_mark(part, "-") else "-", span=part.span)
            yield Edit(
                (replace(node, below=(*node.below[:place], flipped, *node.below[place + 1 :])),),
                cause,
                node.span,
                f"write `{flipped.text}` in the subscript",
            )
    if len(node.below) == 2 and node.below[0] != node.below[1] and all(map(index_letter, node.below)):
        yield Edit(
            (replace(node, below=node.below[::-1]),), "two indices are swapped", node.span, "swap the subscripts"
        )


def _index(letter: str, span: Span) -> Node:
    plain = Letter(letter.rstrip("'"), span=span)
    return Scripted(plain, primes=letter.count("'"), span=span) if "'" in letter else plain


def _limits(node: Big) -> Iterator[Edit]:
    one = Number("1", span=node.span)
    for sign, word in (("+", "later"), ("-", "earlier")):
        step = (Mark(sign, span=node.span), one)
        if node.above:
            yield Edit(
                (replace(node, above=node.above + step),),
                "a limit is off by one",
                node.span,
                f"end one term {word}",
                rank=1,
            )
        if node.above and any(is_mark(part, "=") for part in node.below):
            yield Edit(
                (replace(node, below=node.below + step),),
                "a limit is off by one",
                node.span,
                f"start one term {word}",
                rank=1,
            )


def _deletions(row: Row) -> Iterator[Edit]:
    parts = terms(row)
    for place, term in enumerate(parts):
        if len(parts) > 1:
            yield Edit(
                _joined([*parts[:place], *parts[place + 1 :]]),
                "a term is too many",
                span_of(term),
                "remove it",
                term[-1],
                2,
            )
        factors = [n for n, node in enumerate(term) if isinstance(base_of(node), Letter | Number | Bracket)]
        for n in factors if len(factors) > 1 else ():
            if not is_letter(base_of(term[n]), "partial", "nabla"):
                edited = _joined([*parts[:place], term[:n] + term[n + 1 :], *parts[place + 1 :]])
                yield Edit(edited, "a factor is too many", term[n].span, "remove it", term[n], 2)
