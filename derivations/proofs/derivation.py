"""What a script talks to: state a model, say what to find, and get a record of checked results."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import reduce
from typing import Any

import sympy as sp

from derivations import notation
from derivations.algebra.bounds.definiteness import is_about_definiteness, with_factors
from derivations.algebra.matrix_problems import MatrixProblem
from derivations.algebra.operations import definitions_in
from derivations.algebra.rules import mention
from derivations.algebra.solving import NotLinear
from derivations.algebra.tidy.letters import anonymous
from derivations.algebra.validation import check_variable, facts_of
from derivations.kernel.conclusions import assumed
from derivations.kernel.derivative import name_of
from derivations.proofs import inference, results
from derivations.proofs.arguments import check_ranges, checked, formulas, label_of, of_kind, prose
from derivations.proofs.calculation import Calculation
from derivations.proofs.ledger import Ledger
from derivations.proofs.matching import Matching
from derivations.proofs.record import Assumption, Record, Remark, Result, without_remainder
from derivations.proofs.results import Heading
from derivations.proofs.solutions import Question, solutions
from derivations.proofs.solved_results import solved_results
from numeric.terms.binders import free
from numeric.terms.errors import ModelError
from numeric.terms.matrix_entries import Whole
from numeric.terms.nodes import Call, Partial, Use
from numeric.terms.plain import from_plain
from numeric.terms.ranges import array_of
from numeric.terms.work import afresh

_collected: ContextVar[list[Record] | None] = ContextVar("collected", default=None)


@contextmanager
def collecting() -> Iterator[list[Record]]:
    """Gather the records of the derivations begun in the block, which then do not show themselves."""
    records: list[Record] = []
    token = _collected.set(records)
    try:
        yield records
    finally:
        _collected.reset(token)


class Derivation:
    """One topic. In each method, `label` holds the book's equation numbers, separated by spaces, and `expected` is a
    formula from elsewhere that the derived one must be proved equal to.
    """

    def __init__(self, name: str, title: str = "") -> None:
        if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]*", name):
            raise ModelError(f"a derivation's name is used for files: letters, digits and dashes, not {name!r}")
        self.record = Record(name, of_kind(title, str, "a title in quotes") or name)
        self._ledger = Ledger(self.record)
        if (records := _collected.get()) is not None:
            records.append(self.record)

    def say(self, words: str) -> None:
        """A remark for the reader, with LaTeX between dollar signs. It is not part of any proof."""
        self.record.items.append(Remark(prose(words)))

    @afresh()
    def define(self, name: str, parameters: Any, body: Any, *, words: str = "", label: str = "") -> Any:
        """As `derivations.define`. Later results are written in terms of the name wherever that is shorter."""
        problem = MatrixProblem(body) if isinstance(body, sp.MatrixExpr) and body.shape != (1, 1) else None
        if problem is not None:
            if parameters != ():
                raise ModelError(f"{name} is a matrix, so it takes no parameters; give () for them")
            body, parameters = problem.entry(body), problem.axes
        named = notation.define(name, parameters, body)
        definition = named.definition if isinstance(named, Use) else named
        check_ranges(definition.body)
        self._ledger.define(definition, prose(words), label_of(label))
        if problem is None:
            return named
        matrix = Whole(array_of(named(*parameters), *parameters))
        return matrix.T if problem.is_row else matrix

    @afresh()
    def use(self, *definitions: Any) -> None:
        """Write later results in terms of these too, which were made elsewhere."""
        self._ledger.introduce(*map(mention, definitions_in(definitions)))

    @afresh()
    def assume(self, fact: Any, words: str = "") -> Assumption:
        """Take a comparison or a `for_all` as given from here on; or a hypothesis that only words can state."""
        if isinstance(fact, str) and fact.strip():
            return self._ledger.assume(prose(fact), None)
        if is_about_definiteness(fact):
            matrix, is_strict = fact.arguments[0], fact.function == sp.Q.positive_definite
            said = prose(words) or (matrix, f" is positive {'definite' if is_strict else 'semidefinite'}.")
            factored, *others = from_plain(*with_factors([*self._ledger.facts, fact])[len(self._ledger.facts) :])
            assumption = self._ledger.assume(said, factored)
            self._ledger.known |= dict.fromkeys(others, self._ledger.known[factored])
            return assumption
        facts = from_plain(*facts_of([fact]))
        if len(facts) != 1 or facts[0] == sp.false:
            raise ModelError(f"assume one fact at a time, which SymPy has not already decided; this one is {fact}")
        return self._ledger.assume(prose(words), facts[0])

    @afresh()
    def calculate(self, start: Any) -> Calculation:
        """Begin a chain of equal expressions."""
        problem = MatrixProblem(start)
        return self._calculation(problem, problem.entry(start))

    def _calculation(self, problem: MatrixProblem, start: sp.Expr) -> Calculation:
        if problem.has_matrices:
            self._ledger.axes[anonymous(start)] = problem.axes
        return Calculation(self._ledger, *checked(start))

    @afresh()
    def differentiate(
        self, expr: Any, *variables: Any, title: str = "", label: str = "", expected: Any = None
    ) -> Result:
        """Derive the derivative step by step, and test it against finite differences."""
        if not variables:
            raise ModelError("name a symbol or an array entry to differentiate in")
        problem = MatrixProblem(expr, *variables)
        expr, *converted = problem.entry(expr), *map(problem.variable, variables)
        names = free(expr)
        for variable in converted:
            check_variable(variable)
            if (name := name_of(variable)) not in names:
                twin = any(str(other) == str(name) for other in names)
                cause = "two different symbols have that name" if twin else "is a definition missing?"
                raise ModelError(f"{expr} does not depend on {name}; {cause}")
        return (
            self._calculation(problem, reduce(Partial, converted, expr))
            .differentiate()
            .conclude(title, label=label, expected=expected)
        )

    @afresh()
    def claim(self, left: Any, right: Any, *, title: str = "", label: str = "", reason: str = "") -> Result:
        """Prove an identity in one step."""
        problem = MatrixProblem(left, right)
        left, right = problem.sides(left, right)
        calculation = self._calculation(problem, left).equals(right, reason or "compare the two sides")
        return calculation.conclude(title, label=label)

    @afresh()
    def refute(self, left: Any, right: Any, *, where: Any = (), title: str = "", label: str = "") -> Result:
        """Find a certified counterexample to an identity. `where` holds comparisons that steer it to a telling case."""
        left, right = checked(*MatrixProblem(left, right).sides(left, right))
        return results.refutation(self._ledger, Heading(title, label), left, right, from_plain(*facts_of(where)))

    @afresh()
    def solve(self, expr: Any, unknown: Any, *, title: str = "", label: str = "", expected: Any = None) -> Any:
        """Solve an equation, or find where an expression is zero. A list of unknowns gets a list of results.

        If one equation is linear in one unknown once its definitions are held fixed, then they are.
        """
        question, is_list, ledger = Question(expr, unknown), isinstance(unknown, list | tuple), self._ledger
        wanted = (expected or [None] * len(unknown)) if is_list else [expected]
        if is_list and len(of_kind(wanted, list, "a list of expected values")) != len(unknown):
            raise ModelError(f"expected one value for each of {unknown}, but got {expected}")
        for asked, entry in zip(question.asked, question.unknowns, strict=True):
            if isinstance(asked, sp.MatrixExpr):
                ledger.axes[entry] = question.problem.shaped_like(asked).axes
        if len(question.equations) == 1 and not is_list:
            zero = assumed(question.equations[0].lhs - question.equations[0].rhs, sp.S.Zero)
            with suppress(NotLinear):
                heading = Heading(title, label, expected)
                return inference.solution(ledger, heading, zero, question.unknowns[0], ("We set this to zero:",))
        tidy = ledger.tidier(*question.equations, *question.unknowns)
        found, *others = solutions(question.equations, question.unknowns, ledger.facts, tidy)
        if others:
            raise ModelError(f"there are {len(others) + 1} solutions for {unknown}; assume a fact that picks one")
        equations = [ledger.suppose((), equation) for equation in question.equations]
        solved = solved_results(
            ledger, [Heading(title, label, each) for each in wanted], equations, found, assumes=False
        )
        return solved if is_list else solved[0]

    @afresh()
    def match(self, left: Any, right: Any, *, every: Any) -> Matching:
        """Require two sides to agree for all values of some symbols or arrays, so as to match their coefficients."""
        every = every if isinstance(every, tuple | list) else [every]
        problem = MatrixProblem(left, right, *every)
        left, right, *every = checked(*problem.sides(left, right), *map(problem.entry, every))
        return Matching(self._ledger, left, right, every)

    @afresh()
    def induct(
        self, term: Any, recurrence: Result, *, title: str = "", label: str = "", expected: Any = None
    ) -> Result:
        """Find the closed form of a sequence, such as `c[n]`, from a linear recurrence; and prove it by induction."""
        recurrence = of_kind(recurrence, Result, "the result that states the recurrence")
        return inference.induction(self._ledger, Heading(title, label, expected), formulas(term)[0], recurrence)

    @afresh()
    def minimise(
        self, objective: Any, find: Any, *, small: sp.Symbol, title: str = "", label: str = "", expected: Any = None
    ) -> Result:
        """Find the leading term of the function that minimises an objective, as `small` tends to zero.

        An expansion such as `for_all(y(x), y0(x) + small * y1(x, small))` must have been assumed; `find` is y0(x).
        The objective is a formula, or an earlier result that gives it as a formula plus a remainder.
        """
        expansion = objective if isinstance(objective, Result) else None
        objective, call = formulas(without_remainder(expansion.right) if expansion else objective, find)
        if not isinstance(call, Call) or len(call.arguments) != 1:
            raise ModelError(f"find must be an unspecified function of one random variable, but it is {call}")
        return inference.minimiser(self._ledger, Heading(title, label, expected), objective, call, small, expansion)

    @afresh()
    def show(self) -> None:
        """Print the derivation in the terminal."""
        if _collected.get() is None:
            from derivations.render.terminal import show

            show(self.record)

    @afresh()
    def _repr_markdown_(self) -> str:
        from derivations.render.jupyter import as_markdown

        return as_markdown(self.record)
