"""Stating a model, differentiating, claiming and refuting. Nothing false comes out proved."""

import pytest
from sympy import Abs, Eq, KroneckerDelta, Ne, cos, exp, log, pi, sin, sqrt

from derivations import Derivation, Normal, Verdict, for_all, partial, total
from derivations.proofs.programs import program_of
from derivations.proofs.record import Assumption, Defined, Remark, Result
from numeric import lambdify
from tests.proofs.symbols import A, N, a, b, h, i, j, u, w, x


def test_record_keeps_the_scripts_order(proof):
    proof.say("""Two
        lines.""")
    norm = proof.define("r", (), total(x[i] ** 2, i), words="The squared norm", label="1.1")
    proof.assume("The data are independent.")
    result = proof.differentiate(norm, x[i], title="The slope", label="1.2 ex1.3")

    remark, definition, assumption, last = proof.record.items
    assert (type(remark), type(definition), type(assumption), type(last)) == (Remark, Defined, Assumption, Result)
    assert remark.words == ("Two lines.",)
    assert (definition.words, definition.label) == (("The squared norm",), "1.1")
    assert assumption.fact is None
    assert last is result
    assert (result.title, result.labels, result.uses) == (("The slope",), ("1.2", "ex1.3"), ())


def test_title_defaults_to_the_name():
    assert Derivation("ridge").record.title == "ridge"


def test_definition_from_elsewhere_is_shown_before_its_use(proof):
    proof.differentiate(Normal(a, b, 1), a)
    assert proof.record.items[0] == Defined(Normal)


def test_gradient_is_folded_measured_and_compiled(proof):
    softmax = proof.define("y", i, exp(x[i]) / total(exp(x[j]), j))
    result = proof.differentiate(log(total(exp(x[i]), i)), x[i])
    assert (result.verdict, result.right) == (Verdict.PROVED, softmax[i])
    assert [(check.method, check.passed) for check in result.measurements] == [
        ("both sides in ball arithmetic", True),
        ("compiled gradient against finite differences", True),
    ]
    assert list(lambdify(*program_of(result)[1:])([900, 900])) == [0.5, 0.5]


def test_second_derivative(proof):
    result = proof.differentiate(total(x[i] ** 3, i), x[i], x[j], expected=6 * x[i] * KroneckerDelta(i, j))
    assert result.verdict == Verdict.PROVED


def test_result_names_only_the_assumptions_that_it_needs(proof):
    proof.assume(a > 0)
    symmetric = proof.assume(Eq(A[i, j], A[j, i]))
    result = proof.differentiate(total(A[i, j] * x[i] * x[j], i, j), x[i], expected=2 * total(A[i, j] * x[j], j))
    assert (result.verdict, result.uses) == (Verdict.PROVED, (symmetric,))


def test_assumption_holds_only_from_where_it_is_made(proof):
    before = proof.claim(Abs(a), a)
    positive = proof.assume(a > 0)
    after = proof.claim(Abs(a), a)
    assert (before.verdict, after.verdict, after.uses) == (Verdict.REFUTED, Verdict.PROVED, (positive,))


def test_fact_about_a_function_does_not_fix_its_slope(proof):
    proof.assume(for_all(h(0), 1))
    assert proof.claim(h(0) ** 2, 1).verdict == Verdict.PROVED
    assert proof.claim(h(u), 1).verdict == Verdict.REFUTED


def test_contradictory_assumptions_prove_nothing(proof):
    proof.assume(Eq(a, 1))
    proof.assume(Eq(a, 2))
    assert proof.claim(a, 2).verdict != Verdict.PROVED


@pytest.mark.parametrize("expected", [total(w[i], i), w[j], -w[i], w[i] * (1 + 1e-12)], ids=str)
def test_wrong_expected_formula_is_refuted(proof, expected):
    result = proof.differentiate(total(w[i] * x[i], i), x[i], expected=expected)
    assert (result.right, result.verdict, result.expected.verdict) == (w[i], Verdict.REFUTED, Verdict.REFUTED)
    assert not result.succeeded
    assert result.message


def test_claim_carries_its_reason(proof):
    result = proof.claim(total(x[i] + a, i), total(x[j], j) + N * a, reason="split the sum", label="2.1")
    (step,) = result.chains[0].steps
    assert (result.verdict, step.reason, result.labels) == (Verdict.PROVED, ("split the sum",), ("2.1",))


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (total(x[i] + a, i), total(x[i], i) + a),
        (total(x[i] * w[i], i), total(x[i], i) * total(w[i], i)),
        (A[i, j], A[j, i]),
        (sqrt(a**2), a),
        (h(a + b), h(a) + h(b)),
        (partial(h(2 * u), u), 2 * partial(h(u), u)),
    ],
    ids=str,
)
def test_false_statement_fails_as_a_claim_and_succeeds_as_an_erratum(proof, left, right):
    claim, erratum = proof.claim(left, right), proof.refute(left, right)
    assert (claim.verdict, claim.succeeded) == (Verdict.REFUTED, False)
    assert (erratum.verdict, erratum.succeeded, program_of(erratum)) == (Verdict.REFUTED, True, None)
    assert "the left side is" in erratum.message


def test_true_statement_cannot_be_refuted(proof):
    result = proof.refute(total(x[i], i), total(x[j], j))
    assert not result.succeeded
    assert result.message == "the statement was expected to be false, but it is proved"


def test_counterexample_must_meet_the_assumptions(proof):
    proof.assume(Eq(A[i, j], A[j, i]))
    proof.assume(Ne(a, 0))
    assert not proof.refute(A[i, j] / a, A[j, i] / a).succeeded


def test_claim_that_fails_only_beyond_the_sampled_sizes_is_not_proved(proof):
    vanishing = 1
    for size in range(1, 30):
        vanishing *= N - size
    assert proof.claim(vanishing * total(x[i], i), 0).verdict != Verdict.PROVED


def test_show_and_notebook_display(proof, capsys):
    proof.claim(sin(a) ** 2 + cos(a) ** 2, 1, title="Pythagoras", label="3.1")
    proof.claim(sin(a + pi), sin(a), title="A slip")
    proof.show()
    for text in (capsys.readouterr().out, proof._repr_markdown_()):
        assert all(words in text for words in ("An example", "Pythagoras", "3.1", "A slip", "Refuted"))
