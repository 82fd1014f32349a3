"""Compile formulas to NumPy, and test them numerically. Nothing here uses the prover."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from numeric.compiler.function import lambdify
    from numeric.gradients.gradcheck import gradcheck
    from numeric.terms.errors import ModelError
    from numeric.witness.compare import compare

__all__ = ["ModelError", "compare", "gradcheck", "lambdify"]

_HOMES = {
    "ModelError": "terms.errors",
    "compare": "witness.compare",
    "gradcheck": "gradients.gradcheck",
    "lambdify": "compiler.function",
}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that proving does not pay for NumPy nor a gradient check for SymPy.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
