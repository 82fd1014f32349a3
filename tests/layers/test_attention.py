"""The backward pass against finite differences, under a loss that couples all the outputs."""

from sympy import sin, sqrt

from derivations import define, total
from derivations.layers import attention as script
from derivations.layers.attention import D, G, K, P, Q, V, c, i, in_score, loss, m, n, outputs
from tests.prml.harness import gradient_test

FUNCTIONS = {loss: define("loss", outputs[n, c], sin(total(outputs[n, c] / (n + c), n, c)))}

test_values = gradient_test(script.in_values, slip=total(G[n, c], n), functions=FUNCTIONS)
# The slip takes the softmax's normaliser for a constant.
test_queries = gradient_test(
    script.in_queries, slip=total(P[n, m] * G[n, c] * V[m, c] * K[m, i], m, c) / sqrt(D), functions=FUNCTIONS
)
test_keys = gradient_test(script.in_keys, slip=total(in_score * Q[n, i], n) * sqrt(D), functions=FUNCTIONS)
