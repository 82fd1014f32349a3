"""A result that fails is shown with exactly what is known of it: no true statement gets a ≠."""

from sympy import sqrt

from derivations import total
from derivations.proofs.ledger import Ledger
from derivations.proofs.record import Chain, Record, Result, Step, Verdict
from tests.proofs.symbols import a, b, i, x
from tests.render.models import THEOREM


def shown(proof, capsys):
    proof.show()
    return " ".join(capsys.readouterr().out.split())


def test_a_wrong_expected_formula_does_not_refute_the_derivative(proof, capsys):
    result = proof.differentiate(a**3, a, expected=a**2, title="Cube")
    text = shown(proof, capsys)
    assert (result.verdict, result.derived, result.sides_differ) == ("refuted", "proved", False)
    assert "Expected formula not proved: Cube ∂/∂a a³ = 3 a²" in text
    assert "∂/∂a a³ ≠ a² [refuted:" in text
    assert "≠ 3 a²" not in text


def test_slips_that_cancel_leave_the_statement_undecided(proof, capsys):
    result = proof.calculate(a * (a + 1)).equals(a**2).equals(a**2 + a).conclude("Slips")
    text = shown(proof, capsys)
    assert (result.verdict, result.sides_differ) == ("refuted", False)
    assert "Not proved: Slips a (a + 1) ≟ a² + a" in text
    assert "A step is refuted, so the statement is not proved." in text


def test_one_slip_refutes_the_statement(proof, capsys):
    assert proof.calculate(a * (a + 1)).equals(a**2 + a).equals(a**2).conclude("Slip").sides_differ
    assert "Not proved: Slip a (a + 1) ≠ a²" in shown(proof, capsys)


def test_the_message_is_that_of_the_weakest_step_and_nothing_is_concluded():
    steps = Step(b, (), Verdict.TESTED, message="no proof"), Step(-b, (), Verdict.REFUTED, message="at b = 1")
    result = Result((), (), a, b, THEOREM, (Chain(a, steps),), conclusion=("So it holds.",))
    result = Ledger(Record("name", "Title")).enter(result)
    assert (result.verdict, result.message, result.conclusion) == ("refuted", "at b = 1", ())


def test_a_result_with_no_title_has_a_heading_and_a_row(proof, capsys):
    proof.claim(a * (a + 1), a**2 + a)
    text = shown(proof, capsys)
    assert "Result a (a + 1) = a² + a" in text
    assert "example a (a + 1) proved" in text


def test_finite_differences_are_taken_where_the_function_is_defined(proof):
    result = proof.differentiate(total(sqrt(x[i] + a), i), a)
    differences = result.measurements[-1]
    assert (differences.method, differences.samples) == ("compiled gradient against finite differences", 3)
