"""Runs the passes on one function, and assembles functions into a module. A user's text appears only in literals."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import sympy as sp

from numeric.compiler.adjugates import join_adjugates
from numeric.compiler.class_labels import check_labels
from numeric.compiler.distribute import distribute
from numeric.compiler.faults import separate_faults
from numeric.compiler.gamma_sums import join_gammas
from numeric.compiler.graph import LOWEST, Graph, Value
from numeric.compiler.higher_cofactors import interpolate_cofactors
from numeric.compiler.identifiers import STANDARD_MODULES, Names, as_tuple
from numeric.compiler.identities import apply_identities
from numeric.compiler.like_powers import join_powers
from numeric.compiler.loops import Loops
from numeric.compiler.lowering import Lowering
from numeric.compiler.numpy_lines import Statements
from numeric.compiler.poles import remove_poles
from numeric.compiler.prologue import Shapes
from numeric.compiler.seam_code import Seams, seams_of
from numeric.compiler.signature import Signature
from numeric.compiler.spans import Axis, Index
from numeric.compiler.stabilise import stabilise
from numeric.compiler.unknowns import Slot, Unknowns
from numeric.compiler.variants import find_variants
from numeric.terms.recurrences import recurrences_in
from numeric.terms.work import working


class Function(NamedTuple):
    text: str
    slots: dict[Slot, str]
    """The keyword parameter for each callable that it needs."""


def function_text(name: str, arguments: Sequence[Any], outputs: Any, unknowns: Unknowns) -> Function:
    # A layer of a model takes some twenty frames to lower, so Python's usual limit would stop at forty layers.
    with working():
        signature = Signature(arguments, outputs)
        if recurrences_in(sp.Tuple(*(output.expr for output in signature.outputs))):
            return _looping_text(name, signature, unknowns)
        if (seams := seams_of(signature)) is None:
            return _function_text(name, signature, unknowns)
        beside = _function_text(f"_beside_{name}", seams.beside, unknowns)
        function = _function_text(name, signature, unknowns, (seams, beside))
        return Function(f"{function.text}\n\n{beside.text}", function.slots)


def _looping_text(name: str, signature: Signature, unknowns: Unknowns) -> Function:
    """A function that checks its arguments and runs the loops, and one without checks for each formula in it."""
    names, helpers = Names(), Names()
    parameters = {argument: names.new(argument.name) for argument in signature.arguments}
    names.sizes |= {size: parameters[symbol] for symbol, size in signature.sizes.items() if symbol in parameters}
    texts: list[str] = []
    slots: dict[Slot, str] = {}

    def call(label: str, own: Signature, passed: Sequence[str]) -> str:
        helper = f"_{name}_{helpers.new(label)}"
        function = _function_text(helper, own, unknowns, is_inner=True)
        texts.append(function.text)
        slots.update({slot: names.new(slot.name) for slot in function.slots if slot not in slots})
        return f"{helper}({', '.join([*passed, *(f'{word}={slots[slot]}' for slot, word in function.slots.items())])})"

    body = Loops(signature, names, parameters, call).lines()
    labels = [output.name or "result" for output in signature.outputs]
    lines = [*_documentation(signature, names, parameters, slots, labels)]
    lines += [*Shapes(signature, names, parameters, frozenset()).lines(), "", *body]
    return Function("\n\n".join([_definition(name, parameters, slots, lines), *texts]), slots)


def _definition(name: str, parameters: dict[sp.Basic, str], slots: dict[Slot, str], lines: Sequence[str]) -> str:
    keywords = ["*", *slots.values()] if slots else []
    head = f'@np.errstate(all="ignore")\ndef {name}({", ".join([*parameters.values(), *keywords])}):\n'
    return head + "".join(f"    {line}\n" if line else "\n" for line in lines)


def _function_text(
    name: str,
    signature: Signature,
    unknowns: Unknowns,
    at_ties: tuple[Seams, Function] | None = None,
    *,
    is_inner: bool = False,
) -> Function:
    graph = Graph()
    lowering = Lowering(graph, signature, unknowns)
    tables = [lowering.output(output) for output in signature.outputs]
    values, faults = separate_faults(graph, check_labels(graph, [table.value for table in tables]))
    ties = [at_ties[0].ties(graph, values)] if at_ties else []
    roots, first = [*faults.values(), *ties, *values], len(faults) + len(ties)
    roots = interpolate_cofactors(graph, roots)
    for rewrite in (join_adjugates, join_powers, remove_poles, distribute, apply_identities, stabilise, join_gammas):
        roots = rewrite(graph, roots)
    variants = find_variants(graph, roots)
    labels = _labels(signature, variants[0].roots[first:])

    names = Names()
    parameters = {argument: names.new(argument.name) for argument in signature.arguments}
    names.sizes |= {size: parameters[symbol] for symbol, size in signature.sizes.items() if symbol in parameters}
    shapes = Shapes(signature, names, parameters, lowering.whole_numbers.exact_arguments())
    slots: dict[Slot, str] = {}

    def branch(roots: Sequence[Value]) -> list[str]:
        checks, results = roots[: len(faults)], roots[first:]
        for result, label in zip(results, labels, strict=True):
            result.named(label)
        statements = Statements(roots, names, parameters, slots)
        lines = statements.lines
        for fault, check in zip(faults, checks, strict=True):
            lines.append(f"_refuse({statements.code(check).text}, {float(LOWEST)}, {fault.message!r})")
        returned = [
            _as_matrix(_returned(statements, results[:n], results[n], table.axes), output.unit, shapes.flat)
            for n, (table, output) in enumerate(zip(tables, signature.outputs, strict=True))
        ]
        if at_ties is None:
            return [*lines, f"return {returned[0] if signature.single else as_tuple(returned)[1:-1]}"]
        seams, beside = at_ties
        slots.update({slot: names.new(slot.name) for slot in beside.slots if slot not in slots})
        passed = [*parameters.values(), "*_speeds", *(f"{word}={slots[slot]}" for slot, word in beside.slots.items())]
        return [
            *lines,
            "return _across_seams(",
            f"    {as_tuple(returned)},",
            f"    {statements.code(roots[first - 1]).text},",
            f"    lambda *_speeds: _beside_{name}({', '.join(passed)}),",
            f"    {as_tuple(parameters[each] for each in seams.moving)},",
            f"    {seams.places},",
            ")[0]" if signature.single else ")",
        ]

    body = _choice(names, [variant.cost for variant in variants], [branch(variant.roots) for variant in variants])
    if not is_inner:
        opening = shapes.lines()
        body = [*_documentation(signature, names, parameters, slots, labels), *opening, "", *body]
    return Function(_definition(name, parameters, slots, body), slots)


def _choice(names: Names, costs: Sequence[sp.Expr], branches: Sequence[list[str]]) -> list[str]:
    """The lines that run the cheapest branch."""
    if len(branches) == 1:
        return branches[0]
    name = names.new("costs")
    lines = ["# The same sums in different orders.", f"{name} = [", *(f"    {names.integer(c)}," for c in costs), "]"]
    for number, branch in enumerate(branches[:-1]):
        lines += [f"if {name}[{number}] == min({name}):", *(line and f"    {line}" for line in branch), ""]
    return lines + branches[-1]


def _labels(signature: Signature, results: Sequence[Value]) -> list[str]:
    names = Names()
    pairs = enumerate(zip(signature.outputs, results, strict=True), start=1)
    return [
        names.new(output.name or result.node.name or ("result" if signature.single else f"result_{number}"))
        for number, (output, result) in pairs
    ]


def _returned(statements: Statements, earlier: Sequence[Value], value: Value, axes: Sequence[Index]) -> str:
    """A result shares no memory with an argument or with another result."""
    if not axes:
        return f"np.float64({statements.code(value).text})"
    view = value.node.op in ("input", "slice", "call") or len(value.indices) < len(axes)
    repeated = any(other.node is value.node for other in earlier)
    return statements.spread(value, axes) + (".copy()" if view or repeated else "")


def _as_matrix(vector: str, unit: int | None, flat: str | None) -> str:
    """A column beside vectors that have one axis would broadcast against them, so it follows the arguments."""
    if unit is None:
        return vector
    shape = "(-1, 1)" if unit else "(1, -1)"
    return f"{vector}.reshape({f'-1 if {flat} else ' if flat else ''}{shape})"


def _documentation(
    signature: Signature, names: Names, parameters: dict[sp.Basic, str], slots: dict[Slot, str], labels: Sequence[str]
) -> Iterator[str]:
    def described(axes: Sequence[Axis]) -> str:
        if not axes:
            return "number"
        text = f"array of shape {as_tuple(names.integer(axis.upper - axis.lower + 1) for axis in axes)}"
        ranges = ", ".join("..".join(map(names.integer, axis)) for axis in axes)
        return f"{text}, for indices {ranges}" if any(axis.lower != 0 for axis in axes) else text

    yield from (f'"""Compute {", ".join(labels)}.', "", "Arguments:")
    for argument, name in parameters.items():
        unread = isinstance(argument, sp.IndexedBase) and argument not in signature.axes
        kind = "integer" if argument in signature.sizes else described(signature.axes.get(argument, ()))
        yield f"    {name}: {'not used' if unread else kind}"
    for slot, name in slots.items():
        order = f", derivative {len(slot.positions)}" if slot.positions else ""
        yield f"    {name}: function of {'whole arrays' if slot.takes_arrays else 'numbers'}{order}"
    yield from ("", "Returns:")
    for name, output in zip(labels, signature.outputs, strict=True):
        yield f"    {name}: {described([output.ranges[index] for index in output.indices])}"
    yield '"""'


def module_text(functions: Sequence[str]) -> str:
    """The functions, with the imports and helpers that they use."""
    used = _names_in("\n".join(functions))
    for name, (_, needs) in reversed(_helpers().items()):
        used |= needs if name in used else set()
    imports = "".join(f"import {name}\n" for name in STANDARD_MODULES if name in used)
    imports += "from concurrent import futures\n" if "futures" in used else ""
    imports += "\n" if imports else ""
    imports += "import numpy as np\n" + ("from scipy import special\n" if "special" in used else "")
    opening = (
        f'"""NumPy code generated from symbolic formulas. NaN and infinity arise without warnings."""\n\n{imports}'
    )
    return "\n\n".join([opening, *functions, *(text for name, (text, _) in _helpers().items() if name in used)])


def _names_in(source: str) -> set[str]:
    return {node.id for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name)}


@cache
def _helpers() -> dict[str, tuple[str, set[str]]]:
    """The text of each helper without its `Any` annotations, and the names that it uses. It uses only earlier ones."""
    # Importing them would load SciPy.
    modules = ("argument_checks", "scalar_helpers", "array_helpers", "lifted_matrices", "seam_limits", "thread_blocks")
    folder = files(__package__) / "runtime"
    source = "".join((folder / f"{module}.py").read_text(encoding="utf-8") for module in modules)
    lines = re.sub(r": Any| -> .*(?=:\n)", "", source).splitlines(keepends=True)
    parts = [node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef | ast.ClassDef)]
    texts = {node.name: "".join(lines[node.lineno - 1 : node.end_lineno]) for node in parts}
    return {name: (text, _names_in(text)) for name, text in texts.items()}
