"""What the form of a node and the declarations, which each call checks, say about its sign."""

from __future__ import annotations

from numeric.compiler.graph import SELECTIONS, Node, Value


class Signs:
    def __init__(self) -> None:
        self._known: dict[tuple[Node, bool], bool] = {}

    def is_positive(self, node: Node, *, strictly: bool = True) -> bool:
        """A sum counts as positive if its terms are, though it may be empty."""
        if (node, strictly) not in self._known:
            self._known[node, strictly] = self._is_positive(node, strictly)
        return self._known[node, strictly]

    def _is_positive(self, node: Node, strictly: bool) -> bool:
        def holds(part: Value, strictly: bool = strictly) -> bool:
            return self.is_positive(part.node, strictly=strictly)

        if node.op in ("constant", "size", "input"):
            return bool(node.data.is_positive if strictly else node.data.is_nonnegative)
        if node.op == "add":
            return min(node.data) > 0 and all(holds(arg, False) for arg in node.args) and any(map(holds, node.args))
        if node.op == "mul":
            return all(holds(arg) or (n.is_even and not strictly) for arg, n in zip(node.args, node.data, strict=True))
        if node.op in ("times", "sum", "prod", *SELECTIONS) or node.applies("power"):
            return (node.op != "times" or bool(node.data > 0)) and holds(node.args[0])
        if node.applies("maximum"):
            return any(map(holds, node.args))
        return node.applies("exp", "cosh") or (not strictly and (node.op == "range" or node.applies("abs")))

    def has_pole(self, node: Node) -> bool:
        """Whether this very node can divide by zero."""
        if node.applies("power", "_power1p"):
            return not self.is_positive(node.args[0].node) and not self.is_positive(node.args[1].node, strictly=False)
        pairs = zip(node.args, node.data, strict=True) if node.op == "mul" else ()
        return any(power < 0 and not self.is_positive(arg.node) for arg, power in pairs)
