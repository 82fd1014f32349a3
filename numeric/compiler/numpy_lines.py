"""Prints the graph as NumPy statements, choosing the order of each array's axes and reusing dead arrays."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from string import ascii_letters
from typing import NamedTuple

import numpy as np
import sympy as sp

from numeric.compiler import linear_algebra
from numeric.compiler.blocking import Blocks, plan_blocks
from numeric.compiler.graph import LOWEST, REDUCTIONS, Node, Value, count_uses, in_order, indices_of
from numeric.compiler.identifiers import Names, as_tuple
from numeric.compiler.memory_order import Layout
from numeric.compiler.spans import Index
from numeric.compiler.unknowns import Slot

_COMPARISON, _LOGIC, _SUM, _PRODUCT, _SIGN, _ATOM = range(6)
_INFIX = {
    "add": ("+", _SUM),
    "subtract": ("-", _SUM),
    "multiply": ("*", _PRODUCT),
    "divide": ("/", _PRODUCT),
    "equal": ("==", _COMPARISON),
    "not_equal": ("!=", _COMPARISON),
    "less": ("<", _COMPARISON),
    "less_equal": ("<=", _COMPARISON),
    "greater": (">", _COMPARISON),
    "greater_equal": (">=", _COMPARISON),
}
_LONGEST_INLINE = 44
_WITH_OUT = ("_step", "_tanh_slope")
"""Helpers that accept `out=`, though not with one of their own arguments."""
_FRESH = ("where", "_masked", *_WITH_OUT)
"""Functions other than ufuncs whose result shares its memory with nothing that is still needed."""

Order = tuple[Index, ...]


class Code(NamedTuple):
    """An expression, the indices along its axes, and how tightly it binds."""

    text: str
    order: Order = ()
    precedence: int = _ATOM
    call: str = ""
    """The same as a call that accepts `out=`, if there is one."""

    def into(self, target: str) -> str:
        return f"{self.call[:-1]}, out={target})"

    def within(self, precedence: int) -> str:
        return self.text if self.precedence >= precedence else f"({self.text})"

    def arranged(self, order: Sequence[Index]) -> Code:
        """A view that broadcasts against an array with these axes."""
        present = [index for index in order if index in self.order]
        axes = [self.order.index(index) for index in present]
        suffix = "" if axes == sorted(axes) else ".T" if len(axes) == 2 else f".transpose{tuple(axes)}"
        marks = [":" if index in present else "None" for index in order[order.index(present[0]) :]] if present else []
        suffix += f"[{', '.join(marks)}]" if "None" in marks else ""
        return Code(self.within(_ATOM) + suffix, tuple(order)) if suffix else self._replace(order=tuple(order))


class Statements:
    """The lines that compute the roots."""

    def __init__(
        self, roots: Sequence[Value], names: Names, inputs: dict[sp.Basic, str], slots: dict[Slot, str]
    ) -> None:
        """A name is added to `slots` for each callable that the lines need."""
        self.names, self.lines, self.slots = names, list[str](), slots
        self._inputs, self._uses, self._unread = inputs, count_uses(roots), count_uses(roots)
        self._codes: dict[Node, Code] = {}
        self._writable: set[Node] = set()
        blocks = plan_blocks(roots)
        self._cut: Index | None = None
        """The index along which the node being written is taken in blocks."""
        self._pieces: dict[tuple[Node, int], str] = {}
        """The name of a block of each array from outside, by the axis that is cut."""
        self._spares: dict[str, str] = {}
        """The name and shape of each array that the blocks are given to work in."""
        nodes = in_order(roots)
        self._layout = Layout(nodes, blocks.axis if blocks else None)
        # A view or a deferred expression may be read after its source's last visible use.
        self._viewed = {arg.node for node in nodes if node.op == "slice" for arg in node.args}
        self._stored = {root.node for root in roots}
        if blocks is None:
            self._write(nodes)
        else:
            self._write_blocked(blocks)

    def code(self, value: Value) -> Code:
        code = self._codes[value.node]
        order = Value(value.node, code.order).at(value).indices
        piece = self._pieces.get((value.node, order.index(self._cut))) if self._cut in order else None
        return code._replace(text=piece or code.text, order=order)

    def shape(self, indices: Sequence[Index]) -> str:
        return as_tuple(self.names.integer(index.axis.length) for index in indices)

    def spread(self, value: Value, order: Sequence[Index]) -> str:
        """A view of a value with exactly these axes."""
        text = self.code(value).arranged(order).within(_ATOM)
        return text if len(value.indices) == len(order) else f"np.broadcast_to({text}, {self.shape(order)})"

    def _write_blocked(self, blocks: Blocks) -> None:
        imports = {arg.node for arg, _ in blocks.reads()}
        self._stored |= {*blocks.exports, *(node for node in imports if node.op != "constant")}
        self._write(blocks.before)
        self._viewed |= imports
        ways = dict.fromkeys((arg.node, self._place(arg, cut)) for arg, cut in blocks.reads())
        counts = Counter(node for node, _ in ways)
        for node, axis in ways:
            if axis is not None:  # A block hides the whole array, unless that is also read in another way.
                whole = self._codes[node].text
                self._pieces[node, axis] = whole if counts[node] == 1 else self.names.new(f"{whole}_block")
        start = len(self.lines)
        for node, self._cut in blocks.inside.items():
            self._write([node])
        self._cut = None

        function, results = self.names.new("block"), as_tuple(self._codes[node].text for node in blocks.exports)[1:-1]
        sizes = as_tuple(map(self.names.integer, (blocks.axis.length, *blocks.extents())))
        inputs = ", ".join(as_tuple([self._codes[node].text, axis]) for node, axis in self._pieces)
        joins = ", ".join(self._join(node, blocks.inside[node]) for node in blocks.exports)
        parameters = [*self._pieces.values(), *(f"{name}=None" for name in self._spares)]
        options = f"products={blocks.has_matrix_product}, threads={blocks.suits_threads}"
        self.lines[start:] = [
            *([""] if start else []),
            f"def {function}({', '.join(parameters)}):",
            *(f"    {line}" for line in self.lines[start:]),
            f"    return {results}",
            "",
            f"{results} = _in_blocks(",
            f"    {function}, {sizes}, [{inputs}], [{', '.join(self._spares.values())}], [{joins}], {options}",
            ")",
        ]
        self._write(blocks.after)

    def _join(self, node: Node, cut: Index) -> str:
        order = self._codes[node].order
        return str(order.index(cut)) if cut in order else self.shape(order)

    def _place(self, value: Value, index: Index) -> int | None:
        return self.code(value).order.index(index) if index in value.indices else None

    def _write(self, nodes: Sequence[Node]) -> None:
        for node in nodes:
            code = self._expression(node)
            self._unread.subtract(arg.node for arg in node.args)
            # Only arrays of two or more axes are overwritten, so anything smaller can safely be left for later.
            small = all(len(value.indices) < 2 for value in (node.value, *node.args))
            private = self._uses[node] == 1 and node.name is None and node not in self._stored
            if node.op not in ("input", "constant") and not (small and private and len(code.text) <= _LONGEST_INLINE):
                code = Code(self._overwrite(node, code) or self._assign(node, self._in_spare(code)), code.order)
            self._codes[node] = code
            if len(node.indices) > 1 and (
                node.op in ("contract", "sum") or node.applies(*_FRESH) or _gives_floats(node)
            ):
                self._writable.add(node)

    def _assign(self, node: Node, text: str) -> str:
        name = self.names.new(node.name)
        self.lines.append(f"{name} = {text}")
        return name

    def _in_spare(self, code: Code) -> str:
        """Compute a wide array of a block in memory that the next block uses again."""
        if not code.call or self._cut not in code.order or len(code.order) < 2:
            return code.text
        name = f"_{len(self._spares) + 1}"
        self._spares[name] = as_tuple(None if i == self._cut else self.names.integer(i.axis.length) for i in code.order)
        return code.into(name)

    def _dead(self, node: Node) -> bool:
        return node in self._writable and not self._unread[node] and node not in self._viewed

    def _overwrite(self, node: Node, code: Code) -> str | None:
        """Compute in the memory of an argument that nothing else will read."""
        if node.applies("_masked"):
            scale, zero = (self.code(arg).arranged(code.order).within(_ATOM) for arg in node.args)
            return self._assign(node, f"_masked({scale}{'' if self._dead(node.args[0].node) else '.copy()'}, {zero})")
        for position, arg in enumerate(node.args if _gives_floats(node) else ()):
            if self._dead(arg.node) and all(self.code(a).order == code.order for a in node.args if a.node is arg.node):
                target = self.code(arg).text
                operands = [self.code(a).arranged(code.order).text for a in node.args]
                call = code.into(target)
                if node.name or arg.node.name:
                    return self._assign(node, call)
                augmented = node.data in _INFIX and (position == 0 or node.data in ("add", "multiply"))
                self.lines.append(f"{target} {_INFIX[node.data][0]}= {operands[1 - position]}" if augmented else call)
                return target
        return None

    def _expression(self, node: Node) -> Code:
        if node.op == "constant":
            return _constant(node.data)
        if node.op == "input":
            return Code(self._inputs[node.data], node.own)
        if node.op == "size":
            return Code(f"np.float64({self.names.integer(node.data)})")
        if node.op == "range":
            return Code(f"np.arange({self.names.integer(node.own[0].axis.length)}, dtype=float)", node.own)
        if node.op in REDUCTIONS:
            return self._reduction(node)
        if node.op in linear_algebra.OPERATIONS:
            return self._linear_algebra(node)
        cases = {"apply": self._apply, "slice": self._slice, "gather": self._gather, "contract": self._contract}
        return (cases | {"call": self._call, "running": self._running})[node.op](node)

    def _order(self, args: Sequence[Value]) -> Order:
        """Follow an operand that has every axis, as NumPy does."""
        ranked = sorted(args, key=lambda arg: (-len(arg.indices), arg.node.op == "input"))
        order = tuple(dict.fromkeys(index for arg in ranked for index in self.code(arg).order))
        return order if not ranked or len(order) == len(ranked[0].indices) else self._layout.arranged(order)

    def _apply(self, node: Node) -> Code:
        order = self._order(node.args)
        args = [self.code(arg).arranged(order) for arg in node.args]
        text = f"{_function(node)}({', '.join(arg.text for arg in args)})"
        call = text if _gives_floats(node) or node.applies(*_WITH_OUT) else ""
        if node.data in _INFIX:
            symbol, precedence = _INFIX[node.data]
            text = f"{args[0].within(precedence)} {symbol} {args[1].within(precedence + 1)}"
            return Code(text, order, precedence, call)
        if node.data == "negative":
            return Code(f"-{args[0].within(_ATOM)}", order, _SIGN, call)
        return Code(text, order, call=call)

    def _reduction(self, node: Node) -> Code:
        body = self.code(node.args[0])
        order = tuple(index for index in body.order if index not in node.bound)
        axes = tuple(n for n, index in enumerate(body.order) if index in node.bound)
        if node.op == "sum" and not order and node.args[0].node.applies("equal"):
            return Code(f"np.float64(np.count_nonzero({body.text}))")
        if node.op == "sum" and len(order) == len(axes) == 1:
            return Code(f"_total({body.text}, {axes[0]})", order)
        options = [f"axis={axes[0] if len(axes) == 1 else axes}"] if order else []
        options += [f"initial={float(LOWEST)}"] if node.op == "max" else []
        return Code(f"{body.within(_ATOM)}.{node.op}({', '.join(options)})", order)

    def _slice(self, node: Node) -> Code:
        source, (start, step) = self.code(node.args[0]), node.data
        axis = source.order.index(node.bound[0])
        skip, first = ":, " * axis, self.names.integer(start)
        order = source.order[:axis] + node.own + source.order[axis + 1 :]
        if not node.own:
            return Code(f"{source.within(_ATOM)}[{skip}{first}]", order)
        # Start and count are applied apart, since a computed stop could be negative and wrap around.
        begin = "" if (start, step) == (0, 1) else f"[{skip}{first}:{'' if step == 1 else f':{step}'}]"
        return Code(f"{source.within(_ATOM)}{begin}[{skip}:{self.names.integer(node.own[0].axis.length)}]", order)

    def _running(self, node: Node) -> Code:
        source = self.code(node.args[0])
        rest = tuple(index for index in source.order if index not in node.bound)
        return Code(f"_running({source.arranged(node.bound + rest).text}, backwards={node.data})", node.own + rest)

    def _gather(self, node: Node) -> Code:
        source, order = self.code(node.args[0]), self._layout.gathered(node, self._order(node.args[1:]))
        places = [place for place, index in enumerate(source.order) if index in node.bound]
        before, after = source.order[: places[0]], tuple(i for i in source.order[places[0] :] if i not in node.bound)
        offsets = dict(zip(node.bound, node.args[1:], strict=True))
        read = tuple(source.order[place] for place in places)
        args = [source.arranged(before + read + after), *(self.code(offsets[i]).arranged(order) for i in read)]
        return Code(
            f"_gather({args[0].text}, {len(before)}, {', '.join(a.text for a in args[1:])})", before + order + after
        )

    def _contract(self, node: Node) -> Code:
        left, right = map(self.code, node.args)
        if node.data is None:
            return self._summed_product(node, left, right)
        if node.bound:
            plain = self._summed_product(node, Code("_a", left.order), Code("_b", right.order))
            function, order = f"lambda _a, _b: {plain.text}", plain.order
        else:
            function, order = "np.multiply", self._order(node.args)
            left, right = left.arranged(order), right.arranged(order)
        return Code(f"_product({function}, {left.text}, {right.text}, absorbed={node.data})", order)

    def _summed_product(self, node: Node, left: Code, right: Code) -> Code:
        own = self._layout.arranged([i for i in node.indices if (i in left.order) != (i in right.order)])
        # A vector goes on whichever side spares the matrix a transpose.
        if own and (own[-1] in left.order) != (len(own) == 1 and own[0] in (left.order[0], right.order[0])):
            left, right = right, left
        # A total over the blocks may have either order, so it takes the one that needs no transposes.
        if node.bound == (self._cut,) and left.order[0] == right.order[-1] == self._cut:
            left, right = right, left
        summed = tuple(index for index in left.order if index in node.bound)
        batch = tuple(index for index in left.order if index in right.order and index not in summed)
        rows = tuple(index for index in left.order if index not in right.order)
        columns = tuple(index for index in right.order if index not in left.order)
        order = batch + rows + columns
        if left.order == right.order and summed == left.order[-1:] and batch:
            return Code(f"np.vecdot({left.text}, {right.text})", order)
        if left.order == right.order and len(summed) > 1 and not order:
            return Code(f"_dot({left.text}, {right.text})")
        if (batch and not (rows and columns)) or (len(summed) > 1 and not order):
            letters = dict(zip(order + summed, ascii_letters[8:], strict=False))
            first, second, result = ("".join(map(letters.__getitem__, o)) for o in (left.order, right.order, order))
            return Code(f'np.einsum("{first},{second}->{result}", {left.text}, {right.text})', order)
        left, right = left.arranged(batch + rows + summed), right.arranged(batch + summed + columns)
        if max(len(rows), len(summed), len(columns)) == 1:
            call = f"np.matmul({left.text}, {right.text})"
            return Code(f"{left.within(_PRODUCT)} @ {right.within(_SIGN)}", order, _PRODUCT, call)
        return Code(f"_matmul({left.text}, {right.text}, {len(batch)}, {len(summed)})", order)

    def _linear_algebra(self, node: Node) -> Code:
        batch = tuple(index for index in self.code(node.args[0]).order if index not in node.bound)
        matrix = self.spread(node.args[0], batch + node.bound)
        if node.op == "slogdet":
            return Code(f"np.array(np.linalg.slogdet({matrix}))", node.own + batch)
        if node.op == "lifted":
            helper, degree, balanced = node.data
            return Code(f"{helper}({matrix}, {degree}, {balanced})", batch + node.own)
        scale = ", ".join(self.spread(arg, batch) for arg in node.args[-2:]) if node.data else ""
        if node.op == "inverse":
            text = f"_adjugate({matrix}, {scale})" if scale else f"_unless_singular(np.linalg.inv, {matrix})"
            return Code(text, batch + node.own)
        columns = tuple(index for index in self.code(node.args[1]).order if index not in batch + node.bound)
        known = self.spread(node.args[1], batch + node.bound[:1] + columns)
        text = f"_adjugate({matrix}, {scale}, {known})" if scale else f"_solve({matrix}, {known})"
        return Code(text, batch + node.own + columns)

    def _call(self, node: Node) -> Code:
        slot, ranks, integers = node.data
        if slot not in self.slots:
            self.slots[slot] = self.names.new(slot.name)
        head = f"{self.slots[slot]}, {slot.name!r}"
        casts = [".astype(int)" if integer else "" for integer in integers]
        if slot.elementwise and node.args:
            order = self._order(node.args)
            args = [self.code(a).arranged(order).within(_ATOM) + cast for a, cast in zip(node.args, casts, strict=True)]
            return Code(f"_elementwise({head}, {', '.join(args)})", order)
        batch = tuple(index for index in indices_of(node.args) if index not in node.bound)
        axes, args = iter(node.bound), []
        for arg, rank, cast in zip(node.args, ranks, casts, strict=True):
            args.append(f"np.asarray({self.spread(arg, [*batch, *(next(axes) for _ in range(rank))])}){cast}")
        return Code(f"_each({', '.join([head, self.shape(batch), self.shape(node.own), *args])})", batch + node.own)


def _function(node: Node) -> str:
    return str(node.data) if node.data.startswith(("special.", "_")) else f"np.{node.data}"


def _gives_floats(node: Node) -> bool:
    """Whether the node is a NumPy ufunc from floats to floats, which can write into one of its arguments."""
    function = getattr(np, node.data, None) if node.op == "apply" and _function(node).startswith("np.") else None
    return isinstance(function, np.ufunc) and f"{'d' * function.nin}->d" in function.types


def _constant(number: sp.Expr) -> Code:
    value = float(number)
    text = repr(value) if np.isfinite(value) else repr(value).replace("inf", "np.inf").replace("nan", "np.nan")
    return Code("np.pi" if number == sp.pi else text, precedence=_SIGN)
