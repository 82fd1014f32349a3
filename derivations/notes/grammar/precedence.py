"""From a row to its operator tree, by the usual precedence.

It never fails. A term that it cannot read becomes opaque: an unknown function of the letters in it.
"""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import pairwise, takewhile

from derivations.notes import habits
from derivations.notes.grammar.applications import Applications
from derivations.notes.grammar.differentials import differential
from derivations.notes.grammar.known_functions import known_as
from derivations.notes.grammar.lexicon import Lexicon, subscripts
from derivations.notes.grammar.matrices import ROUND, as_a_vector, matrix, with_its_diagonal
from derivations.notes.grammar.prefixes import ONE_TERM, Parsed, is_variation, opens_derivative
from derivations.notes.grammar.rows import (
    COMPARISONS,
    above,
    all_nodes,
    base_of,
    below,
    bound_nodes,
    bracket_at,
    free_letters,
    is_bold,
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
    terms,
)
from derivations.notes.grammar.trees import Name, Op, Tree, has, mentions, named, node, number, opaque
from derivations.notes.parsing.vocabulary import INFIX
from derivations.notes.problems import Guesses, Unread
from derivations.notes.syntax import (
    Accented,
    Big,
    Binomial,
    Bracket,
    Fraction,
    Letter,
    Mark,
    Node,
    Number,
    Root,
    Row,
    Scripted,
    Table,
    Unreadable,
    Word,
)

UNREAD = "unread"
"""Opens the text of an opaque term that may hide names, as an unknown macro does."""
ODD_ROOT = "odd root"
"""The text of a power that is written as a radical, and so has a value below zero too."""
SET = "set"
"""The text of an opaque {j : …}, whose parts are its letters and its test."""
SIGN = "sign"
"""The text of an opaque ±, which is the same sign throughout a step."""
_TIMES = ("cdot", "times", "*", "@", "odot", "circ", "oslash")
_IF = ("if", "for", "when", "and", "のとき", "当", "若")
_LONGEST_NUMBER = 60
_SPACE = re.compile(r"^(?:L|l|\\ell) ?[_^]?\{?(\w)\}?$")
"""The L² or ℓ₁ under a norm."""


def parse(row: Row, lexicon: Lexicon, guesses: Guesses, loose: frozenset[str] = frozenset()) -> Tree:
    return Grammar(lexicon, guesses, loose).or_unread(row)


class Grammar(Applications):
    def expression(self, row: Row) -> Tree:
        if not row:
            raise Unread("something is missing after an operator")
        if len(items := split(row, [",", ";"])) > 1:
            return node(Op.LIST, *map(self.expression, items), span=span_of(row))
        parts = list(map(self._term, self._terms(row)))
        if any(is_mark(term[-1], "dots") for term in terms(row)):
            return opaque("an ellipsis", *parts, key="dots +", span=span_of(row))
        return parts[0] if len(parts) == 1 else node(Op.ADD, *parts, span=span_of(row))

    def or_unread(self, row: Row) -> Tree:
        try:
            return self.expression(row)
        except Unread as problem:
            return self.unread(row, problem)

    def conditions(self, row: Row) -> list[Tree]:
        row = row[0].row if len(row) == 1 and isinstance(row[0], Bracket) else row
        commas = (
            Mark(",", span=n.span) if isinstance(n, Word) and n.text.strip(" ,.:").lower() in _IF else n for n in row
        )
        found = []
        for part in filter(None, split(tuple(commas), (",", "wedge"))):
            if not (marks := marks_in(part, COMPARISONS)):
                raise Unread("this condition is not read", span_of(part))
            sides = pairwise(map(self.expression, split(part, COMPARISONS)))
            found += [node(Op.COMPARE, *pair, text=mark) for pair, mark in zip(sides, marks, strict=True)]
        return found

    def unread(self, row: Row, problem: Unread) -> Tree:
        stems = [(stem, n) for n in all_nodes(row) if (stem := stem_of(n)) and stem.font != "word" and not below(n)]
        letters = dict.fromkeys(named(stem, span=n.span, bold=is_bold(n)) for stem, n in stems)
        return opaque(
            problem.message,
            *letters,
            key=f"{UNREAD} {row!r} {[n.span.text for n in map(base_of, all_nodes(row)) if isinstance(n, Unreadable)]}",
            span=problem.span or span_of(row),
        )

    def _terms(self, row: Row) -> list[Row]:
        """A sum runs on to the last term that uses its index, and an integral to its differential."""
        parts, found = terms(row), list[Row]()
        while parts:
            term, reach = parts.pop(0), 0
            for big in [each for each in term if isinstance(each, Big)] if parts else ():
                if big.name == "int":
                    closed = (n for n, part in enumerate((term, *parts)) if any(map(is_differential, part[:-1])))
                    reach = max(reach, next(closed, 0))
                    continue
                if big.name in ("argmin", "argmax"):  # Nobody adds a number to the place of a minimum.
                    reach = max(reach, len(list(takewhile(lambda part: not any(map(_is_extreme, part)), parts))))
                own = set(map(letter_of, map(base_of, bound_nodes(big)))) - self.bound
                users = [n for n, part in enumerate(parts, 1) if own & free_letters(part)]
                where = f"the {big.name} over ${label(tuple(bound_nodes(big)))}$"
                if users and self.guesses.choose(
                    f"{where} reaches the last term that has its letter",
                    f"{where} ends with its first term",
                    usually_first=own.isdisjoint(self.loose),
                ):
                    reach = max(reach, users[-1])
            if not found and parts and not reach and (sign := self._open_sign(term, parts)):
                is_short = self.guesses.choose(ONE_TERM, f"{sign} covers the rest of its line")
                reach = 0 if is_short else len(parts)
            found.append(sum(parts[:reach], term))
            del parts[:reach]
        return found

    def _open_sign(self, term: Row, later: list[Row]) -> str:
        """A derivative or a sum that opens a line with no bracket, and that may be meant for its further terms too."""
        sign, nodes = term[0], [each for part in later for each in all_nodes(part)]
        if len(term) < 2 or (len(term) == 2 and bracket_at(term, 1)):
            return ""
        if isinstance(sign, Big):  # The right side Σ a_i + b is more often a slip.
            return "the sum" * (sign.name == "sum" and not self.loose and not any(isinstance(n, Big) for n in nodes))
        variable = sign.bottom[1:] if isinstance(sign, Fraction) and len(sign.top) == 1 else below(sign)
        is_needed = not (set(map(stem_of, variable)) - {None}).isdisjoint(map(stem_of, nodes))
        return "a derivative" * (opens_derivative(sign) and is_needed and not any(map(opens_derivative, nodes)))

    def _term(self, row: Row) -> Tree:
        if len(row) > 1 and is_mark(row[0], "+", "-"):
            inner = self._term(row[1:])
            return node(Op.NEGATE, inner, span=span_of(row)) if is_mark(row[0], "-") else inner
        if len(row) > 1 and is_mark(row[0], "pm", "mp"):
            inner = node(
                Op.PRODUCT, opaque("a sign that is plus or minus", key=SIGN, span=row[0].span), self._term(row[1:])
            )
            return node(Op.NEGATE, inner) if is_mark(row[0], "mp") else inner
        try:
            if (
                len(row) > 1
                and isinstance(bar := row[-1], Scripted)
                and _is_evaluation(bar)
                and not self._binds_tightly(row[:-1])
            ):
                return self.evaluated(self._term(row[:-1]), bar)
            return self._product(row)
        except Unread as problem:
            if len(row) > 1 and isinstance(row[0], Number) and not isinstance(row[1], Mark):
                return node(Op.PRODUCT, self.atom(row[0]), self.unread(row[1:], problem))
            return self.unread(row, problem)

    def _binds_tightly(self, before: Row) -> bool:
        """Whether the bar at the end of a term is about its last factor alone, as in h f′(x)|_{x=a}."""
        last = before[-1]
        if isinstance(last, Bracket) and not last.opening:
            return True
        is_operator_before = any(opens_derivative(each) or isinstance(each, Big) for each in before[:-1])
        return (
            opens_derivative(last)
            and not (is_operator_before and not any(map(_is_evaluation, before)))
            and bool(before[1:])
        )

    def _product(self, row: Row) -> Tree:
        tree, row = self._side_by_side(row)
        while row:
            sign = row[0]
            if not isinstance(sign, Mark) or sign.text not in (*INFIX, "mod") or sign.text in ("+", "-", "pm", "mp"):
                raise Unread(f"`{sign.span.text}` is not understood here", sign.span)
            is_negative = len(row) > 1 and is_mark(row[1], "-")
            other, row = self._side_by_side(row[1 + (len(row) > 1 and is_mark(row[1], "+", "-")) :])
            other = node(Op.NEGATE, other) if is_negative else other
            if sign.text == "mod":
                tree = node(Op.CALL, named(Name("mod", "word"), span=sign.span), tree, other, text=",")
            elif sign.text not in _TIMES or (sign.text == "circ" and _is_a_function(tree) and _is_a_function(other)):
                tree = opaque(f"`{sign.span.text}`", tree, other, key=sign.text, span=tree.span.to(other.span))
            else:
                tree = node(Op.TIMES, tree, other, text=sign.text)
        return tree

    def _side_by_side(self, row: Row) -> Parsed:
        start = row
        first, row = self.factor(row)
        factors = [first]
        while row and (not isinstance(row[0], Mark) or is_mark(row[0], "/", "dots")):
            if is_mark(row[0], "/"):
                divisor, row = self._divisor(row[1:])
                factors = [node(Op.DIVIDE, _product_of(factors), divisor)]
            else:
                factor, row = self.factor(row)
                factors.append(factor)
        is_mixed = len(factors) == 2 and first.op is Op.NUMBER and _is_proper_fraction(factors[1])
        if is_mixed and not self.guesses.choose("a number before a fraction multiplies it", "it is a mixed number"):
            return node(Op.ADD, *factors), row
        if len(factors) > 1 and any(factor.text == "dots" for factor in factors):
            return opaque("an ellipsis", *factors, key="dots *", span=span_of(start)), row
        return _product_of(factors), row

    def _divisor(self, row: Row) -> Parsed:
        """What follows a slash. x / 2σ² divides by both factors, and 1/2 (a + b) by one."""
        first, rest = self.factor(row)
        factors = [first]
        while rest and isinstance(base_of(rest[0]), Letter | Bracket | Root) and not opens_derivative(rest[0]):
            usual = first.op is Op.NUMBER and not isinstance(base_of(rest[0]), Bracket)
            usual |= first.op in (Op.NORM, Op.BARS) and bracket_at(rest, 0, ("|", "||")) is not None  # u·v / ‖u‖‖v‖
            choices = (
                f"the slash before ${first.span.text}$ divides by {n}" for n in ("what follows too", "that alone")
            )
            if not self.guesses.choose(*choices, usually_first=usual):
                break
            factor, rest = self.factor(rest)
            factors.append(factor)
        return _product_of(factors), rest

    def factor(self, row: Row) -> Parsed:
        if not row:
            raise Unread("something is missing after an operator")
        first = row[0]
        if isinstance(first, Big) and not (first.name in ("max", "min") and not first.below):
            return self.big(first, row[1:])
        if isinstance(first, Word) and row[1:] and above(row[1]) and _is_a_matrix(base_of(row[1])):
            row = first, Bracket("", row[1:2], span=row[1].span), *row[2:]  # Its brackets are its own, not the trace's.
        parsed = self.derivative(row) or differential(self, row) or self.difference(row)
        parsed = parsed or self.indicator(row) or self.composition(row)
        tree, rest = (
            parsed
            or (self.name(row) if stem_of(first) or isinstance(first, Big) else None)
            or (
                self.atom(first),
                row[1:],
            )
        )
        tree = with_its_diagonal(tree)
        if rest and isinstance(bar := rest[0], Scripted) and _is_evaluation(bar):
            tree, rest = self.evaluated(tree, bar), rest[1:]
        if rest and is_mark(base_of(rest[0]), "!"):
            if rest[1:] and is_mark(base_of(rest[1]), "!"):
                raise Unread("a double factorial is not read", span_of(rest[:2]))
            tree, rest = self.raised(_call("factorial", tree), above(rest[0]), rest[0]), rest[1:]
        return tree, rest

    def atom(self, item: Node) -> Tree:
        span = item.span
        if stem_of(item):
            return self.name((item,))[0]
        if isinstance(item, Number) and len(item.text) <= _LONGEST_NUMBER:
            return named(Name(item.text), span=span, bold=True) if item.font else number(item.text, span)
        if is_letter(item, "infty"):
            return named(Name("infty"), span=span)
        if isinstance(item, Fraction) and is_variation(item):
            return self.unread((item,), Unread("a ratio of variations is not read", span))
        if isinstance(item, Fraction):
            return node(Op.DIVIDE, self.expression(item.top), self.expression(item.bottom), span=span)
        if isinstance(item, Root):
            degree = self.expression(item.degree) if item.degree else number(2, span)
            exponent, is_odd = node(Op.DIVIDE, number(1, span), degree), degree.text.isdigit() and int(degree.text) % 2
            return node(Op.POWER, self.expression(item.row), exponent, text=ODD_ROOT if is_odd else "", span=span)
        if isinstance(item, Binomial):
            return _call("binomial", self.expression(item.top), self.expression(item.bottom))
        if isinstance(item, Bracket):
            return self._bracket(item, ())
        if isinstance(item, Scripted):
            return self._scripted(item)
        if isinstance(item, Table):
            return self._table(item)
        if isinstance(item, Accented):
            return opaque("an accent over a formula", self.expression(item.row), key=item.accent, span=span)
        if isinstance(item, Unreadable) and span.text in self.lexicon.operands:
            return self.unread((item,), Unread(item.reason, span))
        if is_mark(item, "dots"):
            return opaque("an ellipsis", key="dots", span=span)
        raise Unread(item.reason if isinstance(item, Unreadable) else f"`{span.text}` is not understood here", span)

    def _bracket(self, item: Bracket, script: Row) -> Tree:
        if item.opening == "[" and marks_in(item.row, COMPARISONS):
            return node(Op.INDICATOR, *self.conditions(item.row), span=item.span)
        if item.opening == "|" and (big := self.lexicon.sets.get(label(item.row))):  # |S| counts its members.
            return replace(self.big(big, (Number("1", span=item.span),))[0], span=item.span)
        if item.opening == "<" and len(halves := split(item.row, ["|"])) == 2:
            return node(Op.INNER, *map(self.expression, halves), span=item.span)
        member, *rule = split(item.row, [":", "|"])
        if len(rule) == 1 and marks_in(member, COMPARISONS):  # {k ≠ i : …}
            member, rule = member[:1], [(*member, Mark(",", span=item.span), *rule[0])]
        letters = subscripts(member) if item.opening == "{" and len(member) == len(rule) == 1 else []
        if letters and all(len(each) == 1 and letter_of(each[0]) in self.lexicon.indices for each in letters):
            test = node(Op.INDICATOR, *self.conditions(rule[0]))
            return opaque("a set", *map(self.expression, letters), test, key=SET, span=item.span)
        if item.opening in "([" and len(cells := _spaced_apart(item.row)) > 1:
            return matrix([list(map(self.expression, cells))], item.span)
        inside = self.expression(item.row)
        if inside.op is Op.MATRIX and item.opening == "(":
            inside = replace(inside, name=inside.name if inside.name.letter else ROUND)
        if item.opening == "|" and inside.text == SET:
            *members, total = inside.args
            for each in members:
                total = node(Op.SUM, total, each, *[Tree(Op.NOTHING, span=item.span)] * 2, text="sum", span=item.span)
            return total
        if item.opening == "<" and inside.op is Op.LIST and len(inside.args) == 2:
            return node(Op.INNER, *inside.args, span=item.span)
        if item.opening == "<" and inside.op is not Op.LIST:
            self.guesses.note("angle brackets are an average")
            return node(Op.MEAN, inside, self.measure(script, item.span), span=item.span)
        if inside.op is Op.LIST:
            return opaque("a list or a set", inside, key=f"list {item.opening}", span=item.span)
        if item.opening == "||" or (item.opening == "|" and script):
            return node(Op.NORM, inside, text=_SPACE.sub(r"\1", label(script)), span=item.span)
        if item.opening in ("floor", "ceil"):
            return _call(item.opening, inside)
        return node(Op.BARS, inside, span=item.span) if item.opening == "|" else replace(inside, span=item.span)

    def _scripted(self, item: Scripted) -> Tree:
        base = item.base
        is_average = isinstance(base, Bracket) and base.opening == "<" and not marks_in(base.row, (",", "|"))
        if isinstance(base, Bracket) and (base.opening in ("|", "||") or is_average):
            return self.with_scripts(self._bracket(base, item.below), replace(item, below=()))
        has_two_ends = item.below and item.above and not is_mark(item.below[0], "+") and not is_transpose(item.above)
        is_entry = all(len(each) == 1 and letter_of(each[0]) in self.lexicon.indices for each in subscripts(item.below))
        if isinstance(base, Bracket) and base.opening == "[" and has_two_ends and not item.primes and not is_entry:
            return self.evaluated(self.expression(base.row), item)
        if isinstance(base, Number) and base.font and is_entry and [type(each) for each in item.above] == [Word]:
            indices = map(self.expression, subscripts(item.below))  # A mask, such as 𝟙_ij^obj.
            return named(Name(base.text, above=label(item.above)), *indices, span=item.span)
        if isinstance(base, Number) and base.font:  # The subscript of a vector of ones is its length.
            return self.with_scripts(self.atom(base), replace(item, below=()))
        return self.with_scripts(self.atom(base), item)

    def with_scripts(self, tree: Tree, item: Node) -> Tree:
        if not isinstance(item, Scripted):
            return tree
        span, power = tree.span.to(item.span), item.above
        if label(item.below) == "+" or label(power) == "+":
            tree, power = _call("relu", tree), () if label(power) == "+" else power
        if tree.op is Op.INNER and label(item.below) == "F":
            tree = replace(tree, text="F")
        elif item.below and label(item.below) != "+":
            tree = node(Op.ENTRY, tree, *map(self.expression, subscripts(item.below)), span=span)
        is_written_out = item.primes == 1 and has(as_a_vector(tree), Op.MATRIX, Op.UNIT)
        choices = (f"the prime on a matrix is {what}" for what in ("a transpose", "a derivative"))
        if item.primes and (self.lexicon.primes_transpose or (is_written_out and self.guesses.choose(*choices))):
            tree = node(Op.TRANSPOSE, as_a_vector(tree), span=span)
        elif item.primes:
            variables = [each for each in mentions(tree) if each.is_letter and each.name.letter in "xtzu"]
            if len(variables) != 1:
                raise Unread("it is not clear what the prime on this bracket differentiates in", item.span)
            for _ in range(item.primes):
                tree = node(Op.DERIVATIVE, tree, variables[0], span=span)
        return self.raised(tree, power, item)

    def raised(self, tree: Tree, power: Row, item: Node, rest: Row = ()) -> Tree:
        if not power:
            return tree
        span = tree.span.to(item.span)
        tree = as_a_vector(tree) if is_transpose(power) else tree
        if tree.op is not Op.NAME and bracket_at(power, 0, "(") and not power[1:] and len(label(power)) == len("(n)"):
            return opaque("a bracketed superscript on a formula", tree, key=label(power), span=span)
        is_of_matrices = tree.op is not Op.NAME and bool(tree.names) and all(name.is_capital for name in tree.names)
        is_adjoint = label(power) == "H" and "H" not in self.lexicon.sizes and any(map(stem_of, rest[:1]))
        if is_adjoint or (is_of_matrices and label(power) in ("t", "H")):
            return opaque("a power that may be a transpose", tree, key=label(power), span=span)
        if is_transpose(power) and not self._is_power_t(tree, power, rest):
            return node(Op.TRANSPOSE, tree, span=span)
        if len(power) == 2 and is_mark(power[0], "-") and is_transpose(power[1:]) and tree.name != Name("e"):
            inverse = node(Op.POWER, tree, node(Op.NEGATE, number(1, span)), span=span)
            if not self._is_power_t(tree, power[1:], rest):
                return node(Op.TRANSPOSE, inverse, span=span)
        return node(Op.POWER, tree, self.expression(power), span=span)

    def _is_power_t(self, tree: Tree, power: Row, rest: Row) -> bool:
        """Whether this is γ to the power T, where T is a size."""
        names = mentions(tree)
        is_rate = all(n.is_letter and n.name.letter in habits.CONSTANTS | {"e"} and not n.name.below for n in names)
        is_rate &= not has(tree, Op.MATRIX, Op.UNIT)
        if letter_of(power[0]) != "T" or not is_rate or ("T" not in self.lexicon.sizes and names):
            return False
        is_last = not rest or isinstance(rest[0], Mark)
        return self.guesses.choose("the superscript $T$ is a power", "$T$ is a transpose", usually_first=is_last)

    def _table(self, table: Table) -> Tree:
        if table.kind != "cases":
            return matrix([[self.optional(cell, table) for cell in line] for line in table.rows], table.span)
        parts = []
        for count, line in enumerate(map(_cut_at_its_word, table.rows), 1):
            test = tuple(each for cell in line[1:] for each in cell)
            is_otherwise = count == len(table.rows) and all(isinstance(each, Word | Mark) for each in test)
            if not test or not line[0]:
                raise Unread("a case lacks its value or its condition", table.span)
            tests = [] if is_otherwise else self.conditions(test)
            parts += [self.expression(line[0]), node(Op.LIST, *tests, span=span_of(test))]
        return node(Op.CASES, *parts, span=table.span)


def _cut_at_its_word(line: tuple[Row, ...]) -> tuple[Row, ...]:
    """The cells of a case, where only an "if" or an "otherwise" parts the value from the condition."""
    words = (n for n, each in enumerate(line[0]) if isinstance(each, Word) and not known_as(Name(each.text, "word")))
    place = next(words, 0)
    return (line[0][:place], line[0][place:]) if place and len(line) == 1 else line


def _spaced_apart(row: Row) -> list[Row]:
    r"""The cells of (A \quad B) or of [I \; 0]. Nobody sets factors so far apart, or multiplies by a 0 like that."""

    def is_cut(before: Node, after: Node) -> bool:
        gap = before.span.source.text[before.span.end : after.span.start]
        is_wide = "quad" in gap or (gap.strip("{}") != "" and any(label((each,)) == "0" for each in (before, after)))
        return is_wide and not isinstance(before, Mark | Big | Word) and not isinstance(after, Mark | Word)

    cuts = [0, *(place for place, pair in enumerate(pairwise(row), 1) if is_cut(*pair)), len(row)]
    return [row[start:end] for start, end in pairwise(cuts)]


def _is_a_matrix(item: Node) -> bool:
    return isinstance(item, Bracket) and [type(each) for each in item.row] == [Table]


def _is_a_function(tree: Tree) -> bool:
    return tree.is_letter and tree.name.letter in habits.FUNCTIONS and not tree.name.below


def _is_proper_fraction(tree: Tree) -> bool:
    digits = [int(each.text) for each in tree.args if each.op is Op.NUMBER and each.text.isdigit()]
    return tree.op is Op.DIVIDE and len(digits) == 2 and digits[0] < digits[1]


def _is_extreme(item: Node) -> bool:
    return isinstance(item, Big) and item.name not in ("sum", "prod", "int") and bool(item.below)


def _is_evaluation(item: Node) -> bool:
    return isinstance(item, Scripted) and is_mark(item.base, "|")


def _product_of(factors: list[Tree]) -> Tree:
    if any(factor.is_bold or has(factor, Op.MATRIX) for factor in factors[1:]):
        factors = [as_a_vector(factors[0]), *factors[1:]]
    return factors[0] if len(factors) == 1 else node(Op.PRODUCT, *factors)


def _call(function: str, *arguments: Tree) -> Tree:
    head = named(Name(function, "word"), span=arguments[0].span)
    return node(Op.CALL, head, *arguments, text="," * (len(arguments) - 1))
