"""Differentiation as a person would show it: one named rule at a time, on the author's own form.

These steps are proposals. The prover checks each of them.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import lru_cache

import sympy as sp

from derivations.algebra.logarithms import split_logs
from derivations.algebra.seams import shown_rule, worked_out
from derivations.algebra.tidy.cost import cost
from derivations.algebra.tidy.letters import anonymous, as_written
from derivations.algebra.tidy.shortest import Tidier
from derivations.kernel.algebraic import is_positive
from derivations.kernel.derivative import apart_from, derivative, name_of
from derivations.kernel.theorem import Theorem
from numeric.terms.binders import REDUCTIONS, free, heads, is_leaf, peel, put, reduction, relation, walk
from numeric.terms.nodes import (
    Array,
    At,
    Call,
    DefiniteIntegral,
    Definition,
    Determinant,
    Expectation,
    Inverse,
    Partial,
    Use,
)
from numeric.terms.substitution import instantiate, replace, unfold

Reason = tuple[str | sp.Basic, ...]


@dataclass(frozen=True)
class Move:
    expression: sp.Expr
    reason: Reason
    theorem: Theorem | None = None
    """Its proof, where finding the move took one."""
    is_cosmetic: bool = False
    """It only shortens the line before."""
    relation: str = "="


@dataclass
class Working:
    """`start = move = move ...`."""

    start: sp.Expr
    moves: list[Move] = field(default_factory=list)

    @property
    def end(self) -> sp.Expr:
        return self.moves[-1].expression if self.moves else self.start

    def add(
        self, expression: sp.Expr, *reason: str | sp.Basic, theorem: Theorem | None = None, is_cosmetic: bool = False
    ) -> None:
        if anonymous(as_written(expression)) != anonymous(self.end):
            self.moves.append(Move(as_written(expression), reason, theorem, is_cosmetic))


def listed(parts: list[Reason], separator: str = "; ") -> Reason:
    return tuple(piece for part in dict.fromkeys(parts) for piece in (separator, *part))[1:]


def mention(definition: Definition) -> sp.Expr:
    return definition(*definition.parameters)


class Differentiator:
    """Works out derivatives. That of each definition is worked once, as a lemma, so deep models stay small."""

    def __init__(self, tidy: Tidier) -> None:
        self.tidy = tidy
        self.lemmas: dict[sp.Expr, Working] = {}
        self.worked: dict[sp.Expr, sp.Expr] = {}

    def work(self, start: sp.Expr) -> Working:
        """Carry out the derivatives in an expression, innermost first."""
        working = Working(start)
        while (inner := _innermost(working.end)) is not None:
            piece = Working(inner)
            if isinstance(inner, At):
                piece.add(worked_out(inner), "set ", sp.Eq(inner.variable, inner.value, evaluate=False))
                piece.add(self.tidy.with_functional_facts(piece.end), "by assumption")
            elif inner in self.worked:
                piece.add(self.worked[inner], "from above")
            else:
                self._differentiate(piece)
            awaited = any(isinstance(part, At) and part.body == inner for part in walk(working.end))
            self.finish(piece, fold=not awaited)
            self.worked[inner] = piece.end
            around = working.end
            working.moves += [
                Move(put(around, {inner: m.expression}), m.reason, None, m.is_cosmetic) for m in piece.moves
            ]
        if not isinstance(start, Partial | At):
            self.finish(working)
        return working

    def finish(self, working: Working, *, fold: bool = True) -> None:
        """Shorten the last line: first without the definitions, and then with them."""
        end = working.end
        plain, folded = self.tidy(end, fold=False), self.tidy(end, fold=fold)
        new = [
            head
            for head in heads(folded)
            if isinstance(head, Definition) and _count(head, folded) > _count(head, plain)
        ]
        if cost(folded) >= cost(plain):
            folded, new = plain, []
        contracting = _deltas(plain) < _deltas(end)
        if contracting or (folded != plain and cost(plain) < 0.8 * cost(end)) or folded == plain:
            working.add(plain, "sum over the deltas" if contracting else "collect terms", is_cosmetic=True)
        named: list[Reason] = [(mention(head),) for head in new]
        working.add(folded, *(("recognise ", *listed(named, ", ")) if named else ("simplify",)), is_cosmetic=True)

    def _differentiate(self, working: Working) -> None:
        variable = working.start.variable
        expr = self._spread(working.start.body, variable)
        if not expr.has(Partial):
            working.moves.append(Move(expr, ("differentiate",)))
        first = True
        while expr.has(Partial):
            reasons: list[Reason] = []
            pending = [part for part in walk(expr) if isinstance(part, Partial)]
            # Lemmas are put in together at the end, where a reader can see them all at once.
            lemmas = [part for part in pending if isinstance(part.body, Use) and part.body.arguments and not first]
            if len(lemmas) < len(pending):
                results = {part: self._rule(part.body, variable, reasons) for part in pending if part not in lemmas}
            else:
                results = {part: self._lemma(part) for part in lemmas}
                names: list[Reason] = [(mention(part.body.definition),) for part in lemmas]
                reasons.append(("derivative of ", *listed(names, ", ")))
            expr = put(expr, results)
            working.moves.append(Move(expr, listed(reasons)))
            first = False

    def _spread(self, body: sp.Expr, variable: sp.Expr) -> sp.Expr:
        """The rules that need no comment: sums of terms, constant factors, and what is plain at a glance."""
        name = name_of(variable)
        if name not in free(body):
            return sp.S.Zero
        if isinstance(body, sp.Add):
            return sp.Add(*(self._spread(term, variable) for term in body.args))
        if _is_plain(body, name):
            return self.tidy(derivative(body, variable), fold=False)
        varying = [factor for factor in sp.Mul.make_args(body) if name in free(factor)]
        if len(varying) < len(sp.Mul.make_args(body)):
            fixed = sp.Mul(*(factor for factor in body.args if factor not in varying))
            return fixed * self._spread(sp.Mul(*varying), variable)
        return Partial(body, variable)

    def _rule(self, body: sp.Expr, variable: sp.Expr, reasons: list[Reason]) -> sp.Expr:
        if isinstance(body, Use):
            reasons.append(("definition of ", mention(body.definition)))
            return self._spread(as_written(self._written_out(body)), variable)
        if isinstance(body, sp.Sum) and (survivor := self._survivor(body, variable)) is not None:
            reasons.append(("only one term depends on ", variable))
            return self._spread(survivor, variable)
        if isinstance(body, sp.log) and (factors := _factors_of(self.tidy.lettered(body, free(variable)).args[0])):
            reasons.append(("the logarithm of a product is a sum",))
            return sp.Add(*(reduction(sp.Sum, self._log_slope(f, variable), *limits) for f, limits in factors))
        if isinstance(body, sp.Product) and is_positive(body.function, self.tidy.given):
            reasons.append(("product rule",))
            return body * self._rule(sp.log(body, evaluate=False), variable, [])
        names = {
            sp.Sum: "term by term",
            sp.Mul: "product rule",
            sp.Product: "product rule",
            sp.Piecewise: "case by case",
            DefiniteIntegral: "differentiate under the integral",
            Inverse: "derivative of an inverse",
            Determinant: "Jacobi's formula",
        }
        reasons.append(("linearity" if isinstance(body, Expectation) else names.get(body.func, "chain rule"),))

        def inner(part: sp.Expr) -> sp.Expr:
            nested = isinstance(body, sp.Sum) and isinstance(part, sp.Sum) and self._survivor(part, variable) is None
            return self._rule(part, variable, reasons) if nested else self._spread(part, variable)

        return shown_rule(body, variable, inner)

    def _log_slope(self, factor: sp.Expr, variable: sp.Expr) -> sp.Expr:
        """f′/f, which is written as the derivative of ln f only where f is known to be positive."""
        if is_positive(factor, self.tidy.given):
            return self._spread(split_logs(sp.log(factor, evaluate=False), self.tidy.given), variable)
        return self._spread(factor, variable) / factor

    def _written_out(self, use: Use) -> sp.Expr:
        if not use.definition.body.has(Partial, At):
            return unfold(use)
        # The last line may recognise this very definition, or another that is still to be worked out.
        lines = (move.expression for move in reversed(self.work(use.definition.body).moves))
        body = next(line for line in lines if not any(_is_circular(use.definition, head) for head in heads(line)))
        return instantiate(use.definition.parameters, body, use.arguments)

    def _lemma(self, claim: Partial) -> sp.Expr:
        if claim not in self.lemmas:
            self.tidy.fold.notice(claim.body, self._written_out(claim.body))
            working = Working(claim)
            self._differentiate(working)
            self.finish(working)
            self.lemmas[claim] = working
        return self.lemmas[claim].end

    def _survivor(self, total: sp.Sum, variable: sp.Expr) -> sp.Expr | None:
        """∂/∂x_i Σ_k f(x_k) = ∂/∂x_i f(x_i), where term k reads no other entry and i is in the range."""
        if not isinstance(variable, sp.Indexed):
            return None
        body, (index, lower, upper) = peel(total)
        body, index = apart_from(variable, body, index)
        for axis, value in enumerate(variable.indices):
            if all(read[axis : axis + 1] == (index,) for read in _reads(body, variable.base)):
                ends = relation(sp.Ge, value, lower), relation(sp.Le, value, upper)
                if all(self.tidy.splitter.holds(end, ()) for end in ends):
                    inner = replace(body, {index: value})
                    deeper = self._survivor(inner, variable) if isinstance(inner, sp.Sum) else None
                    return inner if deeper is None else deeper
        return None


def _factors_of(value: sp.Expr) -> list[tuple[sp.Expr, tuple[sp.Tuple, ...]]]:
    """Each factor with the limits of the product around it; nothing unless some factor is such a product."""
    factors = sp.Mul.make_args(value)
    found = [(f.function, f.limits) if isinstance(f, sp.Product) else (f, ()) for f in factors]
    return found if any(limits for _, limits in found) else []


def _innermost(expr: sp.Expr) -> sp.Expr | None:
    """The first derivative or evaluation that holds no other."""
    operators = (part for part in walk(expr) if isinstance(part, Partial | At))
    return next((part for part in operators if not part.body.has(Partial, At)), None)


def _is_plain(body: sp.Expr, name: sp.Basic) -> bool:
    """Arithmetic on entries and symbols, or an unspecified function of exactly the variable."""
    if isinstance(body, Call):
        varying = [argument for argument in body.arguments if name in free(argument)]
        return all(is_leaf(a) or a.is_Indexed or (isinstance(a, Array) and a.base is not None) for a in varying)
    varying = [part for part in walk(body) if name in free(part) and not is_leaf(part)]
    return len(varying) < 10 and all(isinstance(part, sp.Add | sp.Mul | sp.Pow | sp.Indexed) for part in varying)


@lru_cache(maxsize=1 << 12)
def _reads(expr: sp.Basic, base: sp.IndexedBase) -> frozenset[tuple[sp.Expr | None, ...]]:
    """The subscripts at which an array is read, with None for any that involves an index bound inside."""
    if base not in free(expr):
        return frozenset()
    if isinstance(expr, Use):
        return _reads(unfold(expr), base)
    if isinstance(expr, sp.Indexed) and expr.base == base:
        return frozenset([tuple(expr.indices)])
    reads = frozenset().union(*(_reads(arg, base) for arg in expr.args if not is_leaf(arg)))
    if isinstance(expr, (*REDUCTIONS, Array)):
        own = {limit[0] for limit in expr.args[1:]}
        return frozenset(tuple(None if i is None or own & free(i) else i for i in read) for read in reads)
    return reads


def _count(definition: Definition, expr: sp.Expr) -> int:
    return sum(isinstance(part, Use) and part.definition == definition for part in walk(expr))


def _deltas(expr: sp.Expr) -> int:
    return sum(isinstance(part, sp.KroneckerDelta) for part in walk(expr))


def _is_circular(definition: Definition, other: sp.Basic) -> bool:
    return isinstance(other, Definition) and other.body.has(Partial, At) and other not in heads(definition.body)
