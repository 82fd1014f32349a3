"""Each error function's gradient against finite differences."""

from sympy import Eq

from derivations import total
from derivations.prml import output_errors as script
from derivations.prml.output_errors import a, k, p, t, y
from tests.prml.harness import gradient_test

test_linear_outputs = gradient_test(script.linear, slip=t[k] - a[k])
test_sigmoid_outputs = gradient_test(script.logistic, slip=(p[k] - t[k]) * p[k] * (1 - p[k]))
test_softmax_outputs = gradient_test(script.softmax, slip=t[k] * (y[k] - 1), facts=(Eq(total(t[k], k), 1),))
