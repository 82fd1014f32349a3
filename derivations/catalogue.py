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


CATALOGUE = (
    _prml("linear-invariance", "Invariance under linear transformations", "5.116 5.117 5.119 5.120 ex5.24"),
    _prml("tangent-propagation", "Tangent propagation", "5.126 5.128"),
    _prml("augmentation", "Training with transformed data", "5.131 5.132 5.133 5.134"),
    _prml("soft-weight-sharing", "Soft weight sharing", "5.141 ex5.29 5.142 ex5.30 5.143 ex5.31"),
)
