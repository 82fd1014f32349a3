"""With the matching error function, the gradient in an output's activation is its error (section 5.2)."""

from sympy import Eq, exp, log

from derivations import Derivation, arrays, indices, sigmoid, sizes, total

proof = Derivation("output-errors", "Errors at the outputs")

K = sizes("K")
k, j = indices("k j", K)
a, t = arrays("a t")

proof.say("An output unit has the activation $a_k$ and the target $t_k$. In regression the output is $a_k$ itself.")
squared = proof.define(r"E^{\mathrm{sq}}", (), total((a[k] - t[k]) ** 2, k) / 2, words="The squared error")
linear = proof.differentiate(squared, a[k], title="Linear outputs", label="5.18", expected=a[k] - t[k])

p = proof.define(r"y^{\mathrm{bin}}", k, sigmoid(a[k]), words="For independent binary targets")
binary = proof.define(
    r"E^{\mathrm{bin}}", (), -total(t[k] * log(p[k]) + (1 - t[k]) * log(1 - p[k]), k), words="The cross-entropy"
)
logistic = proof.differentiate(binary, a[k], title="Sigmoid outputs", label="5.18", expected=p[k] - t[k])

y = proof.define("y", k, exp(a[k]) / total(exp(a[j]), j), words="For one class among many")
E = proof.define("E", (), -total(t[k] * log(y[k]), k), words="The cross-entropy")
proof.assume(Eq(total(t[k], k), 1), "The targets form a distribution.")
softmax = proof.differentiate(E, a[k], title="Softmax outputs", label="5.18", expected=y[k] - t[k])

if __name__ == "__main__":
    proof.show()
