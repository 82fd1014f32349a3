"""The tangent-propagation penalty of a two-layer network, and its gradients (exercise 5.26)."""

from sympy import Eq, Expr, KroneckerDelta

from derivations import Derivation, arrays, expect, indices, partial, reals, sizes, total, unknown

proof = Derivation("tangent-gradients", "Training with tangent propagation")

N, D, M, K, R = sizes("N D M K R")
n, i, j, k = indices("n", N), indices("i", D), indices("j", M), indices("k", K)
r, s = indices("r s", R)
x, tau, w1, w2, bias = arrays(["x", "tau", "w^{(1)}", "w^{(2)}", r"w^{(1)}_{\cdot 0}"])
u = reals("u")
h = unknown("h", u)


def along_tangent(value: Expr) -> Expr:
    return total(tau[n, i] * partial(value, x[n, i]), i)


proof.say(r"""The data point $\mathbf{x}_n$ has the tangent vector $\boldsymbol{\tau}_n$. The change of each unit along
    it can be passed forwards through the network, beside the unit's value.""")
a = proof.define("a", (n, j), total(w1[j, i] * x[n, i], i) + bias[j], words="The activations")
z = proof.define("z", (n, j), h(a[n, j]), words="The hidden units")
y = proof.define("y", (n, k), total(w2[k, j] * z[n, j], j), words="The outputs")

first = proof.calculate(along_tangent(a[n, j])).differentiate().conclude("The change in an activation", label="ex5.26")
alpha = proof.define(r"\alpha", (n, j), first.right, words="Call this")
second = proof.calculate(along_tangent(z[n, j])).differentiate().conclude("The change in a hidden unit", label="ex5.26")
beta = proof.define(r"\beta", (n, j), second.right, words="Call this")
third = (
    proof.calculate(along_tangent(y[n, k]))
    .differentiate()
    .conclude("The change in an output", label="ex5.26", expected=total(w2[k, j] * beta[n, j], j))
)
g = proof.define("g", (n, k), third.right, words="Call this")

omega = proof.define(r"\Omega", (), total(g[n, k] ** 2, n, k) / 2, words="The penalty", label="5.128")
in_second_layer = proof.differentiate(
    omega, w2[k, j], title="The gradient in the second layer", label="ex5.26", expected=total(g[n, k] * beta[n, j], n)
)
in_first_layer = proof.differentiate(omega, w1[j, i], title="The gradient in the first layer", label="ex5.26")
in_bias = proof.differentiate(omega, bias[j], title="The gradient in a hidden bias", label="ex5.26")

proof.say(r"""Now let a point $\mathbf{v}$ move along $R$ tangents $t_{ri}$ at once, by small random amounts $\xi_r$,
    and let the outputs $f_k$ be any smooth functions.""")
v, t, xi = arrays("v t xi")
lam = reals("lambda", positive=True)
f = unknown("f", k, v[i])
proof.assume(Eq(expect(xi[r], xi), 0), "The amounts have mean zero.")
proof.assume(Eq(expect(xi[r] * xi[s], xi), lam * KroneckerDelta(r, s)), "They are uncorrelated.")
single = proof.define(
    r"\Omega", r, total(total(t[r, i] * partial(f(k, v), v[i]), i) ** 2, k) / 2, words="The penalty for one tangent"
)
moved = proof.define(r"\tilde{v}", i, v[i] + total(xi[r] * t[r, i], r), words="The moved point")
several = (
    proof.calculate(expect(total((f(k, moved) - f(k, v)) ** 2, k) / 2, xi))
    .series(xi, 3)
    .average(xi)
    .simplify()
    .conclude("The penalties for several transformations add", label="ex5.26")
)

if __name__ == "__main__":
    proof.show()
