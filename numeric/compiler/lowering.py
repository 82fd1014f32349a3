"""From SymPy to the graph, with one case for each kind of node. The formula keeps the form in which it was written."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import permutations
from typing import NamedTuple, TypeAlias

import sympy as sp

from numeric.compiler.axes import declared_axis, show_axis
from numeric.compiler.faults import Fault, checked
from numeric.compiler.graph import Graph, Value, source_of, terms_of
from numeric.compiler.linear_algebra import determinant, sign_and_logarithm
from numeric.compiler.signature import Output, Signature
from numeric.compiler.spans import Axis, Facts, Index, Size, facts_of, hull, position_of, proves, run_between
from numeric.compiler.unknowns import Formula, Slot, Unknowns
from numeric.compiler.whole_numbers import WholeNumbers
from numeric.terms.binders import REDUCTIONS, Limit, free, parameter_name, peel, reduction, walk
from numeric.terms.errors import ModelError
from numeric.terms.functions import FUNCTIONS
from numeric.terms.nodes import Array, Call, Determinant, Inverse, Use
from numeric.terms.ranges import limit_of

_NUMPY = {
    sp.Max: "maximum",
    sp.Min: "minimum",
    sp.polygamma: "special.polygamma",
    sp.And: "logical_and",
    sp.Or: "logical_or",
}
_OWN = {sp.gamma: "_gamma", sp.loggamma: "_log_gamma"}
"""SciPy's versions of these give a number at some places where there is none."""
_COMPARISONS = {
    sp.KroneckerDelta: "equal",
    sp.Eq: "equal",
    sp.Ne: "not_equal",
    sp.Lt: "less",
    sp.Le: "less_equal",
    sp.Gt: "greater",
    sp.Ge: "greater_equal",
}


class Table(NamedTuple):
    """A whole array: a value, and the indices that are its axes."""

    value: Value
    axes: tuple[Index, ...]


class Calling(NamedTuple):
    """The data of a `call` node. Its bound indices are the axes of the arguments, one after another."""

    slot: Slot
    ranks: tuple[int, ...]
    integers: tuple[bool, ...]


Meaning: TypeAlias = sp.Expr | Value | Table
"""What a name stands for. An expression in indices and sizes stays symbolic, so that its range is known."""


@dataclass(frozen=True)
class Scope:
    known: Mapping[sp.Basic, Meaning]
    facts: Facts = ()
    lowered: dict[sp.Basic, Value] = field(default_factory=dict)

    def inside(self, known: Mapping[sp.Basic, Meaning], facts: Facts = ()) -> Scope:
        return Scope({**self.known, **known}, self.facts + facts) if known or facts else self


class Lowering:
    def __init__(self, graph: Graph, signature: Signature, unknowns: Unknowns) -> None:
        self.graph, self.signature, self.unknowns = graph, signature, unknowns
        passed = {size: name for name, size in signature.sizes.items() if name in signature.arguments}
        self.whole_numbers = WholeNumbers(graph, passed)
        self._labels = {size for size, name in passed.items() if name not in {*signature.counts, *signature.ranges}}
        self._shared: dict[Hashable, tuple[Value, list[Index]]] = {}
        known: dict[sp.Basic, Meaning] = dict(signature.sizes)
        for argument in signature.arguments:
            if argument not in known:
                axes = tuple(map(Index.over, signature.axes.get(argument, ())))
                value = graph.make("input", data=argument, own=axes)
                known[argument] = Table(value, axes) if isinstance(argument, sp.IndexedBase) else value
        self._arguments = Scope(known)

    def output(self, output: Output) -> Table:
        indices = {index: Index.over(output.ranges[index]) for index in output.indices}
        return Table(self.lower(output.expr, self._arguments.inside(indices)), tuple(indices.values()))

    def lower(self, expr: sp.Basic, scope: Scope) -> Value:
        if expr not in scope.lowered:
            share = isinstance(expr, REDUCTIONS) and not scope.facts
            scope.lowered[expr] = self._once(expr, scope.known) if share else self._lower(expr, scope)
        return scope.lowered[expr]

    def _lower(self, expr: sp.Basic, scope: Scope) -> Value:
        graph = self.graph
        if _is_constant(expr):
            return graph.constant(expr)
        if isinstance(expr, Size):
            return graph.size(expr)
        if isinstance(expr, Index):
            return graph.total(graph.offset(expr), graph.size(expr.axis.lower))
        if isinstance(expr, sp.Symbol | sp.Idx):
            if expr not in scope.known:
                raise ModelError(self.signature.missing(str(expr)))
            return self._value(scope.known[expr])
        if isinstance(expr, sp.Indexed):
            return self._entry(expr, scope)
        if isinstance(expr, REDUCTIONS):
            return self._reduction(expr, scope)
        if isinstance(expr, sp.Piecewise):
            return self._piecewise(expr.args, scope)
        if isinstance(expr, Use):
            return self._use(expr, scope)
        if isinstance(expr, Inverse | Determinant):
            return self._of_matrix(expr, scope)
        if isinstance(expr, Call):
            return self._call(expr, scope)
        if expr.func in _COMPARISONS:
            return self._comparison(expr, scope)
        if isinstance(expr, sp.Mul) or (isinstance(expr, sp.Pow) and expr.exp.is_Rational):
            powers = [f.args if f.is_Pow and f.exp.is_Rational else (f, 1) for f in sp.Mul.make_args(expr)]
            return graph.mul([(self.lower(base, scope), power) for base, power in powers])
        if isinstance(expr, sp.IndexedBase | Array):
            raise ModelError(f"{expr} is a whole array, and needs its indices")
        return self._operation(expr, [self.lower(part, scope) for part in expr.args])

    def _operation(self, expr: sp.Basic, args: Sequence[Value]) -> Value:
        graph = self.graph
        if isinstance(expr, sp.Add):
            return graph.total(*args)
        if isinstance(expr, sp.Pow):
            alternates = expr.base.is_negative  # The sign then jumps with the parity of the exponent.
            return graph.apply("power", args[0], self.whole_numbers.operand(args[1], expr) if alternates else args[1])
        if isinstance(expr, sp.Mod):
            return self.whole_numbers.remainder(args[0], args[1], expr)
        if isinstance(expr, sp.floor):
            return graph.apply("floor", self.whole_numbers.operand(args[0], expr))
        if isinstance(expr, sp.factorial):
            return graph.apply("_gamma", graph.total(args[0], graph.one))
        if isinstance(expr, sp.binomial):
            return graph.apply("_binomial", *args, graph.add(terms_of(graph.minus(*args), lambda node: True)))
        if isinstance(expr, sp.Not):
            return graph.apply("logical_not", *args)
        if expr in (sp.true, sp.false):
            return graph.apply("equal", graph.one, graph.one if expr else graph.zero)
        if expr.func in FUNCTIONS:
            return graph.apply(_OWN.get(expr.func, FUNCTIONS[expr.func].numpy), *args)
        if expr.func in _NUMPY:
            return reduce(lambda left, right: graph.apply(_NUMPY[expr.func], left, right), args)
        raise ModelError(f"cannot compile {expr}")

    def _comparison(self, expr: sp.Basic, scope: Scope) -> Value:
        graph, function, is_delta = self.graph, _COMPARISONS[expr.func], isinstance(expr, sp.KroneckerDelta)
        sides = [self.lower(side, scope) for side in expr.args]
        holds = self.whole_numbers.compared(function, sides, expr, whole=is_delta)
        if function in ("equal", "not_equal") and (matched := self._matched(expr, scope)):
            holds = graph.apply(function, *matched)
        return graph.apply("where", holds, graph.one, graph.zero) if is_delta else holds

    def _matched(self, equation: sp.Basic, scope: Scope) -> tuple[Value, Value] | None:
        """The sides of y = k + c, with y marked as a label, if it is data and k is an index."""
        graph, (shift, rest) = self.graph, (equation.args[0] - equation.args[1]).as_coeff_Add()
        terms = rest.as_coefficients_dict()
        if sorted(terms.values()) != [-1, 1] or not shift.is_Integer:
            return None
        for data, index in permutations(terms):
            running = scope.known.get(index)
            if not isinstance(running, Index):
                continue
            label, shift = self.lower(data, scope), shift * terms[index]
            source = source_of(label.node)
            if (source.op == "input" or source.data in self._labels) and not label.uses([running]):
                axis = declared_axis(index, scope.known) or running.axis
                axis = Axis(axis.lower + shift, axis.upper + shift)
                name = source.data.name
                fault = Fault(
                    f"{name} is matched with {index + shift}, which runs over {show_axis(axis)}, but holds", True
                )
                marked = graph.make("label", [label, graph.size(axis.lower), graph.size(axis.length)], fault)
                return marked, self._value(running + shift)
            break
        return None

    def _meaning(self, expr: sp.Expr, scope: Scope) -> Meaning:
        if isinstance(expr, Array):
            axes = [self._fixed_index(limit, scope) for limit in expr.limits]
            return Table(self.lower(expr.body, scope.inside(dict(zip(expr.indices, axes, strict=True)))), tuple(axes))
        position = position_of(expr, scope.known)
        return self.lower(expr, scope) if position is None else position

    def _value(self, meaning: Meaning) -> Value:
        return meaning if isinstance(meaning, Value) else self.lower(meaning, self._arguments)

    def _fixed_index(self, limit: Limit, scope: Scope) -> Index:
        variable, lower, upper = limit
        index, facts = run_between(position_of(lower, scope.known), position_of(upper, scope.known), None)
        if facts or not index.axis.finite:
            raise ModelError(f"the range of {variable}, from {lower} to {upper}, must be made of sizes")
        return index

    def _once(self, expr: sp.Basic, known: Mapping[sp.Basic, Meaning]) -> Value:
        """Lower a sum or a definition's body only once for all places that differ just in their indices."""
        numbers: dict[Index, int] = {}

        def pattern(meaning: Meaning | None) -> Hashable:
            if isinstance(meaning, Table):
                return pattern(meaning.value), *map(pattern, meaning.axes)
            if isinstance(meaning, Value):
                return meaning.node, *map(pattern, meaning.indices)
            if isinstance(meaning, Index):
                return numbers.setdefault(meaning, len(numbers)), meaning.axis
            return (meaning.func, *map(pattern, meaning.args)) if meaning is not None and meaning.args else meaning

        key = expr, tuple((name, pattern(known.get(name))) for name in sorted(free(expr), key=hash))
        if key not in self._shared:
            self._shared[key] = self._lower(expr, Scope(known)), list(numbers)
        value, indices = self._shared[key]
        return value.renamed(dict(zip(indices, numbers, strict=True)))

    def _entry(self, entry: sp.Indexed, scope: Scope) -> Value:
        table = scope.known.get(entry.base)
        if not isinstance(table, Table):
            raise ModelError(self.signature.missing(str(entry.base)))
        if len(table.axes) != len(entry.indices):
            raise ModelError(f"{entry.base} has {len(table.axes)} axes, but is read as {entry}")
        return self._read(table, [self._meaning(index, scope) for index in entry.indices], scope, entry)

    def _read(self, table: Table, subscripts: Sequence[Meaning], scope: Scope, entry: sp.Expr) -> Value:
        """A view where the subscripts are evenly spaced and known to be in range, and otherwise a checked gather."""
        graph = self.graph
        axes = [Index.over(index.axis) for index in table.axes]
        value = table.value.renamed(dict(zip(table.axes, axes, strict=True)))
        offsets: dict[Index, Value] = {}
        for index, subscript in zip(axes, subscripts, strict=True):
            axis = index.axis
            if index not in value.indices:
                continue
            if isinstance(subscript, sp.Expr) and subscript.is_integer:
                if view := self._view(value, index, subscript):
                    value = view
                    continue
                if axis.holds(subscript, scope.facts):
                    offsets[index] = self.whole_numbers.operand(self._value(subscript - axis.lower), entry)
                    continue
            place = self.whole_numbers.operand(self._value(subscript), entry)
            offset = graph.minus(place, graph.size(axis.lower))
            fault = Fault(f"{entry} reads outside the array: that axis holds the integers {show_axis(axis)}, and not")
            outside = graph.apply("_outside", offset, graph.size(axis.length))
            offsets[index] = checked(graph, offset, fault, fails=outside, shown=place)
        return graph.gather(value, offsets)

    def _view(self, value: Value, index: Index, subscript: sp.Expr) -> Value | None:
        running = list(subscript.atoms(Index))
        if len(running) > 1 or value.uses(running):
            return None
        if isinstance(subscript, Index) and subscript.axis == index.axis:
            return value.renamed({index: subscript})
        step = sp.expand(subscript).coeff(running[0]) if running else sp.S.Zero
        start = sp.expand(subscript - sum(step * (each - each.axis.lower) for each in running)) - index.axis.lower
        if start.has(Index) or not step.is_Integer or (running and step == 0) or not index.axis.holds(subscript):
            return None
        return self.graph.make("slice", [value], (start, step), [index], running)

    def _reduction(self, expr: sp.Expr, scope: Scope) -> Value:
        """Limits that move become a condition, inside a reduction over all that they can reach."""
        graph, adding = self.graph, isinstance(expr, sp.Sum)
        body, (variable, lower, upper) = peel(expr)
        if adding and (terms := _apart_by_inverse(expr)):
            return graph.total(*(self.lower(term, scope) for term in terms))
        first, last = position_of(lower, scope.known), position_of(upper, scope.known)
        if any(end is not None and end.is_number and not end.is_integer for end in (first, last)):
            raise ModelError(f"the limits of {variable}, {lower} and {upper}, must be integers")
        start = sp.S.Zero
        if first is not None and last is not None and first.has(Index) and not (last - first).has(Index):
            start, first, last = first, sp.S.Zero, last - first  # A sliding window needs only its own width.
        index, facts = run_between(first, last, declared_axis(variable, scope.known))
        if not index.axis.finite:
            raise ModelError(f"cannot bound {variable} from {lower} to {upper}; declare it as an Idx with a range")
        conditions = [self._satisfies(index, fact, expr.args[-1]) for fact in facts]
        for position, limit, is_upper in ((first, lower, False), (last, upper, True)):
            if position is None or not hull(position).finite:
                conditions.append(self._within_limit(index, variable, limit, scope, is_upper=is_upper))
        if adding and not conditions and start == 0 and (term := self._only_term(body, variable, index, scope)):
            return term
        value = self.lower(body, scope.inside({variable: start + index}, facts))
        if conditions:
            inside = reduce(lambda left, right: graph.apply("logical_and", left, right), conditions)
            value = graph.apply("where", inside, value, graph.zero if adding else graph.one)
        value = graph.reduce("sum" if adding else "prod", value, [index])
        if (first is None or last is None or not proves(last - first, scope.facts)) and _may_spoil(body, variable):
            filled = graph.apply("less_equal", self.lower(lower, scope), self.lower(upper, scope))
            return graph.apply("where", filled, value, graph.zero if adding else graph.one)
        return value

    def _satisfies(self, index: Index, fact: sp.Expr, limit: sp.Basic) -> Value:
        sign = fact.coeff(index)
        end = self.whole_numbers.operand(self._value(index - sign * fact - index.axis.lower), limit)
        return self.graph.apply("greater_equal" if sign == 1 else "less_equal", self.graph.offset(index), end)

    def _within_limit(self, index: Index, variable: sp.Expr, limit: sp.Expr, scope: Scope, *, is_upper: bool) -> Value:
        """The condition for a limit that is found in the data, and must keep to the index's declared range."""
        graph, axis, end = self.graph, index.axis, self.whole_numbers.operand(self.lower(limit, scope), limit)
        beyond = graph.apply("greater" if is_upper else "less", end, graph.size(axis[is_upper]))
        fault = Fault(f"the limit {limit} leaves the range of {variable}, {show_axis(axis)}: it is")
        offset = checked(graph, graph.minus(end, graph.size(axis.lower)), fault, fails=beyond, shown=end)
        return graph.apply("less_equal" if is_upper else "greater_equal", graph.offset(index), offset)

    def _only_term(self, body: sp.Expr, variable: sp.Expr, index: Index, scope: Scope) -> Value | None:
        """The one term of a sum that a delta leaves, if it is certainly in range."""
        factors = sp.Mul.make_args(body)
        for delta in factors:
            if isinstance(delta, sp.KroneckerDelta) and variable in delta.args:
                other = position_of(sum(delta.args) - variable, {**scope.known, variable: None})
                if other is not None and other.is_integer and index.axis.holds(other, scope.facts):
                    return self.lower(sp.Mul(*(f for f in factors if f is not delta)), scope.inside({variable: other}))
        return None

    def _piecewise(self, cases: Sequence[sp.Tuple], scope: Scope) -> Value:
        if not cases:
            return self.graph.constant(sp.nan)
        value, condition = cases[0]
        if condition == sp.true:
            return self.lower(value, scope)
        chosen = self.lower(value, scope.inside({}, facts_of(condition, scope.known)))
        rest = self._piecewise(cases[1:], scope.inside({}, facts_of(condition, scope.known, holds=False)))
        return self.graph.apply("where", self.lower(condition, scope), chosen, rest)

    def _use(self, use: Use, scope: Scope) -> Value:
        """A use reads a table of the definition, so that shifted uses share it and axes do not pile up with depth."""
        definition = use.definition
        given = {
            parameter_name(parameter): self._meaning(argument, scope)
            for parameter, argument in zip(definition.parameters, use.arguments, strict=True)
        }
        known = {name: scope.known[name] for name in free(definition) if name in scope.known} | given
        axes = {}
        for name in given:
            if isinstance(name, sp.Idx) and (axis := _table_axis(name, known, scope)):
                axes[name] = Index.over(axis)
        value = self._once(definition.body, {**scope.known, **given, **axes}).named(definition.name)
        return self._read(Table(value, tuple(axes.values())), [given[name] for name in axes], scope, use)

    def _of_matrix(self, expr: Inverse | Determinant, scope: Scope) -> Value:
        table = self._meaning(expr.array, scope)
        if not isinstance(table, Table) or len(table.axes) != 2 or table.axes[0].axis != table.axes[1].axis:
            raise ModelError(f"the rows and columns of {expr.array} must have one range, in {expr}")
        if isinstance(expr, Determinant):
            return determinant(self.graph, *sign_and_logarithm(self.graph, *table))
        own = tuple(Index.over(index.axis) for index in table.axes)
        inverse = Table(self.graph.make("inverse", [table.value], bound=table.axes, own=own), own)
        return self._read(inverse, [self._meaning(index, scope) for index in expr.indices], scope, expr)

    def _call(self, call: Call, scope: Scope) -> Value:
        meanings = [self._meaning(argument, scope) for argument in call.arguments]
        found = self.unknowns.resolve(call)
        if isinstance(found, Formula):
            return self._once(
                found.body, {**self._arguments.known, **dict(zip(found.variables, meanings, strict=True))}
            )
        tables, integers, axes, subscripts = {}, [], [], []
        for position, (parameter, meaning) in enumerate(zip(call.unknown.parameters, meanings, strict=True)):
            if isinstance(parameter, sp.Idx):
                axes.append(self._fixed_index(limit_of(parameter), scope))
                subscripts.append(meaning)
            else:
                tables[position] = meaning if isinstance(meaning, Table) else Table(self._value(meaning), ())
                integers.append(isinstance(call.arguments[position], sp.Idx))
        for position, *entry in sorted(call.partials, key=lambda partial: int(partial[0])):
            axes += [Index.over(index.axis) for index in tables[int(position)].axes]
            subscripts += [self._meaning(index, scope) for index in entry]
        renamings = [{index: Index.over(index.axis) for index in table.axes} for table in tables.values()]
        args = [table.value.renamed(names) for table, names in zip(tables.values(), renamings, strict=True)]
        calling = Calling(found, tuple(map(len, renamings)), tuple(integers))
        value = self.graph.make("call", args, calling, [index for names in renamings for index in names.values()], axes)
        return self._read(Table(value, tuple(axes)), subscripts, scope, call)


def _apart_by_inverse(total: sp.Sum) -> list[sp.Expr]:
    """The terms of (A⁻¹ + B⁻¹) x, each of which is a solve; nothing for a sum of any other form."""
    factors = sp.Mul.make_args(total.function)
    for bracket in factors:
        if bracket.is_Add and len(factors) > 1 and all(isinstance(t.as_coeff_Mul()[1], Inverse) for t in bracket.args):
            return [reduction(sp.Sum, total.function / bracket * term, *total.limits) for term in bracket.args]
    return []


def _table_axis(parameter: sp.Idx, known: Mapping[sp.Basic, Meaning], scope: Scope) -> Axis | None:
    """The axis on which to tabulate a definition for one subscript, or None to put the subscript into its body."""
    subscript, declared = known[parameter], declared_axis(parameter, scope.known)
    others = [meaning for name, meaning in known.items() if name != parameter]
    if isinstance(subscript, Value):
        others = [meaning for meaning in others if not isinstance(meaning, Index)]
    # For d(i + 1, x[i]) a table would be a square, of which only a diagonal is read.
    if not _indices_in(subscript) or any(_indices_in(subscript) & _indices_in(other) for other in others):
        return None
    if isinstance(subscript, Value) or (declared and declared.holds(subscript, scope.facts)):
        return declared
    return (
        hull(subscript) if isinstance(subscript, sp.Expr) and subscript.is_integer and hull(subscript).finite else None
    )


def _indices_in(meaning: Meaning) -> set[Index]:
    if isinstance(meaning, Table):
        return set(meaning.value.indices) - set(meaning.axes)
    return set(meaning.indices if isinstance(meaning, Value) else meaning.atoms(Index))


def _may_spoil(body: sp.Expr, variable: sp.Expr) -> bool:
    """Whether a part that can be taken out of a sum can be undefined, which would spoil the sum even when empty."""
    parts = (part for part in walk(body) if isinstance(part, sp.Pow | sp.Function | Use))
    return any(
        variable not in free(part) and not (part.is_Pow and part.exp.is_Integer and part.exp > 0) for part in parts
    )


def _is_constant(expr: sp.Basic) -> bool:
    if isinstance(expr, sp.Add | sp.Mul | sp.Pow):
        return all(map(_is_constant, expr.args)) and bool(expr.is_real)
    return isinstance(expr, sp.Rational | sp.NumberSymbol)
