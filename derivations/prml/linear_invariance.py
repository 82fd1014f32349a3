"""A network can undo a linear transformation of its inputs, and follow one of its outputs (exercise 5.24)."""

from sympy import Ne

from derivations import Derivation, arrays, indices, reals, sizes, substitute, total, unknown

proof = Derivation("linear-invariance", "Invariance under linear transformations")

D, M, K = sizes("D M K")
i, j, k = indices("i", D), indices("j", M), indices("k", K)
a, b, c, d, u = reals("a b c d u")
x, z, w1, w2 = arrays("x z w^{(1)} w^{(2)}")
bias1, bias2 = arrays([r"w^{(1)}_{\cdot 0}", r"w^{(2)}_{\cdot 0}"])
new_w1, new_w2 = arrays(r"\tilde{w}^{(1)} \tilde{w}^{(2)}")
new_bias1, new_bias2 = arrays([r"\tilde{w}^{(1)}_{\cdot 0}", r"\tilde{w}^{(2)}_{\cdot 0}"])
h = unknown("h", u)

hidden = total(w1[j, i] * x[i], i) + bias1[j]
output = total(w2[k, j] * z[j], j) + bias2[k]

proof.say("A network has $D$ inputs, $M$ hidden units with any smooth activation $h$, and $K$ linear outputs.")
y = proof.define("y", k, substitute(output, z[j], h(hidden)), words="The outputs", label="5.114")

proof.say(r"Each input becomes $a x_i + b$ (5.115). We look for first-layer weights that undo this.")
proof.assume(Ne(a, 0))
inputs = {x[i]: a * x[i] + b}
same_activation = proof.match(
    substitute(hidden, inputs | {w1[j, i]: new_w1[j, i], bias1[j]: new_bias1[j]}), hidden, every=x[i]
)
first_layer = {
    w1[j, i]: same_activation.find(new_w1[j, i], title="The first-layer weights", label="5.116", expected=w1[j, i] / a),
    bias1[j]: same_activation.find(
        new_bias1[j], title="The first-layer biases", label="5.117", expected=bias1[j] - b / a * total(w1[j, i], i)
    ),
}
on_new_inputs = proof.define(
    r"\tilde{y}", k, substitute(y[k], inputs | first_layer), words="With these weights, on the new inputs"
)
unchanged = (
    proof.calculate(on_new_inputs[k])
    .unfold()
    .simplify()
    .conclude("The outputs are unchanged", label="ex5.24", expected=y[k])
)

proof.say("Each output is to become $c y_k + d$ (5.118), whatever the values $z_j$ of the hidden units.")
scaled_output = proof.match(
    substitute(output, {w2[k, j]: new_w2[k, j], bias2[k]: new_bias2[k]}), c * output + d, every=z[j]
)
second_layer = {
    w2[k, j]: scaled_output.find(new_w2[k, j], title="The second-layer weights", label="5.119", expected=c * w2[k, j]),
    bias2[k]: scaled_output.find(
        new_bias2[k], title="The second-layer biases", label="5.120", expected=c * bias2[k] + d
    ),
}
with_new_weights = proof.define(r"\hat{y}", k, substitute(y[k], second_layer), words="With these weights")
transformed = (
    proof.calculate(with_new_weights[k])
    .unfold()
    .simplify()
    .conclude("The outputs are transformed", label="ex5.24", expected=c * y[k] + d)
)

if __name__ == "__main__":
    proof.show()
