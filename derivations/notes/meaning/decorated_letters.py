"""What the scripts on a letter are: part of its name, its indices, a power, or a transpose."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property

from derivations.notes.meaning.choices import Reading
from derivations.notes.meaning.letter_names import FONTS, Name
from derivations.notes.meaning.rows import all_nodes, index_letter, is_mark, is_transpose, split, text_of
from derivations.notes.meaning.survey import Survey
from derivations.notes.syntax import Bracket, Letter, Mark, Node, Number, Row, Scripted, Span, Word


@dataclass(unsafe_hash=True)
class Mention:
    """One occurrence of a name."""

    name: Name
    subscripts: tuple[Row, ...]
    bold: bool
    power: Row = field(default=(), compare=False)
    """What is left of the superscript: a power or a transpose."""
    span: Span | None = field(default=None, compare=False)

    @cached_property
    def letters(self) -> tuple[str, ...]:
        """The index letter of each subscript, or nothing for a number, a size or a formula."""
        letters = (index_letter(row[0]) if len(row) == 1 else "" for row in self.subscripts)
        return tuple(letter if letter[:1].islower() else "" for letter in letters)

    @property
    def written(self) -> str:
        """As the author wrote it, without a power."""
        return self.span.text if self.span and not self.power else self.name.latex

    def unprimed(self) -> Mention:
        return replace(self, name=self.name._replace(primes=0)) if self.name.primes else self


def label(row: Row) -> str:
    parts = []
    for node in row:
        if isinstance(node, Letter):
            parts.append(node.name if len(node.name) == 1 else f"\\{node.name} ")
        elif isinstance(node, Word):
            parts.append(rf"\mathrm{{{node.text}}}")
        elif isinstance(node, Bracket):
            parts.append(f"({label(node.row)})")
        elif isinstance(node, Scripted):
            parts.append(label((node.base, *node.below, *node.above)) + "'" * node.primes)
        else:
            parts.append(node.text if isinstance(node, Number | Mark) and len(node.text) < 3 else "?")
    return "".join(parts).strip()


def mention_of(node: Node, survey: Survey, reading: Reading) -> Mention | None:
    base = node.base if isinstance(node, Scripted) else node
    if isinstance(base, Word) and base.text.isalpha():
        name = Name(base.text, "word")
    elif isinstance(base, Letter) and base.name not in ("partial", "nabla", "infty"):
        name = Name(base.name, base.font if base.font in FONTS else "", base.accents)
    else:
        return None
    bold = isinstance(base, Letter) and base.font == "bold"
    if not isinstance(node, Scripted):
        return Mention(name, (), bold, (), node.span)
    below, subscripts = (label(node.below), ()) if name.letter in survey.labelled else _subscripts(node.below, survey)
    above, superscripts, power = _superscripts(node, name, survey, reading)
    name = Name(name.letter, name.font, name.accents, below, above, node.primes)
    return Mention(name, (*superscripts, *subscripts), bold, power, node.span)


def _subscripts(row: Row, survey: Survey) -> tuple[str, tuple[Row, ...]]:
    """Split a subscript into a label and indices. A word, or a letter that is never an index, is a label."""
    labels, subscripts = [], []
    for part in filter(None, split(row, [",", ";"])):
        if _is_word(part, survey):
            labels.append(label(part))
        elif any(isinstance(node, Mark) for node in part):
            is_formula = all(not isinstance(n, Mark) or n.text in ("+", "-", "mod") for n in part) and len(part) > 1
            if is_formula:
                subscripts.append(part)
            else:
                labels.append(label(part))
        elif len(part) == 2 and isinstance(part[0], Number) and part[0].text == "2" and _is_index(part[1], survey):
            subscripts.append(part)  # A stride.
        else:
            subscripts += [(node,) for node in part if _is_index(node, survey)]
            labels += [label((node,)) for node in part if not _is_index(node, survey)]
    return "".join(labels), tuple(subscripts)


def _is_word(part: Row, survey: Survey) -> bool:
    """Whether these letters spell a label, such as `old`, `ML` or `hh`."""
    letters = [node for node in part if isinstance(node, Letter)]
    if len(letters) < 2 or len(letters) < len(part):
        return False
    indices = [letter for letter in letters if _is_index(letter, survey)]
    return len(indices) < len(letters) and (len(letters) > 2 or letters[0].name.isupper() == letters[1].name.isupper())


def _is_index(node: Node, survey: Survey) -> bool:
    if isinstance(node, Number):
        return node.text.isdigit()
    if isinstance(node, Bracket):
        return any(_is_index(part, survey) for part in all_nodes(node.row))
    letter = index_letter(node).rstrip("'")
    return letter in survey.indices or letter in survey.sizes or letter.partition("_")[0] in survey.indices


def _superscripts(node: Scripted, name: Name, survey: Survey, reading: Reading) -> tuple[str, tuple[Row, ...], Row]:
    """Split a superscript into a label, indices and a power."""
    if not node.above or is_transpose(node.above) or (name == Name("e") and not node.below):
        return "", (), node.above
    first, rest = node.above[0], node.above[1:]
    if (
        isinstance(first, Bracket)
        and first.opening in ("(", "[")
        and first.row
        and (not rest or is_transpose(rest) or isinstance(rest[0], Number))
    ):
        is_constant = all(isinstance(part, Number | Word) for part in first.row)
        if not is_constant:
            reading.learn(("counted", name))
        if is_constant and not (isinstance(first.row[0], Number) and reading.recall(("counted", name))):
            return label((first,)), (), rest
        return "", tuple(split(first.row, [","])), rest
    if is_mark(first, "*", "dagger", "+") and (not rest or is_transpose(rest)):
        return text_of(first).replace("dagger", r"\dagger"), (), rest
    if isinstance(first, Word) or (len(node.above) > 2 and label(node.above) in ("old", "new", "MAP")):
        return label(node.above), (), ()
    if not rest and isinstance(first, Number) and first.text.isdigit() and (node.below or first.text == "1"):
        if name.letter in survey.layered and reading.choose(("layer", name.letter), (True, False)):
            return first.text, (), ()
    elif (letter := index_letter(first)) and all(isinstance(part, Number) or is_mark(part, "+", "-") for part in rest):
        usual = (name.letter, letter) in survey.raised_indices or letter in ("l", "ell", "L")
        is_tag = letter not in {*survey.indices, *survey.sizes, "L"} and not rest and bool(node.below)
        if is_tag and (usual or letter.isupper()) and reading.whether(("tag", name.letter, letter), True):
            return label(node.above), (), ()  # The symmetric part w_ij^S, or the output a_k^π for π.
        if (letter in survey.indices or (usual and not is_tag)) and reading.whether(
            ("raised", name.letter, letter), usual
        ):
            return "", (node.above,), ()
    return "", (), node.above
