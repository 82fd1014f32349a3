"""Weight decay against SciPy's Gaussian, and against finite differences."""

from scipy.stats import norm
from sympy import log, pi

from derivations import partial, total
from derivations.prml import weight_decay as script
from derivations.prml.weight_decay import E, i, lam, w
from tests.prml.harness import agree, checks, evaluate, gradient_test, values_for
from tests.prml.networks import some_error


@checks(script.log_prior, slip=lam / 2 * total(w[i] ** 2, i) + log(2 * pi / lam) / 2)  # One normaliser, not W.
def test_negative_log_prior(formula, draw):
    values = draw(values_for(formula))
    agree(evaluate(formula, values), -norm.logpdf(values[w], scale=values[lam] ** -0.5).sum())


test_gradient = gradient_test(
    script.gradient,
    slip=partial(E(w), w[i]) + lam * total(w[i], i),  # The bound index taken for the free one.
    functions={E(w): some_error(w[i])},
)
