"""Soft weight sharing: unconstrained parameters for the mixture, and where its gradients vanish (section 5.5.7)."""

from sympy import Expr, Idx, KroneckerDelta, exp, log

from derivations import Derivation, Normal, arrays, indices, partial, reals, sizes, total, unknown

proof = Derivation("mixture-parameters", "Learning the mixture's parameters")

W, M = sizes("W M")
i = indices("i", W)
j, k = indices("j k", M)
w, mu, xi, eta = arrays("w mu xi eta")
u = reals("w")
E = unknown("E", w[i])

proof.say("Variances must be positive, and mixing coefficients must sum to one. Free parameters see to both.")
variance = proof.define(r"\sigma^2", j, exp(xi[j]), words="The variances", label="5.144")
pi = proof.define(r"\pi", j, exp(eta[j]) / total(exp(eta[k]), k), words="The mixing coefficients", label="5.146")


def component(j: Idx, weight: Expr) -> Expr:
    return pi[j] * Normal(weight, mu[j], variance[j])


error = proof.define(r"\tilde{E}", (), E(w) - total(log(total(component(j, w[i]), j)), i), words="The total error")
gamma = proof.define(
    r"\gamma", (j, u), component(j, u) / total(component(k, u), k), words="The responsibilities", label="5.140"
)

in_log_variance = proof.differentiate(
    error,
    xi[j],
    title="The gradient in a log-variance",
    label="5.144",
    expected=total(gamma(j, w[i]) * (1 - (w[i] - mu[j]) ** 2 / variance[j]), i) / 2,
)
jacobian = proof.differentiate(
    pi[k], eta[j], title="The Jacobian of the softmax", label="ex5.32", expected=pi[k] * (KroneckerDelta(j, k) - pi[j])
)
in_logit = proof.differentiate(
    error, eta[j], title="The gradient in a logit", label="5.147 ex5.32", expected=total(pi[j] - gamma(j, w[i]), i)
)

proof.say(r"""Where the gradients vanish, the parameters are moments of the weights, weighted by the responsibilities.
    These are equations to iterate, since $\gamma_j$ itself depends on the parameters.""")
count = total(gamma(j, w[i]), i)
stationary_mean = proof.solve(
    partial(error, mu[j]), mu[j], title="The stationary mean", expected=total(gamma(j, w[i]) * w[i], i) / count
)
stationary_variance = proof.solve(
    in_log_variance.right,
    variance[j],
    title="The stationary variance",
    expected=total(gamma(j, w[i]) * (w[i] - mu[j]) ** 2, i) / count,
)
stationary_share = proof.solve(in_logit.right, pi[j], title="The stationary mixing coefficient", expected=count / W)

if __name__ == "__main__":
    proof.show()
