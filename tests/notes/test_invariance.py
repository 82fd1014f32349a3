"""No verdict depends on the choice of letters, on idle prose, on redundant brackets, or on where a file is cut."""

import re
from collections import defaultdict
from itertools import pairwise
from string import ascii_lowercase, ascii_uppercase

from hypothesis import assume, given

from derivations.notes import habits
from derivations.notes.grammar.rows import all_nodes, base_of, bound_nodes, is_differential
from derivations.notes.grammar.trees import Op
from derivations.notes.parsing.documents import read_text
from derivations.notes.scopes.declarations import Step
from derivations.notes.scopes.outline import Outline
from derivations.notes.steps import check_blocks, check_part
from derivations.notes.syntax import Big, Directive, Formula, Fraction, Heading, Letter
from tests.algebra.properties import RANDOMS, examples
from tests.notes.test_cases import CASES

NOTES = [f"{case['context']}\n\n{case[side]}\n" for case in CASES for side in ("right", "wrong") if side in case]
GREEK = ["alpha", "beta", "gamma", "eta", "kappa", "lambda", "mu", "nu", "rho", "tau", "theta", "xi", "phi", "psi"]
ALPHABETS = (list(ascii_lowercase), list(ascii_uppercase), GREEK)
HABITS = [table for table in vars(habits).values() if isinstance(table, frozenset)]
NOTATION = set("deoEIORT")
"""These letters also write a differential, Euler's number, a remainder, a mean, a unit, the reals or a transpose."""
IDLE = ["This is a well-known story.", "The reader may enjoy a short pause.", "Many textbooks cover the topic."]
TOKEN = re.compile(r"\\[A-Za-z]+|.")
SENTENCE_END = re.compile(r"[.。](\s*(\$\$|\\\]))?(?=\n\n|\s+[A-Z])")


def verdicts(note):
    return [finding.verdict for finding in check_blocks(read_text(note))]


def edited(note, edits):
    """Each edit is a start, an end, and the text to put there."""
    for start, end, text in sorted(edits, reverse=True):
        note = note[:start] + text + note[end:]
    return note


def formulas(note):
    return [block for block in read_text(note) if isinstance(block, Formula | Directive)]


def nodes(note):
    statements = (statement for block in formulas(note) for statement in block.statements)
    rows = (row for statement in statements for row in (*statement.sides, *statement.remarks))
    return [base_of(node) for row in rows for node in all_nodes(row)]


def spelled(letter):
    return letter if len(letter) == 1 else "\\" + letter


def places_of_letters(note):
    """Where each letter is typed. One that some macro hides is left out."""
    places, hidden = defaultdict(set), set()
    for node in nodes(note):
        if isinstance(node, Letter) and node.font in ("", "bold"):
            tokens = TOKEN.finditer(note, node.span.start, node.span.end)
            found = {token.span() for token in tokens if token[0] == spelled(node.name)}
            places[node.name] |= found
            hidden |= set() if found else {node.name}
    return {letter: found for letter, found in places.items() if letter not in hidden}


def alike(letter, is_summed):
    """The letters of the same kind: any index for one that is summed, and else those with the same habits."""
    if is_summed and letter in habits.INDICES:
        return sorted(habits.INDICES)
    alphabet = next((each for each in ALPHABETS if letter in each), [])
    return [other for other in alphabet if all((letter in table) == (other in table) for table in HABITS)]


def with_other_letters(note, random):
    """A letter whose other case is in the note stays, since X may hold the x_i, and n run up to N."""
    parts = nodes(note)
    used = {node.name for node in parts if isinstance(node, Letter)}
    sums = (node for node in parts if isinstance(node, Big) and node.name in ("sum", "prod"))
    summed = {node.name for big in sums for node in bound_nodes(big) if isinstance(node, Letter)}
    taken, edits = {letter.lower() for letter in used}, []
    for letter, places in places_of_letters(note).items():
        others = [new for new in alike(letter, letter in summed) if new.lower() not in taken and new not in NOTATION]
        if others and letter not in NOTATION and letter.swapcase() not in used:
            new = random.choice(others)
            taken.add(new.lower())
            edits += [(start, end, spelled(new)) for start, end in places]
    return edited(note, edits)


def with_idle_prose(note, random):
    spans = [block.span for block in formulas(note)]
    ends = [found.end() for found in SENTENCE_END.finditer(note)]
    places = {0, len(note), *(end for end in ends if not any(span.start < end < span.end for span in spans))}
    return edited(note, [(place, place, f"\n\n{random.choice(IDLE)}\n\n") for place in places])


def terms_of(side):
    """The nodes of each term. The span of a tree may leave out a bracket, and that of a node does not."""
    for term in side.tree.args if side.tree.op is Op.ADD and len(side.row) > 1 else ():
        span = (term.args[0] if term.op is Op.NEGATE else term).span
        yield [node for node in side.row if node.span.start < span.end and span.start < node.span.end]


def numerators_of(side, note):
    for node in all_nodes(side.row):
        is_ratio = isinstance(node, Fraction) and node.top and node.bottom and not is_differential(node.bottom[0])
        if is_ratio and note[: node.top[0].span.start].rstrip().endswith("{"):
            yield node.top


def bracket_places(note):
    """The start and the end of each side, term and numerator that is typed out within one cell of one line."""
    steps = (step for _, step in Outline(read_text(note)).steps() if isinstance(step, Step))
    sides = [side for step in steps for side in (step.left, step.right)]
    rows = [row for side in sides for row in (side.row, *terms_of(side), *numerators_of(side, note)) if row]
    places = {(row[0].span.start, row[-1].span.end) for row in rows}
    return sorted(place for place in places if is_whole(note[slice(*place)]))


def is_whole(text):
    return text.count("{") == text.count("}") and not re.search(r"&|\\\\|\$", text)


def with_brackets(note, random):
    places = bracket_places(note)
    assume(places)
    start, end = random.choice(places)
    opening, closing = random.choice([("(", ")"), (r"\left(", r"\right)")])
    return edited(note, [(start, start, opening), (end, end, closing)])


def assert_same_verdicts(change, random):
    note = random.choice(NOTES)
    changed = change(note, random)
    assume(changed != note)
    assert verdicts(changed) == verdicts(note), f"{note}\nbecame\n\n{changed}"


@examples(25)
@given(RANDOMS)
def test_renaming_letters_within_their_kind_changes_no_verdict(random):
    assert_same_verdicts(with_other_letters, random)


@examples(25)
@given(RANDOMS)
def test_idle_prose_changes_no_verdict(random):
    assert_same_verdicts(with_idle_prose, random)


@examples(25)
@given(RANDOMS)
def test_redundant_brackets_change_no_verdict(random):
    assert_same_verdicts(with_brackets, random)


@examples(25)
@given(RANDOMS)
def test_checking_in_parts_changes_no_finding(random):
    # Neighbouring notes share their letters, so a later one meets what an earlier one has defined.
    first = random.randrange(len(NOTES))
    notes = [NOTES[first], *random.sample(NOTES[max(first - 3, 0) : first + 4], 2)]
    document = "\n".join(f"{'#' * random.randint(1, 2)} Part {n}\n\n{note}" for n, note in enumerate(notes, 1))
    blocks = read_text(document)
    cuts = [place for place, block in enumerate(blocks) if isinstance(block, Heading)]
    parts = [range(*ends) for ends in pairwise([0, *cuts[1:], len(blocks)])]
    assert [finding for part in parts for finding in check_part(blocks, part)] == check_blocks(blocks), document
