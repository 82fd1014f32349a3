"""The one place where a `Theorem` is made. An import contract keeps this module inside the kernel."""

from __future__ import annotations

from collections.abc import Iterable

import sympy as sp

from derivations.kernel.theorem import Proviso, Theorem
from numeric.terms.errors import ModelError


def minted(
    left: sp.Expr,
    right: sp.Expr,
    *premises: Theorem,
    given: Iterable[sp.Basic] = (),
    provisos: Iterable[Proviso] = (),
    relation: str = "=",
) -> Theorem:
    """What the caller has shown. It inherits the hypotheses of its premises."""
    if relation == "=" and any(premise.relation != "=" for premise in premises):
        raise ModelError("an inequality was used where an equation is needed")
    theorem = object.__new__(Theorem)
    vars(theorem).update(
        relation=relation,
        left=left,
        right=right,
        assumptions=tuple(dict.fromkeys([*(fact for premise in premises for fact in premise.assumptions), *given])),
        provisos=tuple(dict.fromkeys([*(proviso for premise in premises for proviso in premise.provisos), *provisos])),
    )
    return theorem
