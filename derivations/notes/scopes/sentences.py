"""What the prose says of the names in it: "A is symmetric", "for vectors u and v", "the sample mean x̄"."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from derivations.notes import habits
from derivations.notes.grammar.known_functions import ACTIVATIONS, known_as
from derivations.notes.grammar.rows import bracket_at, stem_of
from derivations.notes.grammar.trees import Name, Op, Tree, named, node, number, written
from derivations.notes.scopes.declarations import Fact, Trait
from derivations.notes.syntax import Block, Formula, Prose

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=\S)|[。！？](?=\s*\S)")
_CLAUSE_END = re.compile(r"[.;:!?。；(]|,(?! *which)|\band\b(?! +positive| +symm)")
_APPOSITION = re.compile(r"\s*(the|an?) ")
_JOINS = re.compile(r"\W*(and|und|et|y|и|と|和|,)?\W*")
_WORDS_BEFORE, _HEAD_WORDS, _CHARACTERS, _FURTHEST = 4, 2, 80, 13
_TRAITS = {
    Trait.CONSTANT: habits.CONSTANT,
    Trait.RANDOM: habits.RANDOM_VARIABLE,
    Trait.INTEGER: habits.INTEGER,
    Trait.MEAN: habits.MEAN,
    Trait.SOFTMAX: habits.SOFTMAX,
    Trait.PARAMETER: habits.PARAMETER,
}


def last_sentence(prose: str) -> str:
    return _SENTENCE_END.split(prose)[-1]


def is_over(words: str) -> bool:
    """Whether a sentence has ended in the words that follow a formula. A stop that opens them is the formula's own."""
    return bool(_SENTENCE_END.search(words.lstrip(" \n.。")))


def around(blocks: Sequence[Block], position: int) -> list[Block]:
    """The formula at this position with the rest of its sentence, as far as the next displayed formulas."""
    found = [blocks[position]]
    for block in reversed(blocks[max(0, position - _FURTHEST) : position]):
        if not _is_running_text(block):
            break
        parts = _SENTENCE_END.split(block.text + "$") if isinstance(block, Prose) else []
        found.insert(0, Prose(parts[-1][:-1]) if parts else block)
        if parts[1:]:
            break
    for block in blocks[position + 1 : position + 1 + _FURTHEST]:
        text = block.text if isinstance(block, Prose) else ""
        opens_another = getattr(found[-1], "display", False) and text.lstrip()[:1].isupper()
        if not _is_running_text(block) or (opens_another and not habits.WHERE.match(text.lstrip())):
            break
        parts = _SENTENCE_END.split(text + "$")
        found.append(Prose(parts[0].removesuffix("$")) if text else block)
        if parts[1:]:
            break
    return found


def _is_running_text(block: Block) -> bool:
    return isinstance(block, Prose) or (isinstance(block, Formula) and not block.display)


def singles_out(before: str, after: str) -> bool:
    """Whether the words around a letter may keep it to some of its values. Any word that is not known may."""
    _, *quantified = habits.QUANTIFIER.split(re.split(r"[.,;:]", before)[-1])
    following = _CLAUSE_END.split(after)[0].strip()
    for opening in (habits.PHRASE_END, habits.CONDITION, habits.CONSEQUENCE, habits.QUANTIFIER):
        following = following[: match.start()] if (match := opening.search(following)) else following
    if link := habits.LINK.match(following):
        following = following[link.end() :]
    elif not quantified or habits.ANY_TIME.match(following):  # "For t ≥ 1 the update is" goes on to its subject.
        following = ""
    words = habits.PHRASE_END.split(quantified[-1])[-1] if quantified else ""
    return bool(re.search(r"[^\W\d]{2}", habits.ANY_TIME.sub("", f"{words} {following}")))


def said_of(blocks: Sequence[Block], position: int) -> str:
    """The words that describe the inline formula at this position, alone or as one of a list."""

    def words(step: int) -> tuple[str, bool]:
        """The nearest words on one side, and whether other formulas of the list lie between."""
        for place in range(position + step, position + step * _FURTHEST, step):
            block = blocks[place] if 0 <= place < len(blocks) else None
            if isinstance(block, Prose) and not _JOINS.fullmatch(block.text):
                return block.text, place != position + step
            if not block or getattr(block, "display", False) or re.search("[.:;]", getattr(block, "text", "")):
                break
        return "", False

    (before, is_later), (after, is_earlier) = words(-1), words(1)
    # In "the vector v, b is the bias" and in "the matrix X, y the target" there is no list.
    if habits.SINGULAR.match(after.lstrip()) or _APPOSITION.match(after):
        before, after = "" if is_later else before, "" if is_earlier else after
    return _description(before, after)


def functions_at(blocks: Sequence[Block], position: int) -> Iterator[Name]:
    """The letter that stands alone in this inline formula, if the words around it call it a function."""
    formula = blocks[position]
    sides = [side for each in formula.statements for side in each.sides] if isinstance(formula, Formula) else []
    if len(sides) == 1 and len(sides[0]) == 1 + bool(bracket_at(sides[0], 1)) and (stem := stem_of(sides[0][0])):
        said = said_of(blocks, position)
        if habits.FUNCTION.search(said) or _activations_in(said):
            yield stem


def _activations_in(words: str) -> set[str]:
    return {known_as(Name(part, "word")) for part in re.findall(r"[^\W\d]{3,}", words)} & ACTIVATIONS


def _description(before: str, after: str) -> str:
    """The words that describe a formula: the noun phrase before it, and what a verb after it says it is."""
    phrase = habits.PHRASE_END.split(_CLAUSE_END.split(before[-_CHARACTERS:])[-1])[-1]
    words = phrase.split()[-_WORDS_BEFORE:]
    # A kind names what follows it closely. In "the matrix has amplitude σ" it is another's.
    noun = " ".join([word for word in words[:-_HEAD_WORDS] if not ranks_in(word)] + words[-_HEAD_WORDS:])
    if re.search(r"\b(of|in|on|to|by|from)\W+$", before):
        noun = ""
    clause = _CLAUSE_END.split(after[:_CHARACTERS])[0]
    link = habits.LINK.search(clause)
    is_predicate = link is not None and clause[: link.start()].strip(" ,") in ("", "which", "both", "all", "to")
    predicate = habits.PHRASE_END.split(clause[link.end() :])[0] if link and is_predicate else ""
    if _APPOSITION.match(clause) and habits.BEFORE_APPOSITION.search(
        " ".join(before.split()[-1:])
    ):  # "with f the sigmoid"
        predicate = habits.PHRASE_END.split(clause)[0]
    return " ".join(each for each in (noun, predicate) if not habits.DENIAL.search(each))


def traits_in(words: str) -> list[Trait]:
    return [trait for trait, cue in _TRAITS.items() if cue.search(words)]


def ranks_in(words: str) -> list[int]:
    """The number of axes that the words give, if they name a kind."""
    return [rank for rank, cue in enumerate((habits.NUMBER, habits.VECTOR, habits.MATRIX)) if cue.search(words)][:1]


def function_in(words: str, name: Tree) -> tuple[Tree, Tree] | None:
    """The two sides of g(u) = tanh(u), for a short phrase such as "the tanh function"."""
    parts, known = words.split(), _activations_in(words)
    if (
        len(known) != 1
        or len(parts) > _WORDS_BEFORE + 1
        or habits.ALTERNATIVE.search(words)
        or known_as(name.name) in known
    ):
        return None
    argument, function = (
        named(each, span=name.span) for each in (Name("u", accents=("check",)), Name(min(known), "word"))
    )
    return node(Op.CALL, name, argument), node(Op.CALL, function, argument)


def facts_in(words: str, name: Tree) -> Iterator[Fact]:
    if habits.SYMMETRIC.search(words):
        sign = "" if not habits.DEFINITE.search(words) else "succeq" if habits.SEMIDEFINITE.search(words) else "succ"
        yield Fact(symmetry(name), rf"{written(name)} = {written(name)}^\top", definiteness=sign)
    elif habits.POSITIVE.search(words):
        yield Fact(node(Op.COMPARE, name, number(0, name.span), text=">"), f"{written(name)} > 0")
    if habits.ORTHOGONAL.search(words) and name.name.is_capital and not habits.VECTOR.search(words):
        square = node(Op.PRODUCT, node(Op.TRANSPOSE, name), name)
        identity = named(Name("I"), span=name.span, bold=True)
        yield Fact(node(Op.COMPARE, square, identity, text="="), rf"{written(name)}^\top {written(name)} = I")


def symmetry(name: Tree) -> Tree:
    mirrored = name.with_args(*name.args[::-1]) if len(name.args) == 2 else node(Op.TRANSPOSE, name)
    return node(Op.COMPARE, name, mirrored, text="=")
