"""Change a sample until its givens hold. However the values were found, every given is then checked on them.

Givens are taken in turn. Each is met by changing one block of values, in a way that keeps the earlier ones true.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from random import Random

import sympy as sp
from flint import fmpq
from sympy.core.relational import Relational

from numeric.terms.binders import free, walk
from numeric.terms.nodes import Unknown
from numeric.witness.distributions import Distribution, Outcomes, Scale
from numeric.witness.elimination import orthogonal
from numeric.witness.evaluate import SIGNS
from numeric.witness.mentions import in_order
from numeric.witness.numbers import Linear, Number, Undefined, vanishes
from numeric.witness.problem import Given, Unsatisfied
from numeric.witness.random_functions import Fact
from numeric.witness.sample import Block, Sample, block_domain
from numeric.witness.scope import ROOT, Entry, Table, bind
from numeric.witness.solve import back_substitute, eliminate, roots
from numeric.witness.values import Spread, domain_of

_ROUNDS = 12
"""Passes over the failing instances of the givens before a block is given up."""
_LARGEST_ROTATION = 40
"""The rows of an exact orthogonal matrix. It comes from one call, which no work limit can interrupt."""


def satisfy(sample: Sample, givens: Sequence[Given]) -> dict[sp.Basic, Table]:
    """Returns the values that the givens read, as tables that go on recording. Raises `Unsatisfied` if it fails."""
    for count, given in enumerate(givens, start=1):
        if not given.holds(sample.scope()) and not _meet(sample, givens[:count]):
            raise Unsatisfied(given.condition)
    read = {name: Table(sample.tables[name].__getitem__) for name in sample.problem.quantities}
    scope = sample.scope(read)
    for given in givens:
        if not given.holds(scope):
            raise Unsatisfied(given.condition)
    for fact in sample.problem.facts:
        if not _obeys(sample, fact):
            raise Unsatisfied(fact.source)
    return read


def _obeys(sample: Sample, fact: Fact) -> bool:
    """Test a fact at a random point. One alone holds by construction, but several may contradict each other."""
    if not fact.is_recursive and sum(other.unknown == fact.unknown for other in sample.problem.facts) == 1:
        return True
    scope = sample.scope() | {ROOT: sample.scope()}
    for name in fact.variables:
        if not isinstance(name, sp.Idx):
            table = Table(partial(_draw, sample, name))
            bind(scope, name, table if isinstance(name, sp.IndexedBase) else table[()])
    return Given(fact.source.equation, frozenset()).holds(scope)


def _draw(sample: Sample, name: sp.Basic, _: Entry) -> Number:
    return domain_of(name).draw(sample.random, sample.recipe.spread)


def _meet(sample: Sample, givens: Sequence[Given]) -> bool:
    """Make the last given hold as well as the others."""
    saved = {block: dict(table) for block, table in sample.tables.items()}
    weights = {distribution: distribution.weights for distribution in sample.distributions.values()}
    for move in _moves(sample, givens):
        try:
            if move():
                return True
        except Undefined:
            pass
        for block, table in sample.tables.items():
            table.clear()
            table.update(saved[block])
        for distribution, before in weights.items():
            distribution.weights = before
    return False


def _moves(sample: Sample, givens: Sequence[Given]) -> Iterator[Callable[[], bool]]:
    """Ways to meet the last given, those that lose the least generality first."""
    names = in_order(givens[-1].names)
    sample.random.shuffle(names)
    variables = [name for name in names if name in sample.distributions]
    blocks: list[Block] = [name for name in names if name in sample.problem.quantities]
    blocks += [kind(variable) for kind in (Scale, Outcomes) for variable in variables]
    blocks += [name for name in names if name in sample.problem.unknowns]
    if not givens[-1].is_equation:
        yield from (partial(_adjust, sample, givens, [block]) for block in blocks)
        if len(blocks) > 1:
            yield partial(_adjust, sample, givens, blocks)
    else:
        # Solving s/u = s/(1 − u) only for what is linear in it would always give s = 0, and never u = ½.
        if names and names[0] in blocks and _is_curved_in(givens[-1].condition, names[0]):
            yield partial(_adjust, sample, givens, names[:1])
        yield from (partial(_solve, sample, givens, block) for block in blocks)
        yield from (partial(_orthonormalise, sample, givens, b) for b in blocks if isinstance(b, sp.IndexedBase))
        for variable in variables:
            for reshape in (Distribution.whiten, Distribution.mirror, Distribution.centre_and_whiten):
                yield partial(_reshape, sample, givens, variable, reshape, blocks)
        yield from (partial(_adjust, sample, givens, [block]) for block in blocks if not isinstance(block, Unknown))
        yield from (partial(_solve, sample, givens, block, allow_zero=True) for block in blocks)


def _is_curved_in(equation: sp.Basic, name: sp.Basic) -> bool:
    """Whether a symbol stands under a power or a function."""
    curves = (part for part in walk(equation) if isinstance(part, sp.Pow | sp.Function))
    return isinstance(name, sp.Symbol) and any(name in free(part) for part in curves)


def _touching(givens: Sequence[Given], blocks: Sequence[Block]) -> list[Given]:
    names = {block.variable if isinstance(block, Outcomes | Scale) else block for block in blocks}
    return [given for given in givens if names & given.names]


def _hold(sample: Sample, givens: Sequence[Given]) -> bool:
    scope = sample.scope()
    return all(given.holds(scope) for given in givens)


def _solve(sample: Sample, givens: Sequence[Given], block: Block, *, allow_zero: bool = False) -> bool:
    """Solve all the equations together for a block in which they are linear."""
    givens, table, domain = _touching(givens, [block]), sample.tables[block], block_domain(block)
    unknowns = Table(lambda entry: Linear(0, {entry: 1}))
    scope = sample.scope({block: unknowns})
    # The newest equation goes first, as it is the likeliest not to be linear.
    equations = [given for given in reversed(givens) if given.is_equation]
    rows = (given.residual(scope, instance) for given in equations for instance in given.instances(scope))
    solved = eliminate(rows, sample.random)
    if not solved:
        return False
    others = [entry for entry in unknowns if entry not in solved]
    inequalities = [given for given in givens if not given.is_equation]
    for _ in range(_ROUNDS if others and not domain.whole else 1):
        back_substitute(solved, table)
        # Zero solves H u = η u, but would test nothing.
        if not allow_zero and not others and all(vanishes(table[entry]) for entry in solved):
            return False
        if all(domain.admits(table[entry]) for entry in solved) and _hold(sample, inequalities):
            return True
        # Smaller values elsewhere leave room for the solved ones, as in positive weights that sum to one.
        for entry in others:
            table[entry] = table[entry] * fmpq(1, 2)
    return False


def _orthonormalise(sample: Sample, givens: Sequence[Given], block: Block) -> bool:
    """UᵀU = I is not linear in U, so try a corner of an orthogonal matrix."""
    read = Table(sample.tables[block].__getitem__)
    scope = sample.scope({block: read})
    for instance in givens[-1].instances(scope):
        givens[-1].residual(scope, instance)
    if not read or any(len(entry) != 2 for entry in read):
        return False
    rows, columns = (sorted(set(axis)) for axis in zip(*read, strict=True))
    if (size := max(len(rows), len(columns))) > _LARGEST_ROTATION:
        return False
    matrix = orthogonal(size, Random(sample.recipe.seed))
    values = {(row, column): matrix[rows.index(row)][columns.index(column)] for row, column in read}
    sample.tables[block].update(values)
    return all(map(block_domain(block).admits, values.values())) and _hold(sample, givens)


def _reshape(
    sample: Sample,
    givens: Sequence[Given],
    variable: sp.Basic,
    reshape: Callable[[Distribution, Table], None],
    blocks: Sequence[Block],
) -> bool:
    """Higher moments are not linear in the outcomes, so start afresh from uncorrelated or symmetric ones."""
    table, scope = sample.tables[Outcomes(variable)], sample.scope()
    for instance in givens[-1].instances(scope):
        givens[-1].residual(scope, instance)
    reshape(sample.distributions[variable], table)
    if not all(map(domain_of(variable).admits, table.values())):
        return False
    if _hold(sample, givens):
        return True
    for block in blocks:
        saved = dict(sample.tables[block])
        if _solve(sample, givens, block) or (isinstance(block, Scale) and _adjust(sample, givens, [block])):
            return _hold(sample, givens)
        sample.tables[block].update(saved)
    return False


def _adjust(sample: Sample, givens: Sequence[Given], blocks: Sequence[Block]) -> bool:
    """Mend each failing instance by changing one value that it reads, until none fails."""
    givens = _touching(givens, blocks)
    for _ in range(_ROUNDS):
        scope = sample.scope()
        failing = [(g, instance) for g in givens for instance in g.instances(scope) if not g.holds_at(scope, instance)]
        if not failing:
            return True
        mended = {given for given, instance in failing if _mend(sample, given, instance, sample.random.choice(blocks))}
        # Chance may yet satisfy an inequality, but not an equation for which no root was found.
        if any(given.is_equation and given not in mended for given, _ in failing):
            break
    return False


def _mend(sample: Sample, given: Given, instance: Entry, block: Block) -> bool:
    table, domain, random = sample.tables[block], block_domain(block), sample.random
    read = Table(table.__getitem__)
    if given.holds_at(sample.scope({block: read}), instance):
        return True

    def residual(entry: Entry, margin: Number, value: Number) -> Number:
        trial = Table(table.__getitem__)
        trial[entry] = value
        return given.residual(sample.scope({block: trial}), instance) - margin

    for entry in random.sample(list(read), min(len(read), 3)):
        before = table[entry]
        for value in _candidates(sample, given, block, partial(residual, entry), before):
            table[entry] = value
            if domain.admits(value) and given.holds_at(sample.scope(), instance):
                return True
        # No one value is enough, so let the next round start from elsewhere.
        table[entry] = domain.draw(random, random.choice((Spread.UNIT, Spread.SIGNED)))
    return False


def _candidates(
    sample: Sample, given: Given, block: Block, residual: Callable[[Number, Number], Number], start: Number
) -> Iterator[Number]:
    random, margin = sample.random, fmpq(0)
    if not given.is_equation:
        for spread in random.sample(list(Spread), len(Spread)):
            yield block_domain(block).draw(random, spread, sample.problem.constants)
        if not isinstance(given.condition, Relational):
            return
        # Chance has missed, so aim just inside the boundary.
        size = fmpq(random.randrange(1, 64, 2), 64) * fmpq(1, 10) ** random.randint(0, 6)
        margin = size * random.choice(SIGNS[given.condition.rel_op])
    found = roots(partial(residual, margin), start)
    yield from random.sample(found, len(found))
