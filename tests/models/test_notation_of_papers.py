"""A model as a paper writes it gets the value of separate NumPy code, and that code's gradient; or a clear error."""

from inspect import signature

import numpy as np
import pytest
from scipy.special import erf, expit, logsumexp

from derivations.models.gradients import derive
from derivations.notes.parsing.documents import read_text
from derivations.proofs.programs import module_of
from derivations.render.latex import latex
from numeric import ModelError, gradcheck

RANDOM = np.random.default_rng(0)
LABELS = np.array([3, 1, 2, 3, 1])


def normal(*shape):
    return RANDOM.normal(size=shape)


def derived(model, variable, of=None):
    return derive("model", read_text(model if "$" in model else f"$${model}$$"), [variable], of)


def square(array):
    return np.sum(array**2)


MODELS = {
    "a set that is defined at a time, and used at each sample's": (
        r"$$R(t) = \{j : T_j \ge t\}$$ $$L = \sum_i \log \sum_{j \in R(T_i)} \exp(w^T x_j)$$",
        {"w": normal(3), "x": np.arange(12.0).reshape(4, 3) / 9, "T": np.array([2.5, 0.3, 1.1, 0.7])},
        lambda w, x, T: np.log((T[:, None] <= T) @ np.exp(x @ w)).sum(),
    ),
    "the inner product of two matrices": (
        r"L = \langle A, A B \rangle_F",
        {"A": normal(2, 3), "B": normal(3, 3)},
        lambda A, B: np.sum(A * (A @ B)),
    ),
    "a sum over ordered pairs": (
        r"L = \sum_{1 \le i < j \le n} a_i a_j^2",
        {"a": normal(4)},
        lambda a: np.triu(np.outer(a, a**2), 1).sum(),
    ),
    "a kind that describes only the name after it": (
        r"With the matrix $X \in \mathbb{R}^{n \times p}$, $y_i$ the target, and $w \in \mathbb{R}^p$."
        r" The matrix has overall scale $s$. $$L = \sum_i (X_i w - y_i)^2 s$$",
        {"w": normal(3), "X": normal(4, 3), "y": normal(4), "s": 0.7},
        lambda w, X, y, s: s * square(X @ w - y),
    ),
    "a table that the prose calls a matrix": (
        r"The matrix $c_{ij}$ holds weights. $$J = \sum_{i,j} c_{ij} (\mathbf{u}_i^T \mathbf{v}_j)^2$$",
        {"u": normal(4, 3), "v": normal(2, 3), "c": normal(4, 2)},
        lambda u, v, c: np.sum(c * (u @ v.T) ** 2),
    ),
    "an intercept beside its whole vector": (
        r"L = \sum_i (\beta_0 + \beta^T x_i)^2 + \sum_j \beta_j^4",
        {"beta": normal(3), "beta_0": 0.4, "x": normal(5, 3)},
        lambda beta, beta_0, x: square(beta_0 + x @ beta) + square(beta**2),
    ),
    "one bold group for a matrix and a sample": (
        r"L = \sum_i \|\mathbf{Wx}_i\|^4",
        {"W": normal(2, 3), "x": normal(5, 3)},
        lambda W, x: square(((x @ W.T) ** 2).sum(1)),
    ),
    "the row sums of a table with an empty diagonal": (
        r"p_{ij} = a_i a_j, \quad p_{ii} = 0, \quad p_i = \sum_j p_{ij}, \quad J = \sum_i p_i^2",
        {"a": normal(4)},
        lambda a: square(a * a.sum() - a**2),
    ),
    "a small letter for the weights under a softmax": (
        r"With $s \in \mathbb{R}^d$, $$L = \sum_k t_k \, \mathrm{softmax}(\theta s)_k$$",
        {"theta": normal(2, 3), "s": normal(3), "t": normal(2)},
        lambda theta, s, t: t @ np.exp(theta @ s - logsumexp(theta @ s)),
    ),
    "a likelihood times a prior": (
        r"L = \prod_i (w x_i)^2 \prod_k (w + c_k)",
        {"w": 0.7, "x": normal(3), "c": normal(2)},
        lambda w, x, c: np.prod((w * x) ** 2) * np.prod(w + c),
    ),
    "a column marked by a full stop": (
        r"L = \sum_j \|K_{.j}\|^4 + \|K\|_F^2",
        {"K": normal(4, 3)},
        lambda K: square((K**2).sum(0)) + square(K),
    ),
    "a clause that only seems to go on with a list": (
        r"Each has a vector $v_i$, $w_0$ is a bias. $$L = (w_0 + \sum_{i=1}^n w_i \langle v_i, v_i \rangle - y)^2$$",
        {"v": normal(3, 2), "w": normal(4), "y": 0.3},
        lambda v, w, y: (w[0] + w[1:] @ (v**2).sum(1) - y) ** 2,
    ),
    "a row and a column of a matrix": (
        r"L = \sum_i (K_{i,\cdot} a)^2 + \sum_j \|K_{:,j}\|^4",
        {"K": normal(4, 3), "a": normal(3)},
        lambda K, a: square(K @ a) + square((K**2).sum(0)),
    ),
    "a scaled dot product of two families": (
        r"L = \sum_{i,j} (t \, x_i \cdot y_j)^2",
        {"x": normal(4, 3), "y": normal(2, 3), "t": 0.7},
        lambda x, y, t: square(t * x @ y.T),
    ),
    "the nearest centre": (
        r"J = \sum_i \min_k \|x_i - m_k\|^2",
        {"m": normal(3, 2), "x": normal(5, 2)},
        lambda m, x: ((x[:, None] - m) ** 2).sum(2).min(1).sum(),
    ),
    "the best of the other classes": (
        r"L = \sum_n \max_{j \ne y_n} s_{nj}^3",
        {"s": normal(5, 3), "y": LABELS},
        lambda s, y: np.where(np.arange(1, 4) == y[:, None], -np.inf, s**3).max(1).sum(),
    ),
    "two means over one letter": (
        r"L = \frac1n \sum_i x_i^2 + \frac1m \sum_i y_i^2",
        {"x": normal(3), "y": normal(4), "n": 3.0, "m": 4.0},
        lambda x, y, n, m: square(x) / n + square(y) / m,
    ),
    "scores in the order of a ranking": (
        r"L = \sum_{i=1}^n w_i s_{\pi(i)}^2",
        {"s": normal(3), "w": normal(5), "pi": LABELS},
        lambda s, w, pi: w @ s[pi - 1] ** 2,
    ),
    "a norm of dot products": (
        r"J = \| w^T a - w^T b \|_2^2",
        {"w": normal(3), "a": normal(3), "b": normal(3)},
        lambda w, a, b: (w @ (a - b)) ** 2,
    ),
    "factors that are rows": (
        r"L_{implicit} = \sum_{u,i} (p_{ui} - x_u y_i^T)^2",
        {"x": normal(3, 2), "y": normal(4, 2), "p": normal(3, 4)},
        lambda x, y, p: square(p - x @ y.T),
    ),
    "a row of covariates": (
        r"L = \sum_i (y_i - X_i b)^2",
        {"b": normal(2), "X": normal(4, 2), "y": normal(4)},
        lambda b, X, y: square(y - X @ b),
    ),
    "the argument of the loss stands for all its vectors": (
        r"J(v) = \sum_i \sum_n d(v_i, x_n), \quad d(a, b) = \sum_k (a_k - b_k)^2",
        {"v": normal(3, 2), "x": normal(4, 2)},
        lambda v, x: square(v[:, None] - x),
    ),
    "two arrays of one letter": (
        r"s_{ij} = s_i - s_j, \quad L_{pairs} = \sum_{i,j} s_{ij}^2",
        {"s": normal(3)},
        lambda s: square(s - s[:, None]),
    ),
    "a minimum over the variable, and a norm of a space": (
        r"m = \min_x (\|x - a\|^2 + \|x\|_{L^1})",
        {"x": normal(3), "a": normal(3)},
        lambda x, a: square(x - a) + np.abs(x).sum(),
    ),
    "a link on the left": (
        r"\mathrm{logit}(p_i) = b z_i, \quad L = \sum_i \log p_i",
        {"b": 0.3, "z": normal(3)},
        lambda b, z: np.log(expit(b * z)).sum(),
    ),
    "ragged limits": (
        r"L = \sum_{i=1}^n \sum_{j=1}^{k_i} (b x_{ij})^2",
        {"b": 0.3, "x": normal(5, 3), "k": LABELS},
        lambda b, x, k: square(b * x * (np.arange(3) < k[:, None])),
    ),
    "cases list the values of a label": (
        r"\min_a F(a) = \sum_i (t_i - a)^2, \quad t_i = \begin{cases} 3 & y_i = 1 \\ 2 & y_i = -1 \end{cases}",
        {"a": 0.3, "y": np.array([1.0, -1.0, 1.0])},
        lambda a, y: square(2.5 + y / 2 - a),
    ),
    "a prime on a bracket, and a hat on a word": (
        r"\widehat{\mathrm{GLS}} = (\mathbf{y} - X \mathbf{b})' A (\mathbf{y} - X \mathbf{b})",
        {"b": normal(2), "X": normal(3, 2), "y": normal(3), "A": normal(3, 3)},
        lambda b, X, y, A: (y - X @ b) @ A @ (y - X @ b),
    ),
    "a term of the loss has its letter": (
        r"\ell(b) = \sum_t \ell_t(m_t), \quad \ell_t(m_t) = (m_t - y_t)^2, \quad m_t = b x_t",
        {"b": 0.3, "x": normal(3), "y": normal(3)},
        lambda b, x, y: square(b * x - y),
    ),
    "a test of the data picks the samples": (
        r"L = \sum_{y_i > 0} (y_i - w x_i)^2 + \sum_{j : T_j \ge 0} \|\mathbf{b}\|^2 T_j",
        {"w": 0.3, "x": normal(5), "y": normal(5), "T": normal(4), "b": normal(2)},
        lambda w, x, y, T, b: square((y - w * x)[y > 0]) + square(b) * T[T >= 0].sum(),
    ),
    "a constant that is spelled like the sigmoid": (
        r"$$L = \log(1 + e^{-\sigma(s - t)})$$ The constant $\sigma$ sets the slope.",
        {"s": 0.3, "t": -0.4, "sigma": 1.7},
        lambda s, t, sigma: np.log1p(np.exp(-sigma * (s - t))),
    ),
    "a capital covariance is a matrix": (
        r"L = \sum_n \ln N(x_n \mid m, \Sigma)",
        {"m": normal(2), "x": normal(5, 2), "Sigma": np.diag([2.0, 0.5])},
        lambda m, x, Sigma: -square((x - m) / np.sqrt(np.diag(Sigma))) / 2 - 5 * np.log(2 * np.pi),
    ),
    "the objective of an argmin": (
        r"\hat w = \mathrm{argmin}_w (\|w - a\|^2 + \|w\|^2)",
        {"w": normal(2), "a": normal(2)},
        lambda w, a: square(w - a) + square(w),
    ),
    "a risk set, and a name of two letters": (
        r"p\ell(b) = \sum_i \log \sum_{j \in R(t_i)} e^{b z_j}, \quad R(t_i) = \{j : t_j \ge t_i\}",
        {"b": 0.3, "z": normal(4), "t": normal(4)},
        lambda b, z, t: np.sum(np.log((t >= t[:, None]) @ np.exp(b * z))),
    ),
    "stars in a layer, and a function that is given twice": (
        r"$$L = \|W * g(V * x)\|^2$$ $g$ is the sigmoid function, $g(u) = 1/(1 + e^{-u})$.",
        {"V": normal(3, 2), "W": normal(4, 3), "x": normal(2)},
        lambda V, W, x: square(W @ expit(V @ x)),
    ),
    "a subscripted matrix is its row": (
        r"L = b'v + \sum_i \log(1 + e^{W_i v})",
        {"W": normal(3, 2), "v": normal(2), "b": normal(2)},
        lambda W, v, b: b @ v + np.sum(np.log1p(np.exp(W @ v))),
    ),
    "an indicator excludes a pole": (
        r"L = \sum_{i,j} [i < j] \frac{1}{x_i - x_j}",
        {"x": np.array([0.0, 1.0, 3.0])},
        lambda x: 1 / (x[0] - x[1]) + 1 / (x[0] - x[2]) + 1 / (x[1] - x[2]),
    ),
    "subscripts in square brackets": (
        r"L = \sum_{i=1}^N (y[i] - w^T x[i])^2",
        {"w": normal(2), "x": normal(5, 2), "y": normal(5)},
        lambda w, x, y: square(y - x @ w),
    ),
    "a prime transposes a letter that also stands plain": (
        r"L = \sum_{i=1}^N (y_i - b' x_i)^2 + \|b\|^2",
        {"b": normal(2), "x": normal(5, 2), "y": normal(5)},
        lambda b, x, y: square(y - x @ b) + square(b),
    ),
    "words give the kind of a subscripted name": (
        r"Let $X_i$ be the covariate vector. $$L = \sum_{i=1}^N (y_i - X_i \cdot b)^2$$",
        {"b": normal(2), "X": normal(5, 2), "y": normal(5)},
        lambda b, X, y: square(y - X @ b),
    ),
    "the letter of a vector is a label below others": (
        r"K_y = K + s_y^2 I, \quad L = \mathbf{y}^T K_y^{-1} \mathbf{y}",
        {"y": normal(2), "K": np.array([[2.0, 0.5], [0.3, 1.0]]), "s_y": 0.7},
        lambda y, K, s_y: y @ np.linalg.solve(K + s_y**2 * np.eye(2), y),
    ),
    "words name a function at a dot": (
        r"$$L = \sum_n (t_n - f(w^T x_n))^2$$ where $f(\cdot)$ is the sigmoid.",
        {"w": normal(2), "x": normal(5, 2), "t": normal(5)},
        lambda w, x, t: square(t - expit(x @ w)),
    ),
    "a definition follows a minimum": (
        r"\min_w -\sum_i y_i \log p_i, \quad p_i = \sigma(w^T x_i)",
        {"w": normal(2), "x": normal(5, 2), "y": normal(5)},
        lambda w, x, y: -y @ np.log(expit(x @ w)),
    ),
    "one integer label": (
        r"L = -z_y + \log \sum_j e^{z_j}",
        {"z": normal(4), "y": 2},
        lambda z, y: logsumexp(z) - z[y - 1],
    ),
    "labels pick rows": (
        r"L = \sum_n (\log \sum_{k=1}^K \exp(\mathbf{w}_k^T \mathbf{x}_n) - \mathbf{w}_{y_n}^T \mathbf{x}_n)",
        {"w": normal(3, 2), "x": normal(5, 2), "y": LABELS},
        lambda w, x, y: np.sum(logsumexp(x @ w.T, axis=1) - np.sum(w[y - 1] * x, axis=1)),
    ),
    "a table that only labels read": (
        r"J = \sum_n \|\mathbf{x}_n - \mathbf{m}_{c_n}\|^2",
        {"m": normal(3, 2), "x": normal(5, 2), "c": LABELS},
        lambda m, x, c: square(x - m[c - 1]),
    ),
    "a label picks from a softmax": (
        r"p = \mathrm{softmax}(W x), \quad L = -\log p_y",
        {"W": normal(3, 2), "x": normal(2), "y": 3},
        lambda W, x, y: logsumexp(W @ x) - (W @ x)[y - 1],
    ),
    "activations of vectors": (
        r"L = \|\mathrm{SiLU}(\mathbf{u}) - \mathrm{GELU}(2 \mathbf{u})\|^2",
        {"u": normal(3)},
        lambda u: square(u * expit(u) - u * (1 + erf(2**0.5 * u))),
    ),
    "clip": (
        r"L = \sum_i a_i \, \mathrm{clip}(r_i, -1, 1)",
        {"r": np.array([-2.0, 0.3, 1.5]), "a": normal(3)},
        lambda r, a: a @ np.clip(r, -1, 1),
    ),
    "gates with labels": (
        r"L = \|\sigma(\mathbf{W}_o \mathbf{x}) \odot \tanh(\mathbf{W}_i \mathbf{x})\|^2 / \sqrt{d_k}",
        {"W_o": normal(3, 2), "W_i": normal(3, 2), "x": normal(2), "d_k": 4.0},
        lambda W_o, W_i, x, d_k: square(expit(W_o @ x) * np.tanh(W_i @ x)) / d_k**0.5,
    ),
    "sizes in lower case": (
        r"X \in \mathbb{R}^{n \times d}, \quad W \in \mathbb{R}^{d \times m}, \quad L = \|XW\|_F^2",
        {"W": normal(3, 2), "X": normal(4, 3)},
        lambda W, X: square(X @ W),
    ),
    "a hinge after a minimum sign": (
        r"\min_w \sum_i [1 - y_i (w^T x_i + b)]_+",
        {"w": normal(2), "x": normal(5, 2), "y": np.array([1.0, -1, 1, 1, -1]), "b": 0.2},
        lambda w, x, y, b: np.sum(np.maximum(0, 1 - y * (x @ w + b))),
    ),
    "row vectors": (
        r"L = \|\tanh(x W_1 + b) W_2 - y\|^2",
        {"W_1": normal(2, 3), "W_2": normal(3, 4), "b": normal(3), "x": normal(2), "y": normal(4)},
        lambda W_1, W_2, b, x, y: square(np.tanh(x @ W_1 + b) @ W_2 - y),
    ),
    "superscripts that are labels": (
        r"L = \sum_i (\|W x_i^a - W x_i^p\|^2 - \|W x_i^a\|^2)",
        {"W": normal(3, 2), "x_a": normal(4, 2), "x_p": normal(4, 2)},
        lambda W, x_a, x_p: square((x_a - x_p) @ W.T) - square(x_a @ W.T),
    ),
    "an upright superscript": (
        r"L = \sum_i (w^T x_i^{\mathrm p})^2",
        {"w": normal(2), "x_p": normal(4, 2)},
        lambda w, x_p: square(x_p @ w),
    ),
    "a dot between plain vectors": (
        r"L = \exp(q \cdot k_+) + \sum_i q \cdot k_i",
        {"q": normal(3), "k_plus": normal(3), "k": normal(4, 3)},
        lambda q, k_plus, k: np.exp(q @ k_plus) + np.sum(k @ q),
    ),
    "a shifted subscript beside a norm": (
        r"L = \sum_{i=1}^{n-1} (x_{i+1} - x_i)^2 + \|x - y\|^2",
        {"x": normal(4), "y": normal(4)},
        lambda x, y: square(np.diff(x)) + square(x - y),
    ),
    "an intercept among the weights": (
        r"L = \sum_n (w_0 + \sum_{j=1}^p w_j x_{nj})^2",
        {"w": normal(3), "x": normal(5, 2)},
        lambda w, x: square(w[0] + x @ w[1:]),
    ),
    "values that are only listed": (
        r"Let $t_i = 0$ for a match and $t_i = 1$ otherwise. $$L = \sum_i (t_i u_i^2 + (1 - t_i) u_i)$$",
        {"u": normal(3), "t": np.array([0.0, 1, 0])},
        lambda u, t: np.sum(t * u**2 + (1 - t) * u),
    ),
    "a letter that the prose calls a number": (
        r"$$L = \sum_i e^{\sigma(u_i - b)}$$ The scalar $\sigma$ sets the slope.",
        {"u": normal(3), "b": 0.5, "sigma": 0.7},
        lambda u, b, sigma: np.sum(np.exp(sigma * (u - b))),
    ),
    "a logarithm on the left": (
        r"\log v = A h, \quad L = \sum_j (v_j + h_j^2)",
        {"h": normal(3), "A": normal(3, 3)},
        lambda h, A: np.sum(np.exp(A @ h) + h**2),
    ),
    "a logarithm that is the objective": (
        r"\ln L(\mathbf{b}) = -\sum_i (y_i - \mathbf{x}_i' \mathbf{b})^2",
        {"b": normal(2), "x": normal(4, 2), "y": normal(4)},
        lambda b, x, y: -square(y - x @ b),
    ),
    "an exponent that is no whole number": (
        r"L = \sum_i ((1 + u_i^2)^m + \operatorname{arcosh}(2 + u_i^2))",
        {"u": normal(3), "m": 1.8},
        lambda u, m: np.sum((1 + u**2) ** m + np.arccosh(2 + u**2)),
    ),
    "an intercept beside its vector": (
        r"L = \sum_i e^{b_0 + b^T x_i}",
        {"b": normal(2), "b_0": 0.3, "x": normal(4, 2)},
        lambda b, b_0, x: np.sum(np.exp(b_0 + x @ b)),
    ),
    "a bias that is declared apart": (
        r"Let $w_0 \in \mathbb{R}$ and $w \in \mathbb{R}^d$. $$L = (w_0 + \sum_{i=1}^d w_i x_i)^2$$",
        {"w": normal(3), "w_0": 0.3, "x": normal(3)},
        lambda w, w_0, x: (w_0 + w @ x) ** 2,
    ),
    "the arrows of an algorithm": (
        r"$$m \leftarrow \frac1N \sum_n x_n$$ $$L \gets \sum_n (x_n - m)^4$$",
        {"x": normal(4)},
        lambda x: np.sum((x - x.mean()) ** 4),
    ),
    "a left side that only describes": (
        r"D(a \| b c) = \sum_i (a_i - b c_i)^2",
        {"c": normal(3), "a": normal(3), "b": 0.4},
        lambda a, b, c: square(a - b * c),
    ),
    "a square that may be negative": (
        r"R^2 = 1 - \sum_i u_i^2",
        {"u": np.array([1.0, 2.0])},
        lambda u: 1 - square(u),
    ),
    "a log density that is used": (
        r"$$\log p(x | z) = -(x - z)^2$$ $$L = z^2 + \log p(x | z)$$",
        {"z": 0.3, "x": 1.1},
        lambda x, z: z**2 - (x - z) ** 2,
    ),
    "the probability of an event": (
        r"$$P(y = k | x) = e^{w_k x} / \sum_j e^{w_j x}$$ $$L = -\log P(y = k | x)$$",
        {"w": normal(3), "x": 0.7, "k": 2},
        lambda w, x, k: logsumexp(w * x) - w[k - 1] * x,
    ),
    "a density at each sample": (
        r"$$p(x | m) = e^{-(x - m)^4}$$ $$L = \sum_n \log p(x_n | m)$$",
        {"m": 0.2, "x": normal(3)},
        lambda m, x: -np.sum((x - m) ** 4),
    ),
    "a set that is built by a test": (
        r"$$L = \sum_i \log \sum_{j \in S_i} e^{u_j}$$ where $S_i = \{j : t_j \ge t_i\}$",
        {"u": normal(4), "t": normal(4)},
        lambda u, t: sum(logsumexp(u[t >= each]) for each in t),
    ),
    "rows and their entries, under a mask": (
        r"J = \sum_{(i,j) : r(i,j) = 1} (u^{(j)} \cdot v^{(i)} - y^{(i,j)})^2 + \sum_j \sum_k (u_k^{(j)})^2",
        {"u": normal(2, 3), "v": normal(4, 3), "y": normal(4, 2), "r": np.eye(4, 2)},
        lambda u, v, y, r: square(r * (v @ u.T - y)) + square(u),
    ),
    "a letter that marks names": (
        r"$$p_t = \sigma(2 x)$$ $$L = a_t \log p_t$$",
        {"x": 0.3, "a_t": 0.25},
        lambda x, a_t: a_t * np.log(expit(2 * x)),
    ),
    "one layer's superscript": (
        r"$$G^l_{ij} = \sum_k F^l_{ik} F^l_{jk} c$$ $$E = \sum_{ij} (G^l_{ij})^2$$",
        {"c": 0.5, "F_l": normal(2, 3)},
        lambda c, F_l: square(c * F_l @ F_l.T),
    ),
    "a prime that transposes": (
        r"L = \sum_i y_i \log \Phi(X_i' b)",
        {"b": normal(2), "X": normal(4, 2), "y": normal(4)},
        lambda b, X, y: y @ np.log((1 + erf(X @ b / 2**0.5)) / 2),
    ),
    "a mask that is called I": (
        r"E = \sum_{i=1}^N \sum_{j=1}^M I_{ij} (R_{ij} - a_i b_j)^2",
        {"a": normal(3), "b": normal(2), "R": normal(3, 2), "I": 1 - np.eye(3, 2)},
        lambda a, b, R, I: square(I * (R - np.outer(a, b))),  # noqa: E741
    ),
    "a bold loss": (
        r"\mathbf{J} = \sum_k \log \sigma(\mathbf{u}_k^T \mathbf{v})",
        {"v": normal(2), "u": normal(3, 2)},
        lambda v, u: np.sum(np.log(expit(u @ v))),
    ),
    "an exponent that also marks the loss": (
        r"J_m = \sum_i u_i^m",
        {"u": np.array([0.3, 0.6]), "m": 1.7},
        lambda u, m: np.sum(u**m),
    ),
    "initials above a letter": (
        r"$$t_k^{LS} = (1 - a) t_k$$ $$H(t^{LS}, z) = \sum_k t_k^{LS} z_k^2$$",
        {"z": normal(3), "t": normal(3), "a": 0.1},
        lambda z, t, a: (1 - a) * t @ z**2,
    ),
    "capitals with arrows": (
        r"L = \|W \vec{X} - \vec{Y}\|^2",
        {"W": normal(3, 2), "X": normal(2), "Y": normal(3)},
        lambda W, X, Y: square(W @ X - Y),
    ),
    "plain capitals in a norm": (
        r"L = \|Y - W X\|^2",
        {"W": normal(3, 2), "X": normal(2, 4), "Y": normal(3, 4)},
        lambda W, X, Y: square(W @ X - Y),
    ),
    "a sigma that is a parameter": (
        r"With the parameter $\sigma$, $$L = \log(1 + e^{-\sigma(a - b)})$$",
        {"a": 0.4, "b": 1.3, "sigma": 1.5},
        lambda a, b, sigma: np.log1p(np.exp(-sigma * (a - b))),
    ),
    "a dot that can only act on entries": (
        r"$$\mathbf{y} = \mathbf{a} \cdot \mathbf{g} + \mathbf{x} \cdot (1 - \mathbf{g})$$ $$L = \|\mathbf{y}\|^2$$",
        {"g": normal(3), "a": normal(3), "x": normal(3)},
        lambda g, a, x: square(a * g + x * (1 - g)),
    ),
    "two vectors side by side": (
        r"E = \sum_i (\mathbf{w} \mathbf{x}_i - y_i)^2",
        {"w": normal(2), "x": normal(4, 2), "y": normal(4)},
        lambda w, x, y: square(x @ w - y),
    ),
    "an activation that the prose names": (
        r"With $f$ the sigmoid, let $a(x) = f(W x)$. $$L = \sum_i \sum_j a_j(x^{(i)})^2$$",
        {"W": normal(3, 2), "x": normal(4, 2)},
        lambda W, x: square(expit(x @ W.T)),
    ),
    "names in italic letters": (
        r"$$Cost(p, y) = (p - y)^2$$ $$RSS(b) = \sum_i Cost(b x_i, y_i)$$",
        {"b": 0.3, "x": normal(3), "y": normal(3)},
        lambda b, x, y: square(b * x - y),
    ),
    "the pairs of a data set": (
        r"$$z = w^T x$$ $$L = \frac{1}{|D|} \sum_{(x, y) \in D} (y - z)^2$$",
        {"w": normal(2), "x": normal(4, 2), "y": normal(4)},
        lambda w, x, y: np.mean((y - x @ w) ** 2),
    ),
    "a slash before two norms": (
        r"L = u^T v / \|u\| \|v\|",
        {"u": normal(3), "v": normal(3)},
        lambda u, v: u @ v / (square(u) * square(v)) ** 0.5,
    ),
    "a statistic that is marked with its array": (
        r"$$m_x = \frac1N \sum_i x_i$$ $$L = \sum_i (x_i - m_x)(y_i - m_y)$$",
        {"x": normal(4), "y": normal(4), "m_y": 0.3},
        lambda x, y, m_y: (x - x.mean()) @ (y - m_y),
    ),
    "a named distance beside its target": (
        r"$$d_{ij} = \|y_i - y_j\|$$ $$E = \sum_{i<j} (d_{ij} - D_{ij})^2$$",
        {"y": normal(3, 2), "D": normal(3, 3)},
        lambda y, D: square(np.triu(np.linalg.norm(y[:, None] - y, axis=2) - D, 1)),
    ),
    "Student's kernel": (
        r"L = \sum_i (1 + x_i^2 / v)^{-(v + 1)/2}",
        {"x": normal(3), "v": 2.5},
        lambda x, v: np.sum((1 + x**2 / v) ** (-(v + 1) / 2)),
    ),
    "an index that a definition does not show": (
        r"$$f = W x_i$$ $$L = \sum_i (\log \sum_j e^{f_j} - f_{y_i})$$",
        {"W": normal(3, 2), "x": normal(5, 2), "y": LABELS},
        lambda W, x, y: np.sum(logsumexp(x @ W.T, axis=1) - np.sum(W[y - 1] * x, axis=1)),
    ),
    "a layer and a sample above, and two names in a chain": (
        r"$$z^{[1](i)} = c x^{(i)}$$ $$\hat y^{(i)} = a^{[1](i)} = \sigma(z^{[1](i)})$$ $$J = \sum_i a^{[1](i)}$$",
        {"c": 0.4, "x": normal(3)},
        lambda c, x: np.sum(expit(c * x)),
    ),
    "a starred index": (
        r"E = -u_{j^*} + \log \sum_{j'} \exp(u_{j'})",
        {"u": normal(3), "j_star": 2},
        lambda u, j_star: logsumexp(u) - u[j_star - 1],
    ),
    "a negative logarithm on the left": (
        r"-\log P(y | X) = \sum_i (y_i - b)^2 + d \log b",
        {"b": 0.4, "y": normal(3), "d": 3},
        lambda b, y, d: square(y - b) + d * np.log(b),
    ),
    "a list of arguments on the left": (
        r"S(z_1, \ldots, z_N) = \sum_i z_i^4",
        {"z": normal(3)},
        lambda z: np.sum(z**4),
    ),
    "a placeholder with a subscript": (
        "$$\\text{minimize} \\sum_j S(2 b_j)$$\nwhere $S(a_i) = \\log(1 + a_i^2)$",
        {"b": normal(3)},
        lambda b: np.sum(np.log1p(4 * b**2)),
    ),
    "the others with the same label": (
        r"$$L = \sum_i \frac{1}{|P(i)|} \sum_{p \in P(i)} u_i u_p$$ where $P(i) = \{j : y_j = y_i, j \neq i\}$",
        {"u": normal(4), "y": np.array([1, 2, 2, 1])},
        lambda u, y: u @ u[::-1],
    ),
    "an entry of a bracket, and a letter with two ranges": (
        r"$$C = \sum_{i=1}^n \mathbf{z}_i \mathbf{z}_i^T$$ $$L = \sum_{i \neq j} [C]_{i,j}^2 / n$$",
        {"z": normal(4, 2)},
        lambda z: 2 * (z[:, 0] @ z[:, 1]) ** 2 / 4,
    ),
    "bold rows": (
        r"Let $V \in \mathbb{R}^{L \times M}$. $$L_0 = \sum_k \mathbf{w}^T \tanh(V \mathbf{h}_k^T)$$",
        {"w": normal(3), "V": normal(3, 2), "h": normal(4, 2)},
        lambda w, V, h: np.sum(np.tanh(h @ V.T) @ w),
    ),
    "a Greek letter that the prose calls a function": (
        r"With $\sigma$ the sigmoid and $\delta$ the ReLU function, $$L = \sum_i \sigma(\delta(a x_i))$$",
        {"a": 0.7, "x": normal(4)},
        lambda a, x: np.sum(expit(np.maximum(a * x, 0))),
    ),
    "Greek labels above": (
        r"L = \sum_k c \, a_k^\pi \exp(a_k^\sigma)",
        {"c": 0.3, "a_pi": normal(3), "a_sigma": normal(3)},
        lambda c, a_pi, a_sigma: c * a_pi @ np.exp(a_sigma),
    ),
    "the sum of the lengths of rows": (
        r"L = \|W\|_{2,1} + \|W\|_F^2",
        {"W": normal(3, 2)},
        lambda W: np.sum(np.linalg.norm(W, axis=1)) + square(W),
    ),
    "plain layers with one output": (
        r"h = \tanh(W_1 x), \quad L = (W_2 h - y)^2",
        {"x": normal(2), "W_1": normal(3, 2), "W_2": normal(3), "y": 0.3},
        lambda x, W_1, W_2, y: (W_2 @ np.tanh(W_1 @ x) - y) ** 2,
    ),
    "an entry that is defined, and its matrix used": (
        r"K_{pq} = c \, x_p x_q, \quad L = \mathrm{tr}(K)",
        {"c": 0.3, "x": normal(3)},
        lambda c, x: c * x @ x,
    ),
    "a parameter whose subscript is summed": (
        r"f(r_k) = \sum_k r_k^2, \quad L = f(r_k)^2",
        {"r": normal(3)},
        lambda r: square(r) ** 2,
    ),
    "samples counted above": (
        r"E = \sum_n (\mathbf{w}^T \mathbf{x}^n - t^n)^2",
        {"w": normal(2), "x": normal(4, 2), "t": normal(4)},
        lambda w, x, t: square(x @ w - t),
    ),
    "a formula as a placeholder": (
        r"$$f(x) = w x$$ $$C(y_i, f(x_i)) = (y_i - f(x_i))^4$$ $$E = \sum_i C(y_i, f(x_i))$$",
        {"w": 0.3, "x": normal(3), "y": normal(3)},
        lambda w, x, y: np.sum((y - w * x) ** 4),
    ),
    "a described data set, and a pair as an argument": (
        r"Let $S = \{(x_i, y_i)\}_{i=1}^m$ and $c(w; (x, y)) = (w x - y)^2$. $$L = \sum_i c(w; (x_i, y_i))$$",
        {"w": 0.3, "x": normal(3), "y": normal(3)},
        lambda w, x, y: square(w * x - y),
    ),
    "the square of a vector": (
        r"L = (\mathbf{x} - \mathbf{W} \mathbf{z})^2",
        {"W": normal(3, 2), "x": normal(3), "z": normal(2)},
        lambda W, x, z: square(x - W @ z),
    ),
    "a bold function with a label": (
        r"$$\mathbf{z}_c(\mathbf{x}) = c \mathbf{x}$$ $$L = \|\mathbf{z} - \mathbf{z}_c(\mathbf{a} + \mathbf{z})\|^2$$",
        {"c": 0.3, "z": normal(2), "a": normal(2)},
        lambda c, z, a: square(z - c * (a + z)),
    ),
    "a defined letter with a letter above": (
        r"$$x_i^c = x_i - \frac1N \sum_j x_j$$ $$L = \sum_i (x_i^c)^4$$",
        {"x": normal(3)},
        lambda x: np.sum((x - x.mean()) ** 4),
    ),
    "numbers that only label": (
        r"$$p_{1i} = 1 - p_{0i}$$ $$L = c \sum_i p_{0i} p_{1i}$$",
        {"c": 0.3, "p_0": normal(3)},
        lambda c, p_0: c * p_0 @ (1 - p_0),
    ),
    "a limit that is an index": (
        r"$$T_i = \exp(-\sum_{j=1}^{i-1} s_j)$$ $$L = \sum_{i=1}^N T_i s_i$$",
        {"s": normal(3)},
        lambda s: s @ np.exp(s - np.cumsum(s)),
    ),
    "a norm of any order": (
        r"L = \|w\|_p^p",
        {"w": normal(3), "p": 1.5},
        lambda w, p: np.sum(np.abs(w) ** p),
    ),
    "a softmax that the prose names": (
        r"With the softmax $f$, $$L = \sum_n y_n^T \log f(B A x_n)$$",
        {"A": normal(3, 2), "B": normal(4, 3), "x": normal(5, 2), "y": normal(5, 4)},
        lambda A, B, x, y: np.sum(y * (x @ A.T @ B.T - logsumexp(x @ A.T @ B.T, axis=1, keepdims=True))),
    ),
    "a marked letter picks the top of a softmax": (
        r"y = W x, \quad L = y_{w_t} - \log \sum_i e^{y_i}",
        {"W": normal(3, 2), "x": normal(2), "w_t": 2},
        lambda W, x, w_t: (W @ x)[w_t - 1] - logsumexp(W @ x),
    ),
    "the logarithm of a mean": (
        r"L = \log \frac1N \sum_{i=1}^N e^{x_i}",
        {"x": normal(3)},
        lambda x: logsumexp(x) - np.log(3),
    ),
    "limits among the conditions of a sum": (
        r"L = \sum_{i=1}^B \sum_{i \neq j, j = 1, \dots, B} x_i x_j^2",
        {"x": normal(3)},
        lambda x: x.sum() * square(x) - np.sum(x**3),
    ),
    "a sum over the argument of a defined function": (
        r"\pi(a) = e^{z_a} / \sum_b e^{z_b}, \quad H = \sum_a \pi(a)^2",
        {"z": normal(3)},
        lambda z: square(np.exp(z - logsumexp(z))),
    ),
    "the mean over a set": (
        r"L = \frac{1}{|S|} \sum_{i \in S} u_i^2",
        {"u": normal(4), "in_S": np.array([1.0, 0, 1, 1])},
        lambda u, in_S: np.mean(u[in_S > 0] ** 2),
    ),
}


def compiled(model, variable):
    module = {}
    exec(module_of(derived(model, variable)), module)
    return module["value"], module["gradient_in_" + variable.lower().lstrip("\\")]


def called(function, inputs):
    return function(**{name: inputs[name] for name in signature(function).parameters})


@pytest.mark.parametrize(("model", "inputs", "loss"), MODELS.values(), ids=MODELS)
def test_the_value_and_the_gradient_in_the_first_input(model, inputs, loss):
    variable = next(iter(inputs))
    value, gradient = compiled(model, "\\" * (variable in ("beta", "theta")) + variable)
    assert np.isclose(called(value, inputs), loss(**inputs))
    at = lambda point: inputs | {variable: point}  # noqa: E731
    assert gradcheck(lambda w: loss(**at(w)), lambda w: called(gradient, at(w)), inputs[variable]).ok


def test_no_gradient_flows_through_a_stop_gradient():
    model = r"L = \|\mathrm{sg}[\mathbf{z}] - \mathbf{e}\|^2 + b \|\mathbf{z} - \mathrm{sg}[\mathbf{e}]\|^2"
    value, gradient = compiled(model, "z")
    inputs = {"z": normal(3), "e": normal(3), "b": 0.25}
    gap = inputs["z"] - inputs["e"]
    assert np.isclose(called(value, inputs), 1.25 * square(gap))
    assert np.allclose(called(gradient, inputs), 0.5 * gap)


def test_a_label_outside_its_range_is_an_error_that_names_the_array():
    model, inputs, _ = MODELS["labels pick rows"]
    with pytest.raises(ValueError, match="y"):
        called(compiled(model, "w")[1], inputs | {"y": LABELS - 1})


@pytest.mark.parametrize(
    "model", [r"E = \sum_{i,j} p_{ij} x_i x_j, \quad p_{ij} = p_{ji}", "$$E = x^T P x$$ where $P$ is symmetric."]
)
def test_symmetry_is_assumed_and_listed(model):
    (result,) = derived(model, "x").results
    assert len(result.read_as.facts) == len(result.uses) == 1
    assert latex(result.right).startswith("2")


def test_an_unspecified_function_is_listed():
    (result,) = derived(r"E = \sum_n h(w x_n)", "w").results
    assert [function.name for function in result.read_as.functions] == ["h"]


def test_a_defined_derivative_can_be_differentiated():
    (result,) = derived(r"L = \sum_i w_i^4, \quad g_j = \frac{\partial L}{\partial w_j}", "w_k", "g").results
    assert (result.verdict, latex(result.right)) == ("proved", r"12 w_j^2 \delta_{jk}")


@pytest.mark.parametrize(
    ("model", "cause", "marked"),
    [
        (r"h_t = \tanh(w h_{t-1} + h_{t+1}), \quad L = \sum_t h_t^2 + w^2", "recurrence", "h_t"),
        (r"E = \|\mathbf{w} \times \mathbf{b}\|^2", "cross product", r"\mathbf{w} \times \mathbf{b}"),
        (r"L = \|\mathrm{Norm}(\mathbf{w})\|^2", "`Norm` is not known", r"\mathrm{Norm}"),
        (r"h = w x, \quad h = \tanh(h), \quad L = h^2", "in terms of itself", "h"),
        (r"h = w x, \quad h = w^2, \quad L = h^2", "two definitions", "h"),
        (r"u^3 + u = 2 w, \quad L = u w", "defines no single name", "u^3 + u"),
        (r"\langle u, v \rangle = 2 u v, \quad L = \langle w, x \rangle", "new meaning", r"\langle u, v \rangle"),
        (r"L = \mathbf{A} \mathbf{w}", "would be a column", "L"),
        (r"L = \tanh(w [s; h])", "concatenation", "[s; h]"),
        (r"L = \max_a (w a - a^2)", "`max`", r"\max_a (w a - a^2)"),
        (r"L = \operatorname{tr}(e^{w A})", "matrix as a whole", "e^{w A}"),
        (r"D_{ii} = \sum_j A_{ij}, \quad L = w^T D^{-1/2} w", "does not define", "D_{ii}"),
        (r"L \approx w^2", "not read in a model", r"\approx"),
        (r"L = w^2 + \foo{w}", r"\foo", r"\foo"),
    ],
)
def test_what_is_not_understood_is_an_error_with_a_caret(model, cause, marked):
    with pytest.raises(ModelError) as error:
        derived(model, "w")
    message, place, line, carets = str(error.value).splitlines()
    assert cause in message
    assert place.startswith("--> <text>:1:")
    assert line[carets.index("^") : len(carets)] == marked
