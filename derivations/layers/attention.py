"""The backward pass of scaled dot-product attention."""

from sympy import exp, sqrt

from derivations import Derivation, arrays, indices, partial, sizes, substitute, total, unknown

proof = Derivation("attention", "Attention")

N, M, D, C = sizes("N M D C")
n, i, c = indices("n", N), indices("i", D), indices("c", C)
m, r = indices("m r", M)
Q, K, V, outputs = arrays("Q K V O")
loss = unknown("L", outputs[n, c])

proof.say("There are $N$ queries, and $M$ keys with their values. The loss $L$ is any smooth function of the outputs.")
S = proof.define("S", (n, m), total(Q[n, i] * K[m, i], i) / sqrt(D), words="The scores")
P = proof.define("P", (n, m), exp(S[n, m]) / total(exp(S[n, r]), r), words="The weights")
mixed = proof.define("O", (n, c), total(P[n, m] * V[m, c], m), words="The outputs")
upstream = substitute(partial(loss(outputs), outputs[n, c]), outputs[n, c], mixed[n, c])
G = proof.define("G", (n, c), upstream, words="The gradient from above")
in_score = P[n, m] * total(G[n, c] * (V[m, c] - mixed[n, c]), c) / sqrt(D)

in_values = proof.differentiate(
    loss(mixed), V[m, c], title="The values", label="attention", expected=total(P[n, m] * G[n, c], n)
)
in_queries = proof.differentiate(
    loss(mixed), Q[n, i], title="The queries", label="attention", expected=total(in_score * K[m, i], m)
)
in_keys = proof.differentiate(
    loss(mixed), K[m, i], title="The keys", label="attention", expected=total(in_score * Q[n, i], n)
)

if __name__ == "__main__":
    proof.show()
