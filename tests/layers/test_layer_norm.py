"""The backward pass against finite differences, under a loss that couples all the outputs."""

from sympy import sin, sqrt

from derivations import define, total
from derivations.layers import layer_norm as script
from derivations.layers.layer_norm import epsilon, g, gain, i, loss, outputs, variance, x
from tests.prml.harness import gradient_test

FUNCTIONS = {loss: define("loss", outputs[i], sin(total(outputs[i] ** 3 / (i), i) / 8))}

test_gain = gradient_test(script.in_gain, slip=g[i] * x[i], functions=FUNCTIONS)
test_bias = gradient_test(script.in_bias, slip=g[i] * gain[i], functions=FUNCTIONS)
# The slip takes the mean and the variance for constants.
test_inputs = gradient_test(script.in_input, slip=gain[i] * g[i] / sqrt(variance + epsilon), functions=FUNCTIONS)
