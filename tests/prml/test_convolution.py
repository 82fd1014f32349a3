"""Shared weights against finite differences, and periodic images against `np.roll`."""

import numpy as np
from hypothesis import strategies as st
from sympy import Mod, tanh

from derivations import partial, substitute, total
from derivations.prml import convolution as script
from derivations.prml.convolution import E, F, M, N, P, Q, a, b, feature, h, image, kernel, m, n, p, q, s, t, v, x
from tests.prml.harness import agree, checks, concrete, evaluate, generator, gradient_test
from tests.prml.networks import some_error

ERRORS = substitute(partial(E(a), a[n]), a[n], script.activation[n])

test_shared_weight = gradient_test(
    script.shared,
    slip=script.shared.right / N,  # The mean over the places, not their sum.
    functions={F(v): some_error(v[n, m])},
)
test_kernel_gradient = gradient_test(
    script.in_kernel,
    slip=total(ERRORS * x[n + M - 1 - m], n),  # The kernel flipped.
    functions={E(a): some_error(a[n])},
)


def problem(draw):
    """The kernel may be larger than the image, and the shifts may be negative or go round more than once."""
    random, shapes, shifts = generator(draw), st.tuples(st.integers(1, 5), st.integers(1, 5)), st.integers(-12, 12)
    values = {image: random.normal(size=draw(shapes)), kernel: random.normal(size=draw(shapes)) / 2}
    rows, columns = values[image].shape
    return values | {P: rows, Q: columns, b: random.normal(), s: draw(shifts), t: draw(shifts)}


def features_of_moved_image(values):
    moved = np.roll(values[image], (-values[s], -values[t]), axis=(0, 1))
    terms = (weight * np.roll(moved, np.negative(at), axis=(0, 1)) for at, weight in np.ndenumerate(values[kernel]))
    return np.tanh(sum(terms) + values[b])


@checks(script.commutes, slip=feature(Mod(p - s, P), Mod(q - t, Q), image))  # Moved the other way.
def test_convolution_commutes_with_translation(formula, draw):
    values = problem(draw)
    agree(evaluate(concrete(formula, {h: tanh}), values, p, q), features_of_moved_image(values))


@checks(script.invariant, slip=total(feature(p, q, image), (p, 1, P - 1), q) / (P * Q))  # The first row left out.
def test_pooling_is_invariant(formula, draw):
    values = problem(draw)
    agree(evaluate(concrete(formula, {h: tanh}), values), features_of_moved_image(values).mean())
