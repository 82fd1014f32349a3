"""The rule for consequences refuses each step that does not follow, whatever a search proposes."""

import pytest
import sympy as sp
from sympy import Eq, Ne, log, sqrt

from derivations import arrays, expect, indices, partial, reals, sizes, total
from derivations.kernel.consequences import Step, consequence, residual
from numeric.terms.nodes import Inverse
from numeric.terms.ranges import array_of
from numeric.terms.work import Work

N, K = sizes("N K")
i, j = indices("i j", N)
short = sp.Idx("m", (1, N - 1))
x, y, z = reals("x y z")
p, q, A = arrays("p q A")
h, entries = sp.Symbol("h", real=True), sp.IndexedBase("h", real=True)


def follows(left, right, term, fact, *others):
    with Work():
        return consequence([Step(Eq(left, right, evaluate=False), [term], {"h": fact})], [fact, *others]) is not None


def test_a_divisor_must_be_known_not_to_vanish():
    fact = Eq(x * y, 0)
    assert not follows(x, 0, h / y, fact)
    assert not follows(x, 0, h / y, fact, y >= 0)
    assert not follows(x + sqrt(y), sqrt(y), h / y, fact)
    assert not follows(1, 0, h / (x * y), fact)
    assert follows(x, 0, h / y, fact, Ne(y * z, 0))
    assert follows(x + log(y), log(y), h / y, fact)


@pytest.mark.parametrize(
    "part",
    [
        sp.Piecewise((1 / y, z > 0), (0, True)),
        total(1 / y, short),
        partial(sqrt(y**4), y),
        sp.KroneckerDelta(i, j) / y,
        expect(1 / y, y),
        1 / sp.Piecewise((y, Ne(y, 0)), (1, True)),
        1 / y ** (1 - N),
    ],
    ids=str,
)
def test_a_part_that_may_not_be_evaluated_shows_nothing(part):
    assert not follows(x + part, part, h / y, Eq(x * y, 0))


def test_a_fact_over_an_empty_range_shows_nothing():
    assert not follows(x, 0, h / y, Eq(x * y, 0), p[short] / y > 0)
    assert not follows(x, 0, entries[short] / sp.exp(p[short]), Eq(x * sp.exp(p[short]), 0))


def test_the_claim_speaks_only_of_its_own_indices():
    fact = Eq(p[i] * q[i], 0)
    assert follows(q[i] / p[i], 0, entries[i] / p[i] ** 2, fact)
    assert not follows(total(q[j], j) / p[i], 0, total(entries[j] / p[j], j) / p[i], fact)
    assert not follows(total(q[j], j) + 1 / p[i], 1 / p[i], total(entries[i] / p[i], i), fact)
    lemma = Step(Eq(q[i], 0), [entries[i] / p[i]], {"h": fact})
    with Work():
        assert consequence([lemma, Step(Eq(total(q[j], j) / p[i], 0), [], {}, [lemma.equation])], [fact]) is None


def test_an_equation_is_read_only_in_its_range():
    assert follows(total(p[short], short), 0, total(entries[short], short), Eq(p[short], 0))
    assert not follows(total(p[i], i), 0, total(entries[i], i), Eq(p[short], 0))
    assert not follows(p[i + 1], 0, entries[i + 1], Eq(p[i], 0))


def test_a_residual_is_zero_only_at_the_point():
    assert not follows(1, 0, partial(h, x), Eq(x, 0))
    assert not follows(expect(x, x), 0, expect(h, x), Eq(x, 0))
    assert not follows(1, 0, sp.Piecewise((1, h > 0), (0, True)), Eq(x, 0))


def test_an_inverse_must_be_known_to_exist():
    fact, inverse = Eq(total(A[i, j] * p[j], j), 0), Inverse(array_of(A[i, j], i, j), i, j)
    assert not follows(p[i], 0, total(inverse * entries[j], j), fact)
    assert follows(p[i], 0, total(inverse * entries[j], j), fact, Eq(q[i], total(inverse, j)))


def test_a_step_rests_only_on_what_is_known():
    fact = Eq(x, 0)
    with Work():
        assert consequence([Step(fact, [residual("h", fact)], {"h": fact})], []) is None
        assert consequence([Step(fact, [], {}, [fact])], []) is None
        # A lemma that holds wherever it is defined is no fact until it is shown to be defined.
        lemma = Step(Eq(1 / y, 1 / y, evaluate=False), [], {})
        last = Step(fact, [h / y], {"h": Eq(x * y, 0)})
        assert consequence([lemma, last], [Eq(x * y, 0)]) is None
