"""`derivations solve` and `derivations diff --hessian`."""

import json
import runpy

import numpy as np
import pytest
from typer.testing import CliRunner

from derivations.cli import app

RIDGE = r"J = \|X\mathbf{w} - \mathbf{y}\|^2 + \lambda \|\mathbf{w}\|^2"


def command(*arguments):
    run = CliRunner().invoke(app, [*map(str, arguments), "--format", "json"])
    return run.exit_code, json.loads(run.stdout)


def formulas(output):
    bare = (each["latex"].replace(r"\mathbf", "").replace(r"\mathrm", "") for each in output["results"])
    return ["".join(c for c in each.replace(r"\,", "") if c not in "{} ") for each in bare]


@pytest.mark.parametrize(
    ("model", "unknowns", "answers"),
    [
        (RIDGE, ["w"], [r"(X^TX+\lambdaI)^-1X^Ty"]),
        (r"H = -\sum_{i=1}^K p_i \ln p_i \\ \sum_i p_i = 1", ["p"], [r"\frac1K", r"1-\lnK"]),
        (r"L = x^2 + y^2 \\ x = 1 - y", ["x", "y"], [r"\frac12", r"\frac12", "-1"]),
        (r"f(x) = x^3 - 3x", ["x"], ["1", "-1"]),
        (r"\ell = \sum_n \ln \mathcal{N}(x_n | 0, \sigma^2)", [r"\sigma^2"], [r"\frac1N\sum_nx_n^2"]),
        (r"y = 2x + 1 \\ y = 3 - x", ["x", "y"], [r"\frac23", r"\frac73"]),
        (r"\mathbf{v} = \mathbf{r} + \gamma \mathbf{P} \mathbf{v}", ["v"], [r"(I-\gammaP)^-1r"]),
        (r"A \mathbf{x} = \mathbf{b}", ["x"], ["A^-1b"]),
        (
            r"\min_{\mathbf{x}} \frac12 \|\mathbf{x}\|^2 \quad \text{s.t.} \quad A \mathbf{x} = \mathbf{b}",
            ["x"],
            ["A^T(AA^T)^-1b"],
        ),
    ],
)
def test_solutions(model, unknowns, answers):
    status, output = command("solve", model, *(part for each in unknowns for part in ("--for", each)))
    assert (status, formulas(output)[: len(answers)]) == (0, answers)


def test_a_mixture_gets_the_equations_of_a_fixed_point():
    density = r"\pi_%s \exp(-\frac12 (x_n - \mu_%s)^2)"
    own, other = density % ("k", "k"), density % ("j", "j")
    model = rf"L = \sum_n \ln \sum_k {own} \\ \gamma_{{nk}} = \frac{{{own}}}{{\sum_j {other}}}"
    status, output = command("solve", model, "--for", r"\mu_k")
    assert (status, formulas(output)) == (0, [r"\frac\sum_n\gamma_nkx_n\sum_n\gamma_nk"])


def test_the_files_and_the_condition(tmp_path):
    status, output = command("solve", RIDGE, "--for", "w", "--out", tmp_path)
    assert status == 0
    assert output["results"][0]["assumptions"][-1]["words"].endswith("is invertible")
    module = runpy.run_path(str(tmp_path / "solution.py"))
    data, targets = np.random.default_rng(0).normal(size=(5, 2)), np.arange(5.0)
    best = np.linalg.solve(data.T @ data + np.eye(2) / 2, data.T @ targets)
    assert np.allclose(module["solution_for_w"](data, targets, 0.5), best)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (r"E = \sum_n \ln(1 + e^{-x t_n})", "closed form"),
        (r"L = \ln x + x", "no stationary point"),
        (r"L = z^2", "does not mention x"),
        (r"x > 1", "neither an objective nor an equation"),
    ],
)
def test_no_solution(model, message):
    status, output = command("solve", model, "--for", "x")
    assert status == 2
    assert message in output["errors"][0]


def test_hessians(tmp_path):
    model = r"E = \frac12 \sum_n (\mathbf{w}^T \mathbf{x}_n + b - t_n)^2"
    status, output = command("diff", model, "--wrt", "w", "--wrt", "b", "--hessian", "--out", tmp_path)
    assert (status, formulas(output)[2:]) == (0, ["X^TX", "X^T1", "N"])
    data = np.random.default_rng(0).normal(size=(5, 2))
    assert np.allclose(runpy.run_path(str(tmp_path / "gradients.py"))["hessian_in_w"](data), data.T @ data)
