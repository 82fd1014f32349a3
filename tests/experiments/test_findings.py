"""Each experiment at a reduced size: what the mathematics predicts must come out, and be reported."""

import io
import json
from functools import cache
from importlib import import_module

import numpy as np
import pytest
from matplotlib.image import imread
from scipy import ndimage
from threadpoolctl import threadpool_limits

import numeric
from derivations.catalogue import CATALOGUE
from derivations.experiments import digits, figures, invariance, network, weight_clusters
from derivations.experiments.registry import EXPERIMENTS
from derivations.experiments.summary import how_often_lower, spread, typical

MODULES = {entry.name: import_module(entry.module) for entry in EXPERIMENTS}
REDUCED = {
    "sine-fits": (2, {"iterations": 200}),
    "rescaled-data": (1, {}),
    "stopping-point": (1, {"steps": 2000}),
    "tangent-vector": (2, {"pixels": 32}),
    "augmentation-gap": (2, {}),
    "shifted-digits": (1, {"examples": 80, "iterations": 60}),
    "weight-clusters": (1, {"examples": 100, "iterations": 120}),
}


@pytest.fixture(autouse=True, scope="module")
def _one_thread():
    with threadpool_limits(1):
        yield


@cache
def measured(name):
    """The numbers as a reader of the JSON gets them."""
    seeds, size = REDUCED[name]
    numbers = MODULES[name].measure(range(seeds), **size)
    return json.loads(json.dumps(numbers, allow_nan=False, default=lambda array: array.tolist()))


def test_each_experiment_follows_a_derivation_in_the_books_order():
    places = [[entry.name for entry in CATALOGUE].index(experiment.follows) for experiment in EXPERIMENTS]
    assert places == sorted(places)


@pytest.mark.parametrize("name", MODULES)
def test_the_json_alone_gives_a_page_wide_figure_and_a_plain_caption(name):
    image = imread(io.BytesIO(figures.png(MODULES[name].draw, measured(name), "test")))
    assert image.shape[1] == 6.3 * 200
    caption = MODULES[name].caption(measured(name))
    assert f"over {REDUCED[name][0]} seeds" in caption
    assert not set(caption) & set("$\\{}")


def test_summaries():
    assert spread([9, 1, 2], ".0f") == "2 (1 to 9)"
    assert how_often_lower([1, 2, 3], [2, 2, 2]) == "1 of 3 seeds"
    assert typical([{"a": 9}, {"a": 1}, {"a": 2}], lambda run: run["a"]) == {"a": 2}


def test_a_large_network_fits_the_noise_unless_its_weights_decay():
    runs = measured("sine-fits")["runs"]
    for run in runs:
        assert run["none"][2]["training_error"] < run["decay"][2]["training_error"] < run["none"][0]["training_error"]
    plain, decayed = (np.mean([run[method][2]["test_error"] for run in runs]) for method in ("none", "decay"))
    assert decayed < plain


def test_only_the_consistent_penalty_ignores_the_units():
    (run,) = measured("rescaled-data")["runs"]
    assert run["consistent"]["rescaled"] == pytest.approx(run["consistent"]["original"], abs=1e-5)
    assert np.ptp(run["consistent"]["original"]) > 1  # Two flat fits would agree too.
    assert run["plain"]["difference"] >= run["retuned"]["difference"] > 0.01


def test_descent_stops_where_validation_is_best():
    numbers = measured("stopping-point")
    for run in numbers["runs"]:
        assert np.all(np.diff(run["training_error"]) < 0)
        assert run["validation_error"][numbers["steps"].index(run["stop"])] == min(run["validation_error"])


def test_both_paths_are_those_of_exercise_5_25():
    paths = measured("stopping-point")["quadratic"]
    eta, rho, tau = np.diag(paths["H"]), paths["rate"], np.array(paths["steps"])[:, None]
    assert paths["descent"] == pytest.approx((1 - (1 - rho * eta) ** tau) * paths["best"], abs=1e-12)
    assert paths["weight_decay"] == pytest.approx(eta / (eta + 1 / (rho * tau)) * paths["best"], abs=1e-6)


def test_the_tangent_is_right_to_first_order():
    numbers = measured("tangent-vector")
    for run in numbers["runs"]:
        assert run["orders"] == pytest.approx({"unmoved": 1, "tangent": 2}, abs=0.05)
    shown = numbers["shown"]
    assert shown["turned"] == pytest.approx(ndimage.rotate(shown["image"], 15, reshape=False), abs=0.05)


def test_the_orders_of_the_gap():
    for run in measured("augmentation-gap")["runs"]:
        assert run["orders"] == pytest.approx({"no_penalty": 2, "tangent": 2, "full_skewed": 3, "full": 4}, abs=0.1)
        assert run["gaps"]["tangent"][0] < run["gaps"]["no_penalty"][0] / 10


def test_every_route_beats_the_plain_network_at_a_shift_of_one_pixel():
    numbers = measured("shifted-digits")
    (run,) = numbers["runs"]
    accuracy = {name: dict(zip(numbers["distances"], run[name]["accuracy"], strict=True)) for name in numbers["chosen"]}
    assert accuracy["plain"][0] > 80
    for name, choice in numbers["chosen"].items():
        assert name == "plain" or accuracy[name][1] > accuracy["plain"][1] + 10
        assert choice.items() < max(run[name]["tried"], key=lambda each: each["validation"]).items()


def test_a_whole_shift_rolls_the_canvas():
    images = digits.split()[0].images[:3]
    moved = invariance.render(images, np.array([1, -4]))
    assert moved == pytest.approx(np.roll(invariance.render(images), (1, -4), axis=(1, 2)), abs=1e-12)


@pytest.mark.parametrize(
    ("route", "invariant"), [(invariance.features, True), (invariance.convolution, True), (invariance.plain, False)]
)
def test_built_in_invariance_is_exact(route, invariant):
    random = np.random.default_rng(0)
    data = digits.split()[0].sample(random, 10)
    classify, canvases = route(random, data, 5, decay=0.1), invariance.render(data.images)
    assert np.allclose(classify(np.roll(canvases, (3, 7), axis=(1, 2))), classify(canvases), atol=1e-10) == invariant


def test_no_digit_is_in_two_sets():
    images = np.concatenate([part.images for part in digits.split()])
    assert len(np.unique(images, axis=0)) == len(images) == 1797


def test_weights_gather_under_the_mixture_that_is_learned():
    (run,) = measured("weight-clusters")["runs"]
    strongest = run["tried"][-1]
    assert strongest["rounding_error"] < run["decay"]["rounding_error"] / 2
    mixture = strongest["mixture"]
    assert sum(mixture["pi"]) == pytest.approx(1)
    assert np.dot(mixture["pi"], mixture["mu"]) == pytest.approx(np.mean(strongest["weights"]), abs=0.01)
    assert run["sharing"]["validation"] == max(each["validation"] for each in run["tried"])


@pytest.mark.parametrize(
    "build",
    [
        network.regression,
        network.classification,
        invariance._tangent_objective,
        lambda: invariance._convolutional()[0],
        weight_clusters._objective,
    ],
)
def test_the_gradients_agree_with_finite_differences(build):
    objective, random = build(), np.random.default_rng(0)
    shapes = {"x": (5, 4), "down": (5, 4), "across": (5, 4), "patches": (5, 6, 4), "mu": 2, "xi": 2, "eta": 2}
    values = {name: random.normal(size=shape) for name, shape in shapes.items()}
    values |= {**network.initial(random, 4, 3, 2), "t": np.eye(2)[[0, 1, 1, 0, 1]], "decay": 0.3, "strength": 0.7}
    for place, name in enumerate(objective.names, 1):

        def outputs(point, name=name):
            return objective.evaluate({**values, name: point})

        check = numeric.gradcheck(lambda p: outputs(p)[0], lambda p, place=place: outputs(p)[place], values[name])
        assert check.ok, name
