"""Tangent propagation: how the outputs change along a transformation, and the penalty on that (section 5.5.4)."""

from sympy import Basic, Expr, Idx

from derivations import Derivation, array, arrays, at, for_all, indices, partial, reals, sizes, total, unknown

proof = Derivation("tangent-propagation", "Tangent propagation")

D, K, N = sizes("D K N")
i, k, n = indices("i", D), indices("k", K), indices("n", N)
x, data = arrays(["x", r"x_{\cdot}"])
xi = reals("xi")
y = unknown("y", k, x[i])
s = unknown("s", i, x[i], xi)


def change(k: Idx, point: Basic) -> Expr:
    """The rate at which an output changes as the point starts to be transformed."""
    return at(partial(y(k, array(s(i, point, xi), i)), xi), xi, 0)


proof.say(r"""The outputs $y_k$ are any smooth functions of the input $\mathbf{x}$, and $\mathbf{s}(\mathbf{x}, \xi)$
    is any smooth family of transformations, such as the rotations through an angle $\xi$.""")
proof.assume(for_all(s(i, x, 0), x[i]), r"At $\xi = 0$ the transformation does nothing.")
tau = proof.define(r"\tau", (i, x[i]), at(partial(s(i, x, xi), xi), xi, 0), words="The tangent vector", label="5.125")
J = proof.define("J", (k, i, x[i]), partial(y(k, x), x[i]), words="The Jacobian")

along_tangent = (
    proof.calculate(change(k, x))
    .differentiate()
    .conclude("The change in an output", label="5.126", expected=total(J(k, i, x) * tau(i, x), i))
)

proof.say(r"The penalty adds up the squared changes over the outputs and over $N$ data points $\mathbf{x}_n$.")
point = array(data[n, i], i)
omega = proof.define(r"\Omega", (), total(change(k, point) ** 2, n, k) / 2, words="The penalty")
penalty = (
    proof.calculate(omega)
    .unfold()
    .differentiate()
    .conclude("The regulariser", label="5.128", expected=total(total(J(k, i, point) * tau(i, point), i) ** 2, n, k) / 2)
)

if __name__ == "__main__":
    proof.show()
