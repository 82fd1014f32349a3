"""Penalties on a network and on its equivalent for rescaled data, both written in NumPy."""

import numpy as np
from scipy.stats import norm
from sympy import Ne, log, pi, sqrt

from derivations import substitute
from derivations.prml import consistent_priors as script
from derivations.prml.consistent_priors import K, M, a, b, bias1, bias2, c, d, lam, lam1, lam2, penalty, w1, w2
from tests.prml.harness import agree, checks, evaluate, result_for, values_for

# The printed rescaling takes square roots of a and c.
POSITIVE = values_for(script.inconsistent.left, penalty, facts=(a > 0.1, c > 0.1))
ANY_SIGN = values_for(script.inconsistent.left, penalty, facts=(Ne(a, 0), Ne(c, 0)))


def equivalent(values):
    return values | {
        w1: values[w1] / values[a],
        bias1: values[bias1] - values[b] / values[a] * values[w1].sum(axis=1),
        w2: values[c] * values[w2],
        bias2: values[c] * values[bias2] + values[d],
    }


def per_layer(values):
    return (values[lam1] * np.sum(values[w1] ** 2) + values[lam2] * np.sum(values[w2] ** 2)) / 2


def rescaled(values, rules):
    coefficients = {lam1: evaluate(rules[script.new_lam1], values), lam2: evaluate(rules[script.new_lam2], values)}
    return per_layer(equivalent(values) | coefficients)


def keeps_penalty(unknown, slip):
    def claim(rule):
        return substitute(script.rescaled, script.rescaling | {unknown: rule}), penalty

    @checks(result_for(script, unknown), slip=slip, claim=claim)
    def test(formula, draw):
        values = draw(ANY_SIGN)
        agree(rescaled(values, script.rescaling | {unknown: formula}), per_layer(values))

    return test


test_first_coefficient = keeps_penalty(script.new_lam1, slip=lam1 / a**2)
test_second_coefficient = keeps_penalty(script.new_lam2, slip=lam2 / c)


@checks(script.inconsistent, slip=script.inconsistent.right)
def test_plain_decay_changes(formula, draw):
    values = draw(ANY_SIGN)
    squares = sum(np.sum(equivalent(values)[name] ** 2) for name in (w1, bias1, w2, bias2))
    agree(evaluate(formula, values), values[lam] / 2 * squares)


@checks(script.consistent, slip=substitute(penalty, lam2, lam1))  # One coefficient for both layers.
def test_rescaled_penalty_is_unchanged(formula, draw):
    values = draw(ANY_SIGN)
    agree(evaluate(formula, values), rescaled(values, script.rescaling))


@checks(script.misprint, slip=script.misprint.right)
def test_printed_rescaling_changes_the_penalty(formula, draw):
    values = draw(POSITIVE)
    printed = {script.new_lam1: sqrt(a) * lam1, script.new_lam2: lam2 / sqrt(c)}
    agree(evaluate(formula, values), rescaled(values, printed))


@checks(script.log_prior, slip=penalty + M / 2 * log(2 * pi / lam1) + K / 2 * log(2 * pi / lam2))  # Units, not weights.
def test_matching_prior(formula, draw):
    values = draw(ANY_SIGN)
    layers = ((w1, lam1), (w2, lam2))
    log_density = sum(norm.logpdf(values[w], scale=values[precision] ** -0.5).sum() for w, precision in layers)
    agree(evaluate(formula, values), -log_density)
