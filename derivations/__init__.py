"""Derivations with sums over indices: proved for every size, compiled to NumPy, and typeset as proofs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from derivations.api import *  # noqa: F403
    from derivations.reports.report import check

__all__ = [  # noqa: F405
    "Derivation",
    "ModelError",
    "Normal",
    "Verdict",
    "array",
    "arrays",
    "at",
    "check",
    "complete_square",
    "covariance",
    "define",
    "diff",
    "distribution",
    "divergence",
    "entropy",
    "expect",
    "for_all",
    "indices",
    "integral",
    "latex",
    "limit",
    "mutual_information",
    "partial",
    "positive_semidefinite",
    "product",
    "prove",
    "reals",
    "recurrence",
    "remainder",
    "series",
    "sigmoid",
    "simplify",
    "sizes",
    "solve",
    "substitute",
    "total",
    "unknown",
    "variance",
]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that the command can print its help without importing SymPy.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("derivations.reports.report" if name == "check" else "derivations.api"), name)


def __dir__() -> list[str]:
    return __all__
