"""What a sentence says of random variables: that they are independent, or have some mean and variance."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Protocol

from derivations.notes import habits
from derivations.notes.grammar.known_functions import law_named
from derivations.notes.grammar.rows import is_mark, marks_in, split, stem_of
from derivations.notes.grammar.trees import Name, Op, Tree, has, named, node, number, written
from derivations.notes.scopes.declarations import Fact, Independence, Scope, Side, Trait
from derivations.notes.scopes.sentences import symmetry
from derivations.notes.syntax import Block, Formula, Letter, Prose, Row

MOMENTS = Name("moments", "word")
"""Names a law of which only the mean and the variance are stated."""
_FURTHEST = 14
_END = re.compile(r"(?<!\bi)(?<!\.[id])[.!?;](?:\s|$)|[。！？]|\n\s*\n")
_SLOT = r"\$(\d+)\$"
_RUN = rf"{_SLOT}(?:(?:\s|,|\band\b)*{_SLOT})*"
_IID = re.compile(r"\bi\.? ?i\.? ?d\b|random sample", re.IGNORECASE)
_DEPENDENT = re.compile(r"\b(?:dependent|correlated)\b|(?:\bnot|n't|\bno longer)\b[\w ]{0,16} independent")
_OTHER_SENSE = re.compile(r"linearly|pairwise|independent variable|\bonly if|\bwhether|\bunless|\bnot\b|n't")
_MOMENT = re.compile(
    r"\b(?:with|has|have|having|and)\s+(?:(?:an?|the|common|same|finite|known|unknown)\s+)*(zero|unit)?[- ]?"
    rf"(mean|expectation|expected value|variance|covariance|standard deviation)(?: vector| matrix)?"
    rf"\b\s*(?:{_SLOT}|(zero))?"
)

Sides = Mapping[int, Sequence[tuple[Sequence[Side], Sequence[str]]]]
"""The sides and the relations of each statement, by the position of its formula."""


class Parsed(Protocol):
    @property
    def sides(self) -> Sequence[Side | None]: ...

    @property
    def relations(self) -> Sequence[str]: ...


def _sentence_at(blocks: Sequence[Block], position: int) -> str:
    """The sentence around a formula, with $7$ for the formula at position 7."""

    def block_at(place: int) -> Block | None:
        return blocks[place] if 0 <= place < len(blocks) else None

    def words(step: int) -> Iterator[str]:
        for place in range(position + step, position + step * _FURTHEST, step):
            block = block_at(place)
            if isinstance(block, Prose):
                is_cut_short = getattr(block_at(place + 1), "display", False)
                parts = _END.split((block.text.rstrip() if is_cut_short else block.text).replace("$", ""))
                yield parts[-(step < 0)]
                if parts[1:]:
                    return
            elif isinstance(block, Formula):
                is_last = block.display or block.latex.rstrip().endswith(".")
                yield from [] if is_last and step < 0 else [f"${place}$"]
                if is_last:
                    return
            else:
                return

    rest = () if getattr(blocks[position], "latex", "").rstrip().endswith(".") else words(1)
    return " ".join(" ".join([*reversed(list(words(-1))), f"${position}$", *rest]).split())


def described(scope: Scope, blocks: Sequence[Block], position: int, lines: Mapping[int, Sequence[Parsed]]) -> Scope:
    """Add what the sentence around a formula says. It is heard again at each of its formulas."""
    sentence = _sentence_at(blocks, position)
    places = list(map(int, re.findall(_SLOT, sentence)))
    own = {place: [line for line in lines.get(place, ()) if all(line.sides)] for place in places}
    sides = {place: [(list(filter(None, line.sides)), line.relations) for line in own[place]] for place in places}
    if _DEPENDENT.search(sentence):
        return replace(scope, independent=())
    for found in _MOMENT.finditer(sentence):
        scope = _with_moment(scope, found, _subjects(_MOMENT.sub("", sentence[: found.start()]), sides)[-1:], sides)
    for law in (each.args[1] for each in scope.laws.values() if each.args[1].op is Op.CALL):
        scope = _with_symmetry(scope, law)
    until = max(places) if habits.SUPPOSING.search(sentence) else None
    stated = list(_independences(sentence, sides))
    if _IID.search(getattr(blocks[position], "latex", "")):  # It is written over the ∼.
        stated += _independences(f"${position}$ are iid", sides)
    new = (each._replace(until=until) for each in stated if each.first and each.second)
    return replace(scope, independent=tuple(dict.fromkeys([*scope.independent, *new])))


def _subjects(words: str, sides: Sides) -> list[Tree]:
    """The names that stand alone, in a list or before a ∼. A list with an ellipsis gives one name with an index."""
    found = []
    for own, relations in (each for place in re.findall(_SLOT, words) for each in sides.get(int(place), ())):
        tree = own[0].tree
        items = tree.args if tree.op is Op.LIST else [tree]
        names = [each for each in items if each.op is Op.NAME]
        if list(relations) not in ([], ["sim"], ["in"]) or not names:
            continue
        if any(is_mark(each, "dots") for each in own[0].row) and len({each.name.stem for each in names}) == 1:
            index = named(Name("i"), span=names[0].span)
            names = [replace(names[0], name=names[0].name.stem, args=(index,))]
        found += [each for each in names if all(index.is_letter for index in each.args)]
    return found


def _names(words: str, sides: Sides) -> frozenset[Name]:
    return frozenset(each.name for each in _subjects(words, sides))


def _independences(sentence: str, sides: Sides) -> Iterator[Independence]:
    statements = [each for place in re.findall(_SLOT, sentence) for each in sides.get(int(place), ())]
    if _OTHER_SENSE.search(sentence):
        return
    for own, relations in statements:
        trees = [each.tree for each in own]
        if set(relations) == {"to"} and "Markov" in sentence and all(each.op is Op.NAME for each in trees):
            links = [each.name for each in trees if not each.args]
            for n in range(1, len(links) - 1) if len(set(links)) == len(trees) else ():
                yield Independence(frozenset(links[:n]), frozenset(links[n + 1 :]), frozenset(links[n : n + 1]))
        elif not relations:
            yield from _apart(own[0].row)
    if not (cue := habits.INDEPENDENT.search(sentence) or _IID.search(sentence)):
        return
    condition = re.search(rf"(?:given|condition(?:ed|al|ally) on)(?: \w+){{0,3}} ({_RUN})", sentence, re.IGNORECASE)
    if not condition and re.search("conditional|given", sentence, re.IGNORECASE):
        return
    given = _names(condition[1], sides) if condition else frozenset()
    before, after = (part.replace(condition[0], "") if condition else part for part in sentence.split(cue[0], 1))
    nearest = [run[0] for run in re.finditer(_RUN, _MOMENT.sub("", before))][-1:]
    if other := re.match(rf" (?:of|from)(?: \w+){{0,3}} ({_RUN})", after):
        yield Independence(_names("".join(nearest), sides), _names(other[1], sides), given)
        return
    # The names come before the word, as in "X and Y are independent", or after it, as in "independent samples x_n".
    following = re.match(rf"\.?(?: [\w-]+){{0,5}} ({_RUN})", _MOMENT.split(after)[0])
    is_predicate = re.search(r"\$ (?:\w+ ){0,2}(?:are|be|is)\b[^$]*$|\$ ?[,(]? ?$", before)
    subjects = _subjects("".join(nearest) if is_predicate or not following else following[1], sides)
    names = frozenset(each.name for each in subjects)
    for each in subjects:
        yield Independence(frozenset([each.name]), names - {each.name}, given)
        if each.args:
            yield Independence(
                frozenset([each.name]),
                frozenset([each.name]),
                given,
                bool(_IID.search(sentence)) or "identical" in sentence,
            )


def _apart(row: Row) -> Iterator[Independence]:
    """X ⊥ Y, or X ⊥ Y | Z."""
    if not all(isinstance(each, Letter) or is_mark(each, "perp", ",", "|") for each in row):
        return
    event, *given = split(row, ["|"])
    halves = list(filter(None, split(event, ["perp"])))
    if len(halves) == 2 and not marks_in(row[len(event) :], ["perp"]):
        first, second, rest = (frozenset(filter(None, map(stem_of, each))) for each in (*halves, sum(given, ())))
        yield Independence(first, second, rest)


def _with_moment(scope: Scope, found: re.Match[str], subjects: Sequence[Tree], sides: Sides) -> Scope:
    word, kind, place, zero = found.groups()
    for subject in subjects:
        trees = [own[-1].tree for own, _ in sides.get(int(place), ())] if place else []
        stated = [each for each in trees if not has(each, Op.OPAQUE, Op.MEAN, Op.COMPARE)]
        value = number(int(word == "unit"), subject.span) if word or zero else next(iter(stated), None)
        known = scope.laws.get(subject.name)
        if value is None or subject.name in value.names or (known and known.args[1].args[:1] != (_head(subject),)):
            continue
        nothing = Tree(Op.NOTHING, span=subject.span)
        moments = list(known.args[1].args[1:]) if known else [nothing, nothing]
        value = node(Op.POWER, value, number(2, value.span)) if kind == "standard deviation" else value
        moments[kind.endswith(("variance", "deviation"))] = value
        law = node(Op.COMPARE, subject, node(Op.CALL, _head(subject), *moments, text=","), text="sim")
        traits = scope.traits | {(subject.name, Trait.RANDOM)}
        scope = replace(scope, laws={**scope.laws, subject.name: law}, traits=traits)
    return scope


def _head(subject: Tree) -> Tree:
    return named(MOMENTS, span=subject.span)


def _with_symmetry(scope: Scope, law: Tree) -> Scope:
    """A covariance matrix is symmetric."""
    head, *_, last = law.args
    is_matrix = last.op is Op.NAME and last.name.is_capital and (last.is_bold or last.name.letter == "Sigma")
    is_covariance = (head.name == MOMENTS or law_named(head.name) == "normal") and last.name.letter != "I"
    if not (is_matrix and is_covariance) or last.args or any(each.tree == symmetry(last) for each in scope.facts):
        return scope
    return replace(scope, facts=(*scope.facts, Fact(symmetry(last), rf"{written(last)} = {written(last)}^\top")))
