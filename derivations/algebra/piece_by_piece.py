"""Results in the form that the question had: blocks for blocks, and entries for a list of variables."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, cast

import sympy as sp

from numeric.terms.block_matrices import Blocks
from numeric.terms.errors import ModelError
from numeric.terms.matrix_entries import described, shape_of

Options = ParamSpec("Options")


def piece_by_piece(operation: Callable[Options, sp.Expr]) -> Callable[Options, sp.Expr]:
    """Extend an operation on a formula and some variables."""
    plain = cast("Callable[..., sp.Expr]", operation)

    @wraps(operation)
    def extended(expr: Any, *variables: Any, **options: Any) -> sp.Expr:
        options = {name: _lasting(value) for name, value in options.items()}
        if any(isinstance(each, sp.MatrixBase) for each in variables):
            for before, variable in zip(variables[:1] + variables, variables, strict=False):
                for each in [before] * (variable - 1) if isinstance(variable, int) and variable > 0 else [variable]:
                    expr = _in_entries(expr, each, lambda *pair: extended(*pair, **options))
            return expr
        whole = Blocks([expr]).worked(expr) if isinstance(expr, sp.MatrixExpr) else None
        if isinstance(whole, sp.BlockMatrix) and not any(getattr(each, "is_Matrix", False) for each in variables):
            blocks = [[_like(plain(b, *variables, **options), b) for b in line] for line in whole.blocks.tolist()]
            if all(block is not None for line in blocks for block in line):
                return sp.BlockMatrix(blocks)
        return plain(expr, *variables, **options)

    return cast("Callable[Options, sp.Expr]", extended)


def _lasting(value: Any) -> Any:
    return list(value) if hasattr(value, "__next__") else value


def _like(result: sp.Expr, block: sp.MatrixExpr) -> sp.MatrixExpr | None:
    if result.is_Matrix:
        return result
    return sp.ImmutableMatrix([[result]]) if block.shape == (1, 1) else None


def _in_entries(expr: Any, variable: Any, slope: Callable[[Any, Any], sp.Expr]) -> sp.Expr:
    """A gradient has the shape of its variables, and a Jacobian has a row for each output."""
    if not isinstance(variable, sp.MatrixBase):
        return slope(expr, variable)
    if shape_of(whole := sp.sympify(expr, strict=True)) == (1, 1):
        return sp.ImmutableMatrix(*variable.shape, [slope(whole, each) for each in variable])
    if 1 not in variable.shape or 1 not in whole.shape or not all(sp.S(size).is_Integer for size in whole.shape):
        raise ModelError(
            f"a derivative in a list of variables needs a number or a short vector, but {described(whole)}"
        )
    return sp.ImmutableMatrix([list(slope(whole, each)) for each in variable]).T
