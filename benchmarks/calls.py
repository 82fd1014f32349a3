"""The time of one call for a value and all its gradients, once everything has been compiled."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from statistics import geometric_mean
from typing import Any

from benchmarks.autodiff import by_jax, by_torch, jitted
from benchmarks.models import MODELS, M, Model, N, compile_all, derive
from benchmarks.peers import FORMS, soft_sharing_derived
from benchmarks.tables import Target, duration, faster, print_table
from benchmarks.timing import least_times, require_agreement

PEERS = ("JAX", "PyTorch", "JAX, rewritten", "PyTorch, rewritten")
DERIVED = "JAX, derived formulas"
Times = dict[str, float]


@cache
def _compiled(name: str) -> Callable[..., Any]:
    formula = MODELS[name].formula()
    return compile_all(formula, derive(formula))


def _measure(model: Model, lengths: dict[Any, int], turn: float) -> Times:
    """Each peer's time as a multiple of ours, and our own in seconds."""
    ours, arguments, count = _compiled(model.name), model.arguments(lengths), len(model.formula().parameters)
    contenders = {"ours": lambda: ours(*arguments)}
    for loss, suffix in zip(FORMS[model.name], ("", ", rewritten"), strict=True):
        if loss:
            contenders[f"JAX{suffix}"] = by_jax(loss, arguments, count)
            contenders[f"PyTorch{suffix}"] = by_torch(loss, arguments, count)
    if model.name == "soft_sharing":
        contenders[DERIVED] = jitted(soft_sharing_derived, arguments)
    require_agreement({name: run() for name, run in contenders.items()})
    times = least_times(contenders, rounds=5, turn=turn)
    ratios = {name: seconds / times["ours"] for name, seconds in times.items()}
    return {peer: ratios.get(peer, ratios[peer.split(",")[0]]) for peer in PEERS} | ratios | {"ours": times["ours"]}


def _row(title: str, lengths: dict[Any, int], times: Times, peers: Sequence[str]) -> list[str]:
    sizes = ", ".join(f"{size} = {length}" for size, length in lengths.items())
    return [title, sizes, duration(times["ours"]), *(f"{times[peer]:.2f}×" for peer in peers)]


def _table(scale: str, names: Sequence[str], turn: float) -> tuple[dict[str, Times], Times]:
    lengths = {name: getattr(MODELS[name], scale) for name in names}
    times = {name: _measure(MODELS[name], lengths[name], turn) for name in names}
    means = {peer: geometric_mean(each[peer] for each in times.values()) for peer in PEERS}
    rows = [_row(MODELS[name].title, lengths[name], times[name], PEERS) for name in names]
    rows.append(["Geometric mean", "", "", *(f"{mean:.2f}×" for mean in means.values())])
    print_table(f"{scale.capitalize()} inputs", ["Model", "Sizes", "Ours", *PEERS], rows)
    return times, means


def large(names: Sequence[str]) -> Iterator[Target]:
    times, means = _table("large", names, turn=0.25)
    if tangent := times.get("tangent_propagation"):
        yield faster("Tangent propagation as printed", "JAX", tangent["JAX"], 4)
        yield faster("Tangent propagation as printed", "PyTorch", tangent["PyTorch"], 4)
        yield faster("Tangent propagation as printed", "hand-factored JAX", tangent["JAX, rewritten"], 1 / 1.5)
    yield faster(f"Geometric mean of {len(names)} models, large", "JAX", means["JAX"], 1.5)
    yield faster(f"Geometric mean of {len(names)} models, large", "PyTorch", means["PyTorch"], 2)


def tiny(names: Sequence[str]) -> Iterator[Target]:
    times, means = _table("tiny", names, turn=0.03)
    worst = min(times, key=lambda name: times[name]["PyTorch"])
    yield faster("Tiny inputs, geometric mean", "PyTorch", means["PyTorch"], 4)
    yield faster(f"Tiny inputs, worst model ({MODELS[worst].title.lower()})", "PyTorch", times[worst]["PyTorch"], 4)


def sharing() -> Iterator[Target]:
    model, peers = MODELS["soft_sharing"], (*PEERS, DERIVED)
    cases = model.large, {N: 1000, M: 8}
    many, few = times = [_measure(model, lengths, turn=0.25) for lengths in cases]
    rows = [_row(model.title, *case, peers) for case in zip(cases, times, strict=True)]
    print_table("Soft sharing", ["Model", "Sizes", "Ours", *peers], rows)
    yield faster("Soft sharing, 1e6 × 8", "JAX", many["JAX"], 2)
    yield faster("Soft sharing, 1e6 × 8", "PyTorch", many["PyTorch"], 4)
    yield faster("Soft sharing, 1,000 × 8", "JAX", few["JAX"], 1)
