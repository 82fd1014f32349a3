"""The backward pass of layer normalisation, which takes its statistics over the features of one example."""

from sympy import sqrt

from derivations import Derivation, arrays, indices, partial, reals, sizes, substitute, total, unknown

proof = Derivation("layer-norm", "Layer normalisation")

D = sizes("D")
i, j = indices("i j", D)
x, gain, bias, outputs = arrays("x gamma beta y")
epsilon = reals("epsilon", positive=True)
loss = unknown("L", outputs[i])

proof.say("An example has $D$ features. The loss $L$ is any smooth function of the layer's outputs.")
mean = proof.define(r"\mu", (), total(x[i], i) / D, words="The mean")
variance = proof.define("v", (), total((x[i] - mean) ** 2, i) / D, words="The variance")
normal = proof.define(r"\hat{x}", i, (x[i] - mean) / sqrt(variance + epsilon), words="Normalised")
y = proof.define("y", i, gain[i] * normal[i] + bias[i], words="The outputs")
upstream = substitute(partial(loss(outputs), outputs[i]), outputs[i], y[i])
g = proof.define("g", i, upstream, words="The gradient from above")

in_gain = proof.differentiate(loss(y), gain[i], title="The gain", label="layer-norm", expected=g[i] * normal[i])
in_bias = proof.differentiate(loss(y), bias[i], title="The bias", label="layer-norm", expected=g[i])
centred = gain[i] * g[i] - total(gain[j] * g[j] * (1 + normal[i] * normal[j]), j) / D
in_input = proof.differentiate(
    loss(y), x[i], title="The inputs", label="layer-norm", expected=centred / sqrt(variance + epsilon)
)

if __name__ == "__main__":
    proof.show()
