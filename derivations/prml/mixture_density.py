"""The gradients at the outputs of a mixture density network with isotropic components (section 5.6)."""

from sympy import exp, log
from sympy import pi as circle

from derivations import Derivation, arrays, indices, sizes, total

proof = Derivation("mixture-density", "Mixture density networks")

K, L = sizes("K L")
k, j = indices("k j", K)
d = indices("l", L)
t, mu, logit, log_width = arrays(r"t mu a^{\pi} a^{\sigma}")

proof.say(r"For one data point with a target $\mathbf{t}$ in $L$ dimensions, the network's outputs set a mixture.")
pi = proof.define(r"\pi", k, exp(logit[k]) / total(exp(logit[j]), j), words="The mixing coefficients")
sigma = proof.define(r"\sigma", k, exp(log_width[k]), words="The standard deviations")
distance = total((t[d] - mu[k, d]) ** 2, d)
density = proof.define(
    r"\mathcal{N}",
    k,
    exp(-distance / (2 * sigma[k] ** 2)) / ((2 * circle) ** (L / 2) * sigma[k] ** L),
    words="The components",
)
E = proof.define("E", (), -log(total(pi[k] * density[k], k)), words="The error")
gamma = proof.define(r"\gamma", k, pi[k] * density[k] / total(pi[j] * density[j], j), words="The responsibilities")

in_logit = proof.differentiate(E, logit[k], title="The mixing logits", label="5.155", expected=pi[k] - gamma[k])
in_mean = proof.differentiate(
    E, mu[k, d], title="The means", label="5.156", expected=gamma[k] * (mu[k, d] - t[d]) / sigma[k] ** 2
)
in_log_width = proof.differentiate(
    E, log_width[k], title="The log-widths", label="5.157", expected=gamma[k] * (L - distance / sigma[k] ** 2)
)

if __name__ == "__main__":
    proof.show()
