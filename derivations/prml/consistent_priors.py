"""A penalty should not prefer one of two equivalent networks. Plain weight decay does (section 5.5.1)."""

from sympy import Ne, log, pi, sqrt

from derivations import Derivation, Normal, arrays, indices, product, reals, sizes, substitute, total

proof = Derivation("consistent-priors", "Consistent Gaussian priors")

D, M, K = sizes("D M K")
i, j, k = indices("i", D), indices("j", M), indices("k", K)
a, b, c, d = reals("a b c d")
w1, w2 = arrays("w^{(1)} w^{(2)}")
bias1, bias2 = arrays([r"w^{(1)}_{\cdot 0}", r"w^{(2)}_{\cdot 0}"])
lam, lam1, lam2 = reals("lambda lambda_1 lambda_2", positive=True)
new_lam, new_lam1, new_lam2 = reals(r"\tilde{\lambda} \tilde{\lambda}_1 \tilde{\lambda}_2")

equivalent = {
    w1[j, i]: w1[j, i] / a,
    bias1[j]: bias1[j] - b / a * total(w1[j, i], i),
    w2[k, j]: c * w2[k, j],
    bias2[k]: c * bias2[k] + d,
}
first_layer, second_layer = total(w1[j, i] ** 2, j, i), total(w2[k, j] ** 2, k, j)

proof.say(r"""By exercise 5.24, a network on inputs $a x_i + b$ with outputs $c y_k + d$ is equivalent to the original
    once its weights are transformed by (5.116) to (5.120). A consistent penalty gives the two the same value.""")
proof.assume(Ne(a, 0))
proof.assume(Ne(c, 0))
telling = [a > 1, c > 1, w1[j, i] > 0, w2[k, j] > 0]
plain = lam / 2 * (first_layer + total(bias1[j] ** 2, j) + second_layer + total(bias2[k] ** 2, k))
inconsistent = proof.refute(
    substitute(plain, equivalent), plain, where=telling, title="Plain weight decay is not invariant"
)

penalty = proof.define(
    r"\Omega",
    (),
    lam1 / 2 * first_layer + lam2 / 2 * second_layer,
    words="One coefficient for each layer, and no biases",
    label="5.121",
)
rescaled = substitute(penalty, equivalent | {lam1: new_lam1, lam2: new_lam2})
same_penalty = proof.match(rescaled, penalty, every=(w1[j, i], w2[k, j]))
rescaling = {
    new_lam1: same_penalty.find(new_lam1, title="The first coefficient", label="5.121", expected=a**2 * lam1),
    new_lam2: same_penalty.find(new_lam2, title="The second coefficient", label="5.121", expected=lam2 / c**2),
}
consistent = (
    proof.calculate(substitute(rescaled, rescaling))
    .simplify()
    .conclude("The rescaled penalty is unchanged", label="5.121", expected=penalty)
)

proof.say(r"The book prints $\lambda_1 \to a^{1/2} \lambda_1$ and $\lambda_2 \to c^{-1/2} \lambda_2$ instead.")
misprint = proof.refute(
    substitute(rescaled, {new_lam1: sqrt(a) * lam1, new_lam2: lam2 / sqrt(c)}),
    penalty,
    where=telling,
    title="The printed rescaling changes the penalty",
    label="5.121",
)

prior = proof.define(
    "p",
    (),
    product(Normal(w1[j, i], 0, 1 / lam1), j, i) * product(Normal(w2[k, j], 0, 1 / lam2), k, j),
    words="A Gaussian prior with one precision for each layer",
)
log_prior = (
    proof.calculate(-log(prior))
    .unfold(prior, Normal)
    .split_logs()
    .simplify()
    .conclude(
        "The matching prior",
        label="5.122",
        expected=penalty + M * D / 2 * log(2 * pi / lam1) + K * M / 2 * log(2 * pi / lam2),
    )
)
proof.say(
    r"So $p \propto \exp(-\Omega)$. It leaves the biases free, and so as a prior over all parameters it is improper."
)

if __name__ == "__main__":
    proof.show()
