"""Soft weight sharing: the gradients of a Gaussian mixture penalty (section 5.5.7)."""

from sympy import Expr, Idx, log

from derivations import Derivation, Normal, arrays, indices, partial, product, reals, sizes, total, unknown

proof = Derivation("soft-weight-sharing", "Soft weight sharing")

W, M = sizes("W M")
i = indices("i", W)
j, k = indices("j k", M)
w, mu = arrays("w mu")
pi, sigma = arrays("pi sigma", positive=True)
u = reals("w")
E = unknown("E", w[i])


def component(j: Idx, weight: Expr) -> Expr:
    return pi[j] * Normal(weight, mu[j], sigma[j] ** 2)


proof.say(r"""The weights $w_i$ are drawn from a mixture of $M$ Gaussians, with mixing coefficients $\pi_j$, means
    $\mu_j$ and standard deviations $\sigma_j$. The error $E$ is any smooth function of the weights.""")
prior = proof.define("p", (), product(total(component(j, w[i]), j), i), words="The prior", label="5.136")
from_prior = (
    proof.calculate(-log(prior))
    .unfold()
    .split_logs()
    .conclude("The negative log prior", label="5.138", expected=-total(log(total(component(j, w[i]), j)), i))
)
omega = proof.define(r"\Omega", (), from_prior.right, words="This is the penalty")
error = proof.define(r"\tilde{E}", (), E(w) + omega, words="The total error", label="5.139")
gamma = proof.define(
    r"\gamma", (j, u), component(j, u) / total(component(k, u), k), words="The responsibilities", label="5.140"
)

in_weight = proof.differentiate(
    error,
    w[i],
    title="The gradient in a weight",
    label="5.141 ex5.29",
    expected=partial(E(w), w[i]) + total(gamma(j, w[i]) * (w[i] - mu[j]) / sigma[j] ** 2, j),
)
in_mean = proof.differentiate(
    error,
    mu[j],
    title="The gradient in a mean",
    label="5.142 ex5.30",
    expected=total(gamma(j, w[i]) * (mu[j] - w[i]) / sigma[j] ** 2, i),
)
in_width = proof.differentiate(
    error,
    sigma[j],
    title="The gradient in a standard deviation",
    label="5.143 ex5.31",
    expected=total(gamma(j, w[i]) * (1 / sigma[j] - (w[i] - mu[j]) ** 2 / sigma[j] ** 3), i),
)

if __name__ == "__main__":
    proof.show()
