"""Real gradient descent on a random quadratic, seen along one of NumPy's eigenvectors."""

import numpy as np
from hypothesis import strategies as st

from derivations import substitute, total
from derivations.prml import early_stopping as script
from derivations.prml.early_stopping import H, T, best, component, eta, i, k, lam, m, n, path, rho, target, tau, u, w
from tests.prml.harness import agree, checks, concrete, evaluate, generator, gradient_test, shrinks_at_order


def quadratic(draw):
    """Eigenvalues and rates keep |1 − ρη| below 0.9, with both signs."""
    random, size, steps = generator(draw), draw(st.integers(1, 5)), draw(st.integers(2, 12))
    basis = np.linalg.qr(random.normal(size=(size, size))).Q
    hessian = basis * random.uniform(0.5, 2, size) @ basis.T
    eigenvalues, eigenvectors = np.linalg.eigh(hessian)
    which = draw(st.integers(0, size - 1))
    values = {H: hessian, best: random.normal(size=size), eta: eigenvalues[which], u: eigenvectors[:, which]}
    return values | {rho: random.uniform(0.2, 0.95), lam: random.uniform(0.1, 3), T: steps, tau: steps}


def descent(values, steps):
    weights = [np.zeros_like(values[best])]
    for _ in range(steps):
        weights.append(weights[-1] - values[rho] * values[H] @ (weights[-1] - values[best]))
    return np.array(weights)


def with_decay(values):
    return np.linalg.solve(values[H] + values[lam] * np.eye(len(values[H])), values[H] @ values[best])


test_gradient = gradient_test(
    script.gradient,
    slip=total(H[i, k] * (w[k] - best[k]), k) / 2,  # Only one of the two factors differentiated.
    facts=tuple(assumption.fact for assumption in script.gradient.uses),
)


@checks(script.one_step, slip=component[m] + rho * eta * (component[m] - target))  # Uphill.
def test_one_step(formula, draw):
    values = quadratic(draw)
    weights = descent(values, values[T])
    agree(evaluate(formula, values | {path: weights}, m), weights[1:] @ values[u])


def obeys_recurrence(formula):
    now, following = substitute(formula, n, m), substitute(formula, n, m + 1)
    return following, now + rho * eta * (target - now)


@checks(script.after_n_steps, slip=(1 - (rho * eta) ** n) * target, claim=obeys_recurrence)
def test_after_n_steps(formula, draw):
    values = quadratic(draw)
    agree(evaluate(formula, values, n), descent(values, values[T]) @ values[u])


@checks(script.early, slip=(script.epsilon - script.epsilon**2 / 2) * target)
def test_stopping_early(formula, draw):
    start = quadratic(draw)
    start |= {tau: start[tau] + 1}  # Two steps leave no third-order term.

    def gap(rate):
        values = start | {rho: rate, script.epsilon: rate * start[tau] * start[eta]}
        return descent(values, values[tau])[-1] @ values[u] - evaluate(concrete(formula), values)

    shrinks_at_order(gap, 3, 1e-3)


@checks(script.late, slip=rho * eta * target)
def test_stopping_late(formula, draw):
    values = quadratic(draw)
    agree(evaluate(formula, values), descent(values, 300)[-1] @ values[u])


@checks(script.decayed, slip=lam / (eta + lam) * target, claim=lambda value: (eta * (value - target) + lam * value, 0))
def test_weight_decay(formula, draw):
    values = quadratic(draw)
    agree(evaluate(formula, values), with_decay(values) @ values[u])


@checks(script.flat, slip=eta * lam * target)
def test_weight_decay_in_a_flat_direction(formula, draw):
    start = quadratic(draw)

    def gap(flatness):
        values = start | {H: flatness * start[H], eta: flatness * start[eta]}
        return with_decay(values) @ values[u] - evaluate(concrete(formula), values)

    shrinks_at_order(gap, 2, 1e-4)
