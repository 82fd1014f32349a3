"""The gradient and the exact Hessian of a two-layer network with any error function (sections 5.3 and 5.4.5)."""

from sympy import KroneckerDelta

from derivations import Derivation, arrays, indices, partial, reals, sizes, substitute, total, unknown

proof = Derivation("backpropagation", "Backpropagation and the Hessian")

D, M, K = sizes("D M K")
(i, i2), (j, j2), (k, k2) = indices("i i'", D), indices("j j'", M), indices("k k'", K)
x, w1, w2, outputs = arrays("x w^{(1)} w^{(2)} a^{(2)}")
u = reals("u")
h = unknown("h", u)
error = unknown("E", outputs[k])

proof.say("The activation $h$ and the error $E$ are any smooth functions.")
a = proof.define("a", j, total(w1[j, i] * x[i], i), words="The hidden activations")
z = proof.define("z", j, h(a[j]), words="The hidden units")
top = proof.define("a^{(2)}", k, total(w2[k, j] * z[j], j), words="The output activations")
E = error(top)
delta = proof.define(
    r"\delta", k, substitute(partial(error(outputs), outputs[k]), outputs[k], top[k]), words="The errors"
)
curvature = proof.define(
    "M", (k, k2), substitute(partial(error(outputs), outputs[k], outputs[k2]), outputs[k], top[k]), words="Their slopes"
)
slope, bend = (substitute(partial(h(u), *[u] * order), u, a[j]) for order in (1, 2))
sent_back = total(w2[k, j] * delta[k], k)

in_second_layer = proof.differentiate(E, w2[k, j], title="The second layer", label="5.67", expected=delta[k] * z[j])
in_first_layer = proof.differentiate(
    E, w1[j, i], title="The first layer", label="5.67", expected=x[i] * slope * sent_back
)
output_block = proof.differentiate(
    E, w2[k, j], w2[k2, j2], title="The Hessian's output block", label="5.93", expected=z[j] * z[j2] * curvature[k, k2]
)
through_outputs = slope * substitute(slope, j, j2) * total(w2[k, j] * w2[k2, j2] * curvature[k, k2], k, k2)
hidden_block = proof.differentiate(
    E,
    w1[j, i],
    w1[j2, i2],
    title="The Hessian's hidden block",
    label="5.94",
    expected=x[i] * x[i2] * (KroneckerDelta(j, j2) * bend * sent_back + through_outputs),
)
mixed_block = proof.differentiate(
    E,
    w1[j, i],
    w2[k, j2],
    title="The Hessian's mixed block",
    label="5.95",
    expected=x[i] * slope * (delta[k] * KroneckerDelta(j, j2) + z[j2] * total(w2[k2, j] * curvature[k, k2], k2)),
)

if __name__ == "__main__":
    proof.show()
