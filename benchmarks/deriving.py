"""The cost of deriving and compiling, with SymPy's cache emptied before each run."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import sympy as sp
from sympy.core.cache import clear_cache

from benchmarks.autodiff import by_torch
from benchmarks.models import MODELS, M, N, compile_all, deep_network, derive
from benchmarks.peers import deep_network as deep_peer
from benchmarks.tables import Target, duration, faster, print_table
from benchmarks.timing import require_agreement, timed
from numeric.terms.binders import walk

_DEPTHS = (2, 4, 8, 16)


def _unrolled(weights: int, components: int) -> Callable[..., Any]:
    """SymPy's own diff and lambdify, which need one symbol for each entry."""
    w = sp.symbols(f"w:{weights}", real=True)
    mu = sp.symbols(f"mu:{components}", real=True)
    sigma, pi = (sp.symbols(f"{name}:{components}", positive=True) for name in ("sigma", "pi"))

    def component(x: sp.Expr, j: int) -> sp.Expr:
        return pi[j] * sp.exp(-((x - mu[j]) ** 2) / (2 * sigma[j] ** 2)) / sp.sqrt(2 * sp.pi * sigma[j] ** 2)

    omega = -sp.Add(*(sp.log(sp.Add(*(component(x, j) for j in range(components)))) for x in w))
    return sp.lambdify([w, mu, sigma, pi], [omega, *([omega.diff(x) for x in array] for array in (w, mu, sigma))])


def unrolled() -> Iterator[Target]:
    model = MODELS["soft_sharing"]
    makers = {
        "ours": lambda: compile_all(model.formula(), derive(model.formula())),
        "SymPy, unrolled": partial(_unrolled, 100, 3),
    }
    arguments, results, times = model.arguments({N: 100, M: 3}), {}, {}
    for name, make in makers.items():
        clear_cache()
        function, times[name] = timed(make)
        results[name] = function(*arguments)
    require_agreement(results)
    print_table(
        "Deriving and compiling", ["Model", *times], [["Soft sharing, 100 × 3", *map(duration, times.values())]]
    )
    yield faster("Derive and compile soft sharing", "SymPy unrolled", times["SymPy, unrolled"] / times["ours"], 10)


def _network(depth: int) -> tuple[float, float, int, int]:
    """The times to derive and to compile every gradient, the distinct parts of the formulas, and the lines of code."""
    clear_cache()
    formula = deep_network(depth)
    gradients, deriving = timed(partial(derive, formula))
    function, compiling = timed(partial(compile_all, formula, gradients))
    random = np.random.default_rng(0)
    arguments = [random.normal(size=shape) / 2 for shape in [(4, 4)] * depth + [(5, 4)] * 2]
    require_agreement({"ours": function(*arguments), "PyTorch": by_torch(deep_peer, arguments, depth)()})
    parts = set(walk(sp.Tuple(*gradients), into_definitions=True))
    return deriving, compiling, len(parts), function.source.count("\n")


def depth() -> Iterator[Target]:
    results = {layers: _network(layers) for layers in _DEPTHS}
    rows = [[layers, duration(d), duration(c), *sizes] for layers, (d, c, *sizes) in results.items()]
    head = ["Depth", "Derive", "Compile", "Distinct parts of the formulas", "Lines of code"]
    print_table("All gradients of a deep network", head, rows)
    # Anything that doubles with each layer would show between the last two depths as a power of 8.
    target = "polynomial: a power of at most 4"
    before, last = ((d + c, parts) for d, c, parts, _ in list(results.values())[-2:])
    for measure, small, large in zip(("time", "formula size"), before, last, strict=True):
        power = math.log2(large / small)
        yield Target(f"Deriving a deep network, {measure}", target, f"depth^{power:.1f}", power <= 4)
