"""The results that are more than a chain of equals: solving, induction, and minimising by completing the square.

Each proposes an answer and its chains. A rule of the kernel then checks the side conditions and draws the conclusion.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace as updated

import sympy as sp

from derivations.algebra.rules import Differentiator, Working
from derivations.algebra.seams import worked_out
from derivations.algebra.solving import Root, closed_form, completed_square, quadratic_in, root_of
from derivations.algebra.tidy.fold import with_facts
from derivations.kernel.algebraic import is_positive
from derivations.kernel.conclusions import (
    by_induction,
    is_free_expansion,
    minimised,
    nonzero_because,
    provisos_of_a_minimum,
    solved,
    stepping_indices,
)
from derivations.kernel.function_facts import apply_facts
from derivations.kernel.theorem import Theorem
from derivations.proofs.ledger import Known, Ledger
from derivations.proofs.measure import witnessed
from derivations.proofs.record import Assumption, Prose, Result, Standing, Verdict
from derivations.proofs.results import Heading, facts_behind, theorem_of
from numeric.terms.binders import free, heads, parameter_name, put
from numeric.terms.errors import ModelError
from numeric.terms.nodes import Call, Expectation, ForAll, Node, Remainder, Use
from numeric.terms.ranges import limit_of
from numeric.terms.substitution import replace, unfold


def solution(
    ledger: Ledger, heading: Heading, zero: Theorem, unknown: sp.Expr, lead: Prose = (), uses: Sequence[Assumption] = ()
) -> Result:
    """Solve `zero`, which says that some e = 0, by writing e as factor × (unknown − value)."""
    expr = zero.left
    tidy = ledger.tidier(expr, unknown)
    worker = Differentiator(tidy)
    working = worker.work(expr)
    root = root_of(working.end, unknown, tidy)
    factor, value = (tidy.lettered(part, free(unknown)) for part in (root.factor, root.value))
    if unknown.is_positive and (value == 0 or is_positive(-value)):
        raise ModelError(f"{expr} is zero only where {unknown} = {value}, but {unknown} is positive")
    working.add(factor * (unknown - value), "take out the coefficient of ", unknown)
    chains = [*(ledger.chain(lemma, tidy) for lemma in worker.lemmas.values()), ledger.chain(working, tidy, lead)]
    needed, product = nonzero_because(factor, ledger.facts), theorem_of(chains[-1])
    why = ("This is",) if factor.is_number else ("The factor ", factor, " is not zero, so this is")
    result = heading.result(
        ledger,
        unknown,
        value,
        chains,
        product and solved(zero, product, unknown, value, factor, ledger.facts),
        conclusion=(*why, " zero exactly when ", sp.Eq(unknown, value, evaluate=False), "."),
        uses=(*uses, *ledger.behind(needed or ())),
        measurements=(witnessed(expr, factor * (unknown - value), facts_behind(ledger, chains)),),
    )
    if needed is None:
        result = updated(result, standing=Verdict.CONDITIONAL, message=f"it needs {factor} ≠ 0")
    return ledger.enter(result)


def induction(ledger: Ledger, heading: Heading, term: sp.Expr, recurrence: Result) -> Result:
    """Propose a closed form for a sequence, and show it at the first index and from each index to the next."""
    if (indices := stepping_indices(term, recurrence.left)) is None:
        wanted = f"{term} at m + 1, for an index m that stops one short"
        raise ModelError(f"the recurrence must give {wanted}; it gives {recurrence.left}")
    index, earlier = indices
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
    standing: Standing | None = None if recurrence.verdict is Verdict.PROVED else recurrence.verdict
    at_start, carried = map(theorem_of, chains)
    if standing is None and isinstance(recurrence.standing, Theorem) and at_start and carried:
        standing = by_induction(term, right, recurrence.standing, at_start, carried)
    result = heading.result(
        ledger,
        term,
        right,
        chains,
        standing,
        uses=recurrence.uses,
        conclusion=("By induction, the formula holds for every ", index, "."),
        measurements=(witnessed(term, right, list(dict.fromkeys([*facts, *facts_behind(ledger, chains)]))),),
    )
    return ledger.enter(result)


def minimiser(
    ledger: Ledger, heading: Heading, objective: sp.Expr, call: Call, small: sp.Symbol, source: Result | None
) -> Result:
    """Find the leading term of a minimiser, by completing the square in the leading term of the objective."""
    expansion = _expansion(ledger, objective, call, small)
    variable = parameter_name(call.arguments[0])
    tidy = ledger.tidier(objective, call)
    leading = tidy(replace(apply_facts(worked_out(objective), [expansion]), {small: 0}))
    scale, mean = leading.as_coeff_Mul()
    if not isinstance(mean, Expectation) or mean.args[1:] != (variable,):
        raise ModelError(f"at {small} = 0 the objective must be one expectation over {variable}, but it is {leading}")
    quadratic = scale * quadratic_in(mean.body, call, tidy)
    square, rest = completed_square(quadratic, call, tidy)
    rest, lost = tidy(Expectation(rest, variable)), Remainder(small, 1)
    is_expanded = source is not None and source.right != objective
    lead = ("By the expansion above, ", source.left, " is within ", lost, " of") if source and is_expanded else ()
    working = Working(objective)
    working.add(leading + lost, "put in the expansion")
    working.add(Expectation(quadratic, variable) + lost, "multiply out, by linearity")
    working.add(square.factor * Expectation((call - square.value) ** 2, variable) + rest + lost, "complete the square")
    earlier = source.standing if source and source.succeeded and isinstance(source.standing, Theorem) else None
    uses = ledger.stated(provisos_of_a_minimum(expansion, call, objective, square.value, lost, earlier))
    chain = ledger.chain(working, tidy, lead)
    obstacle = (
        "the expansion of the objective is not proved"
        if source and not earlier
        else _obstacle(call, square, rest, small)
    )
    completed, parts = theorem_of(chain), (square.factor, square.value, rest, lost)
    theorem = completed and minimised(completed, earlier, expansion, call, parts, ledger.facts)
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
        Verdict.SKIPPED if obstacle else theorem,
        conclusion=conclusion,
        uses=(*uses, *(source.uses if source else ())),
        measurements=(witnessed(*chain.ends, [expansion]),),
    )
    if (result := ledger.enter(updated(result, message=obstacle or result.message))).succeeded:
        cited = f"({result.labels[0]})" if result.labels else "the minimiser above"
        ledger.known[ForAll(sp.Eq(call, square.value, evaluate=False))] = Known(result.uses, cited)
    return result


def _expansion(ledger: Ledger, objective: sp.Expr, call: Call, small: sp.Symbol) -> ForAll:
    """The assumed expansion of the function. Nothing else may constrain it, or the rival might not be allowed."""
    for fact in (fact for fact in ledger.facts if isinstance(fact, ForAll)):
        function, series = fact.equation.args
        if function.arguments == call.arguments and not call.partials and replace(series, {small: 0}) == call:
            if not is_free_expansion(fact, call, small, objective, ledger.facts):
                raise ModelError(f"the functions in the expansion of {function} must be free of other conditions")
            return fact
    raise ModelError(f"assume an expansion in {small} whose leading term is {call}, with for_all()")


def _obstacle(call: Call, square: Root, rest: sp.Expr, small: sp.Symbol) -> str:
    """Why the kernel will draw no conclusion from the square, for the message."""
    if not is_positive(square.factor):
        return f"the coefficient {square.factor} of the square is not known to be positive"
    others = sp.Tuple(square.factor, square.value, rest)
    if call.unknown in heads(others) or small in free(others):
        return f"more than the square depends on {call} or on {small}"
    return ""
