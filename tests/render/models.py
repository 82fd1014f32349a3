"""A small vocabulary, and a record made by hand that holds every kind of item and verdict."""

import sympy as sp

from derivations.kernel.prover import rewritten_as
from derivations.proofs.record import (
    Assumption,
    Chain,
    Defined,
    Measurement,
    Record,
    Remark,
    Result,
    Step,
    Verdict,
)
from numeric.terms.binders import reduction
from numeric.terms.nodes import Definition, Partial, Unknown
from numeric.terms.ranges import array_of, limit_of

D, M = sp.symbols("D M", integer=True, positive=True)
i, i2, j = sp.Idx("i", (1, D)), sp.Idx("i'", (1, D)), sp.Idx("j", (1, M))
w, x, mu, pi, w1, bias = map(sp.IndexedBase, ["w", "x", "mu", "pi", "w^{(1)}", r"w^{(1)}_{\cdot 0}"])
sigma = sp.IndexedBase("sigma", positive=True)
a, b, m, t, u, v, xi = sp.symbols("a b m t u v xi", real=True)
THEOREM = rewritten_as(a, a)
"""What stands behind each proved step of a record that is made by hand."""


def total(body, *indices):
    return reduction(sp.Sum, body, *map(limit_of, indices))


normal = Definition(
    r"\mathcal{N}(#1 \mid #2, #3)", (u, m, v), sp.exp(-((u - m) ** 2) / (2 * v)) / sp.sqrt(2 * sp.pi * v)
)
mixture = Definition("p", (u,), total(pi[j] * normal(u, mu[j], sigma[j] ** 2), j))
gamma = Definition(r"\gamma", (j, u), pi[j] * normal(u, mu[j], sigma[j] ** 2) / mixture(u))
omega = Definition(r"\Omega", (), -total(sp.log(mixture(w[i])), i))
h = Unknown("h", (u,))
error = Unknown("E", (array_of(w[i], i),))
y = Unknown("y", (array_of(x[i], i),))
s = Unknown("s", (i, array_of(x[i], i), xi))


def sample_record():
    positive = Assumption(("Each component has a positive width",), sp.Gt(sp.IndexedBase("sigma")[j], 0))
    smooth = Assumption(("The error", error, "is smooth."))
    slope = total(gamma(j, w[i]) * (w[i] - mu[j]) / sigma[j] ** 2, j)
    density = pi[j] * normal(w[i], mu[j], sigma[j] ** 2)
    steps = (
        Step(-Partial(mixture(w[i]), w[i]) / mixture(w[i]), ("only the term with", i, "survives"), THEOREM),
        Step(
            total(density * (w[i] - mu[j]) / sigma[j] ** 2, j) / mixture(w[i]),
            ("chain rule",),
            THEOREM,
            (positive,),
        ),
        Step(slope, ("recognise", gamma), THEOREM),
    )
    gradient = Result(
        ("The gradient in a weight",),
        ("5.141", "ex5.29"),
        Partial(omega(), w[i]),
        slope,
        THEOREM,
        (Chain(Partial(omega(), w[i]), steps, ("Differentiate through the sum.",)),),
        uses=(positive,),
        expected=Step(-total(gamma(j, w[i]) * (mu[j] - w[i]) / sigma[j] ** 2, j), (), THEOREM),
        measurements=(Measurement("compiled gradient against finite differences", 12, 3.1e-15, True),),
    )
    slip = Step(a**2 + b**2, ("expand",), Verdict.REFUTED, message="at a = 1, b = 1 the sides are 4 and 2")
    erratum = Result(
        ("A square of a sum",),
        ("1.1",),
        (a + b) ** 2,
        a**2 + b**2,
        Verdict.REFUTED,
        (Chain((a + b) ** 2, (slip,)),),
        message=slip.message,
        erratum=True,
    )
    guess = Step(sp.Integer(1), ("a guess",), Verdict.TESTED, (smooth,))
    tested = Result(
        ("Pythagoras",),
        (),
        sp.sin(a) ** 2 + sp.cos(a) ** 2,
        sp.Integer(1),
        Verdict.TESTED,
        (Chain(sp.sin(a) ** 2 + sp.cos(a) ** 2, (guess,)),),
        uses=(smooth,),
    )
    items = [
        Remark((r"The weights have a mixture prior, with $\sum_j \pi_j = 1$.",)),
        Defined(normal),
        Defined(mixture, label="5.137"),
        Defined(omega, label="5.138"),
        Defined(gamma, ("The responsibility of a component is",), "5.140"),
        positive,
        smooth,
        gradient,
        erratum,
        tested,
    ]
    return Record("sample", "Soft weight sharing", items)
