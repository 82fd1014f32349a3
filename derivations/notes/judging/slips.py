"""The small edits that undo the slips which people make. An edit that mends a step shows that it was read rightly."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum, auto
from itertools import combinations, pairwise

from derivations.notes.grammar.known_functions import known_as
from derivations.notes.grammar.trees import (
    ARGUMENT,
    BINDERS,
    Name,
    Op,
    Tree,
    has,
    mentions,
    named,
    node,
    number,
    renamed,
    rewritten,
    walk,
    written,
)
from derivations.notes.judging import chance_slips
from derivations.notes.syntax import Span

_WRONG_INDEX, _MISSING_INDEX, _WRONG_NAME = "an index is wrong", "an index is missing", "a name is wrong"
_MOST_FACTORS, _SMALL = 6, 8
_WITH_VARIABLE = (*BINDERS, Op.DERIVATIVE, Op.MEAN, Op.AT)


class Weight(IntEnum):
    SURE = auto()
    """A true line is seldom one such edit away from another."""
    LIKELY = auto()
    WEAK = auto()
    """It adds or removes something, which a fact outside the formula may make zero or one."""


@dataclass(frozen=True)
class Edit:
    tree: Tree
    """The part once edited."""
    cause: str
    help: str
    span: Span
    weight: Weight = Weight.SURE
    is_rescaling: bool = False
    """It multiplies all of the part by a number."""
    adds_a_factor: bool = False
    is_false_law: bool = False
    """It undoes a rule that people wrongly believe, such as ln Σ = Σ ln."""

    @property
    def is_renaming(self) -> bool:
        return self.cause in (_WRONG_INDEX, _MISSING_INDEX, _WRONG_NAME)


@dataclass(frozen=True)
class Material:
    """What the step and its definitions mention, and so what an edit may put in."""

    indices: Sequence[Tree]
    free: Sequence[Tree]
    """The free indices of the other side."""
    names: Sequence[Tree]
    sizes: Sequence[Tree]
    factors: Sequence[Tree]
    has_arrays: bool


def edits(side: Tree, other: Tree, material: Material) -> list[Edit]:
    """The edits of one side, the surest first. A part that was copied from the other side is edited only as a whole."""
    found = [*_within(side, material, set(walk(other)), is_term=True), *_of_side(side, material)]
    found += [Edit(*each, Weight.LIKELY) for each in chance_slips.mended(side, other)]
    first: dict[Tree, Edit] = {}
    for edit in sorted(found, key=lambda edit: (edit.weight, edit.adds_a_factor)):
        first.setdefault(edit.tree, edit)
    return list(first.values())


def _within(tree: Tree, material: Material, copied: set[Tree], *, is_term: bool) -> Iterator[Edit]:
    yield from _of_term(tree, material) if is_term else ()
    is_copied = tree in copied
    for edit in _of_part(tree, material):
        if not is_copied or tree.op in (Op.NUMBER, Op.NAME, Op.NEGATE, Op.SUM) or edit.tree.args[:1] == (tree,):
            yield edit
    if is_copied and sum(1 for _ in walk(tree)) > _SMALL:
        return
    for arg in _open_parts(tree):
        for edit in _within(arg, material, copied, is_term=tree.op is Op.ADD):
            scales = edit.is_rescaling and tree.op in (Op.NEGATE, Op.PRODUCT, Op.TIMES, Op.DIVIDE, Op.SUM)
            may_be_even = edit.is_rescaling and tree.op is Op.CALL and not known_as(tree.args[0].name)
            is_limit = tree.op is Op.SUM and arg is not tree.args[0]  # Rounding down would make N + ½ mend N + 1.
            if not may_be_even and not (is_limit and edit.adds_a_factor):
                yield replace(edit, tree=_with(tree, arg, edit.tree), is_rescaling=scales)


def _open_parts(tree: Tree) -> Sequence[Tree]:
    """The parts of a tree in which a slip is sought."""
    if _is_spread(tree):
        first, second = tree.args[0].args
        return list(dict.fromkeys([first.args[0], second.args[0].args[0]]))
    if tree.op is Op.NAME or (tree.op is Op.OPAQUE and not tree.text.startswith(("dots", "matrix"))):
        return ()
    fixed = 0 if tree.op is Op.CALL else 1 if tree.op in _WITH_VARIABLE else None
    return [arg for place, arg in enumerate(tree.args) if arg and place != fixed]


def _with(tree: Tree, old: Tree, new: Tree) -> Tree:
    if _is_spread(tree):
        return rewritten(tree, lambda part: new if part is old else None)
    return tree.with_args(*(new if arg is old else arg for arg in tree.args))


def _is_spread(tree: Tree) -> bool:
    """Whether this is a variance or a covariance, whose arguments stand several times in the tree."""
    return tree.op is Op.MEAN and tree.args[0].op is Op.PRODUCT and tree.args[0].args[-1].text == "any"


def _times(factor: Tree, term: Tree) -> Tree:
    return node(Op.PRODUCT, factor, term, span=term.span)


def _of_term(term: Tree, material: Material) -> Iterator[Edit]:
    span = term.span
    if term.op is Op.NEGATE:
        yield Edit(term.args[0], "a sign is wrong", "this term should be added", span, is_rescaling=True)
    else:
        yield Edit(node(Op.NEGATE, term), "a sign is wrong", "this term should be subtracted", span, is_rescaling=True)
    one, two = number(1, span), number(2, span)
    factors = [(two, "2", Weight.SURE), (node(Op.DIVIDE, one, two), "1/2", Weight.SURE)]
    for first, second in combinations(material.free, 2):
        factors.append((delta := named(Name("delta"), first, second, span=span), f"${written(delta)}$", Weight.LIKELY))
    for each in material.sizes:
        factors += [
            (each, f"${written(each)}$", Weight.LIKELY),
            (node(Op.DIVIDE, one, each), f"1/${written(each)}$", Weight.LIKELY),
        ]
    for each in material.factors[:_MOST_FACTORS]:
        factors.append((each, f"${written(each)}$", Weight.WEAK))
        factors += [(node(Op.DIVIDE, one, each), f"1/${written(each)}$", Weight.WEAK)] * each.is_letter
    for factor, text, weight in factors:
        edit = Edit(_times(factor, term), f"a factor of {text} is missing", f"multiply this by {text}", span, weight)
        yield replace(edit, is_rescaling=True, adds_a_factor=True)
    for name in sorted(term.loose_indices - {each.name for each in material.free}):
        nothing = Tree(Op.NOTHING, span=span)
        total = node(Op.SUM, term, named(name, span=span), nothing, nothing, text="sum")
        yield Edit(total, f"a sum over ${name.latex}$ is missing", f"sum this over ${name.latex}$", span, Weight.LIKELY)


def _of_side(side: Tree, material: Material) -> Iterator[Edit]:
    """One index for another throughout, and a function that was wrongly spread over a sum."""
    for old in (each for each in material.indices if each.name in side.loose_indices):
        for new in (each for each in material.indices if each != old):
            help = f"write ${written(new)}$ for each ${written(old)}$ here"
            yield Edit(renamed(side, old.name, new.name), _WRONG_INDEX, help, side.span, Weight.LIKELY)
    if side.op is Op.ADD and len(side.args) == 2:
        first, second = (term.args[0] if term.op is Op.NEGATE else term for term in side.args)
        if first.op is second.op and first.op in (Op.POWER, Op.CALL, Op.DIVIDE):
            differing = [n for n, pair in enumerate(zip(first.args, second.args, strict=False)) if pair[0] != pair[1]]
            is_of_values = first.names and second.names and not has(side, Op.COMPARE)
            for place in differing if len(differing) == 1 and is_of_values else ():
                inner = second.args[place] if side.args[1] is second else node(Op.NEGATE, second.args[place])
                whole = first.with_args(
                    *first.args[:place], node(Op.ADD, first.args[place], inner), *first.args[place + 1 :]
                )
                yield Edit(
                    whole,
                    "this function of a sum is not the sum of its values",
                    "",
                    side.span,
                    Weight.LIKELY,
                    is_false_law=first.op is not Op.CALL or first.args[0].name.font == "word",
                )


def _of_part(tree: Tree, material: Material) -> Iterator[Edit]:
    op, args, span = tree.op, tree.args, tree.span
    if op is Op.NUMBER and tree.text.isdigit() and "sqrt" not in span.text:
        value = int(tree.text)
        for other in dict.fromkeys(n for n in (value // 2, value - 1, value + 1, 2 * value) if n > 0 and n != value):
            yield Edit(number(other, span), "a number is wrong", f"it should be {other}", span, is_rescaling=True)
    elif op is Op.NAME and tree.name != ARGUMENT and tree.name.font != "word":
        yield from _of_name(tree, material)
    elif op is Op.ADD:
        for place, term in enumerate(args):
            rest = (*args[:place], *args[place + 1 :])
            edited = tree.with_args(*rest) if rest[1:] else rest[0]
            yield Edit(edited, "this term should not be here", "remove it", term.span, Weight.WEAK)
        if len(args) == 2 and args[1].op is Op.NEGATE:
            cause = "a difference is the wrong way round"
            yield Edit(node(Op.NEGATE, tree), cause, "exchange its two terms", span, is_rescaling=True)
        elif len(args) == 2:
            yield Edit(
                node(Op.PRODUCT, *args), "this sum should be a product", "multiply its terms", span, Weight.LIKELY
            )
    elif op in (Op.PRODUCT, Op.TIMES):
        yield from _of_product(tree, material)
    elif op is Op.NEGATE:
        yield Edit(args[0], "a sign is wrong", "remove this minus sign", span, is_rescaling=True)
    elif op is Op.DIVIDE:
        yield Edit(tree.with_args(*args[::-1]), "a fraction is upside down", "invert it", span, Weight.LIKELY)
    elif op in (Op.POWER, Op.TRANSPOSE) and args[0].name != Name("e"):
        cause = "a power is wrong" if op is Op.POWER else "a transpose is wrong"
        yield Edit(args[0], cause, "remove the superscript", span, Weight.LIKELY)
        for sign, change in _shifts(args[1]) if op is Op.POWER and args[1].names else ():
            yield Edit(tree.with_args(args[0], change), "a power is off by one", f"it needs {sign} 1", span)
    elif op is Op.POWER and args[1].op is not Op.NEGATE:
        yield Edit(tree.with_args(args[0], node(Op.NEGATE, args[1])), "a sign is wrong", "negate the exponent", span)
    elif op is Op.SUM:
        yield from _of_sum(tree)
    elif op is Op.CALL:
        yield from _of_call(tree)
    elif op is Op.OPAQUE and tree.text.startswith(("argmax", "argmin")):
        extreme = "min" if tree.text.startswith("argmax") else "max"
        edited = replace(tree, text=f"arg{extreme}{tree.text[len('argmax') :]}")
        yield Edit(edited, "the extreme is the wrong one", f"it should be arg {extreme}", span)
    if op in (Op.NAME, Op.ADD, Op.CALL) and tree.name.font != "word" and tree.names and tree.name != ARGUMENT:
        yield Edit(node(Op.POWER, tree, number(2, span)), "a square is missing", "square this", span, Weight.LIKELY)
    if material.has_arrays and op in (Op.NAME, Op.PRODUCT, Op.POWER):
        yield Edit(node(Op.TRANSPOSE, tree), "a transpose is missing", "transpose this", span, Weight.LIKELY)


def _shifts(index: Tree) -> Iterator[tuple[str, Tree]]:
    one = number(1, index.span)
    yield from (("+", node(Op.ADD, index, one)), ("−", node(Op.ADD, index, node(Op.NEGATE, one))))


def _of_name(tree: Tree, material: Material) -> Iterator[Edit]:
    args, span = tree.args, tree.span
    if len(args) >= 2 and args[-2] != args[-1]:
        yield Edit(
            tree.with_args(*args[:-2], args[-1], args[-2]), "two indices are swapped", "swap the subscripts", span
        )
    for place, index in enumerate(args):
        others = [each for each in material.indices if each != index and index.is_letter]
        others += [shifted for _, shifted in _shifts(index)]
        if index.op is Op.ADD:
            others += [
                edit.tree for edit in _within(index, material, set(), is_term=False) if edit.weight is Weight.SURE
            ]
        for other in others:
            text = written(other) if other.is_letter else "another subscript"
            edited = tree.with_args(*args[:place], other, *args[place + 1 :])
            help = f"write ${text}$ for ${written(index)}$ here" if other.is_letter else "this subscript is off"
            yield Edit(edited, _WRONG_INDEX, help, span, Weight.LIKELY)
    has_entries = any(each.name == tree.name and len(each.args) == 1 for each in material.names)
    if has_entries and not args and not material.has_arrays:
        for index in material.indices:
            yield Edit(tree.with_args(index), _MISSING_INDEX, f"add the subscript ${written(index)}$", span)
    if tree in material.indices:
        for sign, shifted in _shifts(tree):
            yield Edit(shifted, "an index is off by one", f"write ${written(tree)} {sign} 1$ here", span, Weight.LIKELY)
    for name in dict.fromkeys(each.name for each in material.names if len(each.args) == len(args)):
        if name != tree.name and name.font != "word" and tree not in material.indices:
            help = f"write ${name.latex}$ for ${tree.name.latex}$ here"
            yield Edit(replace(tree, name=name), _WRONG_NAME, help, span, Weight.WEAK)
    for size in material.sizes if tree.is_letter and tree not in material.sizes else ():
        help = f"raise this to the power ${written(size)}$"
        yield Edit(node(Op.POWER, tree, size), "a power is missing", help, span, Weight.LIKELY)


def _of_product(tree: Tree, material: Material) -> Iterator[Edit]:
    args = tree.args
    for place, factor in enumerate(args):
        rest = (*args[:place], *args[place + 1 :])
        weight = Weight.WEAK if factor.names or has(factor, Op.OPAQUE) else Weight.SURE
        edited = tree.with_args(*rest) if rest[1:] else rest[0]
        yield Edit(edited, "this factor should not be here", "remove it", factor.span, weight, is_rescaling=True)
    if len(args) == 2 and all(arg.op is Op.CALL for arg in args):
        yield Edit(node(Op.ADD, *args), "this product should be a sum", "add its factors", tree.span, Weight.LIKELY)
    for place, pair in enumerate(pairwise(args)) if material.has_arrays else ():
        edited = tree.with_args(*args[:place], *pair[::-1], *args[place + 2 :])
        yield Edit(edited, "these factors do not commute", "exchange them", node(Op.LIST, *pair).span, Weight.LIKELY)


def _of_sum(tree: Tree) -> Iterator[Edit]:
    body, index, lower, upper, *tests = tree.args
    for place, end in ((2, lower), (3, upper)):
        for sign, shifted in _shifts(end) if end else ():
            edited = tree.with_args(*tree.args[:place], shifted, *tree.args[place + 1 :])
            yield Edit(edited, "a limit is off by one", f"it needs {sign} 1", end.span, Weight.LIKELY)
    if tree.text == "prod" and body.op is Op.CALL and known_as(body.args[0].name) == "log":
        yield Edit(replace(tree, text="sum"), "this product should be a sum", "add the logarithms", tree.span)
    if tests:
        return
    yield Edit(body, "this sum should not be here", "remove it", tree.span, Weight.WEAK)
    for place, term in enumerate(body.args) if body.op is Op.ADD and tree.text == "sum" else ():
        if index.name not in term.names:
            rest = (*body.args[:place], *body.args[place + 1 :])
            inner = tree.with_args(body.with_args(*rest) if rest[1:] else rest[0], *tree.args[1:])
            cause = f"${written(term)}$ is counted once for each ${written(index)}$"
            yield Edit(node(Op.ADD, inner, term), cause, "move it out of the sum", term.span)


def _of_call(tree: Tree) -> Iterator[Edit]:
    head, *arguments = tree.args
    if known_as(head.name) == "log" and arguments[0].op is Op.SUM and arguments[0].text == "sum":
        total = arguments[0].with_args(tree.with_args(head, arguments[0].args[0]), *arguments[0].args[1:])
        cause = "the logarithm of a sum is not the sum of the logarithms"
        yield Edit(total, cause, "take the logarithm inside the sum", tree.span, is_false_law=True)
    if len(arguments) == 1:
        if known_as(head.name) and arguments[0].op not in (Op.NEGATE, Op.ADD, Op.COMPARE):  # Any other may be even.
            negated = tree.with_args(head, node(Op.NEGATE, arguments[0]))
            yield Edit(negated, "a sign is wrong", "negate the argument", arguments[0].span, Weight.LIKELY)
        slope = node(Op.SLOPE, tree.with_args(head, named(ARGUMENT, span=tree.span)), arguments[0], text="'")
        if head.name.font != "word":
            yield Edit(slope, "a derivative is missing", "add a prime", tree.span, Weight.LIKELY)


def material_of(side: Tree, other: Tree, definitions: Sequence[Tree], has_arrays: bool) -> Material:
    parts = list(dict.fromkeys(walk(side, other)))
    scripts = [index for part in parts if part.op is Op.NAME for index in part.args if index.is_letter]
    limits = [part.args[3] for part in walk(side, other, *definitions) if part.op is Op.SUM]
    sizes = [each for each in mentions(*limits) if each.is_letter]
    indices = list(dict.fromkeys(each for each in scripts if each not in sizes))
    heads = {part.args[0] for part in walk(side, other, *definitions) if part.op is Op.CALL}
    names = [each for each in mentions(other, side, *definitions) if each not in heads and each.name != ARGUMENT]
    names = [
        each
        for each in names
        if each not in indices
        and (each.args or each.name in side.names | other.names or each.name.letter not in "ijkn")
    ]
    brackets = [
        part
        for part in dict.fromkeys(walk(side, other, *definitions))
        if part.op is Op.ADD and len(part.args) == 2 and part not in (side, other)
    ]
    factors = [each for each in (*names, *brackets) if each not in sizes and each.name.letter not in ("e", "I")]
    free = [each for each in indices if each.name in other.loose_indices]
    return Material(indices, free, names, sizes, factors, has_arrays)
