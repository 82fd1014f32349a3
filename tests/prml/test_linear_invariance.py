"""The derived weights, put into a tanh network that is written in NumPy."""

import numpy as np
from sympy import Ne, tanh

from derivations import substitute, total
from derivations.prml import linear_invariance as script
from derivations.prml.linear_invariance import a, b, bias1, bias2, c, d, h, i, j, k, w1, w2, x, y
from tests.prml.harness import agree, checks, concrete, evaluate, result_for, values_for

TANH = {h: tanh}
VALUES = values_for(concrete(c * y[k] + d, TANH), a * x[i] + b, facts=(Ne(a, 0),))


def network(values):
    return values[w2] @ np.tanh(values[w1] @ values[x] + values[bias1]) + values[bias2]


def changed(values, rules):
    return values | {entry.base: evaluate(rule, values, *entry.indices) for entry, rule in rules.items()}


def on_new_inputs(values, rules):
    return network(changed(values, rules) | {x: values[a] * values[x] + values[b]})


def undoes_input_change(entry, unknown, slip):
    def claim(rule):
        return substitute(y[k], script.inputs | script.first_layer | {entry: rule}), y[k]

    @checks(result_for(script, unknown), slip=slip, claim=claim)
    def test(formula, draw):
        values = draw(VALUES)
        agree(on_new_inputs(values, script.first_layer | {entry: formula}), network(values))

    return test


def follows_output_change(entry, unknown, slip):
    def claim(rule):
        return substitute(y[k], script.second_layer | {entry: rule}), c * y[k] + d

    @checks(result_for(script, unknown), slip=slip, claim=claim)
    def test(formula, draw):
        values = draw(VALUES)
        agree(network(changed(values, script.second_layer | {entry: formula})), values[c] * network(values) + values[d])

    return test


test_first_layer_weights = undoes_input_change(w1[j, i], script.new_w1[j, i], slip=a * w1[j, i])
test_first_layer_biases = undoes_input_change(bias1[j], script.new_bias1[j], slip=bias1[j] - b * total(w1[j, i], i))
test_second_layer_weights = follows_output_change(w2[k, j], script.new_w2[k, j], slip=c * w2[k, j] + d)
test_second_layer_biases = follows_output_change(bias2[k], script.new_bias2[k], slip=bias2[k] + d)


@checks(script.unchanged, slip=substitute(y[k], bias1[j], script.D * bias1[j]))  # The bias inside the sum over i.
def test_outputs_are_unchanged(formula, draw):
    values = draw(VALUES)
    agree(evaluate(concrete(formula, TANH), values, k), on_new_inputs(values, script.first_layer))


@checks(script.transformed, slip=c * (y[k] + d))
def test_outputs_are_transformed(formula, draw):
    values = draw(VALUES)
    agree(evaluate(concrete(formula, TANH), values, k), network(changed(values, script.second_layer)))
