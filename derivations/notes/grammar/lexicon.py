"""How a document uses its letters: which are indices, labels, sizes or functions.

It is read off the layout of the formulas, once, before any of them is parsed.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from derivations.notes import habits
from derivations.notes.grammar.known_functions import known_as
from derivations.notes.grammar.rows import (
    COMPARISONS,
    SEPARATORS,
    above,
    all_nodes,
    all_rows,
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
    split,
    stem_of,
    terms,
)
from derivations.notes.grammar.trees import Name
from derivations.notes.syntax import (
    Big,
    Bracket,
    Fraction,
    Letter,
    Mark,
    Node,
    Number,
    Row,
    Scripted,
    Statement,
    Table,
    Unreadable,
    Word,
)

Family = tuple[Name, bool, int]
"""A letter, whether it is bold, and its number of subscripts."""


@dataclass(frozen=True)
class Lexicon:
    # These hold throughout a file.
    indices: frozenset[str] = habits.INDICES
    sizes: frozenset[str] = frozenset()
    arrays: frozenset[Family] = frozenset()
    """The families whose subscripts run: one of them is summed or shifted."""
    normalised: frozenset[Name] = frozenset()
    """The letters that are read in a sum of exponentials, which covers every entry that could be picked."""
    operands: frozenset[str] = frozenset()
    """The unknown commands that stand somewhere as a whole term, and so are quantities and not operators."""
    has_moments: bool = False
    """Whether it writes a variance, or an expectation such as E[x] or E(X + Y)."""
    # These hold in one section.
    apart: frozenset[tuple[Name, Row]] = frozenset()
    """The subscripts whose numbers are labels, as in a w_0 ∈ ℝ that is declared beside w ∈ ℝᵈ."""
    labels: frozenset[tuple[Name, Row]] = frozenset()
    """The subscripts that stand in a definition, which neither sums them nor has them on its left side."""
    lengths: Mapping[str, str] = field(default_factory=dict)
    """The size up to which an index runs, where a sum does not say."""
    arguments: Mapping[Name, Row] = field(default_factory=dict)
    """Each letter that is surely a function, with the arguments that it first had."""
    functions: frozenset[tuple[Name | None, Row]] = frozenset()
    """The letters that are defined with arguments, each with its subscript."""
    bare: frozenset[Name] = frozenset()
    """The letters that stand with no bracket after them."""
    alone: frozenset[Name] = frozenset()
    """Those that also have no script."""
    raised: frozenset[str] = frozenset()
    """The indices that are written as superscripts."""
    superscripts: frozenset[tuple[Name, str]] = frozenset()
    """Each letter, with each that stands in a superscript on it."""
    layered: frozenset[Name] = frozenset()
    """The letters whose superscripts count layers. Nobody writes a first power."""
    tagged: frozenset[Name] = frozenset()
    """The letters that never stand without one of several letters above them, as x^a, x^p and x^n may; and the
    functions that are defined with one."""
    sets: Mapping[str, Big] = field(default_factory=dict)
    """The label of each set that is summed over, with one such sum."""
    integrated: frozenset[Name | None] = frozenset()
    """The letters after the d of a differential."""
    arrows: frozenset[Name] = frozenset()
    """The letters that are written with the arrow of a vector."""
    primes_transpose: bool = False
    has_differentials: bool = False
    is_model: bool = False
    """A step may leave a part opaque, such as a maximum over an index. A model must work everything out."""


def subscripts(row: Row) -> list[Row]:
    """The separate subscripts in ij, in i,j+1 and in y_n."""
    if len(row) == 1 and isinstance(row[0], Bracket):
        return subscripts(row[0].row)
    if row[1:] and all(isinstance(node, Bracket) and node.opening == "(" for node in row):
        return [node.row for node in row if isinstance(node, Bracket)]
    is_a_multiple = row[1:] and isinstance(row[0], Number) and not _is_one(row[:1])  # 2i is one subscript, and 1i two.
    if is_a_multiple or any(isinstance(node, Mark | Bracket) for node in row):
        return split(row, [","])
    return [(node,) for node in row]


def is_shifted(row: Row) -> bool:
    return bool(row) and bool(letter_of(row[0])) and bool(marks_in(row[1:-1], ("+", "-")))


def of_file(statements: Sequence[Statement]) -> Lexicon:
    indices, sizes, arrays, normalised = set(habits.INDICES), set[str](), set[Family](), set[Name]()
    unclear = set[Family]()  # Those with a subscript such as 2j, which is a pair if others of the letter are.
    for statement in statements:
        nodes = [node for side in statement.sides for node in all_nodes(side)]
        sums = [node for node in nodes if isinstance(node, Big) and node.name != "int"]
        bound = {letter_of(node) for big in sums for node in bound_nodes(big)} - {""}
        indices |= {letter_of(n) for big in sums if big.name in ("sum", "prod") for n in bound_nodes(big)} - {""}
        sizes |= {letter for big in sums for letter in free_letters(big.above)} - bound
        for node in nodes:
            if is_letter(base_of(node), "R") and getattr(base_of(node), "font", "") in ("bb", "bold", "cal"):
                sizes |= free_letters(above(node))
            if (stem := stem_of(node)) and (parts := subscripts(below(node))):
                shifted = {letter_of(part[0]) for part in parts if is_shifted(part)}
                indices |= {letter for letter in shifted if letter.islower()}
                if shifted or any(letter_of(each) in bound for part in parts for each in all_nodes(part)):
                    is_unclear = len(parts[0]) == 2 and isinstance(parts[0][0], Number) and not parts[1:]
                    (unclear if is_unclear else arrays).add((stem, is_bold(node), len(parts)))
        singles = [
            (stem, is_bold(node), below(node)[0]) for node in nodes if (stem := stem_of(node)) and len(below(node)) == 1
        ]
        numbered = {(stem, bold, 1) for stem, bold, script in singles if isinstance(script, Number)}
        arrays |= numbered & {
            (stem, bold, 1) for stem, bold, script in singles if letter_of(script) in ("i", "j", "k", "l")
        }
        normalised.update(stem for side in statement.sides for stem in _normalised(side))
        for whole in _softmaxes(statement):
            normalised.add(stem_of(whole) or Name())
            arrays.update((stem_of(whole) or Name(), bold, len(subscripts(below(whole))) + 1) for bold in (False, True))
    arrays.update([each for each in unclear if (*each[:2], 2) not in arrays], _with_numbered_entries(statements))
    rows = (row for s in statements if s.relations for side in s.sides for row in all_rows(side, subscripts=False))
    uncalled = (node for row in rows for n, node in enumerate(row) if not _has_arguments(row, n))
    variables = {stem.letter for node in uncalled if (stem := stem_of(node)) and stem == Name(stem.letter)}
    indices |= {letter for statement in statements for letter in _paired(statement) if letter not in variables}
    every = [
        row for statement in statements for side in statement.sides for row in all_rows(side, subscripts=False) if row
    ]
    lone = (term[-1] for row in every for term in terms(row) if len(term) == 1 + is_mark(term[0], "+", "-"))
    transposed = (
        node
        for row in every
        for node in row
        if is_transpose(above(node)) or (isinstance(node, Scripted) and node.primes)
    )
    operands = frozenset(
        base.span.text for node in (*lone, *transposed) if isinstance(base := base_of(node), Unreadable)
    )
    has_moments = any(_is_moment(node, row[place + 1 :]) for row in every for place, node in enumerate(row))
    return Lexicon(
        frozenset(indices), frozenset(sizes), frozenset(arrays), frozenset(normalised), operands, has_moments
    )


def _with_numbered_entries(statements: Sequence[Statement]) -> Iterator[Family]:
    """Where matrices are written out, the x₁ and x₂ beside a bold x are its entries. An x₀ may be something else."""
    nodes = [[node for side in statement.sides for node in all_nodes(side)] for statement in statements]
    if any(isinstance(node, Table) and node.kind == "matrix" for own in nodes for node in own):
        forms = [{(stem, is_bold(n), label(below(n))) for n in own if (stem := stem_of(n))} for own in nodes]
        for own in forms:
            for stem in (stem for stem, *form in own if form == [True, ""] and not stem.is_capital):
                if {(stem, False, "1"), (stem, False, "2")} <= own and all((stem, False, "0") not in f for f in forms):
                    yield stem, False, 1


def _has_arguments(row: Row, place: int) -> bool:
    return (bracket := bracket_at(row, place + 1, "(")) is not None and bool(marks_in(bracket.row, SEPARATORS))


def _is_moment(node: Node, rest: Row) -> bool:
    stem = stem_of(node) or Name()
    if stem != Name("E") or not (bracket := bracket_at(rest, 0)):
        return stem.letter.lower() in ("var", "cov")
    is_formula = len(bracket.row) > 1 and not marks_in(bracket.row, SEPARATORS)
    is_random = any(letter_of(base_of(each)) in habits.RANDOM_CAPITALS and not is_bold(each) for each in bracket.row)
    return bool(bracket_at(rest, 0, "[{")) or (is_formula and is_random)


def _paired(statement: Statement) -> set[str]:
    """The small letters that a definition has below its name and below another, as the b of z_b = h_b − c."""
    if (defined := defined_node(statement)) is None or len(below(defined)) > 3:
        return set()
    others = (node for node in all_nodes(statement.sides[1]) if stem_of(node) not in (None, stem_of(defined)))
    letters = set(map(letter_of, below(defined)))
    shared = letters & {
        letter_of(each) for node in others if below(node) != below(defined) or len(letters) < 2 for each in below(node)
    }
    return {letter for letter in shared if len(letter) == 1 and letter.islower()}


def _softmaxes(statement: Statement) -> Iterator[Node]:
    """The p and the z of p = softmax(z). Each is a vector, whatever letter picks an entry."""
    defined, right = defined_node(statement), statement.sides[-1]
    if defined is not None and right and "softmax" in known_as(stem_of(right[0]) or Name()):
        inside = bracket.row if (bracket := bracket_at(right, 1)) else ()
        yield from (each for each in (defined, *inside[: len(inside) == 1]) if stem_of(each))


def _normalised(side: Row) -> Iterator[Name]:
    for row in all_rows(side):
        for place, (big, following) in enumerate(pairwise(row)):
            is_exp = is_letter(base_of(following), "e") or (isinstance(following, Word) and following.text == "exp")
            if isinstance(big, Big) and big.name == "sum" and is_exp:
                own = set(map(letter_of, bound_nodes(big)))
                read = (node for node in all_nodes(row[place + 1 : place + 3]) if own & free_letters(below(node)))
                yield from filter(None, map(stem_of, read))


def of_section(earlier: Lexicon, statements: Sequence[Statement]) -> Lexicon:
    """The lexicon of a section. A function stays one until a section uses its letter by itself."""
    sides = [side for statement in statements for side in statement.sides if statement.relations]
    rows = [row for side in sides for row in all_rows(side, subscripts=False)]
    followed = [(node, row[place + 1 :]) for row in rows for place, node in enumerate(row)]
    bare = frozenset(stem for node, rest in followed if (stem := stem_of(node)) and not bracket_at(rest, 0))
    arguments = {name: row for name, row in earlier.arguments.items() if name not in bare}
    lone = [side for statement in statements for side in statement.sides if not statement.relations]
    arguments |= dict(reversed([call for row in (*rows, *lone) for call in _sure_calls(row)]))
    named = [*filter(None, map(defined_node, statements)), *_variables(rows)]
    after_d = [rest for node, rest in followed if is_letter(node, "d")]
    is_d_a_prefix = all(rest and not isinstance(rest[0], Mark) for rest in after_d) and not any(
        len(row) == 1 and is_letter(row[0], "d") for row in lone
    )
    functions = (
        s.sides[0][0] for s in statements if defined_node(s) and s.sides[0][1:] and len(above(s.sides[0][0])) == 1
    )
    tagged_functions = frozenset(stem_of(node) or Name() for node in functions if letter_of(above(node)[0]))
    raised = frozenset(letter_of(above(node)[0]) for node in named if _is_raised_index(node))
    return replace(
        earlier,
        apart=frozenset(_declared_apart(statements)),
        labels=frozenset(each for statement in statements for each in _labels(statement)),
        lengths={**earlier.lengths, **_unrivalled(set(_divisors(rows))), **dict(_limits(rows))},
        arguments=arguments,
        bare=bare,
        alone=frozenset(stem for node, _ in followed if isinstance(node, Letter) and (stem := stem_of(node))),
        functions=frozenset(
            (stem_of(n), below(n)) for s in statements if (n := defined_node(s)) and _has_parameters(s)
        ),
        raised=(raised | _samples_above(sides)) & (earlier.indices | {"ell", "L"}),
        superscripts=frozenset(
            (stem, letter) for node, _ in followed if (stem := stem_of(node)) for letter in _letters_above(node)
        ),
        layered=frozenset(stem for node, _ in followed if (stem := stem_of(node)) and label(above(node)) in ("0", "1")),
        tagged=_tagged([node for node, _ in followed]) | tagged_functions,
        sets={label(members): big for big, members in _memberships(rows)},
        primes_transpose=any(_is_primed_then_plain(node, rest) for node, rest in followed)
        or _only_left_factors(followed),
        integrated=frozenset(stem_of(rest[0]) for node, rest in followed if rest and is_differential(node)),
        arrows=earlier.arrows | {stem for node, _ in followed if (stem := stem_of(node)) and _has_arrow(node)},
        has_differentials="d" not in earlier.sizes and is_d_a_prefix,
    )


def _has_parameters(definition: Statement) -> bool:
    """Whether its left side has a bracket with no sum in it. The b_1 of b_1 (x − m) = … is a factor."""
    return (bracket := bracket_at(definition.sides[0], 1)) is not None and len(terms(bracket.row)) == 1


def _letters_above(node: Node) -> set[str]:
    return set(map(letter_of, all_nodes(above(node)))) - {""}


def _summed_letters(nodes: Iterable[Node], *operators: str) -> set[str]:
    sums = (big for big in nodes if isinstance(big, Big) and big.name in operators)
    return {letter_of(own) for big in sums for own in bound_nodes(big)} - {""}


def _samples_above(sides: Sequence[Row]) -> set[str]:
    """The n of Σ_n (xⁿ − tⁿ)²: a sum binds it, and it stands nowhere but above several letters."""
    nodes = [node for side in sides for node in all_nodes(side)]
    found = set()
    for letter in _summed_letters(nodes, "sum"):
        raised = [node for node in nodes if stem_of(node) and list(map(letter_of, above(node))) == [letter]]
        sums = [big for big in nodes if isinstance(big, Big) and letter in map(letter_of, bound_nodes(big))]
        is_only_there = sum(letter_of(node) == letter for node in nodes) == len(raised) + len(sums)
        if is_only_there and len(set(map(stem_of, raised))) > 1 and any(below(n) or is_bold(n) for n in raised):
            found.add(letter)
    return found


def _memberships(rows: Iterable[Row]) -> Iterator[tuple[Big, Row]]:
    for big in (node for row in rows for node in row if isinstance(node, Big) and node.name == "sum"):
        if len(sides := split(big.below, ["in"])) == 2 and not marks_in(big.below, SEPARATORS):
            yield big, sides[1]


def _declared_apart(statements: Sequence[Statement]) -> Iterator[tuple[Name, Row]]:
    members = (s.sides for s in statements if [each.text for each in s.relations] == ["in"] and len(s.sides[0]) == 1)
    declared = {(stem, below(node), space) for (node,), space in members if (stem := stem_of(node))}
    for stem, row, space in declared:
        if label(row) == "0" and any(stem == other and (not own or space != its) for other, own, its in declared):
            yield stem, row


def _tagged(nodes: Sequence[Node]) -> frozenset[Name]:
    tags: dict[Name | None, set[str]] = defaultdict(set)
    running = _summed_letters(nodes, "sum", "prod")
    for node in nodes:
        row = above(node)
        if below(node) or row:
            letter = letter_of(row[0]) if len(row) == 1 else ""
            letter = "" if letter in running and not below(node) else letter  # The x^k of a power series.
            tags[stem_of(node)].add(letter if len(letter) == 1 or below(node) else "")  # θ^α is a power.
    own = ((stem, letters - {"T"}) for stem, letters in tags.items() if stem and stem != Name("e"))
    return frozenset(stem for stem, letters in own if len(letters) > 1 and all(letters))


def _is_one(row: Row) -> bool:
    return len(row) == 1 and isinstance(row[0], Number) and row[0].text == "1"


def _is_raised_index(node: Node) -> bool:
    row = above(node)
    is_index = bool(row) and bool(letter_of(row[0])) and (len(row) == 1 or is_shifted(row))
    return is_index and not is_transpose(row) and not is_letter(base_of(node), "e")


def _is_primed_then_plain(node: Node, rest: Row) -> bool:
    """Whether this is X′X or (y − Xβ)′(y − Xβ); or 𝐱′𝛃, since a column cannot multiply a column."""
    if not (isinstance(node, Scripted) and node.primes == 1 and not node.above and rest) or bool(
        getattr(rest[0], "primes", 0)
    ):
        return False
    stem = stem_of(node)
    if node.base == base_of(rest[0]):
        return stem is None or stem.is_capital or is_bold(node)
    return stem is not None and not stem.is_capital and is_bold(node) and is_bold(rest[0]) and not above(rest[0])


def _only_left_factors(followed: Sequence[tuple[Node, Row]]) -> bool:
    """Whether each primed letter stands before another letter, and never without its prime, as the x of x′β does."""
    primed = [(node, rest) for node, rest in followed if stem_of(node) and _has_prime(node)]
    plain = {stem_of(node) for node, _ in followed if not _has_prime(node)}
    are_factors = (
        rest and isinstance(base_of(rest[0]), Letter) and not above(node) and stem_of(node) not in plain
        for node, rest in primed
    )
    return bool(primed) and all(are_factors)


def _has_prime(node: Node) -> bool:
    return isinstance(node, Scripted) and node.primes > 0


def _has_arrow(node: Node) -> bool:
    return isinstance(base := base_of(node), Letter) and base.has_arrow


def _sure_calls(row: Row) -> Iterator[tuple[Name, Row]]:
    """No writer brackets a list, or one symbol, in order to multiply by it."""
    for place, node in enumerate(row):
        if (
            (stem := stem_of(node))
            and (bracket := bracket_at(row, place + 1, "("))
            and not is_differential(node)
            and not (stem == Name("e") and above(node))
        ):
            is_one = (
                len(bracket.row) == 1
                and stem_of(bracket.row[0])
                and not is_transpose(above(row[place + 1]))
                and not below(row[place + 1])
                and not (above(row[place + 1]) and above(bracket.row[0]))
                and not is_transpose(above(bracket.row[0]))
            )
            if is_one or marks_in(bracket.row, SEPARATORS):
                yield stem, bracket.row


def defined_node(statement: Statement) -> Node | None:
    left = statement.sides[0]
    is_equation = bool(statement.relations) and statement.relations[0].text in ("=", ":=")
    is_name = bool(left) and stem_of(left[0]) and (len(left) == 1 or (len(left) == 2 and bracket_at(left, 1)))
    return left[0] if is_equation and is_name else None


def _variables(rows: Iterable[Row]) -> Iterator[Node]:
    for row in rows:
        for node in row:
            if isinstance(node, Fraction) and len(node.bottom) == 2 and is_differential(node.bottom[0]):
                yield node.bottom[1]


def _is_formula(row: Row) -> bool:
    return len(row) > 1 or any(isinstance(node, Table) for node in row)


def _labels(statement: Statement) -> Iterator[tuple[Name, Row]]:
    if (defined := defined_node(statement)) is None or not _is_formula(statement.sides[1]):
        return
    nodes = list(all_nodes(statement.sides[1]))
    if any(is_letter(base_of(node), "partial", "nabla") for node in nodes):
        return
    bound = {letter_of(own) for node in nodes if isinstance(node, Big) for own in bound_nodes(node)}
    known = bound | free_letters(statement.sides[0])
    for node in nodes:
        if (stem := stem_of(node)) and below(node) and not free_letters(below(node)) & known:
            yield stem, below(node)
    if (stem := stem_of(defined)) and not free_letters(below(defined)) & free_letters(statement.sides[1]):
        yield stem, below(defined)


def _unrivalled(lengths: set[tuple[str, str]]) -> dict[str, str]:
    """Beside (1/m) Σ_i, the sum of (1/n) Σ_i does not run to m."""
    counts = Counter(letter for letter, _ in lengths)
    return {letter: size if counts[letter] == 1 else "" for letter, size in lengths}


def _divisors(rows: Iterable[Row]) -> Iterator[tuple[str, str]]:
    """The N of (1/N) Σ_n and of (Σ_n …)/N."""
    for row in rows:
        for place, node in enumerate(row):
            letters = free_letters(node.bottom) if isinstance(node, Fraction) else set()
            if isinstance(node, Fraction) and len(letters) == 1 and letters <= habits.SIZES:
                sums = (big for big in (*node.top[:1], *row[place + 1 : place + 2]) if isinstance(big, Big))
                if len(terms(node.bottom)) == 1:
                    yield from ((letter_of(bound_nodes(big)[0]), min(letters)) for big in sums if bound_nodes(big))


def _limits(rows: Iterable[Row]) -> Iterator[tuple[str, str]]:
    for big in (node for row in rows for node in row if isinstance(node, Big) and node.name in ("sum", "prod")):
        sides = split(big.below, COMPARISONS)
        if len(big.above) == 1 and isinstance(big.above[0], Letter) and all(map(_is_one, sides[1:])):
            yield from ((letter_of(node), big.above[0].name) for node in bound_nodes(big))
