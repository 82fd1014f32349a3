"""Training on slightly transformed copies of the data is tangent propagation (section 5.5.5)."""

from sympy import Eq, Expr

from derivations import (
    Derivation,
    array,
    arrays,
    at,
    expect,
    for_all,
    indices,
    partial,
    reals,
    remainder,
    sizes,
    total,
    unknown,
)

proof = Derivation("augmentation", "Training with transformed data")

D = sizes("D")
i, j = indices("i j", D)
x = arrays("x")
t, xi = reals("t xi")
lam = reals("lambda", positive=True)
y = unknown("y", x[i])
s = unknown("s", i, x[i], xi)
transformed = y(array(s(i, x, xi), i))


def over_data(value: Expr) -> Expr:
    return expect(expect(value, t, given=x[i]), x)


proof.say(r"""The output $y$ is any smooth function of an input $\mathbf{x}$ in $D$ dimensions, and
    $\mathbf{s}(\mathbf{x}, \xi)$ is any smooth family of transformations. Expectations stand for the book's integrals
    against $p(\mathbf{x})$, $p(t \mid \mathbf{x})$ and $p(\xi)$; the amount $\xi$ is independent of the data.""")
proof.assume(for_all(s(i, x, 0), x[i]), r"At $\xi = 0$ the transformation does nothing.")
tau = proof.define(r"\tau", i, at(partial(s(i, x, xi), xi), xi, 0), words="The tangent vector")
bend = proof.define(r"\tau'", i, at(partial(s(i, x, xi), xi, xi), xi, 0), words="Its derivative")
E = proof.define("E", (), over_data((y(x) - t) ** 2) / 2, words="The error on the data", label="5.129")
augmented = proof.define(
    r"\tilde{E}", (), over_data(expect((transformed - t) ** 2, xi)) / 2, words="On transformed copies", label="5.130"
)

expansion = proof.calculate(transformed).series(xi, 3).conclude("The output at a transformed input")

proof.assume(Eq(expect(xi, xi), 0), "The amount of transformation has mean zero.")
proof.assume(Eq(expect(xi**2, xi), lam), "Its variance is small.")
error = proof.calculate(augmented).unfold().series(xi, 3).average(xi).in_powers_of(lam)
omega = error.name_coefficient(lam, r"\Omega", words=r"The coefficient of $\lambda$ in the calculation below")
regularised = error.conclude("Transformed data act as a penalty", label="5.131")

mean = expect(t, t, given=x[i])
slope = total(tau[i] * partial(y(x), x[i]), i)
curvature = total(bend[i] * partial(y(x), x[i]), i) + total(tau[i] * tau[j] * partial(y(x), x[i], x[j]), i, j)
penalty = (
    proof.calculate(omega)
    .unfold()
    .average(t)
    .conclude("The penalty", label="5.132", expected=expect((y(x) - mean) * curvature + slope**2, x) / 2)
)

proof.say(r"""The book now drops the term with $y - \mathbb{E}[t \mid \mathbf{x}]$, which is small. That needs
    care: at the edge of a bounded $p(\mathbf{x})$ the minimiser has no expansion in powers of $\lambda$.""")
y0, y1 = unknown("y_0", x[i]), unknown("y_1", x[i], lam)
proof.assume(for_all(y(x), y0(x) + lam * y1(x, lam)), "The minimiser has an expansion, with two derivatives.")
leading_term = proof.minimise(regularised, y0(x), small=lam, title="The minimiser", label="5.133", expected=mean)

at_minimiser = (
    proof.calculate(omega)
    .unfold()
    .average(t)
    .drop(remainder(lam))
    .conclude("The penalty at the minimiser", label="5.134", expected=expect(slope**2, x) / 2 + remainder(lam))
)
same_error = (
    proof.calculate(E + lam * omega)
    .unfold(omega)
    .average(t)
    .drop(remainder(lam, 2))
    .conclude("The two errors agree to first order", expected=E + lam * expect(slope**2, x) / 2 + remainder(lam, 2))
)
proof.say(r"""So augmentation and tangent propagation give this $y$ the same error, to first order in $\lambda$. Their
    minimisers may still differ at order $\lambda$.""")

if __name__ == "__main__":
    proof.show()
