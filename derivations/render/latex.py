r"""The printer: expressions in the notation of Bishop's book, with one case for each kind of node.

What it writes can be read in only one way. A sum, a product, a limit, ∂/∂x and a bare ln reach to the end of their
term, and are bracketed when anything else follows. `\sum_i` runs over the whole declared range of i.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import sympy as sp
from sympy.core.relational import Relational

from derivations.algebra.matrix_form import form_of_array
from derivations.algebra.tidy.terms import guard_of
from derivations.render import spelling
from derivations.render.boxes import (
    APPLY,
    TIMES,
    Box,
    Cases,
    Choice,
    Fence,
    Macro,
    Script,
    Text,
    bracketed,
    joined,
    parenthesised,
    row,
    spell,
)
from derivations.render.function_arguments import as_derivative, as_gradient, as_whole, by_role
from derivations.render.indices import clashing, offsets
from derivations.render.markup import is_single
from derivations.render.matrix_notation import MatrixPrinter, det
from derivations.render.ordering import (
    Kind,
    StandIn,
    arranged,
    differentiated,
    facing_forward,
    has_primes,
    is_named,
    kind_of,
    open_indices,
    ordered_terms,
)
from derivations.render.products import side_by_side
from numeric.terms.binders import free, fresh, guarded, half_step, map_args, parameter_name, peel, walk
from numeric.terms.errors import ModelError
from numeric.terms.functions import FUNCTIONS
from numeric.terms.nodes import (
    Array,
    At,
    AtInfinity,
    Call,
    DefiniteIntegral,
    Definition,
    Determinant,
    Expectation,
    ForAll,
    Head,
    InfiniteSum,
    Inverse,
    MomentRemainder,
    Partial,
    Recurrent,
    Remainder,
    Use,
)
from numeric.terms.plain import from_plain
from numeric.terms.ranges import declared_range
from numeric.terms.substitution import replace
from numeric.terms.work import working

_COMPARISONS = {"==": "=", "!=": r"\neq", "<": "<", "<=": r"\leq", ">": ">", ">=": r"\geq"}
_POWER_ON_NAME = (sp.sin, sp.cos, sp.tan, sp.sinh, sp.cosh, sp.tanh)
_MEAN = Macro(r"\mathbb", ("E",))


@working()
def latex(expr: Any) -> str:
    """The LaTeX of an expression, a comparison or a definition."""
    return spell(Printer([expr] if isinstance(expr, sp.Basic) else []).formula(expr))


def _with_guards(expr: sp.Basic) -> sp.Basic:
    """A step as [u > 0] + ½ [u = 0], which takes one line where its cases would take three."""
    if not expr.has(sp.Piecewise):
        return expr
    expr = map_args(_with_guards, expr)
    first = expr.args[0].cond if isinstance(expr, sp.Piecewise) else None
    if isinstance(first, sp.Gt) and expr == half_step(first.lhs):
        return sp.Add(*(value * guarded(sp.S.One, condition) for value, condition in expr.args[:2]))
    return expr


class Printer:
    """Prints formulas that appear together, so that each index and each series is treated alike in all of them."""

    def __init__(self, together: Sequence[sp.Basic] = ()) -> None:
        self._clashing = clashing(together)
        self._offsets = offsets(together)
        self._small = {part.variable for part in walk(sp.Tuple(*together)) if isinstance(part, Remainder)}
        self._printed: dict[sp.Basic, Box] = {}
        self._matrices = MatrixPrinter(
            lambda expr: self._box(_with_guards(from_plain(expr)[0])), self._array, self._stand_in
        )

    def formula(self, value: Any) -> Box:
        """An expression or a fact, or a definition with its body."""
        if isinstance(value, Definition):
            return self.mention(value), "=", self.formula(value.body)
        return self.mention(value)

    def mention(self, value: Any) -> Box:
        """Like `formula`, but a definition is only named, with its parameters."""
        if isinstance(value, Head):
            return self._applied(value, value.parameters)
        if isinstance(value, sp.Basic) and value.has(sp.MatrixExpr):
            return self._matrices.box(value)
        printed = isinstance(value, sp.Basic) and value in self._printed
        return self._box(value if printed else _with_guards(from_plain(value)[0]))

    def factor(self, value: sp.Basic) -> Box:
        """An expression that stays whole whatever is written beside it."""
        return self._factor(_with_guards(from_plain(value)[0]), last=False)

    def _stand_in(self, box: Box, **assumptions: bool) -> sp.Symbol:
        symbol = StandIn(f"{len(self._printed):06}", **assumptions)
        self._printed[symbol] = box
        return symbol

    def _box(self, expr: sp.Basic) -> Box:
        if expr not in self._printed:
            self._printed[expr] = self._print(expr)
        return self._printed[expr]

    def _print(self, expr: Any) -> Box:
        match expr:
            case sp.Integer():
                return tuple(str(expr))
            case sp.Symbol() | sp.Idx():
                return spelling.named(expr.name)
            case sp.IndexedBase():
                return spelling.bold(spelling.named(expr.name, array=True))
            case sp.Indexed():
                return spelling.subscripted(spelling.named(expr.base.name, array=True), self._indices(expr.indices))
            case Recurrent():
                return self._box(expr.recurrence.states[expr.place][expr.indices])
            case InfiniteSum():
                below = self._box(expr.variable), "=", self._box(expr.lower)
                return Script(r"\sum", below=below, above=r"\infty"), APPLY, self._operand(expr.body)
            case sp.NumberSymbol():
                return r"\pi" if expr == sp.pi else Macro(r"\mathrm", ("e",))
            case sp.Add():
                return self._sum_of_terms(expr)
            case sp.Pow() if not (expr.exp.is_Rational and expr.exp < 0):
                return self._power(expr.base, expr.exp)
            case sp.Piecewise() if not (guard := guard_of(expr)) or guard[0] == 1:
                return Fence("[", self._box(expr.args[0].cond), "]") if guard else self._cases(expr)
            case sp.Mul() | sp.Pow() | sp.Rational() | sp.Piecewise():
                return self._term(expr)
            case sp.Sum() | sp.Product():
                return self._reduction(expr)
            case sp.KroneckerDelta():
                return spelling.subscripted(r"\delta", self._indices(expr.args))
            case sp.Mod():
                return joined(r"\bmod", (self._tight(part) for part in expr.args))
            case sp.Max() | sp.Min():
                return "\\" + type(expr).__name__.lower(), self._arguments(expr.args)
            case sp.binomial():
                return Macro(r"\binom", tuple(map(self._box, expr.args)))
            case sp.polygamma():
                order = parenthesised(self._box(expr.args[0])) if expr.args[0] != 0 else ()
                return Script(r"\psi", above=order), self._arguments(expr.args[1:])
            case sp.Function() if type(expr) in FUNCTIONS:
                return self._function(expr, last=True)
            case Array():
                return self._array(expr)
            case Inverse():
                inverted = spelling.raised(self._matrix(expr.array), ("-", "1"))
                return Script(parenthesised(inverted), below=spelling.index_list(self._indices(expr.indices)))
            case Determinant():
                return Fence("|", self._matrix(expr.array), "|")
            case Call() if expr.partials:
                return self._derivative_of_call(expr)
            case Use() | Call():
                return self._applied(expr.args[0], expr.arguments)
            case Partial():
                body, variables = differentiated(expr)
                if is_named(body):
                    return self._derivative(self._box(body), variables)
                return self._derivative((), variables), APPLY, self._operand(body, whole=True)
            case At():
                closed = kind_of(expr.body) == Kind.DERIVATIVE or is_named(expr.body)
                inner = self._box(expr.body)
                return self._at(inner if closed else bracketed(inner), [(expr.variable, expr.value)])
            case AtInfinity():
                limit = Script(r"\lim", below=(self._box(expr.variable), r"\to", r"\infty"))
                return limit, APPLY, self._operand(expr.body)
            case Expectation():
                return self._expectation(expr)
            case DefiniteIntegral():
                return self._integral(expr)
            case Remainder():
                return self._remainder(expr)
        return self._statement(expr)

    def _statement(self, fact: Any) -> Box:
        match fact:
            case Relational():
                return self._box(fact.lhs), _COMPARISONS[fact.rel_op], self._box(fact.rhs)
            case sp.And() | sp.Or():
                parts = (self._clause(part) for part in sp.ordered(fact.args))
                return joined(r"\land" if isinstance(fact, sp.And) else r"\lor", parts)
            case sp.Not():
                return r"\lnot", bracketed(self._box(fact.args[0]))
            case ForAll():
                variables = [self._box(a) for a in fact.equation.lhs.arguments if not a.is_number]
                scope = (r"\quad", Text("for all "), joined(",", variables)) if variables else ()
                return self._box(fact.equation), scope
            case _ if fact in (sp.true, sp.false):
                return Text(str(fact).lower())
        raise ModelError(f"cannot typeset {type(fact).__name__}, in {fact}")

    def _clause(self, fact: sp.Basic) -> Box:
        return bracketed(self._box(fact)) if isinstance(fact, sp.And | sp.Or) else self._box(fact)

    def _indices(self, indices: Sequence[sp.Expr]) -> list[Box]:
        # A product of two letters would pass for two indices.
        ambiguous = len(indices) == 1 and indices[0].is_Mul and indices[0].as_coeff_Mul()[0] == 1
        return [parenthesised(self._box(index)) if ambiguous else self._box(index) for index in indices]

    def _arguments(self, arguments: Sequence[sp.Expr]) -> Box:
        return parenthesised(joined(",", map(self._box, arguments)))

    def _tight(self, expr: sp.Expr) -> Box:
        box = self._box(expr)
        return box if is_named(expr) or (expr.is_Integer and expr >= 0) else bracketed(box)

    def _sum_of_terms(self, expr: sp.Expr) -> Box:
        terms = ordered_terms(expr, self._small, self._offsets.get(expr))
        parts: list[Box] = []
        for position, term in enumerate(terms):
            box = self._term(term)
            sign, *rest = row(box)
            negative = sign == "-"
            body = tuple(rest) if negative else box
            reach = open_indices(term)
            if reach and any(reach & free(later) for later in terms[position + 1 :]):
                body = bracketed(body)
            parts.append(("-" if negative else "+" if position else (), body))
        return tuple(parts)

    def _term(self, expr: sp.Expr) -> Box:
        layout = arranged(expr)
        parts = [self._factor(factor, last=False) for factor in layout.before]
        if layout.below:
            above, below = self._side(layout.above), self._side(layout.below)
            slashed = bracketed((above if is_single(above) else bracketed(above), "/", bracketed(below)))
            parts.append(Choice(Macro(r"\frac", (above, below)), slashed))
        return "-" if layout.negative else (), side_by_side(parts + self._factors(layout.after))

    def _side(self, factors: Sequence[sp.Expr]) -> Box:
        return self._box(factors[0]) if len(factors) == 1 else side_by_side(self._factors(factors))

    def _factors(self, factors: Sequence[sp.Expr]) -> list[Box]:
        several = sum(kind_of(factor) == Kind.OPERATOR for factor in factors) > 1
        return [self._factor(f, last=n == len(factors) and not several) for n, f in enumerate(factors, start=1)]

    def _factor(self, expr: sp.Expr, *, last: bool) -> Box:
        if type(expr) in FUNCTIONS:
            return self._function(expr, last=last)
        box = self._box(expr)
        loose = expr.is_Add or isinstance(expr, sp.Mod) or row(box)[0] == "-"
        # Cases have no closing brace, so whatever followed would seem to belong to them.
        endless = kind_of(expr) == Kind.OPERATOR or (isinstance(expr, sp.Piecewise) and not guard_of(expr))
        return bracketed(box) if loose or (endless and not last) else box

    def _operand(self, body: sp.Expr, *, whole: bool = False) -> Box:
        """What an operator acts on. With `whole`, a product is bracketed too, since ∂/∂x f g has two readings."""
        box = self._box(body)
        loose = body.is_Add or isinstance(body, sp.Mod) or row(box)[0] == "-"
        return bracketed(box) if loose or (whole and (TIMES in row(box) or kind_of(body) == Kind.DERIVATIVE)) else box

    def _power(self, base: sp.Expr, exponent: sp.Expr) -> Box:
        inner = self._box(base)
        above = (*str(exponent.p), "/", *str(exponent.q)) if exponent.is_Rational and exponent.q > 1 else None
        power = above or self._box(exponent)
        if exponent == sp.S.Half:
            return Choice(Macro(r"\sqrt", (inner,)), Script(bracketed(inner), above=power))
        *start, end = row(inner)
        called = isinstance(base, Use | Call) and kind_of(base) == Kind.NAMED and isinstance(end, Fence)
        compact: Box
        if type(base) in _POWER_ON_NAME and exponent.is_Integer:
            compact = Script(FUNCTIONS[type(base)].latex, above=power), self._arguments(base.args)
        elif called or (base.is_Integer and base >= 0) or isinstance(base, sp.Abs | Expectation | sp.NumberSymbol):
            compact = (*start, Script(end, above=power))
        elif is_named(base):
            compact = spelling.raised(inner, power)
        else:
            compact = Script(bracketed(inner), above=power)
        if exponent.is_Atom:
            return compact
        return Choice(compact, (Macro(r"\operatorname", (tuple("pow"),)), self._arguments([base, exponent])))

    def _function(self, expr: sp.Expr, *, last: bool) -> Box:
        command, (argument,) = FUNCTIONS[type(expr)].latex, expr.args
        inner = self._box(facing_forward(argument) if isinstance(expr, sp.Abs) else argument)
        if isinstance(expr, sp.Abs) and isinstance(argument, Determinant):
            inner = det(self._matrix(argument.array))
        if spelling.is_template(command):
            return spelling.filled(command, [inner])
        bare = is_named(argument) or isinstance(argument, sp.Abs | sp.NumberSymbol | sp.Integer | Determinant)
        if isinstance(expr, sp.log) and last and bare and row(inner)[0] != "-":
            return command, APPLY, inner
        fence = bracketed if isinstance(expr, sp.exp | sp.log) else parenthesised
        return spelling.named(command), fence(inner)

    def _reduction(self, expr: sp.Expr) -> Box:
        body, (index, lower, upper) = peel(expr)
        if (own := fresh(index, free(body) - {index})) != index:  # It would seem to bind a free namesake.
            body, index = replace(body, {index: own}), own
        sign = r"\sum" if isinstance(expr, sp.Sum) else r"\prod"
        # A reader takes Π_i a_i Σ_j b_j and Π_i p(x_i) p(w) to end at the last factor with an i.
        steady = (factor for factor in sp.Mul.make_args(body) if index not in free(factor))
        may_seem_to_end = isinstance(expr, sp.Product) and any(f.has(sp.Sum, sp.Product, Use, Call) for f in steady)
        operand = self._operand(body, whole=may_seem_to_end and body.is_Mul)
        if declared_range(index) == (lower, upper) and index.name not in self._clashing:
            return Script(sign, below=self._box(index)), APPLY, operand
        return self._with_limits(sign, index, lower, upper), APPLY, operand

    def _with_limits(self, base: Box, index: sp.Expr, lower: sp.Expr, upper: sp.Expr) -> Box:
        return Script(base, (self._box(index), "=", self._box(lower)), self._box(upper))

    def _cases(self, expr: sp.Piecewise) -> Box:
        rows = tuple(
            (self._box(value), Text("otherwise") if condition == sp.true else (Text("if "), self._box(condition)))
            for value, condition in expr.args
        )
        in_line = joined((",", r"\quad"), ((value, "\\ ", condition) for value, condition in rows))
        return Choice(Cases(rows), Fence(r"\{", in_line, r"\}"))

    def _applied(self, head: Head, arguments: Sequence[sp.Expr], name: Box | None = None, *, bare: bool = False) -> Box:
        """Indices as subscripts, and then the other arguments, unless `bare` leaves those understood."""
        if spelling.is_template(head.name):
            return spelling.filled(head.name, [self._box(argument) for argument in arguments])
        indices, others = by_role(head, arguments)
        box = spelling.subscripted(name or spelling.named(head.name, array=bool(indices)), self._indices(indices))
        return (box, self._arguments(others)) if others and not bare else box

    def _matrix(self, array: Array) -> Box:
        form = None if as_whole(array) else form_of_array(array)
        return self._array(array) if form is None else self._matrices.box(form)

    def _array(self, array: Array) -> Box:
        if gradient := as_gradient(array):
            return self._derivative(self._box(gradient[0]), [gradient[1]])
        if whole := as_whole(array):
            name, indices, others = whole
            box = spelling.subscripted(spelling.bold(spelling.named(name, array=True)), self._indices(indices))
            return (box, self._arguments(others)) if others else box
        box = self._box(array.body)
        for limit in reversed(array.limits):
            box = self._with_limits(parenthesised(box), *limit)
        return box

    def _derivative(self, top: Box, variables: Sequence[sp.Expr]) -> Box:
        bottom = []
        for variable, run in groupby(variables):
            count, name = len(list(run)), self._box(variable)
            bottom.append((r"\partial", APPLY, spelling.raised(name, tuple(str(count))) if count > 1 else name))
        sign = Script(r"\partial", above=tuple(str(len(variables)))) if len(variables) > 1 else r"\partial"
        compact = Macro(r"\frac", ((sign, APPLY, top) if top else sign, joined(r"\,", bottom)))
        return Choice(compact, bracketed((self._derivative((), variables), APPLY, top))) if top else compact

    def _at(self, body: Box, values: Sequence[tuple[sp.Expr, sp.Expr]]) -> Box:
        point = joined(",", ((self._box(variable), "=", self._box(value)) for variable, value in values))
        return Choice(Script(Fence(".", body, "|"), below=point), bracketed((body, "\\ ", Text("at "), point)))

    def _derivative_of_call(self, call: Call) -> Box:
        head = call.unknown
        if has_primes(call):
            indexed = any(isinstance(parameter, sp.Idx) for parameter in head.parameters)
            name = spelling.primed(spelling.named(head.name, array=indexed), len(call.partials))
            return self._applied(head, call.arguments, name)
        arguments, variables, point = as_derivative(call)
        declared, actual = (map(parameter_name, by_role(head, given)[1]) for given in (head.parameters, arguments))
        box = self._derivative(self._applied(head, arguments, bare=list(declared) == list(actual)), variables)
        # A definition may be named after the parameter that it is put for, and then "at a = a" says nothing.
        point = [pair for pair in point if spell(self._box(pair[0])) != spell(self._box(pair[1]))]
        return self._at(box, point) if point else box

    def _expectation(self, expr: Expectation) -> Box:
        itself = expr.variable == (expr.body.base if isinstance(expr.body, sp.Indexed) else expr.body)
        given = (r"\mid", joined(",", map(self._box, expr.conditions))) if expr.conditions else ()
        sign = _MEAN if itself else Script(_MEAN, below=self._box(expr.variable))
        return sign, Fence("[", (self._box(expr.body), given), "]")

    def _integral(self, expr: DefiniteIntegral) -> Box:
        infinite: dict[sp.Expr, Box] = {sp.oo: r"\infty", -sp.oo: ("-", r"\infty")}
        lower, upper = (infinite.get(end) or self._box(end) for end in (expr.lower, expr.upper))
        body = self._box(expr.body)
        body = bracketed(body) if expr.body.is_Add or expr.body.could_extract_minus_sign() else body
        step = r"\,", Macro(r"\mathrm", ("d",)), self._box(expr.variable)
        return Script(r"\int", below=lower, above=upper), APPLY, body, step

    def _remainder(self, expr: Remainder) -> Box:
        size = self._box(expr.variable)
        if isinstance(expr.variable, sp.IndexedBase):
            size = Fence(r"\|", size, r"\|")
        elif isinstance(expr, MomentRemainder):
            size = Fence("|", size, "|")
        size = size if expr.power == 1 else spelling.raised(size, tuple(str(expr.power)))
        return "O", parenthesised((_MEAN, size) if isinstance(expr, MomentRemainder) else size)
