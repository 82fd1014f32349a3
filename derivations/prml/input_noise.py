"""Noise on the inputs acts as Tikhonov regularisation, and on a linear model as weight decay (exercise 5.27)."""

from sympy import Eq, Expr, KroneckerDelta

from derivations import Derivation, arrays, expect, for_all, indices, partial, reals, remainder, sizes, total, unknown

proof = Derivation("input-noise", "Input noise and Tikhonov regularisation")

D = sizes("D")
i, j = indices("i j", D)
x, xi, w = arrays("x xi w")
t, w0 = reals("t w_0")
lam = reals("lambda", positive=True)
y = unknown("y", x[i])


def error_of(output: Expr) -> Expr:
    return expect(expect(output, t, given=x[i]), x) / 2


proof.say(r"A vector of noise $\boldsymbol{\xi}$, independent of the data, is added to each input.")
proof.assume(Eq(expect(xi[i], xi), 0), "The noise has mean zero.")
proof.assume(Eq(expect(xi[i] * xi[j], xi), lam * KroneckerDelta(i, j)), "Its components are uncorrelated.")
noisy = proof.define(r"\tilde{x}", i, x[i] + xi[i], words="The noisy input")

linear = proof.define("f", x[i], total(w[i] * x[i], i) + w0, words="First, a linear model")
linear_error = proof.define("E_f", (), error_of((linear(x) - t) ** 2), words="Its error")
weight_decay = (
    proof.calculate(error_of(expect((linear(noisy) - t) ** 2, xi)))
    .unfold(linear, noisy)
    .average(xi)
    .in_powers_of(lam)
    .conclude("Noise is exactly weight decay", label="5.135", expected=linear_error + lam / 2 * total(w[i] ** 2, i))
)

E = proof.define("E", (), error_of((y(x) - t) ** 2), words="The error of any smooth function")
with_noise = proof.define(r"\tilde{E}", (), error_of(expect((y(noisy) - t) ** 2, xi)), words="With noise")
error = proof.calculate(with_noise).unfold().series(xi, 3).average(xi).in_powers_of(lam)
omega = error.name_coefficient(lam, r"\Omega", words=r"The coefficient of $\lambda$ in the calculation below")
regularised = error.conclude("Noise acts as a penalty", label="ex5.27")

y0, y1 = unknown("y_0", x[i]), unknown("y_1", x[i], lam)
proof.assume(for_all(y(x), y0(x) + lam * y1(x, lam)), "The minimiser has an expansion, with two derivatives.")
leading_term = proof.minimise(regularised, y0(x), small=lam, title="The minimiser")
tikhonov = (
    proof.calculate(omega)
    .unfold()
    .average(t)
    .drop(remainder(lam))
    .conclude(
        "The penalty at the minimiser",
        label="5.135 ex5.27",
        expected=expect(total(partial(y(x), x[i]) ** 2, i), x) / 2 + remainder(lam),
    )
)

if __name__ == "__main__":
    proof.show()
