"""The backward pass of batch normalisation, which takes its statistics over the examples."""

from sympy import sqrt

from derivations import Derivation, arrays, indices, partial, reals, sizes, substitute, total, unknown

proof = Derivation("batch-norm", "Batch normalisation")

N, D = sizes("N D")
n, m = indices("n m", N)
i = indices("i", D)
x, gain, bias, outputs = arrays("x gamma beta y")
epsilon = reals("epsilon", positive=True)
loss = unknown("L", outputs[n, i])

proof.say("A batch holds $N$ examples with $D$ features. The loss $L$ is any smooth function of the layer's outputs.")
mean = proof.define(r"\mu", i, total(x[n, i], n) / N, words="The mean of a feature")
variance = proof.define("v", i, total((x[n, i] - mean[i]) ** 2, n) / N, words="Its variance")
normal = proof.define(r"\hat{x}", (n, i), (x[n, i] - mean[i]) / sqrt(variance[i] + epsilon), words="Normalised")
y = proof.define("y", (n, i), gain[i] * normal[n, i] + bias[i], words="The outputs")
upstream = substitute(partial(loss(outputs), outputs[n, i]), outputs[n, i], y[n, i])
g = proof.define("g", (n, i), upstream, words="The gradient from above")

in_gain = proof.differentiate(
    loss(y), gain[i], title="The gain", label="batch-norm", expected=total(g[n, i] * normal[n, i], n)
)
in_bias = proof.differentiate(loss(y), bias[i], title="The bias", label="batch-norm", expected=total(g[n, i], n))
centred = g[n, i] - total(g[m, i], m) / N - normal[n, i] * total(g[m, i] * normal[m, i], m) / N
in_input = proof.differentiate(
    loss(y), x[n, i], title="The inputs", label="batch-norm", expected=gain[i] * centred / sqrt(variance[i] + epsilon)
)

if __name__ == "__main__":
    proof.show()
