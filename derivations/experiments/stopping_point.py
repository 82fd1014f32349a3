"""Plain gradient descent: stopped early on a network, and beside the weight-decay path on a quadratic error."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from derivations import arrays, indices, sizes, total
from derivations.experiments import network, sine
from derivations.experiments.figures import BLUE, GREEN, GREY, ORANGE, RED, page_wide, strip
from derivations.experiments.summary import CONVENTION, Numbers, by_seed, how_often_lower, spread, typical
from derivations.experiments.training import Objective

SEEDS = 10
_POINTS, _UNITS, _RATE = 12, 20, 0.005
_QUADRATIC = {"H": np.diag([0.15, 1.0]), "best": np.array([2.0, 1.5])}
_QUADRATIC_RATE, _QUADRATIC_STEPS = 0.05, 4000


def _checkpoints(steps: int) -> list[int]:
    return sorted({round(step) for step in np.geomspace(1, steps, 100)})


def measure(seeds: Iterable[int], steps: int = 20_000) -> Numbers:
    checkpoints = _checkpoints(steps)
    return {"steps": checkpoints, "runs": [_run(seed, checkpoints) for seed in seeds], "quadratic": _paths()}


def _run(seed: int, checkpoints: list[int]) -> Numbers:
    random = np.random.default_rng(seed)
    training, validation, test = (sine.sample(random, size) for size in (_POINTS, 30, 1000))
    start = network.initial(random, 1, _UNITS, 1)
    # Steep units let descent reach the noise within these steps, and a zero output layer starts it from y = 0.
    start |= {"w1": 8 * start["w1"], "b1": 4 * start["b1"], "w2": 0 * start["w2"]}
    path = islice(network.regression().descend(start, {**training, "decay": 0}, _RATE), checkpoints[-1] + 1)
    wanted = set(checkpoints)
    kept = [weights for step, weights in enumerate(path) if step in wanted]
    validation_errors = [sine.error(weights, validation) for weights in kept]
    stop = int(np.argmin(validation_errors))
    return {
        "seed": seed,
        "training_error": [sine.error(weights, training) for weights in kept],
        "validation_error": validation_errors,
        "stop": checkpoints[stop],
        "test_error_at_stop": sine.error(kept[stop], test),
        "test_error_at_end": sine.error(kept[-1], test),
    }


def _paths() -> Numbers:
    """The weights after τ steps, and the minimum under weight decay with λ = 1 / (ρτ)."""
    i, k = indices("i k", sizes("W"))
    w, best, hessian = arrays("w best H")
    error = total((w[i] - best[i]) * hessian[i, k] * (w[k] - best[k]), i, k) / 2
    objective = Objective(error + network.decay * total(w[i] ** 2, i) / 2, [w[i]], [hessian, best, network.decay])
    origin, steps = {"w": np.zeros(2)}, _checkpoints(_QUADRATIC_STEPS)
    descent = list(islice(objective.descend(origin, {**_QUADRATIC, "decay": 0}, _QUADRATIC_RATE), steps[-1] + 1))
    stopped = np.array([descent[step]["w"] for step in steps])
    decayed = np.array(
        [objective.minimise(origin, {**_QUADRATIC, "decay": 1 / (_QUADRATIC_RATE * step)}, 100)["w"] for step in steps]
    )
    distance = np.linalg.norm(stopped - decayed, axis=1).max() / np.linalg.norm(_QUADRATIC["best"])
    paths = {"steps": steps, "descent": stopped, "weight_decay": decayed, "largest_relative_distance": distance}
    return {**_QUADRATIC, "rate": _QUADRATIC_RATE, **paths}


def caption(numbers: Numbers) -> str:
    stopped, ended = by_seed(numbers, "test_error_at_stop"), by_seed(numbers, "test_error_at_end")
    return (
        f"Top: gradient descent on {_POINTS} points of a noisy sine, with {_UNITS} hidden units. Validation error is "
        f"least at step {spread(by_seed(numbers, 'stop'), '.0f')}. The RMS test error is {spread(stopped)} there and "
        f"{spread(ended)} after {numbers['steps'][-1]} steps; stopping is better in {how_often_lower(stopped, ended)}. "
        f"{CONVENTION.format(len(stopped))} Bottom: on a quadratic error, the weights after τ steps at rate ρ, and the "
        "minimum under weight decay with λ = 1/(ρτ). The distance between the two is at most "
        f"{numbers['quadratic']['largest_relative_distance']:.0%} of the length of w*."
    )


def draw(numbers: Numbers) -> Figure:
    figure = page_wide(5.3)
    top, bottom = figure.subfigures(2, 1, squeeze=False).flat
    curves, seeds = top.subplots(1, 2, width_ratios=[2, 1])
    shown = typical(numbers["runs"], lambda run: run["test_error_at_end"] - run["test_error_at_stop"])
    curves.plot(numbers["steps"], shown["training_error"], color=GREY, linestyle="--", label="Training")
    curves.plot(numbers["steps"], shown["validation_error"], color=GREEN, label="Validation")
    curves.plot(
        shown["stop"], min(shown["validation_error"]), "o", color="black", label=f"Stop at step {shown['stop']}"
    )
    curves.axvline(shown["stop"], color="black", linestyle=":", linewidth=1)
    curves.set(
        title="A network: the seed with the median gain",
        xscale="log",
        xlabel="Steps",
        ylabel="RMS error",
        ylim=(0, None),
    )
    curves.legend(loc="lower left", frameon=True, edgecolor="none", framealpha=1)
    strip(seeds, 0, by_seed(numbers, "test_error_at_stop"), GREEN)
    strip(seeds, 1, by_seed(numbers, "test_error_at_end"), ORANGE)
    seeds.set_xticks([0, 1], ["Stopped", "Last step"])
    seeds.set(title="Every seed", ylabel="RMS test error", xlim=(-0.55, 1.55))
    plane, components = bottom.subplots(1, 2)
    _draw_paths(plane, components, numbers["quadratic"])
    return figure


def _draw_paths(plane: Axes, components: Axes, quadratic: Numbers) -> None:
    best, eigenvalues = np.asarray(quadratic["best"]), np.diag(quadratic["H"])
    angles = np.linspace(0, 2 * np.pi, 200)
    for radius in np.arange(0.2, 2, 0.25):
        contour = best + radius * np.column_stack([np.cos(angles), np.sin(angles)]) / np.sqrt(eigenvalues)
        plane.plot(*contour.T, color="0.85", linewidth=0.7)
    time = quadratic["rate"] * np.asarray(quadratic["steps"])
    for key, label, colour, dashes in (("descent", "Descent", BLUE, "-"), ("weight_decay", "Weight decay", RED, "--")):
        path = np.asarray(quadratic[key])
        plane.plot(*np.vstack([[0, 0], path]).T, color=colour, linestyle=dashes, label=label)
        components.plot(time, path / best, color=colour, linestyle=dashes)
    plane.plot(*best, "*", color="black", markersize=8)
    plane.annotate(r"$\mathbf{w}^*$", tuple(best), xytext=(5, 3), textcoords="offset points")
    plane.set(title="A quadratic error", xlabel="$w_1$", ylabel="$w_2$", xlim=(-0.1, 2.5), ylim=(-0.1, 1.9))
    plane.legend(loc="lower right", frameon=True, edgecolor="none", framealpha=1)
    for eigenvalue, side, offset in zip(eigenvalues, ("left", "right"), (10, -16), strict=True):
        where = (1 / eigenvalue, 0.5)
        components.annotate(f"$\\eta_j$ = {eigenvalue:g}", where, (offset, -3), textcoords="offset points", ha=side)
    components.set(title="Each component", xscale="log", xlabel=r"$\rho\tau = 1/\lambda$", ylabel=r"$w_j / w_j^*$")
