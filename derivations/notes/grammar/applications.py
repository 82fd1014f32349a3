"""A name and what follows it: a call, an expectation, an indicator or a differential; or else just a factor."""

from __future__ import annotations

import re
from abc import abstractmethod
from dataclasses import replace

from derivations.notes import habits
from derivations.notes.grammar.known_functions import DIVERGENCE, known_as
from derivations.notes.grammar.prefixes import COVERS_ALL, COVERS_ONE, Parsed, Prefixes, opens_derivative
from derivations.notes.grammar.rows import (
    COMPARISONS,
    SEPARATORS,
    above,
    all_nodes,
    base_of,
    below,
    bracket_at,
    free_letters,
    is_bold,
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
from derivations.notes.grammar.scripts_of_letters import has_two_powers, scripts_of
from derivations.notes.grammar.trees import ARGUMENT, Name, Op, Tree, named, node, opaque, written
from derivations.notes.parsing.vocabulary import CONNECTIVES, INFIX
from derivations.notes.problems import Erasing, Unread
from derivations.notes.syntax import (
    Big,
    Bracket,
    Fraction,
    Letter,
    Mark,
    Node,
    Number,
    Root,
    Row,
    Scripted,
    Span,
    Word,
)

_CONSTANT = ("const", "constant", "constants", "cst", "定数", "常数")
_MOMENTS = {"e": "mean", "var": "variance", "v": "variance", "cov": "covariance"}
_LONGEST_NAME = 20


class Applications(Prefixes):
    @abstractmethod
    def or_unread(self, row: Row) -> Tree: ...

    @abstractmethod
    def atom(self, item: Node) -> Tree: ...

    @abstractmethod
    def with_scripts(self, tree: Tree, item: Node) -> Tree: ...

    @abstractmethod
    def raised(self, tree: Tree, power: Row, item: Node, rest: Row = ()) -> Tree: ...

    def difference(self, row: Row) -> Parsed | None:
        """The ∂x or Δx that is one quantity, and no product."""
        first = row[0]
        if len(row) < 2 or not isinstance(first, Letter) or isinstance(row[1], Mark | Number | Big):
            return None
        if not (first.name == "partial" or (is_letter(first, "Delta") and stem_of(row[1]))):
            return None
        inner, rest = self.factor(row[1:])
        is_transposed = inner.op is Op.TRANSPOSE
        inner = inner.args[0] if is_transposed else inner
        tree = opaque("a differential", inner, key=f"d {first.name}", span=first.span.to(inner.span))
        return node(Op.TRANSPOSE, tree) if is_transposed else tree, rest

    def indicator(self, row: Row) -> Parsed | None:
        base = base_of(row[0])
        if not (is_letter(base, "I", "delta", "chi") or (isinstance(base, Number) and base.text == "1")):
            return None
        script = below(row[0])
        script = script[0].row if len(script) == 1 and isinstance(script[0], Bracket) else script
        if marks_in(script, COMPARISONS):
            return node(Op.INDICATOR, *self.conditions(script), span=row[0].span), row[1:]
        if not script and (bracket := bracket_at(row, 1)) and marks_in(bracket.row, COMPARISONS):
            return node(Op.INDICATOR, *self.conditions(bracket.row), span=span_of(row[:2])), row[2:]
        return None

    def composition(self, row: Row) -> Parsed | None:
        """Read (f ∘ g)(x), and f ∘ g(x) where f is known as a function."""
        group = bracket_at(row, 0, "(")
        end = 1 if group else next((n for n in range(len(row)) if bracket_at(row, n, "(")), 0)
        parts = split(group.row if group else row[:end], ["circ"])
        stems = [stem_of(part[0]) if len(part) == 1 else None for part in parts]
        if len(parts) < 2 or not all(stems) or not (bracket := bracket_at(row, end, "(")):
            return None
        if not group and not all(s and (s in self.lexicon.arguments or s.letter in habits.FUNCTIONS) for s in stems):
            return None
        primes = row[0].primes if group and isinstance(row[0], Scripted) else 0
        point, span = self.expression(bracket.row), span_of(row[: end + 1])
        tree = named(ARGUMENT, span=span) if primes else point
        for (function,) in reversed(parts):
            tree = node(Op.CALL, self.atom(function), tree, span=span)
        tree = node(Op.SLOPE, tree, point, text="'" * primes, span=span) if primes else tree
        return self.with_scripts(tree, row[end]), row[end + 1 :]

    def name(self, row: Row) -> Parsed:
        first = row[0]
        stem = stem_of(first) or Name(getattr(first, "name", ""), "word")
        if stem.font == "word" and stem.letter.lower().strip(" .") in _CONSTANT:
            return Tree(Op.CONSTANT, span=first.span), row[1 + bool(bracket_at(row, 1)) :]
        if len(stem.letter) > _LONGEST_NAME or (stem.font == "word" and stem.letter.lower() in CONNECTIVES):
            raise Unread(f"the words `{stem.letter}` stand in the formula", first.span)
        bracket = bracket_at(row, 1)
        if bracket and len(bracket.row) == 1 and is_mark(bracket.row[0], "cdot", "*"):  # f(·) is the function itself.
            return self.name((first,))[0], row[2:]
        if parsed := self._divergence(row, stem) or self._moment(row, stem) or self._slice(row, stem):
            return parsed
        if stem.letter == "O" and bracket and len(row) == 2 and not below(first):
            return node(Op.REMAINDER, self.expression(bracket.row), span=span_of(row)), ()
        name, indices, power = scripts_of(first, stem, self.lexicon, self.bound)
        if isinstance(first, Scripted) and has_two_powers(first, stem, self.lexicon):
            return self.raised(self.name((replace(first, above=()),))[0], first.above, first, row[1:]), row[1:]
        if (
            len(above(first)) == 1
            and name.above.strip("()").isalnum()
            and not isinstance(above(first)[0], Bracket | Word)
        ):
            self.guesses.note(f"the superscript of ${name.latex}$ is a label")
        head = named(name, *map(self.expression, indices), span=first.span, bold=is_bold(first))
        is_defined = bool(name.below) and (stem, below(first)) in self.lexicon.functions and not power
        if stem.font == "word" and known_as(stem) and len(row) > 1 and not is_mark(row[1], *INFIX - {"-"}):
            arguments, scripted, rest = self._operand(row[1:], known_as(stem))
        elif bracket and bracket.row and (is_defined or self._is_call(head, power, bracket, above(row[1]))):
            arguments, scripted, rest = bracket.row, row[1], row[2:]
        else:
            self._refuse_hidden_letters(first, head, power)
            if name.primes == 1 and self.lexicon.primes_transpose:
                head = node(Op.TRANSPOSE, replace(head, name=name._replace(primes=0)))
            return self._of_its_matrix(head, power, first) or self.raised(head, power, first, row[1:]), row[1:]
        tree = self._called(head, arguments, power, row[: len(row) - len(rest)])
        return self.with_scripts(tree, scripted) if scripted else tree, rest

    def _refuse_hidden_letters(self, item: Node, head: Tree, power: Row) -> None:
        """A name with a running letter in its label, as x^(2i) or the W_s of ∫ W_s ds, is no constant."""
        scripts = (
            row[0].row if len(row) == 1 and isinstance(row[0], Bracket) else row for row in (below(item), above(item))
        )
        formulas = (
            row for row in scripts if len(row) < 2 or not all(map(letter_of, row)) or set(label(row)) <= set("ijkl")
        )
        running = self.bound | self.integrated if head.name.letter not in habits.CONSTANTS else self.bound
        shown = free_letters(power) | {name.letter for index in head.args for name in index.names}
        if not self.lexicon.is_model and any(free_letters(row) & running - shown for row in formulas):
            raise Unread(f"a letter in the label of ${head.name.latex}$ runs", item.span)

    def _of_its_matrix(self, entry: Tree, power: Row, item: Node) -> Tree | None:
        """Read A⁻¹_ij and Aᵀ_ij as entries of the inverse and the transpose. A²_ij is more often an entry squared."""
        if not (entry.name.is_capital and len(entry.args) == 2 and below(item) and power):
            return None
        is_first = power[0].span.start < below(item)[0].span.start
        is_square = label(power) == "2" and is_first and not self.lexicon.is_model
        if not (is_square or is_transpose(power) or label(power) == "-1"):
            return None
        is_block = entry.is_bold and is_transpose(power)
        is_usual = not is_square and not is_block and (is_first or len(set(entry.args)) == 2)
        script = f"the superscript on ${written(entry)}$ acts on"
        if not self.guesses.choose(f"{script} the whole matrix", f"{script} that part", usually_first=is_usual):
            return None
        return node(Op.ENTRY, self.raised(entry.with_args(), power, item), *entry.args, span=item.span)

    def _slice(self, row: Row, stem: Name) -> Parsed | None:
        """The row X_{i,:} or the column X_{:,j}. With a dot it may also be a total, so only a model reads that."""
        first, script = row[0], tuple(each for each in below(row[0]) if not is_mark(each, ","))
        marks = (":", "cdot", "bullet", "*") if self.lexicon.is_model and not stem.accents else (":",)
        are_open = [is_mark(each, *marks) for each in script]
        if not (isinstance(first, Scripted) and stem.is_capital and sorted(are_open) == [False, True]):
            return None
        index = self.expression(script[are_open[0] :][:1])
        matrix = self.name((replace(first, below=(), above=(), primes=0),))[0]
        matrix = node(Op.TRANSPOSE, matrix) if are_open[0] else matrix
        line = node(Op.ENTRY, matrix, index, text="column" if are_open[0] else "row", span=first.span)
        return self.with_scripts(line, replace(first, below=())), row[1:]

    def _called(self, head: Tree, arguments: Row, power: Row, row: Row) -> Tree:
        span, primes = span_of(row), head.name.primes
        if head.name.letter in habits.DENSITIES and not marks_in(arguments, COMPARISONS):  # f(x : θ)
            arguments = tuple(Mark(";", span=each.span) if is_mark(each, ":") else each for each in arguments)
        parts = [self._argument(part) for part in split(arguments, SEPARATORS)]
        signs = "".join(sign[0] for sign in marks_in(arguments, SEPARATORS))
        is_function = not head.name.is_capital or head.name.letter in habits.FUNCTIONS
        if label(power) == "-1" and len(parts) == 1 and not head.is_bold and is_function:
            head, power = replace(head, name=head.name._replace(above=head.name.above + "-1")), ()
        tree = node(Op.CALL, head, *parts, text=signs, span=span)
        if primes and len(parts) == 1:
            function = node(Op.CALL, replace(head, name=head.name._replace(primes=0)), named(ARGUMENT, span=span))
            tree = node(Op.SLOPE, function, parts[0], text="'" * primes, span=span)
        return self.raised(tree, power, row[-1])

    def _argument(self, row: Row) -> Tree:
        tests = self.conditions(row) if marks_in(row, COMPARISONS) else [self.expression(row)]
        return tests[0] if len(tests) == 1 else node(Op.INDICATOR, *tests)

    def _operand(self, row: Row, function: str) -> tuple[Row, Node | None, Row]:
        """The argument of a named function, the bracket whose scripts apply to the result, and the rest."""
        base = base_of(row[0])
        if isinstance(base, Bracket) and base.opening in ("(", "[", "{", ""):
            is_inside = function in ("log", "exp") and bool(below(row[0]))
            if function in ("log", "exp") and above(row[0]):
                where = (f"the power after the bracket of `{function}` is {side} it" for side in ("inside", "outside"))
                is_inside = self.guesses.choose(*where, usually_first=function == "log")
            if not is_inside:
                return base.row, row[0], row[1:]
        if is_mark(row[0], "-") or (isinstance(row[0], Big) and row[0].name == "prod"):
            return row, None, ()
        last, rest = self.factor(row)
        is_a_mean = last.op is Op.DIVIDE and last.args[0].op is Op.NUMBER  # ln 1/N Σ
        if rest and isinstance(rest[0], Big) and self.guesses.choose(COVERS_ALL, COVERS_ONE, usually_first=is_a_mean):
            return row, None, ()
        while rest and self._may_go_on(rest):
            is_tight = last.op in (Op.NAME, Op.NUMBER, Op.POWER, Op.TRANSPOSE) and stem_of(rest[0]) is not None
            is_spaced = "\\" in last.span.source.text[last.span.end : rest[0].span.start]
            is_sure = is_tight and not is_spaced and not any(map(stem_of, above(rest[0])))
            is_usual = (function in ("log", "exp") and last.op is not Op.CALL) or not bracket_at(rest, 0)
            is_usual &= function != "log" or not _is_a_weight(last, rest, is_spaced)
            if not is_sure and not self.guesses.choose(COVERS_ALL, COVERS_ONE, usually_first=is_usual):
                break
            last, rest = self.factor(rest)
        if function == "log" and rest[1:] and is_mark(rest[0], "/") and self._may_go_on(rest[1:]):
            choices = (f"a logarithm {what} the slash after it" for what in ("covers", "ends at"))
            if self.guesses.choose(*choices, usually_first=not isinstance(rest[1], Number)):
                rest = self.factor(rest[1:])[1]
        return row[: len(row) - len(rest)], None, rest

    def _may_go_on(self, rest: Row) -> bool:
        """Whether the next factor could belong to an argument that has no bracket."""
        stem = stem_of(rest[0])
        is_operator = opens_derivative(rest[0]) or (stem and (stem.font == "bb" or (known_as(stem) and stem.font)))
        if self.lexicon.has_differentials and is_letter(rest[0], "d"):
            return False
        return isinstance(base_of(rest[0]), Letter | Number | Fraction | Bracket | Root) and not is_operator

    def _is_call(self, head: Tree, power: Row, bracket: Bracket, outer_power: Row) -> bool:
        name, stem = head.name, head.name.stem
        is_weight = stem.letter in habits.WEIGHTS or is_transpose(power)
        if is_weight and bracket.opening == "[" and marks_in(bracket.row, (",", ";", "||")):
            raise Unread("a concatenation is not read; give each part its own weights", bracket.span)
        if marks_in(bracket.row, SEPARATORS) or stem.font == "word":
            return True
        if name.primes and self.lexicon.primes_transpose and (name.is_capital or head.is_bold):
            return False
        if stem == Name("e") and power:
            return False
        words = [f"${name.latex}$ before a bracket is a {what}" for what in ("function", "factor")]
        if marks_in(bracket.row, COMPARISONS):  # P[X = x] is a probability, and x_j [j = 1] a product.
            if head.args and bracket.opening == "[":
                return False
            is_usual = not power and stem not in self.lexicon.bare and stem.letter not in self.lexicon.sizes
            is_probability = stem.letter in habits.PROBABILITIES
            return is_probability or (name.is_capital and self.guesses.choose(*words, usually_first=is_usual))
        is_own = any(stem_of(n) == stem and not bracket_at(bracket.row, p + 1) for p, n in enumerate(bracket.row))
        is_known, is_bare = stem in self.lexicon.arguments, stem in self.lexicon.bare
        is_single = len(bracket.row) == 1 and bool(stem_of(bracket.row[0])) and not is_transpose(above(bracket.row[0]))
        is_single = is_single and not (outer_power and above(bracket.row[0]))  # The bracket of (x*)² is needed.
        if (head.is_letter and stem.letter in self.bound) or (is_own and not is_single):
            return False
        is_landau_or_dirac = (stem.letter in "oO" or name == Name("delta")) and not is_bare and not head.args
        if bracket.opening == "(" and (is_landau_or_dirac or (is_single and is_known)):
            return True
        if is_bare and not power and label(bracket.row) in ("0", "1"):  # As a factor, the (0) of Y(0) would erase Y.
            return self.guesses.choose(words[0], Erasing(words[1]))
        if bracket.opening != "(" and not (is_single and name.is_capital) and (is_bare or not is_known):
            return stem.letter in habits.FUNCTIONS and not is_bare
        is_usual = stem.letter in habits.FUNCTIONS and not head.is_bold and (not power or not is_bare)
        if is_bare and not is_known and not is_usual and not name.primes:
            return False
        is_product = is_transpose(power) or (is_bare and (bool(power) or not is_known) and not name.primes)
        is_product |= is_bare and not is_usual and not name.primes and len(terms(bracket.row)) > 1
        is_product |= bool(head.args and outer_power) and not is_known and len(terms(bracket.row)) > 1  # F_i (a − b)²
        is_call = (is_known or is_usual or is_single or bool(name.primes)) and not is_product
        if is_call and not is_bare:
            return True
        is_call |= stem.letter == "sigma" and not power and not head.args
        return self.guesses.choose(*words, usually_first=is_call)

    def _moment(self, row: Row, stem: Name) -> Parsed | None:
        """An expectation, a variance or a covariance, each in terms of means."""
        if stem.font == "bb" and stem.letter + "".join(map(letter_of, row[1:3])) in ("Var", "Cov"):  # 𝕍ar
            stem, row = Name(stem.letter + "".join(map(letter_of, row[1:3])), "word"), (row[0], *row[3:])
        kind, bracket = _MOMENTS.get(stem.letter.lower()), bracket_at(row, 1)
        is_square = bracket is not None and bracket.opening == "[" and stem.is_capital and not stem.accents
        is_plain_mean = stem == Name("E") and stem not in self.lexicon.bare and getattr(row[0], "font", "") == "roman"
        if (
            stem == Name("E")
            and bracket
            and not is_square
            and self.lexicon.has_moments
            and stem not in self.lexicon.bare
            and not is_bold(row[0])
            and not marks_in(split(bracket.row, ["|"])[0], [","])
        ):
            is_plain_mean = is_plain_mean or self.guesses.choose("$E$ is an expectation", "$E$ is a function")
        if stem == Name("V") and bracket and self.lexicon.has_moments and stem not in self.lexicon.bare:
            stems = (own for own in map(stem_of, all_nodes(bracket.row)) if own)
            is_random = any(own.letter in habits.RANDOM or "hat" in own.accents for own in stems)
            is_plain_mean = is_random and self.guesses.choose("$V$ is a variance", "$V$ is a function")
        if not kind or len(row) < 2 or not (stem.font in ("bb", "word") or is_square or is_plain_mean):
            return None
        if kind == "mean" and bracket and above(row[1]) and not marks_in(bracket.row, ["|"]):
            where = (f"the power after the bracket of an expectation is {side} it" for side in ("inside", "outside"))
            is_usual = len(terms(bracket.row)) > 1 and not is_transpose(above(row[1]))  # E(X − μ)², but E(X)².
            if is_usual and self.guesses.choose(*where):
                return self._moment((row[0], Bracket("[", row[1:2], span=row[1].span), *row[2:]), stem)
        inside, rest = (bracket.row, row[2:]) if bracket else (row[1:], ())
        event, *given = split(inside, ["|"])
        script, span = below(row[0]), span_of(row[: len(row) - len(rest)])
        if len(halves := split(script, ["|"])) == 2 and not marks_in(script, ["sim"]) and all(halves):  # 𝔼_{y | x}
            script, given = halves[0], given or halves[1:]
        scripts = split(script, [","])
        *outer, script = scripts if kind == "mean" and all(marks_in(each, ["sim"]) for each in scripts) else [script]
        stated = [self._argument(part) for each in given for part in split(each, [","])]
        measure = [self.measure(script, span), *stated]
        # In a model, the k of 𝔼_{k ∼ p}[r_k] runs as that of a sum does.
        drawn = [each[0] for each in scripts if self.lexicon.is_model and each[1:] and is_mark(each[1], "sim")]
        parts = [self.inside(drawn, part) for part in split(event, [","])]
        if len(parts) > 1 + (kind == "covariance"):
            raise Unread("this expectation has too many arguments", span)
        body = parts[0]
        if kind != "mean":
            ends = (parts[0], parts[-1])
            first, second = (node(Op.ADD, p, node(Op.NEGATE, node(Op.MEAN, p, *measure, span=span))) for p in ends)
            body = node(Op.PRODUCT, first, node(Op.TRANSPOSE, second, text="any"))
        tree = node(Op.MEAN, body, *measure, span=span)
        for each in reversed(outer):
            tree = node(Op.MEAN, tree, self.measure(each, span), *stated, span=span)
        tree = self.raised(tree, above(row[0]), row[0])
        return self.with_scripts(tree, row[1]) if bracket else tree, rest

    def measure(self, row: Row, span: Span) -> Tree:
        """What stands under an expectation: x ∼ p as a comparison, and anything else as it is."""
        sides = split(row, ["sim"])
        if len(sides) == 2:
            return node(Op.COMPARE, self.or_unread(sides[0]), self.or_unread(self._law_at(*sides)), text="sim")
        return self.or_unread(row) if row else Tree(Op.NOTHING, span=span)

    def _law_at(self, variable: Row, law: Row) -> Row:
        """The law in a ∼ π(· | s), with its variable put in. In a model, a bare π is the density that it defines."""
        if len(law) == 2 and isinstance(bracket := law[1], Bracket) and bracket.row and is_mark(bracket.row[0], "cdot"):
            return law[0], replace(bracket, row=(*variable, *bracket.row[1:]))
        arguments = self.lexicon.arguments.get(stem_of(law[0]) or Name()) if len(law) == 1 else None
        if self.lexicon.is_model and arguments:
            return *law, Bracket("(", (*variable, *arguments[len(split(arguments, SEPARATORS)[0]) :]), span=law[0].span)
        return law

    def _divergence(self, row: Row, stem: Name) -> Parsed | None:
        """KL(p ‖ q) and D_KL[p ‖ q]; and D(p ‖ q), if those are probabilities."""
        bracket, spelling = bracket_at(row, 1), re.sub(r"\W", "", stem.letter + label(below(row[0]) or above(row[0])))
        if not bracket or spelling.upper() not in ("KL", "DKL", "D"):
            return None
        parts = split(bracket.row, ["||"] if marks_in(bracket.row, ["||"]) else [",", "|"] * (spelling != "D"))
        parts = [each for each in parts if each]
        is_usual = spelling != "D" or all(letter_of(base_of(each[0])) in habits.PROBABILITIES for each in parts)
        if len(parts) != 2 or not is_usual:
            return None
        head = named(DIVERGENCE, span=row[0].span)
        tree = node(Op.CALL, head, *map(self.expression, parts), text=",", span=span_of(row[:2]))
        return self.with_scripts(tree, row[1]), row[2:]


def _is_density(row: Row) -> bool:
    """Whether a row opens with p(x) or with some f(x | y). Q(s, a) is a value."""
    letter, bracket = (stem_of(row[0]) or Name()).letter, bracket_at(row, 1)
    is_probability = letter in habits.PROBABILITIES - habits.VALUE_FUNCTIONS
    return bracket is not None and (is_probability or bool(marks_in(bracket.row, ["|", ";"])))


def _is_a_weight(last: Tree, rest: Row, is_spaced: bool) -> bool:
    r"""Whether a factor stands outside a logarithm: in `\ln x \, p(x)`, and in `\ln \pi(a | s) Q(s, a)`."""
    if last.op is Op.NAME:
        return is_spaced and (isinstance(rest[0], Fraction) or _is_density(rest))
    is_of_a_density = last.op is Op.CALL and last.args[0].name.letter in habits.PROBABILITIES | {"pi"}
    stem = stem_of(rest[0]) or Name()
    is_value = stem.is_capital or (bool(bracket_at(rest, 1)) and stem.letter not in ("pi", "rho"))
    return is_of_a_density and is_value and not _is_density(rest)
