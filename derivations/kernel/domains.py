"""What is known to have a value where a claim is made and its facts hold.

Two formulas are shown equal only wherever both are defined. So a proof that brings in a formula of its own must show
that it is defined, or x y = 0 would give x = 0. A fact that holds is defined, and so is the claim.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import product

import sympy as sp

from derivations.kernel.algebraic import NO_ANSWER
from derivations.kernel.derivative import carry_out
from derivations.kernel.normal import binding, integers, powers
from derivations.kernel.normal.convert import Converter, Depth
from derivations.kernel.normal.factors import factorise
from derivations.kernel.normal.facts import Facts
from derivations.kernel.normal.matrix_atoms import DETERMINANT
from derivations.kernel.normal.polynomial import GUARDS, ONE, Atom, Kind, Poly, Trait, ordered
from derivations.kernel.normal.zero import ZeroTest
from derivations.kernel.same_formula import are_one_formula
from derivations.kernel.under_binders import indices_of
from numeric.terms.binders import REDUCTIONS, binds, free, fresh, holds, is_leaf, relation
from numeric.terms.nodes import Array, Call, Determinant, Expectation, Inverse, Partial, Use
from numeric.terms.ranges import declared_range, integer_symbols, quantities
from numeric.terms.substitution import replace, unfold
from numeric.terms.work import TooHard, spend

_TOTAL = (
    *(sp.Add, sp.Mul, sp.Tuple, sp.Rel, sp.Indexed, sp.KroneckerDelta, sp.Max, sp.Min, sp.Abs, sp.sign, sp.floor),
    *(sp.exp, sp.sin, sp.cos, sp.atan, sp.sinh, sp.cosh, sp.tanh, sp.asinh, sp.erf, sp.erfc, Call, Determinant),
)
"""These have a value wherever their arguments do."""


class Domain:
    """The points at which a claim is defined and some facts hold, each for all values of its indices.

    A need is a comparison with zero, or else a part that must have a value. What the claim tells holds only at its own
    indices, so it serves only a question that is asked `here`.
    """

    def __init__(self, claim: sp.Basic, given: Sequence[sp.Basic]) -> None:
        self._roles, self._own = integer_symbols(claim, *given), frozenset(indices_of(claim))
        self._facts = Facts((), Converter(self._roles, Depth.UNFOLDED))
        stated = [fact for fact in given if isinstance(fact, sp.Rel) and not isinstance(fact, sp.Eq)]
        told = [(need, self._own) for need in self._implied(claim, self._own)]
        told += [(need, frozenset()) for fact in given for need in self._implied(fact, ())]
        signs = (need for need, own in told if isinstance(need, sp.Gt | sp.Ge) and own.isdisjoint(free(need)))
        self.signs = tuple(dict.fromkeys([*stated, *(s for s in signs if quantities(s) and not holds(s, Partial))]))
        """Comparisons that hold for all values of their indices."""
        self._facts = Facts(tuple(map(carry_out, self.signs)), Converter(self._roles, Depth.UNFOLDED))
        self._parts: dict[sp.Basic, bool] = {}
        self._known: dict[tuple[Poly, Trait, frozenset[Atom]], None] = {}
        for need, own in [*told, *((fact, frozenset()) for fact in stated if self.is_inhabited(fact))]:
            self._note(need, own)

    def is_inhabited(self, expr: sp.Basic, own: Collection[sp.Basic] = ()) -> bool:
        """Whether each free index, other than these, has a value to take."""
        ranges = (declared_range(index) for index in indices_of(expr) if index not in own)
        return all(self.is_within(ends[0], *ends) for ends in ranges if ends)

    def is_within(self, subscript: sp.Expr, lower: sp.Expr, upper: sp.Expr) -> bool:
        if declared_range(subscript) == (lower, upper):
            return True
        with suppress(TooHard, *NO_ANSWER):
            value, *ends = map(self._facts.convert, (subscript, lower, upper))
            return value.is_integer and all(integers.implies((), gap) for gap in (value - ends[0], ends[1] - value))
        return False

    def operations(self, expr: sp.Basic, *, surely: bool = False) -> Iterator[tuple[sp.Basic, list[sp.Basic] | None]]:
        """The parts that may be evaluated, or that `surely` are, with bound indices made free; each with its needs.

        The needs are None for a part that is not looked into.
        """
        seen, waiting = {expr}, [expr]
        for part in waiting:
            spend(1)
            operands, needs = self._step(part, free(expr) | self._own, surely)
            yield part, needs
            waiting += [operand for operand in operands if operand not in seen]
            seen.update(operands)

    def _step(
        self, part: sp.Basic, taken: frozenset[sp.Basic], surely: bool
    ) -> tuple[Sequence[sp.Basic], list[sp.Basic] | None]:
        if is_leaf(part):
            return (), None if part in (sp.nan, sp.zoo, sp.oo, -sp.oo, sp.I) else []
        if isinstance(part, Use):
            return [unfold(part)], []
        if isinstance(part, (*REDUCTIONS, Array)) and _is_a_box(part):
            letters: dict[sp.Basic, sp.Basic] = {}
            for index, *ends in part.args[1:]:
                letters.setdefault(index, fresh(sp.Idx(index.name, ends), {*taken, *free(part), *letters.values()}))
            is_skipped = surely and not all(self.is_within(limit[1], *limit[1:]) for limit in part.args[1:])
            return () if is_skipped else [replace(part.args[0], letters)], []
        if isinstance(part, sp.log):
            return part.args, [relation(sp.Gt, part.args[0], 0)]
        if isinstance(part, sp.Pow) and part.exp.is_Rational:
            kinds = [sp.Ne] * bool(part.exp < 0) if part.exp.is_Integer else [sp.Gt if part.exp < 0 else sp.Ge]
            return part.args, [relation(kind, part.base, 0) for kind in kinds]
        if isinstance(part, Inverse) and all(self.is_within(i, *part.array.limits[0][1:]) for i in part.indices):
            return part.args, [relation(sp.Ne, Determinant(part.array), 0)]
        if isinstance(part, sp.Mul) and surely and any(isinstance(a, sp.KroneckerDelta) for a in part.args):
            return (), []  # Where the delta is zero, the other factors may be meant not to count.
        if isinstance(part, _TOTAL) or (
            not surely and isinstance(part, sp.Piecewise) and part.args[-1].cond == sp.true
        ):
            return part.args, []
        # The needs of a derivative once carried out are not its own: that of √(x⁴) divides by x.
        return part.args[: 1 if isinstance(part, Partial) else 2 if isinstance(part, sp.Pow) else 0], None

    def needs(self, expr: sp.Basic, *, surely: bool = False) -> list[sp.Basic]:
        found = self.operations(expr, surely=surely)
        return list(dict.fromkeys(need for part, needs in found for need in ([part] if needs is None else needs)))

    def _implied(self, expr: sp.Basic, own: Collection[sp.Basic]) -> list[sp.Basic]:
        is_evaluated = isinstance(expr, sp.Expr | sp.Tuple | sp.Rel) and self.is_inhabited(expr, own)
        return self.needs(expr, surely=True) if is_evaluated else []

    def learn(self, expr: sp.Basic, *, here: bool) -> None:
        """Take it that an expression is defined."""
        own = self._own if here else frozenset()
        for need in self._implied(expr, own):
            self._note(need, own & free(expr))

    def _note(self, need: sp.Basic, own: frozenset[sp.Basic]) -> None:
        if isinstance(need, sp.Expr):
            self._parts[need] = self._parts.get(need, False) or own.isdisjoint(free(need))
        elif isinstance(need, sp.Rel):
            with suppress(TooHard, *NO_ANSWER):
                fixed = frozenset(name for index in own for name in self._facts.convert(index).atoms)
                gap = need.lhs - need.rhs if isinstance(need, sp.Ne) else need.gts - need.lts
                sign = Trait.NONNEGATIVE if isinstance(need, sp.Ge | sp.Le) else Trait.POSITIVE
                for trait in {Trait.NONZERO} if isinstance(need, sp.Ne) else (sign, sign & Trait.NONZERO):
                    pieces = self._pieces(gap, trait, is_known=True) if trait else ()
                    self._known |= dict.fromkeys((piece, trait, fixed & piece.free) for piece in pieces)

    def _pieces(self, expr: sp.Expr, trait: Trait, *, is_known: bool = False) -> list[Poly]:
        """Polynomials that all have the trait exactly where the expression does."""
        poly = self._facts.convert(carry_out(expr))
        coefficient, factors = factorise(poly)
        has_guarded_poles = not poly.kinds.isdisjoint(GUARDS) and any(exponent < 0 for _, exponent in factors)
        if trait is Trait.NONNEGATIVE or not coefficient:
            return [poly]
        # Here the factors may vanish, or have poles, where the whole does not.
        if Kind.FORMAL_LOG in poly.kinds or has_guarded_poles or holds(expr, Partial | sp.Product):
            is_scaled = is_known and isinstance(expr, Determinant) and trait is Trait.NONZERO
            return [poly, *(f for f, _ in factors if is_scaled and getattr(f.sole_atom, "head", 0) is DETERMINANT)]
        if trait is Trait.NONZERO:
            return [factor for factor, _ in factors]
        return [base.args[0] for base in powers.log(poly, self._facts.sign).atoms if base.kind is Kind.LOG]

    def meets(self, need: sp.Basic, *, here: bool = False) -> bool:
        """Whether a need is shown to be met, if those of the parts inside it are."""
        with suppress(TooHard, *NO_ANSWER):
            if isinstance(need, sp.Ne | sp.Gt | sp.Ge):
                trait = {"!=": Trait.NONZERO, ">": Trait.POSITIVE, ">=": Trait.NONNEGATIVE}[need.rel_op]
                return self._has(need.lhs - need.rhs, trait, here)
            if isinstance(need, sp.Pow) and (need.exp.is_integer and need.exp.is_nonnegative):
                return True
            if isinstance(need, sp.Pow) and self._has(need.base, Trait.POSITIVE, here):
                return True
            if isinstance(need, Expectation) and not self.needs(sp.Tuple(*need.args)):
                return True
            parts = (part for part, is_general in self._parts.items() if here or is_general)
            return need == sp.true or any(are_one_formula(need, part) for part in parts)
        return False

    def _has(self, expr: sp.Expr, trait: Trait, here: bool) -> bool:
        sides = (expr, -expr) if trait is Trait.NONZERO else (expr,)
        if any(trait in self._facts.convert.written_sign(carry_out(side), {}) for side in sides):
            return True
        if trait is Trait.NONZERO and isinstance(expr, sp.Mul) and all(self._has(a, trait, here) for a in expr.args):
            return True
        if all(self._is_known(piece, trait, here) for piece in self._pieces(expr, trait)):
            return True
        return trait is Trait.NONNEGATIVE and self._has(expr, Trait.POSITIVE, here)

    def _is_known(self, poly: Poly, trait: Trait, here: bool) -> bool:
        sides = (poly, -poly) if trait is Trait.NONZERO else (poly,)
        if any(trait in self._sign(side) for side in sides):
            return True
        if trait is Trait.NONZERO and poly.is_integer and ZeroTest(self._facts, thorough=False)(integers.zero(poly)):
            return True
        targets = ordered(integers.indices_in(poly))
        for known, known_trait, fixed in self._known:
            if known_trait is trait and known.kinds == poly.kinds and (here or not fixed):
                variables = ordered(integers.indices_in(known) - fixed)
                for values in product(*([i.poly for i in targets if i.args == v.args] for v in variables)):
                    spend(1)
                    if binding.substitute(known, dict(zip(variables, values, strict=True))) in sides:
                        return True
        return False

    def _sign(self, poly: Poly) -> Trait:
        """The sign that the facts give, also to a sum of terms that have one."""
        if (base := poly.sole_atom) is None or base.kind is not Kind.SUM:
            return self._facts.sign(poly)
        indices, body = binding.opened(base)
        is_full = binding.has_terms(indices, body.atoms) == ONE
        return self._facts.sign(poly) | self._facts.sign(body) & (Trait.POSITIVE if is_full else Trait.NONNEGATIVE)


def _is_a_box(binder: sp.Basic) -> bool:
    """Whether no limit depends on an index."""
    ends = sp.Tuple(*(limit[1:] for limit in binder.args[1:]))
    return not indices_of(ends) and free(ends).isdisjoint(binds(binder))
