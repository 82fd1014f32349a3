"""The names that `--wrt` and `--of` give, as the model spells them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from derivations.models.concatenation import is_block_of
from derivations.notes.grammar.precedence import parse
from derivations.notes.grammar.rows import below, free_letters, stem_of
from derivations.notes.grammar.trees import Name, Op, Tree, mentions, named
from derivations.notes.judging.wording import plain
from derivations.notes.meaning.recurrence_forms import with_entries_in_time
from derivations.notes.parsing.documents import read_formula
from derivations.notes.parsing.vocabulary import LETTERS
from derivations.notes.problems import Guesses
from derivations.notes.scopes.declarations import Definition, Scope, head_of
from numeric.terms.errors import ModelError

_SPARE_INDICES = "jklmpqrs"


def stems_in(texts: Sequence[str]) -> set[Name]:
    rows = (each.sides[0] for text in texts for each in read_formula(text.strip().strip("$")))
    return {stem for row in rows if row and (stem := stem_of(row[0]))}


def name_in(text: str, option: str, scope: Scope, *, has_indices: bool = False) -> Tree:
    """A name, or a function at its arguments. If it `has_indices`, no letter in its subscript is a label."""
    statements = read_formula(text.strip().strip("$"))
    row = statements[0].sides[0] if len(statements) == 1 and not statements[0].relations else ()
    lexicon = scope.lexicon
    if row and has_indices:
        lexicon = replace(lexicon, indices=lexicon.indices | free_letters(below(row[0])), labels=frozenset())
    tree = parse(row, lexicon, Guesses()) if row else None
    if tree is not None and tree.op is Op.POWER and option == "--wrt":
        raise ModelError(f"cannot differentiate in {text}: name the quantity itself, with no power")
    if tree is None or head_of(tree).op is not Op.NAME:
        raise ModelError(f"{option} needs one name, such as 'w_{{ji}}', but was given {text!r}{_lost_backslash(text)}")
    return tree


def variable_in(text: str, objective: Tree, scope: Scope, definitions: Sequence[Definition]) -> Tree:
    """The variable to differentiate in. `w` stands for the model's own spelling, be that bold or subscripted."""
    every = mentions(*(found.body for found in definitions))
    for has_indices in (False, True):
        asked = with_entries_in_time(head_of(name_in(text, "--wrt", scope, has_indices=has_indices)), scope)
        if spellings := [each for each in every if each.name == asked.name]:
            break
        if spellings := [each for each in every if is_block_of(each.name, asked.name)][:1]:
            asked = replace(asked, name=spellings[0].name)
            break
        entries = asked.name._replace(letter=asked.name.letter.lower())  # The matrix B of the b_ij, or of the bold b_i.
        parts = (each for each in every if each.name == entries and len(each.args) + each.is_bold == 2)
        if spellings := [] if asked.args else list(parts):
            asked = replace(asked, name=entries)
            break
    else:
        raise ModelError(_why_absent(text, asked, every, scope))
    alike = [each for each in spellings if len(each.args) == len(asked.args)]
    if asked.args or (asked.is_bold and alike):
        return replace(asked, text=asked.text or (alike[0].text if alike else ""))
    best = max(spellings, key=lambda each: (each.is_bold, len(each.args), all(i.is_letter for i in each.args)))
    taken = set(objective.loose_indices) | scope.upstream(objective) - frozenset().union(*(t.names for t in every))
    taken.update(*(found.body.names - found.left.names for found in definitions))  # Such as a label that is data.
    indices: list[Tree] = []
    for index in best.args:
        is_own = index.is_letter and index.name.letter in scope.lexicon.indices and index.name not in taken
        spare = (
            next(
                name
                for name in map(Name, _SPARE_INDICES)
                if name not in taken and all(name != each.name for each in every + indices)
            )
            if not is_own
            else index.name
        )
        indices.append(named(spare, span=index.span))
        taken.add(spare)
    return best.with_args(*indices)


def _why_absent(text: str, asked: Tree, every: Sequence[Tree], scope: Scope) -> str:
    if asked.name == asked.name.stem and (labelled := [e.name.latex for e in every if e.name.stem == asked.name]):
        parts = ", ".join(dict.fromkeys(labelled))
        return f"the model has no {text} as a whole, but only {parts}; give each its own --wrt"
    names = (each.name for each in every if each.name.letter not in scope.lexicon.indices or each.args)
    known = ", ".join(dict.fromkeys(plain(f"${name.latex}$") for name in names if name.font != "word"))
    return f"the model does not mention {text}; it has {known}{_lost_backslash(text)}"


def _lost_backslash(text: str) -> str:
    command = "\\" + text.partition("_")[0]
    return f"; a shell drops the backslash of {command} unless it is in single quotes" if command in LETTERS else ""
