"""The rules for recurrences and series, each with a claim or a proposal that breaks one of its conditions."""

import pytest
import sympy as sp

from derivations import ModelError, arrays, diff, indices, partial, prove, reals, sizes, total
from derivations.algebra.deep.through_time import ThroughTime
from derivations.notation import recurrence, series
from derivations.proofs.claims import follows
from numeric import lambdify
from numeric.terms.binders import cases, guarded, relation
from numeric.terms.nodes import Array, Recurrence, Recurrent
from numeric.terms.recurrences import state_named
from numeric.terms.work import TooHard, working

T, N = sizes("T N")
t, i = indices("t", T), indices("i", N)
a, b = reals("a b")
S, R, x = arrays("S R x")
k = sp.Symbol("k", integer=True)
h = recurrence({S[t]: sp.tanh(a * S[t - 1] + x[t])}, start={S[0]: b})
LOSS = total(h[t] ** 2, t)


def test_an_induction_needs_every_start():
    s = recurrence({S[t]: 5 * S[t - 1] - 6 * S[t - 2]}, start={S[0]: 5, S[-1]: 2})
    assert follows(s[T], 2 ** (T + 1) + 3 ** (T + 1))
    assert not follows(s[T], 5 * 2**T)
    assert not follows(s[T], 2 * 3 ** (T + 1))


def test_an_induction_does_not_pass_through_a_pole():
    step = cases(((t - 4) * S[t - 1] / (t - 3), relation(sp.Ne, t, 3)), (0, True))
    s = recurrence({S[t]: step}, start={S[0]: -sp.Rational(1, 3)})
    assert not follows(s[T], 1 / (T - 3))


def test_a_formula_must_hold_for_the_units_that_a_step_reads():
    s = recurrence({S[t, i]: S[t - 1, i + 1]}, start={S[0, i]: guarded(a, relation(sp.Le, i, N))})
    assert not follows(s[T, i], a)


@pytest.mark.parametrize("variable", [a, b, x[t]])
def test_backpropagation_is_proved(variable):
    assert prove(partial(LOSS, variable), diff(LOSS, variable))
    assert prove(partial(LOSS, variable), 2 * diff(LOSS, variable)).verdict == "refuted"


@pytest.mark.parametrize("method", ["_with_activations", "_open"])
def test_a_wrong_proposal_is_refused(monkeypatch, method):
    right = getattr(ThroughTime, method)

    def wrong(self, expr):
        value = right(self, expr)
        return 2 * value if isinstance(value, sp.Mul) else value

    monkeypatch.setattr(ThroughTime, method, wrong)
    with working(), pytest.raises(TooHard):
        ThroughTime(LOSS, (), ())


def test_a_wrong_gradient_is_refused():
    with working():
        found = ThroughTime(LOSS, (), ())
        value = found.gradient(a)[0][-1].end
        assert found._rule.gradient(a, 2 * value, found._closed(2 * value), ()) is None
        assert found._rule.gradient(a, value, found._closed(2 * value), ()) is None


def test_errors_must_cover_every_time_that_is_read():
    with working(), pytest.raises(TooHard, match="outside its range"):
        ThroughTime(total(h[t + 1], t), (), ())


def test_a_recurrence_that_never_ends_has_no_value():
    state = state_named("s")
    endless = Recurrence(1, sp.Tuple(state, Array(state[t + 1], (t, 1, T)), Array(0, (t, 0, 0))))
    with pytest.raises(ModelError, match="not yet known"):
        prove(Recurrent(endless, 0, T), a)


@pytest.mark.parametrize(
    ("steps", "start", "words"),
    [
        ({S[t]: S[t - 1]}, {}, r"needs a value for S\[0\]"),
        ({S[t]: S[t - 1]}, {S[0]: 1, S[2]: 1}, r"never reads S\[2\]"),
        ({S[t]: S[t - 1] + S[t + 1]}, {}, "both back and ahead"),
        ({S[t]: R[t], R[t]: S[t]}, {}, "at the same step"),
        ({S[t]: S[2 * t]}, {}, "fixed number of steps"),
        ({S[t]: S[t - 1] * x[i]}, {S[0]: 1}, "neither summed over"),
        ({S[t]: S[t - 1]}, {S[0]: S[1]}, "cannot depend on the recurrence"),
        (S[t], {}, "needs dictionaries"),
    ],
)
def test_bad_input(steps, start, words):
    with pytest.raises(ModelError, match=words):
        recurrence(steps, start=start)


def test_a_long_recurrence_compiles_to_a_loop():
    s = recurrence({S[t]: a * S[t - 1] + x[t]}, start={S[0]: 0})
    assert lambdify([a, x], s[T])(0.5, [1.0] * 5000) == pytest.approx(2)


def test_a_limit_does_not_pass_through_a_jump():
    tail = series(x[k] - x[k + 1], k, 1)
    assert not follows(tail, x[1])
    assert not follows(sp.sign(series(a**k * x[k], k) - x[0]), sp.sign(series(a**k * x[k], k, 2)))


def test_a_tiny_slip_in_a_series_is_certain():
    assert prove(series(a**k, k), 1 / (1 - a))
    assert prove(series(a**k, k), (1 - a**20) / (1 - a)).verdict == "refuted"


def test_a_sequence_that_cannot_end_in_zeros_refutes_nothing():
    assert prove(series(a**k * x[k], k), 1 / (1 - a), given=[sp.Eq(x[sp.Idx("j")], 1)]).verdict != "refuted"
