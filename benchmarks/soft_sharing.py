"""Time the compiled soft weight sharing penalty and its three gradients against JAX, in float64.

    python benchmarks/soft_sharing.py

It needs the `benchmark` extra and glibc. All contenders must agree before any is timed.
"""

import ctypes
import time
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import sympy as sp

import numeric
from derivations import Normal, define, diff, total

COMPONENTS = 8
REPEATS = {1_000_000: 15, 1_000: 500}
M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4


def keep_freed_memory() -> None:
    """Otherwise each large array costs fresh pages, which makes JAX look slower than it is."""
    mallopt = ctypes.CDLL("libc.so.6").mallopt
    mallopt(M_TRIM_THRESHOLD, 2**31 - 1)
    mallopt(M_MMAP_MAX, 0)


def compiled() -> Callable[..., Any]:
    weights, components = sp.symbols("W M", integer=True, positive=True)
    i, j = sp.Idx("i", (1, weights)), sp.Idx("j", (1, components))
    w, mu = sp.IndexedBase("w", real=True), sp.IndexedBase("mu", real=True)
    pi, sigma = sp.IndexedBase("pi", positive=True), sp.IndexedBase("sigma", positive=True)
    x = sp.Symbol("x", real=True)

    mixture = total(pi[j] * Normal(x, mu[j], sigma[j] ** 2), j)
    gamma = define("gamma", (j, x), pi[j] * Normal(x, mu[j], sigma[j] ** 2) / mixture)
    omega = define("Omega", (), -total(sp.log(total(pi[j] * Normal(w[i], mu[j], sigma[j] ** 2), j)), i))
    gradients = [diff(omega, variable, using=[gamma]) for variable in (w[i], mu[j], sigma[j])]
    return numeric.lambdify([w, pi, mu, sigma], [omega, *gradients])


def components_of(w: Any, pi: Any, mu: Any, sigma: Any) -> Any:
    return pi * jnp.exp(-((w[:, None] - mu) ** 2) / (2 * sigma**2)) / jnp.sqrt(2 * jnp.pi * sigma**2)


@jax.jit
def same_formulas(w: Any, pi: Any, mu: Any, sigma: Any) -> Any:
    """The closed forms as printed. They are not stabilised, so they do less work than ours."""
    components, offsets = components_of(w, pi, mu, sigma), w[:, None] - mu
    mixture = components.sum(axis=1)
    gamma = components / mixture[:, None]
    return (
        -jnp.log(mixture).sum(),
        (gamma * offsets / sigma**2).sum(axis=1),
        (gamma * -offsets / sigma**2).sum(axis=0),
        (gamma * (1 / sigma - offsets**2 / sigma**3)).sum(axis=0),
    )


@jax.jit
def autodiff(*arguments: Any) -> Any:
    penalty = jax.value_and_grad(lambda *given: -jnp.log(components_of(*given).sum(axis=1)).sum(), argnums=(0, 2, 3))
    value, gradients = penalty(*arguments)
    return value, *gradients


def compare(ours: Callable[..., Any], size: int, repeats: int) -> None:
    random = np.random.default_rng(0)
    arrays = (
        random.normal(size=size),
        random.dirichlet(np.ones(COMPONENTS)),
        random.normal(size=COMPONENTS),
        random.uniform(0.3, 1.5, size=COMPONENTS),
    )
    on_device = [jnp.asarray(array) for array in arrays]
    contenders = {
        "numeric.lambdify": lambda: ours(*arrays),
        "jax.jit, same formulas": lambda: jax.block_until_ready(same_formulas(*on_device)),
        "jax.jit, value_and_grad": lambda: jax.block_until_ready(autodiff(*on_device)),
    }
    for run in contenders.values():
        for theirs, expected in zip(run(), ours(*arrays), strict=True):
            np.testing.assert_allclose(theirs, expected, rtol=1e-9, atol=1e-12)

    best = dict.fromkeys(contenders, float("inf"))
    for _ in range(repeats):
        for name, run in contenders.items():
            start = time.perf_counter()
            run()
            best[name] = min(best[name], time.perf_counter() - start)
    print(f"{size:,} weights, {COMPONENTS} components (best of {repeats})")
    for name, seconds in best.items():
        print(f"  {name:26}{seconds * 1e3:10.3f} ms{seconds / best['numeric.lambdify']:8.2f} times ours")


def main() -> None:
    keep_freed_memory()
    jax.config.update("jax_enable_x64", True)
    ours = compiled()
    for size, repeats in REPEATS.items():
        compare(ours, size, repeats)


if __name__ == "__main__":
    main()
