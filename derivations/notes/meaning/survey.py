"""What a glance over a whole section says about its letters, before any formula is given a meaning."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from derivations.notes.meaning.rows import (
    all_nodes,
    all_rows,
    base_of,
    bound_letters,
    index_letter,
    is_bold,
    is_letter,
    is_mark,
    is_transpose,
    letters_in,
    scripts_of,
    split,
    text_of,
)
from derivations.notes.syntax import Big, Bracket, Fraction, Letter, Node, Number, Row, Scripted, Statement, Word

_MATRIX_WORDS = ("tr", "Tr", "trace", "det", "diag", "rank", "vec")
_MOMENTS = ("var", "cov", "e")
_RATES = {"alpha", "beta", "gamma", "lambda", "rho", "eta", "epsilon", "p", "q"}
_DOTTED = ("w", "x", "u", "v", "theta")
_SELDOM_INDICES = set("fghxyz")


@dataclass
class Survey:
    indices: set[str] = field(default_factory=lambda: {"i", "j", "k", "l", "m", "n", "ell"})
    """Letters that are indices where they stand in a subscript. Others there are labels."""
    sizes: set[str] = field(default_factory=set)
    """Letters that end the range of a sum."""
    layered: set[str] = field(default_factory=set)
    """Letters that carry the superscript 1, which nobody writes as a power."""
    raised_indices: set[tuple[str, str]] = field(default_factory=set)
    """A letter and its superscript, where the two are defined or differentiated in together."""
    functions: set[str] = field(default_factory=set)
    tensors: set[str] = field(default_factory=set)
    """Letters in ordinary type that are transposed, or stand in a norm, a trace or a determinant."""
    transposed: set[str] = field(default_factory=set)
    """Those of them that are so by themselves, and not as a part of a bracket."""
    marked: set[tuple[str, bool]] = field(default_factory=set)
    """The same, each with whether it had a subscript there."""
    random: set[str] = field(default_factory=set)
    """Letters that stand alone in an expectation or a variance."""
    mentions: Counter[str] = field(default_factory=Counter)
    """In how many statements each letter stands, from the start of the document to the end of this section."""
    labelled: set[str] = field(default_factory=set)
    """Letters whose numeric subscripts are part of their names, so that W_1 and W_2 need not share a shape."""
    dotted: set[str] = field(default_factory=set)
    """Letters in ordinary type that are taken as the vectors of a dot product."""
    lengths: dict[str, str] | None = None
    """For each index, the only letter that may be the unwritten length of its sum; None where any may be."""

    def for_next_section(self) -> Survey:
        """Habits of indexing last for the whole document; the roles of letters do not."""
        return Survey(self.indices, self.sizes, self.layered, self.raised_indices, mentions=self.mentions)

    def add(self, statements: Iterable[Statement]) -> None:
        subscripted: list[tuple[str, tuple[str, ...]]] = []
        rows: list[Row] = []
        for statement in statements:
            first = statement.sides[0]
            self.mentions.update(letters_in(tuple(node for side in statement.sides for node in side)))
            if len(first) == 1 and statement.relations:
                self._note_raised(first[0])
                listed = any(is_mark(node, "dots") for node in all_nodes(statement.sides[-1]))
                if listed and index_letter(first[0]).islower() and len(split(statement.sides[-1], [","])) > 1:
                    self.indices.add(index_letter(first[0]))
            for row in (inner for side in statement.sides for inner in all_rows(side)):
                rows.append(row)
                for node in row:
                    self._note_indices(node)
                    if isinstance(node, Scripted) and isinstance(node.base, Letter) and 0 < len(node.below) < 3:
                        subscripted.append((node.base.name, tuple(map(index_letter, node.below))))
        self._note_companions(subscripted)
        for row in rows:
            for node, following in zip(row, (*row[1:], None), strict=False):
                self._note_roles(node, following)
            for outer, inner, vector in zip(row, row[1:], row[2:], strict=False):
                # The A and B of AB𝐱, which would commute if they were read as numbers.
                if _is_plain_capital(outer) and _is_plain_capital(inner) and is_bold(vector):
                    self._note_tensors((outer,))
                    self._note_tensors((inner,))

    def note_dot_products(self, rows: Iterable[Row]) -> None:
        """Take the w·x_n of a model as vectors, of which numbers are the special case."""
        for row in (inner for outer in rows for inner in all_rows(outer)):
            for left, dot, right in zip(row, row[1:], row[2:], strict=False):
                if is_mark(dot, "cdot") and all(is_letter(base_of(node), *_DOTTED) for node in (left, right)):
                    is_entry = any(len(scripts_of(node)[0]) > 1 for node in (left, right))
                    if not is_entry and (isinstance(left, Letter) or isinstance(right, Letter)):
                        self.dotted |= letters_in((base_of(left), base_of(right)))
                        self._note_tensors((left,))
                        self._note_tensors((right,))

    def is_transposed(self, node: Node) -> bool:
        """Not so for γ^T, where T is also the end of a sum."""
        above = scripts_of(node)[1]
        if not is_transpose(above):
            return False
        return not (index_letter(above[0]) in self.sizes and letters_in((base_of(node),)) <= _RATES)

    def _note_companions(self, subscripted: list[tuple[str, tuple[str, ...]]]) -> None:
        """The b of x_bi is an index because i is, and the c of θ_c because θ_k stands elsewhere."""
        arrays = {(name, len(letters)) for name, letters in subscripted if not self.indices.isdisjoint(letters)}
        for name, letters in subscripted:
            if (name, len(letters)) in arrays and all(len(letter) == 1 and letter.islower() for letter in letters):
                self.indices |= set(letters) - _SELDOM_INDICES

    def _note_raised(self, node: Node) -> None:
        if isinstance(node, Scripted) and isinstance(node.base, Letter) and node.below and node.above:
            self.raised_indices.add((node.base.name, index_letter(node.above[0])))

    def _note_indices(self, node: Node) -> None:
        if isinstance(node, Big) and node.name in ("sum", "prod"):
            self.indices.update(letter.rstrip("'") for letter in bound_letters(node))
            self.sizes.update(letter for letter in map(index_letter, node.above) if letter)
        elif isinstance(node, Scripted) and isinstance(node.base, Letter):
            shifted = any(is_mark(part, "+", "-") for part in node.below)
            if shifted or (is_letter(node.base, "delta") and len(node.below) > 1):
                self.indices.update(letter for letter in map(index_letter, node.below) if letter.islower())
            if node.above == (Number("1", span=node.span),):
                self.layered.add(node.base.name)
        elif isinstance(node, Fraction) and node.bottom and is_letter(node.bottom[0], "partial"):
            for variable in node.bottom[1:]:
                self._note_raised(variable)
                if isinstance(variable, Scripted) and len(variable.below) <= 2:
                    letters = [index_letter(part) for part in variable.below]
                    if all(letter in "pqrsuv" and letter for letter in letters):
                        self.indices.update(letters)

    def _note_roles(self, node: Node, following: Node | None) -> None:
        base, bracket = base_of(node), None if following is None else base_of(following)
        if isinstance(bracket, Bracket):
            if isinstance(base, Letter) and bracket.opening == "(" and is_argument_list(bracket.row):
                self.functions.add(base.name)
            if text_of(base).lower() in _MOMENTS or (is_letter(base, "E") and bracket.opening == "["):
                self.random.update(index_letter(part[0]) for part in split(bracket.row, [","]) if len(part) == 1)
        if isinstance(node, Scripted) and self.is_transposed(node):
            self._note_tensors((node,) if isinstance(node.base, Letter) else (node.base,))
            # What a transpose multiplies is no number either: the x_n of wᵀx_n, and the K of yᵀK⁻¹y.
            if following is not None and isinstance(bracket, Letter) and bracket.name not in {*_RATES, "sigma"}:
                self._note_tensors((following,))
        elif isinstance(node, Bracket) and node.opening == "||":
            self._note_tensors(node.row)
        elif isinstance(node, Word) and node.text in _MATRIX_WORDS and following is not None:
            self._note_tensors((following,))

    def _note_tensors(self, row: Row) -> None:
        operands = _operands(row)
        letters = {letter.name for letter in operands if letter.font != "bold"}
        if len(letters) == len({letter.name for letter in operands}):
            self.tensors |= letters
            if len(operands) == 1 and letters:
                self.transposed |= letters
                self.marked.add((operands[0].name, any(map(_is_one_of_many, all_nodes(row)))))


def _is_plain_capital(node: Node) -> bool:
    return isinstance(node, Letter) and node.name[0].isupper() and not node.font


def _is_one_of_many(node: Node) -> bool:
    """As x_n and x^(n) are."""
    below, above = scripts_of(node)[:2]
    return bool(below) or any(isinstance(part, Bracket) and letters_in(part.row) for part in above)


def _operands(row: Row) -> list[Letter]:
    found = []
    for node in map(base_of, row):
        found += _operands(node.row) if isinstance(node, Bracket) else [node] if isinstance(node, Letter) else []
    return found


def is_argument_list(row: Row) -> bool:
    """Whether a bracket would be pointless around this as a factor: it holds one name, or a list."""
    lone = (
        len(row) == 1
        and isinstance(base_of(row[0]), Letter | Number)
        and not (isinstance(row[0], Scripted) and row[0].above and not isinstance(row[0].above[0], Bracket))
    )
    return lone or any(is_mark(node, ",", "|", ";", "=", "||") for node in row)
