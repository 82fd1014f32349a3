"""The derivations that ship with the project, in the book's order. Reading this list imports none of them."""

from __future__ import annotations

from typing import NamedTuple


class Entry(NamedTuple):
    name: str
    module: str
    title: str
    labels: tuple[str, ...]


def _prml(name: str, title: str, labels: str) -> Entry:
    return Entry(name, f"derivations.prml.{name.replace('-', '_')}", title, tuple(labels.split()))


def _layer(name: str, title: str) -> Entry:
    return Entry(name, f"derivations.layers.{name.replace('-', '_')}", title, (name,))


SECTION_5_5 = (
    _prml("weight-decay", "Weight decay", "5.112"),
    _prml("linear-invariance", "Invariance under linear transformations", "5.116 5.117 5.119 5.120 ex5.24"),
    _prml("consistent-priors", "Consistent Gaussian priors", "5.121 5.122"),
    _prml("early-stopping", "Early stopping", "ex5.25"),
    _prml("tangent-propagation", "Tangent propagation", "5.126 5.128"),
    _prml("tangent-gradients", "Training with tangent propagation", "ex5.26"),
    _prml("augmentation", "Training with transformed data", "5.131 5.132 5.133 5.134"),
    _prml("input-noise", "Input noise and Tikhonov regularisation", "5.135 ex5.27"),
    _prml("convolution", "Convolutional networks", "ex5.28"),
    _prml("soft-weight-sharing", "Soft weight sharing", "5.138 5.141 ex5.29 5.142 ex5.30 5.143 ex5.31"),
    _prml("mixture-parameters", "Learning the mixture's parameters", "5.144 5.147 ex5.32"),
)

CATALOGUE = (
    _prml("output-errors", "Errors at the outputs", "5.18"),
    _prml("backpropagation", "Backpropagation and the Hessian", "5.67 5.93 5.94 5.95"),
    *SECTION_5_5,
    _prml("mixture-density", "Mixture density networks", "5.155 5.156 5.157"),
    _layer("batch-norm", "Batch normalisation"),
    _layer("layer-norm", "Layer normalisation"),
    _layer("attention", "Attention"),
)
