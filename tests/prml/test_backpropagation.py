"""A tanh network with a log-cosh error: the gradient, and the Hessian as the slope of the gradient."""

from sympy import cosh, log, tanh

from derivations import define, total
from derivations.prml import backpropagation as script
from derivations.prml.backpropagation import curvature, delta, error, h, i, i2, j, k, k2, outputs, slope, w2, x, z
from tests.prml.harness import checks, gradient_test, is_gradient

# The outputs are coupled, so that M is not diagonal.
FUNCTIONS = {h: tanh, error: define("loss", outputs[k], log(cosh(total(outputs[k] / k, k))))}

test_second_layer = gradient_test(script.in_second_layer, slip=delta[k] * script.a[j], functions=FUNCTIONS)
test_first_layer = gradient_test(script.in_first_layer, slip=x[i] * script.sent_back, functions=FUNCTIONS)


def block_test(block, gradient, slip):
    @checks(block, slip=slip)
    def test(formula, draw):
        axes = gradient.left.variable.indices
        is_gradient(formula, gradient.right, block.left.variable, draw, axes=axes, functions=FUNCTIONS)

    return test


test_output_block = block_test(script.output_block, script.in_second_layer, z[j] ** 2 * curvature[k, k2])
test_hidden_block = block_test(script.hidden_block, script.in_first_layer, x[i] * x[i2] * script.through_outputs)
test_mixed_block = block_test(
    script.mixed_block, script.in_first_layer, x[i] * slope * z[script.j2] * total(w2[k2, j] * curvature[k, k2], k2)
)
