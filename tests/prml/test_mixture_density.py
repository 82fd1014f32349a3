"""The mixture density network's gradients against finite differences."""

from derivations.prml import mixture_density as script
from derivations.prml.mixture_density import d, distance, gamma, k, mu, pi, sigma, t
from tests.prml.harness import gradient_test

test_logits = gradient_test(script.in_logit, slip=gamma[k] * (pi[k] - 1))  # Only the Jacobian's diagonal.
# At a larger scale one component takes nearly all responsibility, and rounding hides the slopes of the others.
test_means = gradient_test(script.in_mean, slip=gamma[k] * (mu[k, d] - t[d]) / sigma[k], scale=1.0)
test_log_widths = gradient_test(script.in_log_width, slip=gamma[k] * (1 - distance / sigma[k] ** 2))  # One dimension.
