"""A loss and its gradients by each peer. A peer is imported only when asked for, so a cold process pays for one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from benchmarks.peers import Fused, Loss

Run = Callable[[], Sequence[Any]]
"""Gives the value and then the gradients. The arguments are already in the library's own arrays."""


def jitted(function: Loss, arguments: Sequence[Any]) -> Run:
    """`function` takes `jax.numpy` first."""
    import jax

    jax.config.update("jax_enable_x64", True)
    compiled, arrays = jax.jit(partial(function, jax.numpy)), list(map(jax.numpy.asarray, arguments))

    def run() -> Sequence[Any]:
        results = compiled(*arrays)
        for result in results:
            result.block_until_ready()
        return results

    return run


def by_jax(loss: Loss, arguments: Sequence[Any], differentiated: int) -> Run:
    import jax

    def attention(q: Any, k: Any, v: Any) -> Any:
        # JAX's own dot_product_attention takes the softmax in float32.
        return jax.nn.softmax(q / q.shape[1] ** 0.5 @ k.T) @ v

    fused = Fused(
        partial(jax.nn.logsumexp, axis=-1),
        jax.nn.log_softmax,
        lambda x, g, b: g * jax.nn.standardize(x, epsilon=1e-5) + b,
        attention,
    )

    def both(xp: Any, *arrays: Any) -> Sequence[Any]:
        value, gradients = jax.value_and_grad(partial(loss, xp, fused), range(differentiated))(*arrays)
        return value, *gradients

    return jitted(both, arguments)


def by_torch(loss: Loss, arguments: Sequence[Any], differentiated: int) -> Run:
    import torch
    from torch.nn import functional

    fused = Fused(
        partial(torch.logsumexp, dim=-1),
        partial(torch.log_softmax, dim=-1),
        lambda x, g, b: functional.layer_norm(x, g.shape, g, b, eps=1e-5),
        lambda *qkv: functional.scaled_dot_product_attention(*(each[None, None] for each in qkv))[0, 0],
    )
    tensors = [torch.tensor(array, requires_grad=number < differentiated) for number, array in enumerate(arguments)]

    def run() -> Sequence[Any]:
        value = loss(torch, fused, *tensors)
        return value.detach(), *torch.autograd.grad(value, tensors[:differentiated])

    return run
