"""Guards on whole numbers that are data, such as 1 ≤ y_n ≤ K, where the given facts decide them."""

from __future__ import annotations

from derivations.kernel.normal import binding
from derivations.kernel.normal.polynomial import ONE, ZERO, Atom, Kind, Poly
from derivations.kernel.normal.powers import Signs


def without_known_guards(poly: Poly, signs: Signs) -> Poly:
    def decided(base: Atom) -> Poly | None:
        if base.kind is not Kind.POSITIVE or not (form := base.args[0]).is_integer:
            return None
        return ONE if signs(form - 1) else ZERO if signs(-form) else None

    return binding.rewrite(poly, lambda base: {Kind.POSITIVE, Kind.ENTRY} <= base.kinds, decided)
