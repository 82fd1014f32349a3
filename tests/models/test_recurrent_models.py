"""A recurrent model gets the value of a plain loop, and that loop's gradient by finite differences."""

from inspect import signature

import numpy as np
import pytest
from scipy.special import expit, log_softmax

from derivations.models.gradients import derive
from derivations.notes.parsing.documents import read_text
from derivations.proofs.programs import module_of
from derivations.render.layout import plain_text
from numeric import ModelError, gradcheck

RANDOM = np.random.default_rng(0)
RNN = r"h_t = \tanh(W h_{t-1} + U x_t)"


def normal(**shapes):
    return {name: RANDOM.normal(size=shape) * 0.6 for name, shape in shapes.items()}


def derived(model, *variables):
    return derive("model", read_text(f"$${model}$$"), variables, None)


def states(step, start, inputs):
    found = [start]
    for each in inputs:
        found.append(step(found[-1], each))
    return np.array(found[1:])


def plain(W, U, h_0, x):
    return states(lambda h, x: np.tanh(W @ h + U @ x), h_0, x)


def lstm(x, y, h_0, c_0, **weights):
    def step(state, x):
        f, i, o, g = (weights[f"W_{gate}"] @ x + weights[f"U_{gate}"] @ state[0] for gate in "fiog")
        c = expit(f) * state[1] + expit(i) * np.tanh(g)
        return expit(o) * np.tanh(c), c

    return np.sum((states(step, (h_0, c_0), x)[:, 0] - y) ** 2)


def control(A, B, u, x_0):
    x = states(lambda x, u: A @ x + B @ u, x_0, u)
    return x_0 @ x_0 + np.sum(x[:-1] ** 2) + np.sum(u**2) + 3 * x[-1] @ x[-1]


def both_ways(P, Q, U, W, x):
    backward = plain(P, Q, np.zeros(3), x[::-1])[::-1]
    return np.sum(plain(W, U, np.zeros(3), x) * backward)


def second_order(a, b, x):
    s = [1.0, 2.0]
    for each in x:
        s.append(a * s[-1] + b * s[-2] + each)
    return np.sum(np.square(s[2:]))


MODELS = {
    "a plain network": (
        RNN + r", L = \sum_{t=1}^T \|h_t - y_t\|^2",
        ["W", "h_0", "x"],
        normal(W=(3, 3), U=(3, 2), h_0=3, x=(5, 2), y=(5, 3)),
        lambda y, **rest: np.sum((plain(**rest) - y) ** 2),
    ),
    "joined vectors": (
        r"h_t = \tanh(W \cdot [h_{t-1}, x_t] + b), L = \sum_t \|h_t\|^2",
        ["W", "b"],
        normal(W=(3, 5), b=3, h_0=3, x=(4, 2)),
        lambda W, b, h_0, x: np.sum(states(lambda h, x: np.tanh(W @ np.r_[h, x] + b), h_0, x) ** 2),
    ),
    "joined vectors with no recurrence": (
        r"L = \|\tanh(W [u; v])\|^2",
        ["W", "v"],
        normal(W=(3, 5), u=3, v=2),
        lambda W, u, v: np.sum(np.tanh(W @ np.r_[u, v]) ** 2),
    ),
    "one step only": (
        RNN + r", L = \|h_T - y\|^2",
        ["W"],
        normal(W=(3, 3), U=(3, 2), h_0=3, x=(1, 2), y=3),
        lambda y, **rest: np.sum((plain(**rest)[-1] - y) ** 2),
    ),
    "an LSTM": (
        ", ".join(rf"{gate}_t = \sigma(W_{gate} x_t + U_{gate} h_{{t-1}})" for gate in "fio")
        + r", g_t = \tanh(W_g x_t + U_g h_{t-1}), c_t = f_t \odot c_{t-1} + i_t \odot g_t, h_t = o_t \odot \tanh(c_t)"
        + r", L = \sum_t \|h_t - y_t\|^2",
        ["U_f", "W_i"],
        normal(x=(4, 2), y=(4, 3), h_0=3, c_0=3, **{f"{w}_{g}": (3, 2 + (w == "U")) for w in "WU" for g in "fiog"}),
        lstm,
    ),
    "times above the letters, and a softmax": (
        r"a^{(t)} = W h^{(t-1)} + U x^{(t)}, h^{(t)} = \tanh(a^{(t)}), h^{(0)} = 0, "
        r"p^{(t)} = \mathrm{softmax}(V h^{(t)}), L = -\sum_t {y^{(t)}}^\top \log p^{(t)}",
        ["U"],
        normal(W=(3, 3), U=(3, 2), V=(4, 3), x=(5, 2), y=(5, 4)),
        lambda V, y, **rest: -np.sum(y * log_softmax(plain(h_0=np.zeros(3), **rest) @ V.T, axis=1)),
    ),
    "rectifiers": (
        r"h_t = \mathrm{relu}(W h_{t-1} + U x_t), L = \sum_t \|h_t\|^2",
        ["W"],
        normal(W=(3, 3), U=(3, 2), h_0=3, x=(5, 2)),
        lambda W, U, h_0, x: np.sum(states(lambda h, x: np.maximum(W @ h + U @ x, 0), h_0, x) ** 2),
    ),
    "a first state that is computed": (
        RNN + r", h_1 = U x_1, L = \sum_{t=1}^T \|h_t - y_t\|^2",
        ["U", "W"],
        normal(W=(3, 3), U=(3, 2), x=(4, 2), y=(4, 3)),
        lambda W, U, x, y: np.sum((np.vstack([U @ x[0], plain(W, U, U @ x[0], x[1:])]) - y) ** 2),
    ),
    "control, with the next state on the left": (
        r"x_{t+1} = A x_t + B u_t, J = \sum_{t=0}^{T-1} (\|x_t\|^2 + \|u_t\|^2) + 3 \|x_T\|^2",
        ["A", "u"],
        normal(A=(3, 3), B=(3, 2), u=(4, 2), x_0=3),
        control,
    ),
    "both directions": (
        RNN + r", h_0 = 0, g_t = \tanh(P g_{t+1} + Q x_t), g_{T+1} = 0, L = \sum_{t=1}^T h_t^\top g_t",
        ["P", "x"],
        normal(W=(3, 3), U=(3, 2), P=(3, 3), Q=(3, 2), x=(5, 2)),
        both_ways,
    ),
    "two layers": (
        RNN + r", g_t = \tanh(P g_{t-1} + Q h_t), L = \sum_t \|g_t\|^2",
        ["W"],
        normal(W=(3, 3), U=(3, 2), P=(4, 4), Q=(4, 3), x=(5, 2), h_0=3, g_0=4),
        lambda P, Q, g_0, **rest: np.sum(plain(P, Q, g_0, plain(**rest)) ** 2),
    ),
    "two steps back": (
        r"s_t = a s_{t-1} + b s_{t-2} + x_t, s_0 = 2, s_{-1} = 1, L = \sum_{t=1}^T s_t^2",
        ["b"],
        normal(a=(), b=(), x=5),
        second_order,
    ),
}


@pytest.mark.parametrize("name", MODELS)
def test_the_code_agrees_with_a_loop(name):
    model, variables, point, loss = MODELS[name]
    record, module = derived(model, *variables), {}
    assert [result.verdict for result in record.results] == ["proved"] * len(variables)
    exec(module_of(record), module)
    assert module["value"](**point) == pytest.approx(loss(**point))
    for variable in variables:
        function = module[f"gradient_in_{variable.lower()}"]

        def slope(value, function=function, variable=variable):
            return function(**{name: (point | {variable: value})[name] for name in signature(function).parameters})

        assert gradcheck(lambda value, variable=variable: loss(**point | {variable: value}), slope, point[variable])


def test_the_gradients_share_named_errors_and_take_one_loop_each_way():
    record = derived(RNN + r", L = \sum_t \|h_t\|^2", "W", "U")
    assert [plain_text((result.right,)) for result in record.results] == [
        r"$\sum_t \delta_{ti}^a h_{t-1,k}$",
        r"$\sum_t \delta_{ti}^a x_{tj}$",
    ]
    gradient = module_of(record).partition("def gradient_in_u(")[2].partition("\ndef ")[0]
    assert gradient.count("    for ") == 2


@pytest.mark.parametrize(
    ("model", "variable", "words"),
    [
        (r"h_t = W h_{t-1} + h_{t+1}, L = \sum_t h_t^2", "W", "a fixed number of steps"),
        (r"h_t = W \sum_{s<t} h_s + x_t, L = \sum_t h_t^2", "W", "a fixed number of steps"),
        (RNN + r", h_0 = 0, h_3 = 1, L = \sum_t \|h_t\|^2", "W", "not where the recurrence starts"),
        (RNN + r", L = \sum_t \|h_t\|^2", "h_t", "is a step of the recurrence"),
        (RNN + r", L_t = \|h_t\|^2", "W", "sum over t first"),
    ],
)
def test_what_cannot_be_done_gets_one_clear_error(model, variable, words):
    with pytest.raises(ModelError, match=words):
        derived(model, variable)
