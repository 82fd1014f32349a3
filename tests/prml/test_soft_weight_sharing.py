"""The mixture penalty against SciPy, and its gradients against finite differences and, far out, against mpmath."""

import mpmath
import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import norm
from sympy import log

from derivations import partial, total
from derivations.prml import soft_weight_sharing as script
from derivations.prml.soft_weight_sharing import E, component, gamma, i, j, mu, pi, sigma, w
from tests.prml.harness import agree, checks, concrete, evaluate, gradient_test, values_for
from tests.prml.networks import some_error

ERROR = {E(w): some_error(w[i])}


@checks(script.from_prior, slip=-total(log(component(j, w[i])), i, j))  # The logarithm taken inside the sum.
def test_negative_log_prior(formula, draw):
    values = draw(values_for(formula))
    densities = norm.logpdf(values[w][:, None], values[mu], values[sigma])
    agree(evaluate(formula, values), -logsumexp(densities, b=values[pi], axis=1).sum())


test_gradient_in_a_weight = gradient_test(
    script.in_weight,
    slip=partial(E(w), w[i]) + total(pi[j] * (w[i] - mu[j]) / sigma[j] ** 2, j),  # The prior share, not the posterior.
    functions=ERROR,
)
test_gradient_in_a_mean = gradient_test(
    script.in_mean, slip=total(gamma(j, w[i]) * (w[i] - mu[j]) / sigma[j] ** 2, i), functions=ERROR
)
test_gradient_in_a_width = gradient_test(
    script.in_width,
    slip=-total(gamma(j, w[i]) * (w[i] - mu[j]) ** 2 / sigma[j] ** 3, i),  # The normaliser forgotten.
    functions=ERROR,
)


def exact_slope(values, name, entry):
    def penalty(moved):
        at = {key: [mpmath.mpf(number) for number in numbers] for key, numbers in values.items()}
        at[name][entry] = moved
        parts = list(zip(at[pi], at[mu], at[sigma], strict=True))
        return -sum(mpmath.log(sum(share * mpmath.npdf(x, *law) for share, *law in parts)) for x in at[w])

    with mpmath.workdps(80):
        return float(mpmath.diff(penalty, values[name][entry]))


@pytest.mark.parametrize("distance", [40, 1e4, 1e8, -1e8])
@pytest.mark.parametrize("result", [script.in_weight, script.in_mean, script.in_width], ids=["w", "mu", "sigma"])
def test_gradients_far_from_every_mean(result, distance):
    values = {w: [0.3, 0.5 * distance + 1.5, -0.95], mu: [-1, 0, 1.5], sigma: [0.1, 0.5, 0.25], pi: [0.2, 0.3, 0.5]}
    variable = result.left.variable
    gradient = evaluate(concrete(result.right, {E(w): 0}), values, *variable.indices)
    np.testing.assert_allclose(gradient, [exact_slope(values, variable.base, n) for n in range(3)], rtol=1e-12)
