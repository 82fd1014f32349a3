"""The operators that stand before what they act on: sums, integrals, derivatives and extremes.

Each covers the whole product after it.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace

from derivations.notes import habits
from derivations.notes.grammar.ellipses import Dots
from derivations.notes.grammar.known_functions import known_as
from derivations.notes.grammar.lexicon import Lexicon
from derivations.notes.grammar.matrices import ELIDED, gradient, listing
from derivations.notes.grammar.rows import (
    COMPARISONS,
    SEPARATORS,
    above,
    all_nodes,
    base_of,
    below,
    bound_nodes,
    bracket_at,
    free_letters,
    is_differential,
    is_letter,
    is_mark,
    is_transpose,
    label,
    letter_of,
    marks_in,
    span_of,
    split,
    stem_of,
    with_limits,
)
from derivations.notes.grammar.trees import (
    BINDERS,
    Name,
    Op,
    Tree,
    mentions,
    named,
    node,
    number,
    opaque,
    renamed,
    rewritten,
    walk,
    written,
)
from derivations.notes.problems import Guesses, Unread
from derivations.notes.syntax import Big, Bracket, Fraction, Letter, Node, Number, Row, Scripted

Parsed = tuple[Tree, Row]
"""A tree, and what is left of the row after it."""
COVERS_ALL = "a derivative or a function covers the whole product after it"
COVERS_ONE = "each derivative and function covers only the factor after it"
ONE_TERM = "a derivative or a sum ends at the first plus or minus"
_HIGHEST_ORDER = 6


class Prefixes(ABC):
    def __init__(self, lexicon: Lexicon, guesses: Guesses, loose: frozenset[str]) -> None:
        self.lexicon, self.guesses = lexicon, guesses
        self.loose = loose
        """The letters that are free elsewhere in the statement."""
        self.bound, self.integrated = frozenset[str](), frozenset[str]()

    @abstractmethod
    def expression(self, row: Row) -> Tree: ...

    @abstractmethod
    def factor(self, row: Row) -> Parsed: ...

    @abstractmethod
    def conditions(self, row: Row) -> list[Tree]: ...

    def inside(self, letters: Sequence[Node], row: Row) -> Tree:
        """Parse a row in which these letters are bound."""
        outer, self.bound = self.bound, self.bound | set(filter(None, map(letter_of, letters)))
        try:
            return self.expression(row)
        finally:
            self.bound = outer

    def optional(self, row: Row, near: Node) -> Tree:
        return self.expression(row) if row else Tree(Op.NOTHING, span=near.span)

    def big(self, big: Big, rest: Row) -> Parsed:
        if big.name == "int":
            return self._integral(big, rest)
        if isinstance(big, Dots):
            total = replace(self._sum(big, rest), name=ELIDED)
            if Name("infty") in total.args[3].names:
                self.guesses.note(f"${written(total)}$ goes on for ever as it began")
            return total if big.name in ("sum", "prod") else listing(total), ()
        if big.name in ("sum", "prod") or (self.lexicon.is_model and _is_over_an_index(big, rest)):
            end = self._end_of_product(big, rest) if big.name == "prod" else len(rest)
            return self._sum(with_limits(big), rest[:end]), rest[end:]
        variables, span = bound_nodes(big) or split(big.below, ["to"])[0], span_of((big, *rest))
        body = self.inside(variables, rest)
        if big.name == "lim" and len(big.below) == 3 and is_letter(big.below[2], "infty"):
            return node(Op.LIMIT, body, self.expression(big.below[:1]), span=span), ()
        # Its variable gets a name of its own, so that nothing said of the letter elsewhere applies to it.
        for variable in filter(stem_of, variables):
            for name in {own.name for own in mentions(self.expression((variable,)))[:1]}:
                body = renamed(body, name, name._replace(above=name.above + r"\circ"))
        given = free_letters(big.below) - set(map(letter_of, variables))
        others = [named(Name(letter), span=big.span) for letter in sorted(given)]
        key = f"{big.name} {big.below!r} {big.above!r}"
        return opaque(f"`{big.name}` over a set", body, *others, key=key, span=span), ()

    def _end_of_product(self, big: Big, rest: Row) -> int:
        """A factor comes out of a sum unchanged, but not out of a product: Π_i a_i Π_j b_j, and Π_i p(x_i) p(θ)."""
        for place, following in enumerate(rest):
            bigs = (each for each in (big, *rest[:place]) if isinstance(each, Big))
            running = {letter_of(own) for each in bigs for own in bound_nodes(each)}
            first, *others = rest[place + is_mark(following, "cdot", "times") :] or (following,)
            has_ended = running & free_letters(rest[place - 1 : place]) and not running & free_letters(rest[place:])
            if has_ended and (isinstance(first, Big | Fraction) or stem_of(first)):
                is_density = letter_of(base_of(first)) in habits.PROBABILITIES and bool(bracket_at(tuple(others), 0))
                where = f"the product over ${label(tuple(bound_nodes(big)))}$"
                choices = f"{where} ends at the last factor with its letter", f"{where} covers the factors after that"
                is_usual = is_density or (isinstance(first, Big) and (first.name not in ("max", "min") or first.below))
                return place if self.guesses.choose(*choices, usually_first=bool(is_usual)) else len(rest)
        return len(rest)

    def _sum(self, big: Big, rest: Row) -> Tree:
        own = self._running(big, rest)
        outer, self.bound = self.bound, self.bound | set(filter(None, map(letter_of, own)))
        try:
            tree, indices = self.expression(rest), [self.expression((each,)) for each in own]
            lowers, upper, tests = self._range(big, indices)
        finally:
            self.bound = outer
        span = span_of((big, *rest))
        for index in reversed(indices):
            if index.op is not Op.NAME:
                raise Unread("the range of this sum is not read", big.span)
            lower = lowers.get(index, Tree(Op.NOTHING, span=big.span))
            tree, tests = node(Op.SUM, tree, index, lower, upper, *tests, text=big.name, span=span), []
        return tree

    def _running(self, big: Big, rest: Row) -> list[Node]:
        known = self.bound | self.loose
        if not (own := bound_nodes(big)):
            raise Unread("it is not clear which index this sum runs over", big.span)
        # In Σ_{i<j} both run, unless j means something already.
        last = big.below[-1]
        is_new = letter_of(last) in self.lexicon.indices - known - self.lexicon.sizes
        if len(big.below) != 3 or not marks_in(big.below, COMPARISONS[1:]) or not is_new:
            return own
        if letter_of(own[0]) in self.bound:
            return [last]
        both, one = (f"the sum over ${label(big.below)}$ runs over {n}" for n in ("both", "the first alone"))
        is_pair = not is_mark(big.below[1], "!=") or letter_of(last) in free_letters(rest)
        return own + [last] * self.guesses.choose(both, one, usually_first=is_pair)

    def _range(self, big: Big, indices: list[Tree]) -> tuple[dict[Tree, Tree], Tree, list[Tree]]:
        """The lower limit of each index that has one, the upper limit, and the conditions."""
        lowers: dict[Tree, Tree] = {}
        upper, tests = self.optional(split(big.above, ["="])[-1], big), []
        listed, parts = list[Tree](), split(big.below, (",", ":", "|", ";"))
        for part in parts:
            sides, marks = split(part, (*COMPARISONS, "in", "notin", "sim")), marks_in(part, COMPARISONS)
            listed += [self.expression(sides[0])] if len(sides[0]) == 1 and letter_of(sides[0][0]) else []
            if (signs := marks_in(part, ["in", "notin"])) and len(sides) == 2:
                # In i, j ∈ S each is a member, and in (i, j) ∈ S the pair is.
                members = [[each] for each in listed if each in indices and letter_of(sides[0][0])] or [indices]
                found = (self._membership(sides[1], own, big) for own in members)
                tests += [_negated(test) if signs == ["notin"] else test for test in found]
                listed = []
            elif marks == ["="] and (own := self.expression(sides[0])) in indices and own not in lowers:
                lowers = dict.fromkeys(indices[: indices.index(own) + 1], self.expression(sides[1])) | lowers
            elif _is_between_limits(marks) and len(sides) in (3, len(indices) + 2):
                lowers, upper = dict.fromkeys(indices, self.expression(sides[0])), self.expression(sides[-1])
                tests += self.conditions(part)[1:-1]
            elif marks:
                tests += self.conditions(part)
            elif bracket_at(part, 0, "<") or set(bound_nodes(big)).isdisjoint(bound_nodes(replace(big, below=part))):
                raise Unread("the range of this sum is not read", big.span)
            listed = [] if marks else listed
        return lowers, upper, tests

    def _membership(self, members: Row, indices: list[Tree], big: Big) -> Tree:
        """Read i ∈ S as the condition that an array is positive at i, which covers any set."""
        cuts = [place for place, each in enumerate(members) if is_mark(each, "cup", "cap", "setminus")]
        if cuts and 0 < cuts[-1] < len(members) - 1 and (len({members[n] for n in cuts}) == 1):
            left, right = (
                self._membership(row, indices, big) for row in (members[: cuts[-1]], members[cuts[-1] + 1 :])
            )
            if is_mark(members[cuts[-1]], "cup"):
                return _holds(node(Op.ADD, node(Op.INDICATOR, left), node(Op.INDICATOR, right)))
            return _holds(node(Op.INDICATOR, left, right if is_mark(members[cuts[-1]], "cap") else _negated(right)))
        single = bracket.row if (bracket := bracket_at(members, 0, "{")) and not members[1:] else members
        if len(single) == len(indices) == 1 and letter_of(single[0]) in self.lexicon.indices:
            return node(Op.COMPARE, indices[0], self.expression(single), text="=")
        is_name = bool(members) and stem_of(members[0]) and len(members) == 1 + bool(bracket_at(members, 1, "("))
        if is_name and names_a_set(named_set := self.expression(members)):
            is_defined = (stem_of(members[0]), below(members[0])) in self.lexicon.functions
            mask = mask_of(named_set, *indices, is_defined=is_defined)
        else:
            letters = free_letters(members) & (self.bound | self.lexicon.indices) - {i.name.letter for i in indices}
            others = (named(Name(letter), span=big.span) for letter in sorted(letters))
            mask = named(Name("in", "word", below=label(members)), *others, *indices, span=big.span)
        return _holds(mask)

    def _integral(self, big: Big, row: Row) -> Parsed:
        depth = 0
        for place, each in enumerate(row[:-1]):  # Integral signs and differentials pair like brackets.
            if is_differential(each) and stem_of(row[place + 1]) and not is_letter(base_of(each), "partial"):
                if not depth:
                    break
                depth -= 1
            depth += isinstance(each, Big) and each.name == "int"
        else:
            if big.above or len(big.below) != 1 or stem_of(big.below[0]) not in map(stem_of, all_nodes(row)):
                raise Unread("it is not clear in which variable this integral is taken", big.span)
            return self._integral(big, (*row, Letter("d", span=big.span), *big.below))  # ∫_z f(z)
        body, rest = (row[:place], row[place + 2 :]) if place else (row[2:], ())
        body = body[:-1] if body and is_mark(body[-1], "cdot") else body
        variable = self.expression(row[place + 1 : place + 2])
        if variable.op is not Op.NAME or bracket_at(rest, 0):
            raise Unread("it is not clear in which variable this integral is taken", big.span)
        outer, self.integrated = self.integrated, self.integrated | {letter_of(row[place + 1])}
        try:
            integrand = self.expression(body) if body else number(1, big.span)
        finally:
            self.integrated = outer
        ends = [self.optional(split(end, ["="])[-1], big) for end in (big.below, big.above)]
        while not any(ends) and rest[1:] and is_letter(rest[0], "d") and stem_of(rest[1]):  # ∫ p(x, y) dx dy
            integrand, variable, rest = (
                node(Op.INTEGRAL, integrand, variable, *ends),
                self.expression(rest[1:2]),
                rest[2:],
            )
        return node(Op.INTEGRAL, integrand, variable, *ends, span=span_of((big, *row[: len(row) - len(rest)]))), rest

    def derivative(self, row: Row) -> Parsed | None:
        """A derivative in any of its spellings, if the row opens with one."""
        first = row[0]
        if isinstance(first, Fraction) and is_derivative(first):
            variables = self._variables(first.top[0], first.bottom)
            if len(first.top) > 1:
                slope = _differentiated(body := self.expression(first.top[1:]), variables, "", row[:1])
                return self._at_a_point(slope, body, row) or (slope, row[1:])
            return self._as_operator(row, 1, variables, "")
        if is_letter(base_of(first), "nabla"):
            return self._gradient(row)
        if is_letter(base_of(first), "partial") and below(first):
            return self._as_operator(row, 1, [self.expression(below(first))] * _order(first), "")
        slash = next((n for n, each in enumerate(row[:-2]) if is_mark(each, "/") and is_differential(row[n + 1])), 0)
        if not (is_differential(first) and slash and (is_letter(base_of(first), "partial") or slash <= 3)):
            return None
        end = slash + 3
        while end + 1 < len(row) and is_differential(row[end]) and _order(first) > (end - slash) // 2:
            end += 2
        variables = self._variables(first, row[slash + 1 : end])
        if slash == 1:
            return self._as_operator(row, end, variables, "")
        return _differentiated(self.expression(row[1:slash]), variables, "", row[:end]), row[end:]

    def _at_a_point(self, slope: Tree, function: Tree, row: Row) -> Parsed | None:
        """Read ∂f/∂x (a), where the bracket holds one name or a list, and so is no factor."""
        if function.op is not Op.NAME or not row[1:] or not isinstance(bracket := row[1], Bracket):
            return None
        point = split(bracket.row, SEPARATORS)
        is_one_name = (
            len(bracket.row) == 1
            and not above(bracket.row[0])
            and (stem_of(bracket.row[0]) or label(bracket.row) == "0")
        )
        if bracket.opening != "(" or not all(point):
            return None
        choices = (f"the bracket after ${written(slope)}$ is a {what}" for what in ("point", "factor"))
        if not point[1:] and not is_one_name and not self.guesses.choose(*choices, usually_first=False):
            return None
        values, variable, span = list(map(self.expression, point)), slope.args[1], span_of(row[:2])
        if variable in values:
            return replace(slope, span=span), row[2:]
        if values[1:]:
            return opaque("a derivative at a point of several variables", slope, *values, span=span), row[2:]
        return node(Op.AT, slope, variable, values[0], span=span), row[2:]

    def _variables(self, top: Node, bottom: Row) -> list[Tree]:
        """The variables of a derivative, innermost first. In ∂²/∂x² the 2 repeats x; in ∂/∂σ² it is a square."""
        starts = [n for n, each in enumerate(bottom) if is_differential(each) and (not n or n < len(bottom) - 1)]
        variables: list[Tree] = []
        spare = _order(top) - len(starts)
        for start, end in zip(starts, [*starts[1:], len(bottom)], strict=True):
            variable, count = self.expression(bottom[start + 1 : end]), _order(bottom[start])
            if spare > 0 and count == 1 and variable.op is Op.POWER and variable.args[1].text.isdigit():
                base, power = variable.args[0], int(variable.args[1].text)
                count = min(power, spare + 1)  # ∂²/∂σ⁴ is taken twice in σ².
                if not count or power % count:
                    raise Unread("the order of this derivative does not match its variables", span_of(bottom))
                variable = base if power == count else variable.with_args(base, number(power // count, base.span))
            variables += [variable] * count
            spare -= count - 1
        if spare > 0 or len(variables) > _HIGHEST_ORDER:
            raise Unread("the order of this derivative does not match its variables", span_of(bottom))
        return variables[::-1]

    def _as_operator(self, row: Row, start: int, variables: list[Tree], text: str) -> Parsed:
        rest = row[start:]
        first, after = self.factor(rest)
        is_closed = first.op is Op.CALL or isinstance(rest[0], Bracket | Fraction)
        if after and (is_closed or variables[0].name not in first.names):
            onward = after[1:] if is_mark(after[0], "cdot", "times", "*") else after
            is_chain = bool(onward) and opens_derivative(onward[0])
            is_lone_gradient = (
                text == "nabla" and is_closed and first.op is Op.CALL and first.args[0].name.font != "word"
            )
            if not self.guesses.choose(COVERS_ALL, COVERS_ONE, usually_first=not is_chain and not is_lone_gradient):
                return _differentiated(first, variables, text, row[: len(row) - len(after)]), after
        body = self.expression(rest)
        if (
            text
            and body.op is Op.CALL
            and not body.args[2:]
            and body.args[1].op is not Op.NAME
            and not known_as(body.args[0].name)
        ):
            choices = (
                f"∇ in ${written(body)}$ is that of the {what}"
                for what in ("whole formula", "function, at its argument")
            )
            if not self.guesses.choose(*choices):
                slope = _differentiated(body.with_args(body.args[0], variables[0]), variables, text, row)
                return node(Op.AT, slope, variables[0], body.args[1], span=slope.span), ()
        return _differentiated(body, variables, text, row), ()

    def _gradient(self, row: Row) -> Parsed:
        twice = len(row) > 1 and row[1] == row[0]
        start, order = 1 + twice, 2 if twice else _order(row[0])
        first, after = self.factor(row[start:])
        is_transposed = first.op is Op.TRANSPOSE and (first.args[0].op is Op.CALL or not below(row[0]))
        if is_transposed and below(row[0]) and after:
            is_transposed = self.guesses.choose(COVERS_ONE, COVERS_ALL)
        if below(row[0]) and not is_transposed:
            return self._as_operator(row, start, [self.expression(below(row[0]))] * order, "nabla")
        body, whole = first.args[0] if is_transposed else first, row[: len(row) - len(after)]
        variables = [self.expression(below(row[0]))] if below(row[0]) else self._implied_variables(body)
        if not variables or (variables[1:] and order > 2):
            tree = opaque("a gradient with no variable", body, key=f"nabla {order}", span=span_of(whole))
        elif variables[1:]:
            tree = gradient(body, variables, order, span_of(whole))
        else:
            tree = _differentiated(body, variables * order, "nabla", whole)
        return node(Op.TRANSPOSE, tree) if is_transposed else tree, after

    def _implied_variables(self, body: Tree) -> list[Tree]:
        """The variables of a ∇ with no subscript: the arguments of the function under it, or else the weights."""
        called = body.args[-1] if body.op is Op.CALL and body.args[0].name.font == "word" else body
        if called.op is Op.NAME and (row := self.lexicon.arguments.get(called.name.stem)):
            candidates = [self.expression(part) for part in split(row, SEPARATORS) if part]
            signs = "".join(marks_in(row, SEPARATORS))
        else:
            candidates, signs = (list(called.args[1:]), called.text) if called.op is Op.CALL else (mentions(called), "")
        are_plain = all(each.op is Op.NAME and not each.is_bold and not each.loose_indices for each in candidates)
        are_weights = {each.name.letter in habits.WEIGHTS for each in candidates}
        if set(signs) == {","} and are_plain and len(are_weights) == 1 and not self.lexicon.is_model:
            self.guesses.note(f"the gradient is in {', '.join(f'${written(each)}$' for each in candidates)}")
            return candidates
        candidates = [each for each in candidates if each.op is Op.NAME]
        if len(candidates) != 1 or (called.op is not Op.CALL and called in candidates):
            candidates = [each for each in candidates if each.name.letter in habits.WEIGHTS and each is not called]
        if len(candidates) != 1:
            return []
        self.guesses.note(f"the gradient is in ${written(candidates[0])}$")
        return candidates

    def evaluated(self, body: Tree, bar: Scripted) -> Tree:
        """Read f |_{x = a}, and f |_a^b."""
        span = body.span.to(bar.span)
        if not bar.above and all(len(split(part, ["="])) == 2 for part in split(bar.below, [","])):
            for part in split(bar.below, [","]):
                body = node(Op.AT, body, *map(self.expression, split(part, ["="])), span=span)
            return body
        *stated, lower = split(bar.below, ["="])
        letters = [each for each in mentions(body) if each.is_letter]
        likely = [each for each in letters if each.name in self.lexicon.integrated]
        likely = [each for each in likely or letters if each.name.letter in "xtuz" or len(likely) == 1]
        variables = [self.expression(stated[0])] if stated else likely
        if len(variables) != 1 or not bar.above:
            raise Unread("it is not clear in which variable these ends are put", bar.span)
        ends = self.expression(lower), self.expression(split(bar.above, ["="])[-1])
        is_unspecified = any(part.op is Op.CALL and not known_as(part.args[0].name) for part in walk(body))
        if is_unspecified and all(Name("infty") not in end.names for end in ends):
            low, high = (node(Op.AT, body, variables[0], end, span=span) for end in ends)
            return node(Op.ADD, high, node(Op.NEGATE, low), span=span)
        # As the integral of its derivative, it also has a meaning with an end at infinity.
        return node(Op.INTEGRAL, node(Op.DERIVATIVE, body, variables[0]), variables[0], *ends, span=span)


def _holds(mask: Tree) -> Tree:
    return node(Op.COMPARE, mask, number(0, mask.span), text=">")


def _negated(test: Tree) -> Tree:
    return replace(test, text="!=" if test.text == "=" else "<=")


def _is_over_an_index(big: Big, body: Row) -> bool:
    """Whether this is a maximum or a minimum over letters that stand in subscripts."""
    own = set(map(letter_of, bound_nodes(big)))
    scripts = {letter_of(each) for part in all_nodes(body) for each in all_nodes(below(part))} - {""}
    return big.name in ("max", "min") and bool(own) and own <= scripts


def _is_between_limits(marks: Sequence[str]) -> bool:
    """Whether these are the signs of 1 ≤ i ≤ n, or of 1 ≤ i < j ≤ n."""
    return len(marks) > 1 and marks[0] == marks[-1] == "<=" and {*marks} <= {"<", "<="}


def mask_of(members: Tree, *indices: Tree, is_defined: bool) -> Tree:
    """The array that is positive at the members of a set. That of a defined set keeps the set's arguments."""
    head, *own = members.args if members.op is Op.CALL else (members,)
    name = Name("in", "word", below=head.name.latex)
    if own and is_defined:
        return members.with_args(named(name, *head.args, *indices, span=members.span), *own)
    own = [index for each in own for index in each.args or [each]]
    return named(name, *head.args, *own, *indices, span=members.span)


def names_a_set(tree: Tree) -> bool:
    """Whether this is S, S_i, S(i) or S(t_i)."""
    return tree.op is Op.NAME or (tree.op is Op.CALL and all(each.op is Op.NAME for each in tree.args[1:]))


def is_derivative(fraction: Fraction) -> bool:
    top, bottom = fraction.top, fraction.bottom
    return bool(top) and len(bottom) > 1 and is_differential(top[0]) and is_differential(bottom[0])


def is_variation(fraction: Fraction) -> bool:
    """Whether this is δf/δx, which some write for a derivative and others for a ratio of small changes."""
    return len(fraction.bottom) > 1 and all(
        row and is_letter(row[0], "delta") for row in (fraction.top, fraction.bottom)
    )


def opens_derivative(first: Node) -> bool:
    return is_derivative(first) if isinstance(first, Fraction) else is_letter(base_of(first), "nabla", "partial")


def _order(sign: Node) -> int:
    row = above(sign)
    if row and not is_transpose(row):
        if len(row) > 1 or not isinstance(row[0], Number) or row[0].text not in map(str, range(1, _HIGHEST_ORDER + 1)):
            raise Unread(f"only derivatives of a fixed order up to {_HIGHEST_ORDER} are read", sign.span)
        return int(row[0].text)
    if row:
        raise Unread("a transposed derivative sign is not read", sign.span)
    return 1


def _differentiated(body: Tree, variables: Sequence[Tree], text: str, row: Row) -> Tree:
    for variable in variables:
        body = _in_a_formula(body, variable, text) or node(Op.DERIVATIVE, body, variable, text=text)
    return replace(body, span=span_of(row))


def _in_a_formula(body: Tree, variable: Tree, text: str) -> Tree | None:
    """∂g(u)/∂u for a u such as wx + b, f(x) or Σ⁻¹, where g has the letters of u only inside it."""
    is_inverse = variable.op is Op.POWER and variable.args[1].op is Op.NEGATE
    if variable.op in (Op.NAME, Op.TRANSPOSE, Op.POWER) and not is_inverse:
        return None
    whole = named(Name("u", above=f"({written(variable)})"), span=variable.span)
    outer = rewritten(body, lambda part: whole if part == variable else None)
    is_unspecified = variable.op is Op.CALL and not known_as(variable.args[0].name)
    own = {variable.args[0].name} if is_unspecified else variable.names - variable.loose_indices
    is_captured = any(part.op in BINDERS and part.args[1].name in variable.names for part in walk(body))
    if whole.name not in outer.names or is_captured or any(name.font != "word" for name in own & outer.names):
        return None
    return node(Op.AT, node(Op.DERIVATIVE, outer, whole, text=text), whole, variable)
