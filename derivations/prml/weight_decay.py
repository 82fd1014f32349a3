"""Weight decay is the negative logarithm of a Gaussian prior (equation 5.112)."""

from sympy import log, pi

from derivations import Derivation, Normal, arrays, indices, partial, product, reals, sizes, total, unknown

proof = Derivation("weight-decay", "Weight decay")

W = sizes("W")
i = indices("i", W)
w = arrays("w")
lam = reals("lambda", positive=True)
E = unknown("E", w[i])

proof.say(r"The $W$ weights are independent Gaussians with mean zero and precision $\lambda$.")
prior = proof.define("p", (), product(Normal(w[i], 0, 1 / lam), i), words="The prior")
log_prior = (
    proof.calculate(-log(prior))
    .unfold(prior, Normal)
    .split_logs()
    .simplify()
    .conclude(
        "The negative log prior", label="5.112", expected=lam / 2 * total(w[i] ** 2, i) + W / 2 * log(2 * pi / lam)
    )
)

proof.say("Only one term depends on the weights. It is added to the error $E$, which is any smooth function.")
error = proof.define(r"\tilde{E}", (), E(w) + lam / 2 * total(w[i] ** 2, i), words="The total error", label="5.112")
gradient = proof.differentiate(
    error, w[i], title="The gradient in a weight", label="5.112", expected=partial(E(w), w[i]) + lam * w[i]
)

if __name__ == "__main__":
    proof.show()
