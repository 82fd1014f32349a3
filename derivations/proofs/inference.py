"""The inferences that go beyond a chain of equals: solving, induction, and minimising by completing the square.

Each rests on checked chains and on side conditions that are checked here.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace as updated

import sympy as sp

from derivations.algebra.rules import Differentiator, Working
from derivations.algebra.solving import Root, closed_form, completed_square, quadratic_in, root_of
from derivations.algebra.tidy.fold import with_facts
from derivations.kernel.algebraic import is_positive
from derivations.kernel.derivative import carry_out
from derivations.kernel.function_facts import apply_facts
from derivations.proofs.ledger import Known, Ledger
from derivations.proofs.measure import witnessed
from derivations.proofs.record import Assumption, Prose, Result, Verdict
from derivations.proofs.results import Heading, facts_behind
from numeric.terms.binders import free, heads, parameter_name, put
from numeric.terms.errors import ModelError
from numeric.terms.nodes import Call, Expectation, ForAll, Node, Remainder, Use
from numeric.terms.ranges import declared_range, limit_of
from numeric.terms.substitution import replace, unfold


def solution(
    ledger: Ledger, heading: Heading, expr: sp.Expr, unknown: sp.Expr, lead: Prose = (), uses: Sequence[Assumption] = ()
) -> Result:
    """If expr = factor × (unknown − value) and the factor is not zero, expr is zero just where unknown = value."""
    tidy = ledger.tidier(expr, unknown)
    worker = Differentiator(tidy)
    working = worker.work(expr)
    root = root_of(working.end, unknown, tidy)
    factor, value = (tidy.lettered(part, free(unknown)) for part in (root.factor, root.value))
    if unknown.is_positive and (value == 0 or is_positive(-value)):
        raise ModelError(f"{expr} is zero only where {unknown} = {value}, but {unknown} is positive")
    working.add(factor * (unknown - value), "take out the coefficient of ", unknown)
    chains = [*(ledger.chain(lemma, tidy) for lemma in worker.lemmas.values()), ledger.chain(working, tidy, lead)]
    needed = _nonzero_because(factor, ledger.facts)
    why = ("This is",) if factor.is_number else ("The factor ", factor, " is not zero, so this is")
    result = heading.result(
        ledger,
        unknown,
        value,
        chains,
        conclusion=(*why, " zero exactly when ", sp.Eq(unknown, value, evaluate=False), "."),
        uses=(*uses, *ledger.behind(needed or ())),
        measurements=(witnessed(expr, factor * (unknown - value), facts_behind(ledger, chains)),),
    )
    if needed is None:
        result = updated(result, verdict=Verdict.CONDITIONAL, message=f"it needs {factor} ≠ 0")
    return ledger.enter(result)


def _nonzero_because(factor: sp.Expr, given: Sequence[sp.Basic]) -> list[sp.Basic] | None:
    """The facts that keep a product from being zero; None if it may be zero."""
    needed = []
    for base, exponent in (part.as_base_exp() for part in sp.Mul.make_args(factor)):
        if exponent.is_negative or base.is_nonzero or is_positive(base) or is_positive(-base):
            continue
        stated = [fact for fact in given if isinstance(fact, sp.Ne) and fact.lhs - fact.rhs in (base, -base)]
        stated += [fact for fact in given if is_positive(base, [fact]) or is_positive(-base, [fact])]
        if not stated:
            return None
        needed.append(stated[0])
    return needed


def induction(ledger: Ledger, heading: Heading, term: sp.Expr, recurrence: Result) -> Result:
    """A formula that is right at the first index, and that the recurrence carries from each index to the next."""
    index, earlier = _stepping_indices(term, recurrence.left)
    first = limit_of(index)[1]
    for fact in (assumption.fact for assumption in recurrence.uses if assumption.fact is not None):
        if earlier in free(fact) and not fact.has(sp.Indexed, Node):
            raise ModelError(f"the recurrence must hold for every {earlier}, but it assumes {fact}")
    tidy = ledger.tidier(term, recurrence.right)
    base = Working(replace(term, {index: first}))
    if isinstance(base.end, Use):
        base.add(unfold(base.end), "definition of ", term)
    base.add(tidy(with_facts(base.end, [fact for fact in ledger.facts if isinstance(fact, sp.Eq)])), "the start")
    now = replace(term, {index: earlier})
    formula = closed_form(recurrence.right, now, base.end, earlier - first, tidy)
    base.add(replace(formula, {earlier: first}), "the formula at the start")
    step = Working(put(recurrence.right, {now: formula}))
    step.add(replace(formula, {earlier: earlier + 1}), "collect terms")
    hypothesis = sp.Eq(now, formula, evaluate=False)
    start = sp.Eq(index, first, evaluate=False)
    chains = [
        ledger.chain(base, tidy, ("At ", start, " the formula gives ", base.end, ", and so does the sequence:")),
        ledger.chain(step, tidy, ("If ", hypothesis, ", the recurrence makes ", recurrence.left, " equal to")),
    ]
    right = replace(formula, {earlier: index})
    facts = [fact for fact, known in ledger.known.items() if set(known.assumptions) <= set(recurrence.uses)]
    result = heading.result(
        ledger,
        term,
        right,
        chains,
        verdict=recurrence.verdict,
        uses=recurrence.uses,
        conclusion=("By induction, the formula holds for every ", index, "."),
        measurements=(witnessed(term, right, list(dict.fromkeys([*facts, *facts_behind(ledger, chains)]))),),
    )
    return ledger.enter(result)


def _stepping_indices(term: sp.Expr, following: sp.Expr) -> tuple[sp.Idx, sp.Idx]:
    """The term's index n, and the recurrence's m, which must give term(m + 1) for all but the last value of n."""
    for index in (name for name in free(term) - free(following) if declared_range(name)):
        for earlier in (name for name in free(following) - free(term) if declared_range(name)):
            covers = declared_range(earlier) == (index.lower, index.upper - 1)
            if covers and replace(term, {index: earlier + 1}) == following:
                return index, earlier
    raise ModelError(
        f"the recurrence must give {term} at m + 1, for an index m that stops one short; it gives {following}"
    )


def minimiser(
    ledger: Ledger, heading: Heading, objective: sp.Expr, call: Call, small: sp.Symbol, source: Result | None
) -> Result:
    """Suppose that objective = E[A (f − v)²] + rest + O(small) for every y = f + O(small), with A positive.

    A minimiser does as well as the competitor v, so E[A (f − v)²] = O(small). That is free of `small`, hence zero.
    """
    expansion = _expansion(ledger, objective, call, small)
    function, variable = expansion.equation.lhs, parameter_name(call.arguments[0])
    tidy = ledger.tidier(objective, call)
    leading = tidy(replace(apply_facts(carry_out(objective), [expansion]), {small: 0}))
    scale, mean = leading.as_coeff_Mul()
    if not isinstance(mean, Expectation) or mean.args[1:] != (variable,):
        raise ModelError(f"at {small} = 0 the objective must be one expectation over {variable}, but it is {leading}")
    quadratic = scale * quadratic_in(mean.body, call, tidy)
    square, rest = completed_square(quadratic, call, tidy)
    rest, lost = tidy(Expectation(rest, variable)), Remainder(small, 1)
    minimised = objective if source is None else source.left
    competition = (" minimises ", minimised, " among smooth functions, of which ", square.value, " is one.")
    uses = [
        ledger.assume(("The density of ", call.arguments[0], " is smooth and positive everywhere."), None),
        ledger.assume(("For each small ", small, ", ", function, *competition), None),
        *(source.uses if source else ()),
    ]
    lead: Prose = ()
    if source is not None and source.right != objective:
        uses.append(ledger.assume(("The remainder ", source.right - objective, " is at most ", lost, "."), None))
        lead = ("By the expansion above, ", minimised, " is within ", lost, " of")
    working = Working(objective)
    working.add(leading + lost, "put in the expansion")
    working.add(Expectation(quadratic, variable) + lost, "multiply out, by linearity")
    working.add(square.factor * Expectation((call - square.value) ** 2, variable) + rest + lost, "complete the square")
    chain = ledger.chain(working, tidy, lead)
    unproved = source is not None and not (source.succeeded and not source.erratum)
    obstacle = "the expansion of the objective is not proved" if unproved else _obstacle(call, square, rest, small)
    conclusion = (
        *("This holds for every function, and only the square depends on ", call, ". The minimiser does at least "),
        *("as well as ", square.value, ", so the mean of the square is ", lost, ". It is free of ", small),
        ", so it is zero; and the density is positive, so the square is zero everywhere.",
    )
    result = heading.result(
        ledger,
        call,
        square.value,
        [chain],
        verdict=Verdict.SKIPPED if obstacle else Verdict.PROVED,
        message=obstacle,
        conclusion=conclusion,
        uses=tuple(uses),
        measurements=(witnessed(*chain.ends, [expansion]),),
    )
    if (result := ledger.enter(result)).succeeded:
        cited = f"({result.labels[0]})" if result.labels else "the minimiser above"
        ledger.known[ForAll(sp.Eq(call, square.value, evaluate=False))] = Known(result.uses, cited)
    return result


def _expansion(ledger: Ledger, objective: sp.Expr, call: Call, small: sp.Symbol) -> ForAll:
    """The assumed expansion. Nothing else may constrain its functions, or the competitor would not be admissible."""
    for fact in (fact for fact in ledger.facts if isinstance(fact, ForAll)):
        function, series = fact.equation.args
        if function.arguments == call.arguments and not call.partials and replace(series, {small: 0}) == call:
            others = [other for other in ledger.facts if other != fact]
            if set(heads(fact)) & set(heads(*others)) or set(heads(series)) & set(heads(objective)):
                raise ModelError(f"the functions in the expansion of {function} must be free of other conditions")
            return fact
    raise ModelError(f"assume an expansion in {small} whose leading term is {call}, with for_all()")


def _obstacle(call: Call, square: Root, rest: sp.Expr, small: sp.Symbol) -> str:
    if not is_positive(square.factor):
        return f"the coefficient {square.factor} of the square is not known to be positive"
    others = sp.Tuple(square.factor, square.value, rest)
    if call.unknown in heads(others) or small in free(others):
        return f"more than the square depends on {call} or on {small}"
    return ""
