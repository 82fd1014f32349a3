"""The experiments that ship with the project, in the book's order. Reading this list imports none of them."""

from __future__ import annotations

from typing import NamedTuple


class Experiment(NamedTuple):
    name: str
    """It writes NAME.png, and NAME.json with a plain-text "caption"."""
    title: str
    follows: str
    """The name of the derivation that it illustrates."""

    @property
    def module(self) -> str:
        return f"derivations.experiments.{self.name.replace('-', '_')}"


EXPERIMENTS = (
    Experiment("sine-fits", "Fits to a noisy sine, with and without weight decay", "weight-decay"),
    Experiment("rescaled-data", "Training on rescaled data", "consistent-priors"),
    Experiment("stopping-point", "Early stopping beside weight decay", "early-stopping"),
    Experiment("tangent-vector", "The tangent vector of a rotating digit", "tangent-propagation"),
    Experiment("augmentation-gap", "How closely a penalty stands in for transformed data", "augmentation"),
    Experiment("shifted-digits", "Four routes to invariance on shifted digits", "convolution"),
    Experiment("weight-clusters", "Weights gathering under soft sharing", "mixture-parameters"),
)
