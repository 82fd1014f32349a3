"""Where a factor that is exactly zero makes a product zero, though the other factor is not finite.

It does so against ln 0 and against an exponential that overflowed. The zeros that a `Piecewise` leaves when it is
split into factors do so against any entry, since the formula never reads it. They never do so against a pole.
"""

from __future__ import annotations

from enum import Flag, auto

from numeric.compiler.graph import SELECTIONS, Node
from numeric.compiler.signs import Signs
from numeric.compiler.stabilise import HIGH_POWER


class Trait(Flag):
    """What a value may hold. A product has the traits of all its factors."""

    LOGARITHM = auto()
    OVERFLOW = auto()
    UNDERFLOW = auto()
    POLE = auto()
    MASK = auto()


NO_TRAIT = Trait(0)
_GROWING = ("exp", "expm1", "cosh", "sinh", "_gamma", "_binomial")
_DECAYING = ("exp", "special.erfc", "_tanh_slope")


def absorbed(own: Trait, other: Trait) -> str:
    """Which of an operand's entries a zero in the other operand absorbs: "all", "inf" or "none"."""
    if Trait.MASK in other and (Trait.MASK in own or Trait.POLE not in own):
        return "all"
    overflowed = Trait.OVERFLOW in own and Trait.UNDERFLOW not in other
    return "inf" if Trait.POLE not in own and (Trait.LOGARITHM in own or overflowed) else "none"


class Traits:
    def __init__(self) -> None:
        self.signs = Signs()
        self._known: dict[Node, Trait] = {}

    def of(self, node: Node) -> Trait:
        if node not in self._known:
            self._known[node] = self._inherited(node) | self._own(node)
        return self._known[node]

    def _inherited(self, node: Node) -> Trait:
        found = NO_TRAIT
        for arg in node.args[1:] if node.applies("where") else node.args:
            found |= self.of(arg.node)
        if is_shifted(node):
            return NO_TRAIT
        if node.applies(*_GROWING) or (node.op == "mul" and max(node.data) < 0):
            return found & (Trait.POLE | Trait.UNDERFLOW)
        linear = node.op in ("times", "add", "mul", "sum", "prod", *SELECTIONS) or node.applies("where", "abs")
        return found if linear else found & Trait.UNDERFLOW

    def _own(self, node: Node) -> Trait:
        found = Trait.UNDERFLOW if node.applies(*_DECAYING) else NO_TRAIT
        if self.signs.has_pole(node) or node.op in ("inverse", "call"):
            return Trait.POLE | Trait.UNDERFLOW
        if node.applies("log", "log1p") and not self.signs.is_positive(node.args[0].node):
            return Trait.LOGARITHM
        if node.applies("exp") and node.args[0].node.applies("_masked"):
            return found  # It is zero already where its weights are.
        high = node.applies("power", "_power1p") or (node.op == "mul" and max(map(abs, node.data)) > HIGH_POWER)
        if high:
            return Trait.OVERFLOW | Trait.UNDERFLOW
        return found | Trait.OVERFLOW if node.applies(*_GROWING) and not is_shifted(node) else found


def is_shifted(node: Node) -> bool:
    """Whether the node is an exponential from whose argument a maximum has been taken, as in a softmax."""
    if not node.applies("exp") or node.args[0].node.op != "add":
        return False
    return any(term.node.op == "max" and number < 0 for term, number in node.args[0].pairs())
