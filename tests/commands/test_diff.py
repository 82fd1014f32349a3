"""`derivations diff`, from LaTeX to a short proved formula and to code."""

import json
import re
import runpy

import numpy as np
import pytest
from typer.testing import CliRunner

from derivations.cli import app

MIXTURE = (
    r"\Omega = -\sum_i \ln \sum_j \pi_j \mathcal{N}(w_i | \mu_j, \sigma_j^2), \quad \gamma_j(w) = "
    r"\frac{\pi_j \mathcal{N}(w | \mu_j, \sigma_j^2)}{\sum_k \pi_k \mathcal{N}(w | \mu_k, \sigma_k^2)}"
)
SOFTMAX = (
    r"y_{nk} = \frac{\exp(\sum_i w_{ki} x_{ni})}{\sum_l \exp(\sum_i w_{li} x_{ni})} \\ \sum_k t_{nk} = 1 \\ "
    r"E = -\sum_n \sum_k t_{nk} \ln y_{nk}"
)
LAYER_NORM = (
    r"\mu = \frac1H \sum_i x_i, \quad v = \frac1H \sum_i (x_i - \mu)^2, \quad "
    r"y_i = \frac{x_i - \mu}{\sqrt{v + \epsilon}}"
)
LINE = r"E = \frac12 \sum_n (y_n - t_n)^2, \quad y_n = \sum_i w_i x_{ni} + b"
RIDGE = r"2\mathbf{X}^{\mathrm{T}}(\mathbf{X}\mathbf{w}-\mathbf{y})+2\lambda\mathbf{w}"


def diff(*arguments):
    run = CliRunner().invoke(app, ["diff", *arguments, "--format", "json"])
    return run.exit_code, json.loads(run.stdout)


def squeezed(latex):
    return latex.replace(r"\,", "").replace(" ", "")


@pytest.mark.parametrize(
    ("model", "variable", "answer"),
    [
        (r"J = \|\mathbf{X}\mathbf{w} - \mathbf{y}\|^2 + \lambda \|\mathbf{w}\|^2", r"\mathbf{w}", RIDGE),
        (r"J = \|X\mathbf{w} - \mathbf{y}\|^2 + \lambda \|\mathbf{w}\|^2", r"\mathbf{w}", RIDGE),
        (
            r"E = \sum_n (\mathbf{w}^T \mathbf{x}_n - t_n)^2",
            "w",
            r"2\mathbf{X}^{\mathrm{T}}(\mathbf{X}\mathbf{w}-\mathbf{t})",
        ),
        (r"J = \|Xw - y\|^2 + \lambda w^T w", "w", RIDGE),
        (r"f = \log \det \mathbf{W}", "W", r"\mathbf{W}^{-\mathrm{T}}"),
        (SOFTMAX, "w_{ki}", r"\sum_nx_{ni}(y_{nk}-t_{nk})"),
        (LAYER_NORM, "x_j", r"\frac{1}{\sqrt{v+\epsilon}}\left(\delta_{ij}-\frac{y_iy_j+1}{H}\right)"),
        (MIXTURE, "w", r"\sum_j\gamma_j(w_i)\frac{w_i-\mu_j}{\sigma_j^2}"),
        (r"L = \sum_n \exp(-w^\top x_n)", "w", r"-\mathbf{X}^{\mathrm{T}}\exp(-\mathbf{X}\mathbf{w})"),
        (r"L = \sum_n \exp(-w \cdot x_n)", "w", r"-\mathbf{X}^{\mathrm{T}}\exp(-\mathbf{X}\mathbf{w})"),
        (r"L = \sum_i w_i \cdot x_i", "w_i", "x_i"),
        (r"f = y^T K^{-1} y", "y", r"(\mathbf{K}^{-1}+\mathbf{K}^{-\mathrm{T}})\mathbf{y}"),
        (r"L = \sum_i p_i \ln \frac{p_i}{T}", "T", r"-\frac{1}{T}\sum_ip_i"),
        (
            r"L = \frac12\|W_2 W_1 x\|^2",
            "x",
            r"\mathbf{W}_1^{\mathrm{T}}\mathbf{W}_2^{\mathrm{T}}\mathbf{W}_2\mathbf{W}_1\mathbf{x}",
        ),
        (r"J = \sum_i h(x^{(i)})^2, \quad h(x) = \theta^T x", r"\theta_j", r"2\sum_ix_{ij}h(\mathbf{x}_i)"),
        (r"E = \sum_n (w_0 + \sum_i w_i x_{ni})", "w_0", "N"),
        (LINE, "b", r"\sum_n(y_n-t_n)"),
        (LINE, "y_n", "y_n-t_n"),
        (r"\sum_i x_i^2", "x_i", "2x_i"),
    ],
)
def test_answer_is_proved_and_short(model, variable, answer):
    status, output = diff(model, "--wrt", variable)
    (result,) = output["results"]
    assert (status, result["verdict"], squeezed(result["latex"])) == (0, "proved", answer)
    assert [check["passed"] for check in result["checks"]] == [True, True]


def test_the_length_of_a_sum_is_not_taken_for_the_length_of_a_vector(tmp_path):
    _, output = diff(r"J = \sum_{k=1}^K \exp(u_k^T v)", "--wrt", "v", "--out", str(tmp_path))
    module = runpy.run_path(next(name for name in output["files"] if name.endswith(".py")))
    assert module["value"](np.zeros((3, 2)), np.ones(2)) == 3


def test_the_output_says_how_each_letter_was_read():
    arguments = r"J = \|Xw - y\|^2 + \lambda w^T w", "--wrt", "w"
    shapes = {quantity["latex"]: quantity["shape"] for quantity in diff(*arguments)[1]["results"][0]["quantities"]}
    rows, columns = shapes[r"\mathbf{X}"]
    assert shapes == {r"\mathbf{X}": [rows, columns], r"\mathbf{w}": [columns], r"\mathbf{y}": [rows], r"\lambda": []}
    shown = " ".join(CliRunner().invoke(app, ["diff", *arguments]).stdout.split())
    assert "λ, a number" in shown
    assert f"a matrix of size {rows} × {columns}" in shown


def test_a_deep_network_in_matrices():
    layers = "".join(rf"h_{k} = \tanh(W_{k} h_{k - 1} + b_{k}), \quad " for k in range(1, 6))
    status, output = diff(layers + r"L = \frac12 \|h_5 - y\|^2", "--wrt", "W_2", "--wrt", "b_5")
    weights, bias = output["results"]
    assert (status, squeezed(weights["latex"])) == (0, r"\boldsymbol{\delta}^{(2)}\mathbf{h}_1^{\mathrm{T}}")
    assert [len(result["definitions"]) for result in (weights, bias)] == [4, 1]
    assert r"\mathbf{W}_3^{\mathrm{T}}\boldsymbol{\delta}^{(3)}" in squeezed(weights["definitions"][-1])


def test_each_layer_may_use_the_same_index_letters():
    layers = "".join(rf"z^{{({k})}}_j = \sigma(\sum_i w^{{({k})}}_{{ji}} z^{{({k - 1})}}_i), \quad " for k in (1, 2, 3))
    status, output = diff(layers + r"E = \sum_k (z^{(3)}_k - t_k)^2", "--wrt", "w^{(2)}_{ji}")
    assert (status, squeezed(output["results"][0]["latex"])) == (0, r"\delta^{(2)}_jz^{(1)}_i")


def test_of_names_what_is_differentiated():
    _, output = diff(LINE, "--of", "y", "--wrt", "w_i", "--wrt", "b")
    assert [squeezed(result["latex"]) for result in output["results"]] == ["x_{ni}", "1"]


def test_module_computes_the_value_and_the_gradient(tmp_path):
    (tmp_path / "line.md").write_text(f"Least squares: $${LINE}$$", encoding="utf-8")
    status, _ = diff(str(tmp_path / "line.md"), "--wrt", "w", "--out", str(tmp_path))
    module = runpy.run_path(str(tmp_path / "line_gradients.py"))
    x, w, t = np.arange(6.0).reshape(3, 2), np.array([1.0, -2.0]), np.array([0.5, 1.0, 3.0])
    errors = x @ w + 0.25 - t
    assert status == 0
    assert np.isclose(module["value"](x=x, w=w, t=t, b=0.25), errors @ errors / 2)
    assert np.allclose(module["gradient_in_w"](x=x, w=w, t=t, b=0.25), errors @ x)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("f = x_1^2 + x_1 x_2", "--wrt", "x"), "no x as a whole, but only x_{1}, x_{2}"),
        ((r"y = \sum_{i=1}^{\infty} x_i, \quad E = w y", "--wrt", "w"), "an infinite series is not read"),
        ((LINE, "--wrt", "q"), "does not mention q"),
        ((r"L = \sum_j \beta_j^2", "--wrt", "beta_j"), "single quotes"),
        ((LINE, "--wrt", "w + b"), "needs one name"),
        ((LINE, "--wrt", "w", "--of", "F"), "does not define F"),
        ((LINE, "--wrt", "t_n", "--of", "y"), "does not depend on t_n"),
        ((r"E = \sum_{i=1}^{\infty} x_i", "--wrt", "x_i"), "cannot read the model"),
        (("missing.md", "--wrt", "w"), "missing.md"),
        (("a < b", "--wrt", "a"), "no definition"),
    ],
)
def test_bad_input_gets_one_message(arguments, cause):
    status, output = diff(*arguments)
    (message,) = output["errors"]
    assert (status, output["results"]) == (2, [])
    assert cause in message


def test_layers_that_reuse_their_letters_may_differ_in_width():
    model = (
        r"a_{nj} = \tanh(\sum_i u_{ji} x_{ni}), \quad b_{nj} = \tanh(\sum_i v_{ji} a_{ni}), \quad "
        r"E = \sum_n \sum_j (b_{nj} - t_{nj})^2"
    )
    shown = " ".join(CliRunner().invoke(app, ["diff", model, "--wrt", "u_{ji}"]).stdout.split())
    rows, columns = re.search(r"𝐯, a matrix of size (\w) × (\w)", shown).groups()
    assert rows != columns
