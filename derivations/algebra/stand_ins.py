"""Concrete stand-ins for what a formula leaves unspecified, so that it can be compiled and run."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp

from derivations.kernel.function_facts import apply_facts
from numeric.terms.binders import apply, free, fresh, heads, map_args, reduction
from numeric.terms.errors import ModelError
from numeric.terms.nodes import Array, Expectation, ForAll, Unknown, Use
from numeric.terms.ranges import limit_of, whole
from numeric.terms.substitution import replace, unfold


def with_stand_ins(expressions: Sequence[sp.Expr], facts: Sequence[ForAll]) -> list[sp.Expr]:
    """Make each unspecified function a sum of sines, corrected where a fact fixes it on a slice."""
    total = [fact for fact in facts if not any(argument.is_Rational for argument in fact.equation.lhs.arguments)]
    whole_problem = apply_facts(sp.Tuple(*expressions), total)
    for number, function in enumerate(head for head in heads(whole_problem, *facts) if isinstance(head, Unknown)):
        call = function(*function.parameters)
        body = _sines(function, number)
        for slice_, value in (fact.equation.args for fact in facts if fact not in total):
            if slice_.unknown == function:
                on_slice = apply_facts(
                    call.func(*call.args[:2], *_on(slice_, function)), [ForAll(sp.Eq(slice_, value, evaluate=False))]
                )
                fixed = {p: a for p, a in zip(function.parameters, slice_.arguments, strict=True) if a.is_Rational}
                body += on_slice - replace(body, fixed)
        whole_problem = apply_facts(whole_problem, [ForAll(sp.Eq(call, body, evaluate=False))])
    return list(whole_problem)


def _on(slice_: sp.Expr, function: Unknown) -> list[sp.Expr]:
    return [a if a.is_Rational else p for p, a in zip(function.parameters, slice_.arguments, strict=True)]


def _sines(function: Unknown, number: int) -> sp.Expr:
    subscripts = sp.Add(*(p * (place + 1) for place, p in enumerate(function.parameters) if isinstance(p, sp.Idx)))
    waves = []
    for wave in (1, 2):
        angle = sp.Rational(wave + 2 * number, 3) + subscripts
        for place, parameter in enumerate(function.parameters):
            phase = subscripts + wave + 3 * place + number
            if isinstance(parameter, Array):
                weight = apply(sp.cos, phase + sum((axis + wave) * i for axis, i in enumerate(parameter.indices)))
                angle += reduction(sp.Sum, weight * parameter.body, *parameter.limits)
            elif not isinstance(parameter, sp.Idx):
                angle += parameter * sp.Rational(2 * wave + place + 1, 4)
        waves.append(apply(sp.sin, angle) / wave)
    return sp.Add(*waves)


def as_sample_means(expr: sp.Basic) -> sp.Basic:
    """Take each expectation over the rows of a sample. A conditional moment becomes a function to be supplied."""
    if isinstance(expr, Use) and expr.definition.body.has(Expectation):
        return as_sample_means(unfold(expr))
    expr = map_args(as_sample_means, expr)
    if not isinstance(expr, Expectation):
        return expr
    variable = expr.variable
    if expr.conditions:
        if free(expr.body) != {variable}:
            raise ModelError(f"{expr} is not a moment of {variable} alone")
        name = rf"\mathrm{{mean}}_{{{str(expr.body).replace('**', '')}}}"
        return Unknown(name, expr.conditions)(*expr.conditions)
    size = fresh(sp.Symbol("S", integer=True, positive=True), free(expr.body))
    row = fresh(sp.Idx("s", size), free(expr.body))
    sample = sp.IndexedBase(f"{variable.name}_samples", real=True)
    if isinstance(variable, sp.IndexedBase):
        entries = whole(variable, [expr.body])
        value = Array(sample[(row, *entries.indices)], *entries.limits)
    else:
        value = sample[row]
    return reduction(sp.Sum, replace(expr.body, {variable: value}), limit_of(row)) / size
