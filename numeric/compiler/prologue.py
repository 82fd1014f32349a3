"""The lines that open a generated function: convert the arguments, take the sizes from their shapes, check them."""

from __future__ import annotations

from collections.abc import Iterator, Set

import sympy as sp

from numeric.compiler.axes import show, show_axis
from numeric.compiler.identifiers import Names, as_tuple
from numeric.compiler.signature import Signature, unit_axis
from numeric.compiler.spans import Size
from numeric.terms.errors import ModelError
from numeric.terms.matrix_entries import MatrixName

_KINDS = (
    ("zero", "positive", "negative", "nonnegative", "nonpositive", "nonzero"),
    ("even", "odd", "integer", "noninteger"),
)
"""The assumptions that are checked, on sign and on wholeness. In each row the strongest come first."""
_KNOWN_OF_SIZES = ("positive", "nonnegative", "integer")


class Shapes:
    def __init__(
        self, signature: Signature, names: Names, parameters: dict[sp.Basic, str], exact: Set[sp.Basic]
    ) -> None:
        """An integer that float64 would round is refused for the arguments and sizes in `exact`."""
        self._exact = exact
        self._signature, self._names, self._parameters = signature, names, parameters
        self._vectors = [name for argument, name in parameters.items() if unit_axis(argument) is not None]
        self.flat = names.new("flat") if self._vectors else None
        """The variable that says whether all columns and rows came with one axis, as results then do too."""
        self._known = {signature.sizes[argument]: "" for argument in parameters if argument in signature.sizes}
        """For each size found so far, the arrays that gave it."""
        self._measured: dict[Size, tuple[sp.IndexedBase, int]] = {}
        """The sizes that are simply the length of one axis."""
        self._shapes = [(base, [axis.length for axis in axes]) for base, axes in signature.axes.items()]
        self._shapes += [
            (base, declared)
            for base, shape in self._shapes
            if (declared := signature.shape(base.shape)) and declared != shape
        ]

    def lines(self) -> list[str]:
        """Call this after all else has been printed, when it is known which sizes are needed."""
        lines = [*self._conversions(), *self._flattening(), *self._solutions(), *self._checks()]
        for size in self._names.sizes:
            if size not in self._known:
                in_shapes = any(sp.Tuple(*shape).has(size) for _, shape in self._shapes)
                if in_shapes or any(name.is_integer for name, own in self._signature.sizes.items() if own == size):
                    raise ModelError(f"cannot tell {size.name} from the shapes of the arrays; add it to the arguments")
                raise ModelError(self._signature.missing(size.name))
        return lines

    def _conversions(self) -> Iterator[str]:
        for argument, name in self._parameters.items():
            size, kinds = self._signature.sizes.get(argument), _kinds(argument)
            given = f"{name}, {str(argument)!r}"
            exact = ", exact=True" if (argument if size is None else size) in self._exact else ""
            if size is not None:
                yield f"{name} = _integer({given}{exact})"
                yield from self._sign_check(size, f"{argument} must be")
                kinds = [kind for kind in kinds if kind not in _KNOWN_OF_SIZES]
            elif (unit := unit_axis(argument)) is not None:
                yield f"{name} = _vector({given}, {unit}{exact})"
            elif isinstance(argument, MatrixName):
                yield f"{name} = _array({given}, None{exact}).squeeze()"
                yield f"{name} = _array({given}, 0)"
            elif argument in self._signature.axes or isinstance(argument, sp.Symbol):
                yield f"{name} = _array({given}, {len(self._signature.axes.get(argument, ()))}{exact})"
            else:
                continue
            yield from (f"_require({given}, {kind!r})" for kind in kinds)

    def _flattening(self) -> Iterator[str]:
        if self.flat and any(output.unit is not None for output in self._signature.outputs):
            yield f"{self.flat} = {' == '.join(f'{name}.ndim' for name in self._vectors)} == 1"
        yield from (f"{name} = {name}.ravel()" for name in self._vectors)

    def _sign_check(self, size: Size, complaint: str) -> Iterator[str]:
        if size.is_nonnegative:
            least = int(bool(size.is_positive))
            yield f"if {self._names.integer(size)} < {least}:"
            yield f"    raise _refusal({f'{complaint} at least {least}, but it is'!r}, {self._names.integer(size)})"

    def _solutions(self) -> Iterator[str]:
        sources: dict[Size, tuple[sp.IndexedBase, int]] = {}
        equations = []
        printer = Names()
        for base, shape in self._shapes:
            for number, length in enumerate(shape):
                measured = Size("length", integer=True)
                printer.sizes[measured], sources[measured] = f"{self._parameters[base]}.shape[{number}]", (base, number)
                unclamped = [part for part in length.args if part != 0] if isinstance(length, sp.Max) else [length]
                equations.append(unclamped[0] - measured)
        while found := _solve_one(equations, set(self._known) | set(sources)):
            size, solution = found
            arrays = dict.fromkeys(str(base) for measured, (base, _) in sources.items() if solution.has(measured))
            self._known[size] = " and ".join(arrays)
            if solution in sources:
                self._measured[size] = sources[solution]
            printer.sizes |= self._names.sizes
            yield f"{self._names.integer(size)} = {printer.integer(solution)}"
            if size.is_positive or solution not in sources:
                yield from self._sign_check(size, f"the shape of {self._known[size]} must make {size.name}")
            for name in (name for name, own in self._signature.sizes.items() if own == size):
                kinds = [kind for kind in _kinds(name) if kind not in _KNOWN_OF_SIZES]
                yield from (f"_require({self._names.integer(size)}, {size.name!r}, {kind!r})" for kind in kinds)

    def _checks(self) -> Iterator[str]:
        for base, shape in self._shapes:
            name = self._parameters[base]
            sizes = [size for size in self._known if sp.Tuple(*shape).has(size)]
            if len(sizes) == len(shape) and all(self._measured.get(size) == (base, n) for n, size in enumerate(shape)):
                continue
            origins = [f"{size.name} from {self._known[size] or 'the arguments'}" for size in sizes]
            symbolic = f"that is {as_tuple(map(show, shape))}, with {', '.join(origins)}"
            reason = symbolic if origins else "that is what the formulas read or declare"
            expected = as_tuple(map(self._names.integer, shape))
            yield f"if {name}.shape != {expected}:"
            yield f"    raise _mismatch({name}, {str(base)!r}, {expected}, {reason!r})"
        for index, axis in self._signature.ranges.items():
            if sp.Tuple(*axis).atoms(Size) <= set(self._known):
                lower, upper = map(self._names.integer, axis)
                yield f"if not {lower} <= {self._parameters[index]} <= {upper}:"
                message = f"{index} must lie in {show_axis(axis)}, but it is"
                yield f"    raise _refusal({message!r}, {self._parameters[index]})"


def _kinds(name: sp.Basic) -> list[str]:
    """What is declared of a symbol or of an array's entries. SymPy and the prover simplify on the strength of it."""
    declared = {} if isinstance(name, sp.Idx) else name.assumptions0
    declared = declared | {"nonzero": declared.get("zero") is False, "noninteger": declared.get("integer") is False}
    return [kind for row in _KINDS for kind in [kind for kind in row if declared.get(kind)][:1]]


def _solve_one(equations: list[sp.Expr], known: set[Size]) -> tuple[Size, sp.Expr] | None:
    """One more size: from a single axis if possible, and otherwise by elimination between several."""
    pending = [equation for equation in equations if equation.atoms(Size) - known]
    pending.sort(key=lambda equation: (len(equation.atoms(Size) - known), sp.count_ops(equation)))
    for number, equation in enumerate(pending):
        for size in sorted(equation.atoms(Size) - known, key=lambda size: size.name):
            slope = sp.expand(equation).coeff(size)
            rest = sp.expand(equation - slope * size)
            if slope != 0 and not rest.has(size) and slope.atoms(Size) <= known:
                if rest.atoms(Size) <= known:
                    return size, -rest / slope
                others = [sp.expand(other.xreplace({size: -rest / slope})) for other in pending[number + 1 :]]
                return _solve_one(others, known)
    return None
