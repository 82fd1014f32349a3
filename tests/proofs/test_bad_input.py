"""Bad input to a script raises one `ModelError`, in the user's own symbols."""

import pytest
from sympy import Eq, Integral, Symbol, exp

from derivations import Derivation, ModelError, arrays, define, expect, reals, sizes, total
from tests.proofs.symbols import A, a, b, h, i, j, k, lam, t, u, w, x

y = define("y", i, w[i] * x[i])
SQUARES = total(x[i] ** 2, i)
CLASH = "clashing ranges: one axis of x is read by i from 1 to N, and by k from 1 to M"

MESSAGES = {
    "a missing definition": (
        lambda proof: proof.differentiate(total(x[i], i), w[i]),
        "Sum(x[i], (i, 1, N)) does not depend on w; is a definition missing?",
    ),
    "two symbols of one name": (
        lambda proof: proof.differentiate(a**2, Symbol("a")),
        "a**2 does not depend on a; two different symbols have that name",
    ),
    "a clash in a definition": (lambda proof: proof.define("f", (), total(x[i], i) + total(x[k], k)), CLASH),
    "a clash with the variable": (lambda proof: proof.differentiate(SQUARES, x[k]), CLASH),
    "a clash with a parameter": (
        lambda proof: proof.calculate(y[k]),
        "the index i of y runs from 1 to N, but k runs from 1 to M",
    ),
    "too few indices": (
        lambda proof: proof.differentiate(total(A[i, j] ** 2, i, j), A[i]),
        "A[i, j] and A[i] read A with different numbers of indices",
    ),
    "too many indices": (lambda proof: proof.calculate(y[i, j]), "y takes (i), but was given 2 argument(s)"),
    "no indices": (lambda proof: proof.differentiate(y, x[i]), "y needs its indices or arguments: (i)"),
    "a loose index": (
        lambda proof: proof.define("f", i, A[i, k]),
        "the index k in f is neither summed over nor one of its parameters",
    ),
    "a whole array": (
        lambda proof: proof.differentiate(SQUARES, x),
        "x is a whole array; differentiate in one entry, such as x[i]",
    ),
    "no variable": (lambda proof: proof.differentiate(a**2), "name a symbol or an array entry to differentiate in"),
    "text for a formula": (lambda proof: proof.claim("a**2", a), "expected a SymPy expression, but got 'a**2'"),
    "an integral": (
        lambda proof: proof.calculate(Integral(a, a)),
        "the integral over a needs two limits; -oo and oo are allowed",
    ),
    "a path for a name": (
        lambda proof: Derivation("a/b"),
        "a derivation's name is used for files: letters, digits and dashes, not 'a/b'",
    ),
    "a number for a fact": (
        lambda proof: proof.assume(a),
        "a given fact must be a comparison such as Eq(x, 1) or x > 0, not a",
    ),
    "a range with one end": (
        lambda proof: total(x[i], (i, 1)),
        "a range is (index, first, last), but this one is (i, 1)",
    ),
    "a misspelt assumption": (
        lambda proof: reals("s", postive=True),
        "postive is not one of SymPy's assumptions, such as positive or nonzero",
    ),
    "a coefficient with a name that is taken": (
        lambda proof: proof.calculate(lam * a + proof.define("c", (), b)).name_coefficient(lam, "c"),
        "c is defined already",
    ),
    "no step": (lambda proof: proof.calculate(a).conclude(), "the calculation of a has no step"),
    "an absent definition": (lambda proof: proof.calculate(a).unfold(y), "there is no such definition to unfold in a"),
    "an unspecified function to unfold": (
        lambda proof: proof.calculate(h(a)).unfold(h),
        "h is not a definition; make one with define()",
    ),
    "an assumption about something else": (
        lambda proof: proof.calculate(a).use(proof.assume(Eq(b, 1))),
        "the assumption Eq(b, 1) is not an equation about any part of a",
    ),
    "a pole": (
        lambda proof: proof.calculate(1 / u).series(u, 2),
        "cannot expand in u: 1/u may not be smooth where u is zero",
    ),
    "no polynomial": (lambda proof: proof.calculate(exp(u)).in_powers_of(u), "exp(u) is not a polynomial in u"),
    "an absent factor": (
        lambda proof: proof.calculate(a).name_coefficient(lam, "c"),
        "no term of a has the factor lambda",
    ),
    "no remainder": (lambda proof: proof.calculate(a).drop(u), "cannot absorb terms of a into u; see remainder()"),
    "a quadratic to solve": (
        lambda proof: proof.solve(u**2 - 1, u),
        "there are 2 solutions for u; assume a fact that picks one",
    ),
    "an unknown name to find": (
        lambda proof: proof.match(a * u, b * u, every=u).find(t),
        "no coefficient of u determines t",
    ),
    "no expansion": (
        lambda proof: proof.minimise(expect(h(u) ** 2, u), h(u), small=lam),
        "assume an expansion in lambda whose leading term is h(u), with for_all()",
    ),
}

REFUSED = {
    "a clash between two sides": lambda proof: proof.refute(total(x[i], i), total(x[k], k)),
    "two numbers of indices in a claim": lambda proof: proof.claim(x[i], x[i, j]),
    "too many indices in a expected formula": lambda proof: proof.differentiate(SQUARES, x[i], expected=2 * x[i, j]),
    "an equation for a expected formula": lambda proof: proof.differentiate(a**2, a, expected=Eq(b, 2 * a)),
    "an equation for a side": lambda proof: proof.claim(Eq(a, b), a),
    "a number for a label": lambda proof: proof.differentiate(a**2, a, label=5.141),
    "a number for the label of a definition": lambda proof: proof.define("f", (), a, label=5.1),
    "a number for a title": lambda proof: Derivation("name", 5),
    "a formula for a remark": lambda proof: proof.say(a),
    "a formula for the words of an assumption": lambda proof: proof.assume(a > 0, b > 0),
    "a formula for a reason": lambda proof: proof.calculate(a).equals(a, b),
    "an assumption of no words": lambda proof: proof.assume(" "),
    "powers of an entry": lambda proof: proof.calculate(x[i] ** 2).in_powers_of(x[i]),
    "an equation for an assumption": lambda proof: proof.calculate(a).use(Eq(a, 1)),
    "an assumption for a recurrence": lambda proof: proof.induct(x[i], proof.assume(Eq(x[i + 1], x[i]))),
    "a series in an entry": lambda proof: proof.calculate(exp(x[i])).series(x[i], 2),
}


@pytest.mark.parametrize("case", MESSAGES)
def test_message(proof, case):
    attempt, message = MESSAGES[case]
    with pytest.raises(ModelError) as caught:
        attempt(proof)
    assert str(caught.value) == message
    assert proof.record.results == []


@pytest.mark.parametrize("case", REFUSED)
def test_is_refused(proof, case):
    with pytest.raises(ModelError):
        REFUSED[case](proof)


def test_the_habits_of_sympy_are_accepted():
    assert sizes("N, M") == sizes("N M")
    assert [array.name for array in arrays("w_{i,j}, x")] == ["w_{i,j}", "x"]
    assert arrays("x", real=True) == x
