"""Shared weights, convolution and pooling (section 5.5.6 and exercise 5.28)."""

from sympy import Mod, Symbol

from derivations import Derivation, arrays, indices, partial, reals, sizes, substitute, total, unknown

proof = Derivation("convolution", "Convolutional networks")

N, M, P, Q, L = sizes("N M P Q L")
n, m = indices("n", N), indices("m", M - 1, first=0)
x, w, v, a = arrays("x w v a")

proof.say(r"If each of $N$ units had weights $v_{nm}$ of its own, the error $F$ would be some function of them all.")
F = unknown("F", v[n, m])
tied = proof.define(r"\bar{v}", (n, m), w[m], words="With sharing, every unit has the same weights")
shared = proof.differentiate(
    F(tied),
    w[m],
    title="A shared weight gets the sum of the gradients at the places that use it",
    label="ex5.28",
    expected=total(substitute(partial(F(v), v[n, m]), v[n, m], tied[n, m]), n),
)

proof.say("In a convolution, unit $n$ applies the same $M$ weights to the inputs from $n$ onwards.")
activation = proof.define("a", n, total(w[m] * x[n + m], m), words="The activations")
E = unknown("E", a[n])
in_kernel = proof.differentiate(E(activation), w[m], title="The gradient in the kernel", label="ex5.28")

proof.say(r"Now take a periodic image of $P \times Q$ pixels, and move it by any whole numbers $s$ and $t$.")
p, q, l = indices("p", P - 1, first=0), indices("q", Q - 1, first=0), indices("l", L - 1, first=0)  # noqa: E741
s, t = Symbol("s", integer=True), Symbol("t", integer=True)
image, kernel = arrays("X K")
b, u = reals("b u")
h = unknown("h", u)
feature = proof.define(
    "z",
    (p, q, image[p, q]),
    h(total(kernel[m, l] * image[Mod(p + m, P), Mod(q + l, Q)], m, l) + b),
    words="The feature map",
)
moved = proof.define(r"\tilde{X}", (p, q), image[Mod(p + s, P), Mod(q + t, Q)], words="The moved image")
commutes = (
    proof.calculate(feature(p, q, moved))
    .unfold(feature, moved)
    .equals(feature(Mod(p + s, P), Mod(q + t, Q), image), "the two shifts commute")
    .conclude("The features of the moved image are the moved features", label="ex5.28")
)
pooled = proof.define(r"\bar{z}", image[p, q], total(feature(p, q, image), p, q) / (P * Q), words="Pooling")
invariant = (
    proof.calculate(pooled(moved))
    .unfold()
    .equals(total(commutes.right, p, q) / (P * Q), "the result above")
    .equals(total(feature(p, q, image), p, q) / (P * Q), "a cyclic shift only reorders the terms")
    .simplify()
    .conclude("Pooling over the whole image is invariant", label="ex5.28", expected=pooled(image))
)

if __name__ == "__main__":
    proof.show()
