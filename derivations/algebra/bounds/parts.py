"""Moves that take a margin apart: term by term under its sums, case by case, or by a bound that is known."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice, product

import sympy as sp

from derivations.algebra.bounds import forms
from derivations.algebra.bounds.forms import LINEAR, atoms_of, factors_of, opened, terms_of
from derivations.kernel.derivative import carry_out
from derivations.kernel.order.certificates import Move
from derivations.kernel.order.lemmas import ByCases, Summed
from derivations.kernel.order.setting import SCALAR, Setting, body_at, extent, with_body
from derivations.kernel.under_binders import indices_of, is_about_entries
from numeric.terms.binders import free, guarded, put, relation, walk
from numeric.terms.ranges import declared_range
from numeric.terms.substitution import replace, unfold_all, values_for

_MOST_INSTANCES = 6


def term_by_term(expr: sp.Expr, setting: Setting) -> Iterator[Move]:
    """Compare the bodies of sums. The terms outside them may be shared out evenly, or by weights that sum to one."""
    for summed, rest in forms.linear_terms(expr):
        first = summed.terms[0][1]
        if rest != 0:
            even = with_body(first, opened(first)[1], sp.S.One), forms.size_of(first, setting)
            totals = (fact.args for fact in setting.given if isinstance(fact, sp.Eq) and isinstance(fact.lhs, LINEAR))
            own = ((each, each) for _, each in summed.terms if free(each) and expr.count(each) > 1)
            for weights, total in (*(each for each in totals if extent(each[0]) == extent(first)), even, *own):
                counted = sp.Add(*(term for term in terms_of(rest) if total in factors_of(term)))
                for shared in (each for each in dict.fromkeys([rest, counted]) if 0 not in (each, total)):
                    yield [[Summed((*summed.terms, (forms.cancelled(shared / total), weights)))], [rest - shared]]
        yield [[summed], [rest]]


def by_one_term(expr: sp.Expr) -> Iterator[Move]:
    """A sum is at least any one of its terms, or all but the first or the last."""
    for term in terms_of(expr):
        for total in (factor for factor in factors_of(term) if isinstance(factor, sp.Sum)):
            (body, index), (_, lower, upper) = opened(total), extent(total)
            entries = (part for part in walk(expr) if isinstance(part, sp.Indexed))
            places = (each for entry in entries for each in entry.indices if free(each) <= free(expr))
            for place in list(dict.fromkeys(places))[:2] if index not in free(expr) else ():
                others = with_body(total, index, guarded(body, relation(sp.Ne, index, place)))
                yield [[term / total, others], [expr - term + term / total * body_at(total, place)]]
            for other in (
                each for each in atoms_of(expr) if isinstance(each, sp.Sum) and extent(each) != extent(total)
            ):
                _, first, last = extent(other)
                if ((first - lower).is_Integer and (upper - last).is_Integer) or first == lower or last == upper:
                    outside = relation(sp.Lt, index, first) | relation(sp.Gt, index, last)
                    others, kept = with_body(total, index, guarded(body, outside)), with_body(other, index, body)
                    yield [[term / total, others], [expr - term + term / total * kept]]


def by_cases(expr: sp.Expr) -> Iterator[Move]:
    """On the innermost absolute value, maximum or condition that is under no binder."""
    parts = [expr]
    for part in parts:
        parts += sp.ordered(part.args) if isinstance(part, SCALAR) else ()
    pieces = [part for part in parts if isinstance(part, sp.Abs | sp.Max | sp.Min | sp.Piecewise | sp.KroneckerDelta)]
    yield from ([[ByCases(expr, part)]] for part in pieces[-1:])


def by_known_bounds(expr: sp.Expr, setting: Setting) -> Iterator[Move]:
    """Put its bound for one part of the margin."""
    atoms = atoms_of(expr)
    for margin in _known_margins(expr, setting):
        both = forms.alike(sp.Tuple(expr, forms.multiplied_out(margin)))
        for term in terms_of(both[1]):
            for atom in (each for each in factors_of(term) if each in atoms and not (both[1] - term).has(each)):
                rest = forms.multiplied_out(put(both[0], {atom: (term - both[1]) / (term / atom)}))
                factor = _quotient(both[0] - rest, both[1])
                yield from [[[margin, factor], [rest]]] * (1 / both[1] not in factors_of(factor) or expr.has(1 / atom))


def _quotient(whole: sp.Expr, divisor: sp.Expr) -> sp.Expr:
    """The square of a root has lost its root, so that has to be put back before it can cancel."""
    roots = (atom for atom in atoms_of(divisor) if atom.is_Pow and atom.exp == sp.S.Half)
    letters = {root: sp.Dummy(positive=True) for root in roots}
    hidden = {**letters, **{root.base: letter**2 for root, letter in letters.items()}}
    return put(forms.cancelled(put(whole / divisor, hidden)), {letter: root for root, letter in letters.items()})


def _known_margins(expr: sp.Expr, setting: Setting) -> Iterator[sp.Expr]:
    stated = [fact for fact in setting.given if isinstance(fact, sp.Gt | sp.Ge | sp.Lt | sp.Le)]
    entries = (part for part in walk(expr) if isinstance(part, sp.Indexed))
    places = [*indices_of(expr), *(each for entry in entries for each in entry.indices if free(each) <= free(expr))]
    found = [margin for margin, _ in reversed(setting.margins_for(expr)) if set(indices_of(margin)) <= free(expr)]
    for fact in filter(is_about_entries, stated):
        margin = carry_out(unfold_all(fact.gts - fact.lts))
        indices = indices_of(margin)
        choices = product(dict.fromkeys(places), repeat=len(indices))
        found += [replace(margin, dict(zip(indices, each, strict=True))) for each in islice(choices, _MOST_INSTANCES)]
    for margin in dict.fromkeys(found):
        yield margin
        for size in (term for term in terms_of(margin) if isinstance(-term, sp.Abs)):
            yield from (margin - size + side * (-size).args[0] for side in (1, -1))


def with_given_values(expr: sp.Expr, setting: Setting) -> sp.Expr:
    """With what the given equations say of a symbol, an array or a whole sum put in."""
    for fact in (unfold_all(each) for each in setting.given if isinstance(each, sp.Eq)):
        old, new = map(carry_out, fact.args)
        is_name = isinstance(old, sp.Symbol) or (isinstance(old, sp.Indexed) and all(map(declared_range, old.indices)))
        if is_name and (old.base if isinstance(old, sp.Indexed) else old) not in free(new):
            expr = replace(expr, values_for([(old, new)]))
        elif isinstance(old, LINEAR) or not is_name:
            both = forms.alike(sp.Tuple(old, expr))
            expr = put(both[1], {both[0]: new})
    return expr
