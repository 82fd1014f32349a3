"""Each row of the table against SciPy, and the helpers for joint distributions."""

import numpy as np
import pytest
import sympy as sp
from scipy import stats

from derivations import ModelError, arrays, distribution, entropy, indices, prove, sizes
from derivations.densities import LAWS, VECTOR_LAWS, Categorical, Dirichlet, MultivariateNormal
from numeric import lambdify

REFERENCES = {
    "normal": ((0.3, 2.25), stats.norm(0.3, 1.5)),
    "bernoulli": ((0.3,), stats.bernoulli(0.3)),
    "binomial": ((5, 0.3), stats.binom(5, 0.3)),
    "poisson": ((1.7,), stats.poisson(1.7)),
    "exponential": ((4.0,), stats.expon(scale=0.25)),
    "uniform": ((-1.0, 2.0), stats.uniform(-1, 3)),
    "gamma": ((2.5, 4.0), stats.gamma(2.5, scale=0.25)),
    "beta": ((2.5, 1.5), stats.beta(2.5, 1.5)),
    "laplace": ((0.3, 1.5), stats.laplace(0.3, 1.5)),
    "student": ((0.3, 4.0, 5.0), stats.t(5, 0.3, 0.5)),
}
N = sizes("N")
i, j = indices("i j", N)
x, w, S = arrays("x w S")


@pytest.mark.parametrize("name", LAWS)
def test_a_law_of_one_number(name):
    law, (parameters, reference) = LAWS[name], REFERENCES[name]
    point, expected = (1, reference.pmf(1)) if law.is_discrete else (0.7, reference.pdf(0.7))
    assert float(law.density(point, *parameters).doit()) == pytest.approx(expected)
    found = [float(law.at(each, *parameters)) for each in (law.mean, law.variance, *law.support)]
    assert found == pytest.approx([reference.mean(), reference.var(), *reference.support()])


def test_the_densities_of_vectors():
    point, alpha, spread = np.array([0.2, 0.3, 0.5]), np.array([1.5, 2.0, 0.7]), np.diag([1.0, 2, 3]) + 0.4
    assert lambdify([x, w], Dirichlet(x[i], w[i], i))(point, alpha) == pytest.approx(stats.dirichlet(alpha).pdf(point))
    assert lambdify([x, w], Categorical(x[i], w[i], i))(np.array([0.0, 1, 0]), point) == pytest.approx(0.3)
    gaussian = lambdify([x, w, S], MultivariateNormal(x[i], w[i], S[i, j], i, j))
    assert gaussian(point, alpha, spread) == pytest.approx(stats.multivariate_normal(alpha, spread).pdf(point))


@pytest.mark.parametrize("name", VECTOR_LAWS)
def test_the_moments_of_vectors(name):
    row, own = VECTOR_LAWS[name], np.array([0.2, 0.3, 0.5]) * (4 if name == "dirichlet" else 1)
    reference = stats.dirichlet(own) if name == "dirichlet" else stats.multinomial(1, own)
    mean = row.mean(own, own.sum())
    assert np.allclose(mean, reference.mean())
    assert np.allclose(float(row.spread(own.sum())) * (np.diag(mean) - np.outer(mean, mean)), reference.cov())


def test_a_joint_is_not_the_product_of_its_marginals_unless_its_weight_is():
    general, apart = distribution("p", i, j), distribution("p", i, j, weight=sp.exp(x[i] + w[j]))
    assert prove(general(i, j), general(i) * general(j)).verdict == "refuted"
    assert prove(apart(i, j), apart(i) * apart(j))


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda: distribution("p", i, i), "different indices"),
        (lambda: distribution("p", i)(j), "j is not a variable of p"),
        (lambda: distribution("p", i)(i, given=i), "at most once"),
        (lambda: entropy(x[i]), "not a distribution"),
    ],
)
def test_bad_input(mistake, words):
    with pytest.raises(ModelError, match=words):
        mistake()
