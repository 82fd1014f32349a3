"""The backward pass against finite differences, under a loss that couples all the outputs."""

from sympy import sin, sqrt

from derivations import define, total
from derivations.layers import batch_norm as script
from derivations.layers.batch_norm import epsilon, g, gain, i, loss, n, outputs, variance, x
from tests.prml.harness import gradient_test

FUNCTIONS = {loss: define("loss", outputs[n, i], sin(total(outputs[n, i] ** 3 / (n + i), n, i) / 8))}

test_gain = gradient_test(script.in_gain, slip=total(g[n, i] * x[n, i], n), functions=FUNCTIONS)
test_bias = gradient_test(script.in_bias, slip=total(g[n, i], n) / script.N, functions=FUNCTIONS)
# The slip takes the mean and the variance for constants.
test_inputs = gradient_test(script.in_input, slip=gain[i] * g[n, i] / sqrt(variance[i] + epsilon), functions=FUNCTIONS)
