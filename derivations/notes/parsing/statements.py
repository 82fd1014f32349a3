"""From a formula's row to its statements: which lines and columns go on with a chain, and which start another.

The row is cut into pieces wherever something could part two statements. Each piece then continues a statement,
starts one, or is a remark.
"""

from __future__ import annotations

import re

from derivations.notes.parsing.brackets import Layout, Noted, Phrase, bare, inner, is_mark, wants_more
from derivations.notes.parsing.vocabulary import CONNECTIVES, INFIX, RELATIONS
from derivations.notes.syntax import Big, Bracket, Mark, Node, Number, Relation, Row, Statement, Word

_RELATIONS = frozenset(RELATIONS.values())
_BOTH_WAYS = re.compile(r"iff|eftrightarrow|Harr|[⇔⟺]|<=+>")
_PUNCTUATION = frozenset(",;.")


class _Piece:
    def __init__(self, column: int) -> None:
        self.nodes: list[Node] = []
        self.column = column
        self.after: set[str] = set()  # Kinds of layout and punctuation between it and the last piece.
        self.comma: Node | None = None
        self.words: list[Word] = []  # Prose between it and the last piece.
        self.aligned_at: int | None = None  # The column of its first relation, if it has one.

    @property
    def relates(self) -> bool:
        return self.aligned_at is not None


class _Chain:
    def __init__(self, piece: _Piece, lead: str) -> None:
        self.nodes = list(piece.nodes)
        self.column, self.relates, self.lead = piece.column, piece.relates, lead
        self.remarks: list[Row] = []
        self.is_equivalent = "both ways" in piece.after

    def extend(self, piece: _Piece) -> None:
        last, first = self.nodes[-1], piece.nodes[0]
        if "line" in piece.after and wants_more(last) and not isinstance(last, Big) and last == first:
            self.nodes.pop()  # Some authors repeat the sign at which a line was broken.
        self.nodes += piece.nodes
        self.relates |= piece.relates

    def statement(self) -> Statement:
        sides: list[list[Node]] = [[]]
        relations: list[Relation] = []
        for node in bare(self.nodes):
            if isinstance(node, Relation):
                relations.append(Relation(node.text, span=node.span))
                sides.append([])
            else:
                sides[-1].append(node)
        notes = [node.note for node in self.nodes if isinstance(node, Noted)]
        return Statement(
            tuple(map(tuple, sides)), tuple(relations), self.lead, (*self.remarks, *notes), self.is_equivalent
        )


def statements(row: list[Node]) -> tuple[Statement, ...]:
    pieces = _pieces(row)
    chains: list[_Chain] = []
    aligned: dict[int | None, _Chain] = {}  # The chain that a line goes on with, by the column of its relation.
    current: _Chain | None = None
    interrupted: tuple[_Chain | None, dict[int | None, _Chain]] | None = None  # As they were before a line of text.
    early: list[Row] = []
    for place, piece in enumerate(pieces):
        following = pieces[place + 1] if place + 1 < len(pieces) else None
        if "aside" in piece.after:
            interrupted = interrupted or (current, dict(aligned))
        elif "line" in piece.after and interrupted:
            (current, aligned), interrupted = interrupted, None
        if "line" in piece.after or "column" in piece.after:
            if piece.nodes and isinstance(piece.nodes[0], Relation):
                current = aligned.get(piece.aligned_at, current)
            elif "line" in piece.after and piece.nodes and is_mark(piece.nodes[0], *INFIX):
                current = next(iter(aligned.values()), current) if len(aligned) == 1 else current
        role = _role(piece, current, following)
        if role == "starts" or (current is None and role != "remarks"):
            lead = "implies" if "implies" in piece.after else " ".join(word.text for word in piece.words)
            if is_mark(piece.nodes[0], "forall", "because"):
                lead = "for all" if is_mark(piece.nodes.pop(0), "forall") else "because"
            current = _Chain(piece, lead)
            chains.append(current)
            current.remarks, early = early, []
            if piece.after & {"line", "implies"}:
                aligned.clear()
        else:
            remark = inner([*piece.words, *(piece.nodes if role == "remarks" else [])])
            if remark:
                (current.remarks if current else early).append(remark)
            if current is None or role == "remarks":
                continue
            if role == "lists" and piece.comma:
                current.nodes.append(piece.comma)
            current.extend(piece)
        if piece.relates:
            aligned.setdefault(piece.aligned_at, current)
    return tuple(chain.statement() for chain in chains)


def _role(piece: _Piece, chain: _Chain | None, following: _Piece | None) -> str:
    """Whether a piece `starts` a statement, `continues` one, `lists` one more item in it, or only `remarks`."""
    nodes, after = piece.nodes, piece.after
    if not nodes:
        return "remarks"
    first = nodes[0]
    if is_mark(first, "forall", "because"):
        is_alone = chain is None and not (following and following.nodes) and len(nodes) > 1
        is_equation = any(isinstance(node, Relation) and node.text == "=" for node in nodes)
        return "starts" if is_alone or is_equation else "remarks"
    if chain is None or "implies" in after:
        return "starts"
    if isinstance(first, Relation) or (wants_more(chain.nodes[-1]) and not after & _PUNCTUATION):
        return "continues"
    if "line" in after and all(is_mark(node, "dots") for node in nodes) and _ends_line(following):
        return "remarks"  # It stands for lines that were left out.
    leads_on = bool(following and following.nodes and isinstance(following.nodes[0], Relation))
    if not piece.relates and (_is_aside(nodes) or (piece.words and "line" not in after and not leads_on)):
        return "remarks"
    indented = piece.column > chain.column or "gap" in after
    stopped = bool(after & _PUNCTUATION)
    if is_mark(first, *INFIX) and not (stopped and "line" not in after):
        has_own_left_side = piece.relates and chain.relates and not ("line" in after and indented)
        return "starts" if is_mark(first, "-") and (has_own_left_side or (stopped and not indented)) else "continues"
    if piece.words:
        return "starts"
    if "line" in after:
        return "continues" if indented and not stopped and not piece.relates and chain.relates else "starts"
    if piece.comma and not after & {"gap", "column"}:
        return _after_comma(piece, chain, following)
    if not chain.relates:
        if isinstance(chain.nodes[0], Big) and piece.relates and "gap" in after:
            return "starts"  # No list of names opens with a minimum or a sum.
        return "lists" if piece.comma else "starts" if stopped or (piece.relates and "gap" in after) else "continues"
    if piece.relates or (following and following.comma and following.relates and not following.words):
        return "starts"
    return "continues" if after <= {"space"} or (after == {"column"} and piece.column == 1) else "remarks"


def _ends_line(following: _Piece | None) -> bool:
    """Whether a piece is last on its line, and no sum or product goes on after it."""
    if following is None or not following.nodes:
        return True
    return "line" in following.after and not is_mark(following.nodes[0], *INFIX)


def _after_comma(piece: _Piece, chain: _Chain, following: _Piece | None) -> str:
    if not chain.relates:
        return "lists"
    if piece.relates:
        return "starts"
    if following and following.comma and following.relates and not following.after - {",", "space"}:
        if is_mark(piece.nodes[0], "dots"):
            return "remarks"
        if not isinstance(piece.nodes[0], Number) and not is_mark(chain.nodes[-1], "dots"):
            return "starts"
    return "lists"


def _is_condition(node: Node) -> bool:
    return (
        isinstance(node, Bracket)
        and node.opening == "("
        and any(is_mark(each, "forall", "because", *_RELATIONS) for each in node.row)
    )


def _is_comment(node: Node | None) -> bool:
    """Whether this is a bracket with a condition in it, or one that opens with several words."""
    if not isinstance(node, Bracket) or node.opening not in ("(", "[") or not node.row:
        return False
    return _is_condition(node) or (isinstance(node.row[0], Word) and " " in node.row[0].text)


def _is_aside(nodes: list[Node]) -> bool:
    """Whether this is only words, or a bracket with a condition, words or an equation's number."""
    first = nodes[0]
    if len(nodes) == 1 and isinstance(first, Bracket) and first.opening in ("(", "[") and first.row:
        return _is_comment(first) or all(isinstance(node, Word | Number) for node in first.row)
    return all(isinstance(node, Word) for node in nodes)


def _pieces(row: list[Node]) -> list[_Piece]:
    pieces = [_Piece(0)]
    column = 0
    coming: list[Node | None] = [None] * len(row)  # For each node, the next on its line that is not layout.
    for place in range(len(row) - 2, -1, -1):
        node = row[place + 1]
        coming[place] = node if not isinstance(node, Layout) else None if node.text == "line" else coming[place + 1]

    def cut() -> _Piece:
        if pieces[-1].nodes:
            pieces.append(_Piece(column))
        pieces[-1].column = column
        return pieces[-1]

    for place, node in enumerate(row):
        piece, following = pieces[-1], coming[place]
        adjacent = row[place + 1] if place + 1 < len(row) else None
        if isinstance(node, Layout):
            column = 0 if node.text == "line" else column + (node.text == "column")
            if node.text == "line" and not piece.nodes:
                if piece.words and "line" not in piece.after and len(pieces) > 1:
                    # Words at the end of a line remark on it; words on a line of their own lead into the next.
                    pieces.append(_Piece(0))
                    pieces[-1].after = set(piece.after)
                pieces[-1].after -= {"gap", "column", "aside"}
            if node.text == "line" or _parts(node, piece, adjacent, following):
                cut().after.add(node.text)
        elif is_mark(node, "implies"):
            cut().after.update(["implies", *["both ways"] * bool(_BOTH_WAYS.search(node.span.text))])
        elif isinstance(node, Mark) and _is_punctuation(node, adjacent):
            piece = cut()
            piece.after.add(node.text)
            piece.comma = node if is_mark(node, ",") else None
        elif is_mark(node, ":") and len(piece.nodes) == 1 and isinstance(label := piece.nodes[0], Word):
            piece.nodes.clear()
            piece.words.append(label)
        elif is_mark(node, ":") and _ends_a_label(piece, adjacent, following):
            cut().after.add(";")
        elif is_mark(node, "dots") and piece.relates and _is_tag(following) and not wants_more(piece.nodes[-1]):
            cut().after.add("gap")  # Leaders to an equation's number.
        elif isinstance(node, Word) and _is_prose(node, pieces, adjacent, following):
            cut().words.append(node)
        else:
            if is_mark(node, "forall", "because"):
                piece = cut()
            if isinstance(node, Relation) and not piece.relates:
                piece.aligned_at = column
            piece.nodes.append(node)
    return pieces


def _ends_a_label(piece: _Piece, adjacent: Node | None, following: Node | None) -> bool:
    """Whether a colon stands after a case or a quantifier, as in `i ≠ j : &`."""
    is_spaced = piece.relates and isinstance(adjacent, Layout)
    return not piece.nodes or following is None or is_spaced or is_mark(piece.nodes[0], "forall")


def _is_punctuation(mark: Mark, adjacent: Node | None) -> bool:
    if mark.text == ".":
        return adjacent is None or isinstance(adjacent, Layout | Phrase) or adjacent.span.start > mark.span.end
    return mark.text in _PUNCTUATION


def _is_tag(node: Node | None) -> bool:
    return (
        isinstance(node, Bracket)
        and len(node.row) == 1
        and (isinstance(node.row[0], Number) or is_mark(node.row[0], "*"))
    )


def _parts(layout: Layout, piece: _Piece, adjacent: Node | None, following: Node | None) -> bool:
    """Whether a space or a column may end the piece before it."""
    if not piece.nodes:
        return True
    if wants_more(piece.nodes[-1]):
        return False
    if isinstance(following, Relation):
        return piece.relates and layout.text == "column" and isinstance(adjacent, Layout) and adjacent.text == "column"
    if layout.text == "space":
        return isinstance(adjacent, Layout) or (piece.relates and _is_comment(following))
    return True


def _is_prose(word: Word, pieces: list[_Piece], adjacent: Node | None, following: Node | None) -> bool:
    """Whether words stand between mathematics, rather than being a term or a name in it."""
    piece = pieces[-1]
    previous = piece.nodes or (pieces[-2].nodes if len(pieces) > 1 and not piece.words else [])
    is_aside = word.text.startswith("(")
    if previous and wants_more(previous[-1]) and not is_aside and (piece.nodes or "line" not in piece.after):
        return False
    if isinstance(following, Relation) or is_mark(following, *INFIX - {"-"}):
        return is_aside or (isinstance(word, Phrase) and bool(piece.nodes) and " " in word.text)
    if isinstance(word, Phrase):
        is_called = isinstance(adjacent, Bracket) and adjacent.span.start == word.span.end and not _is_aside([adjacent])
        return not (is_called and " " in word.text and CONNECTIVES.isdisjoint(word.text.lower().split()))
    stands_alone = following is None or (isinstance(adjacent, Layout) and adjacent.text != "space")
    return not piece.nodes and stands_alone and len(pieces) > 1
