"""The compiler's entry points. The code that runs is exactly the source that is shown."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from numeric.compiler.blas import borrowed_threads
from numeric.compiler.identifiers import Names, identifier
from numeric.compiler.source import function_text, module_text
from numeric.compiler.unknowns import Unknowns
from numeric.terms.errors import ModelError


class Compiled:
    """A compiled function. Its `source` is a module that runs without this package."""

    def __init__(self, name: str, source: str, callables: Mapping[str, Callable[..., Any]]) -> None:
        namespace: dict[str, Any] = {"__name__": name}
        exec(compile(source, f"<compiled {name}>", "exec"), namespace)
        namespace["_cores"] = borrowed_threads
        self.source, self.__name__, self.__doc__ = source, name, namespace[name].__doc__
        self._function, self._callables = namespace[name], dict(callables)
        self._error = namespace.get("ArgumentError", ())

    def __call__(self, /, *arguments: Any, **named: Any) -> Any:
        try:
            return self._function(*arguments, **named, **self._callables)
        except self._error as error:
            raise ModelError(*error.args) from None

    def __reduce__(self) -> tuple[Any, ...]:
        return Compiled, (self.__name__, self.source, self._callables)

    def __repr__(self) -> str:
        return f"<compiled {self.__name__}>"


def lambdify(
    arguments: Sequence[Any], outputs: Any, *, functions: Mapping[Any, Any] | None = None, name: str = "function"
) -> Compiled:
    """Compile formulas to a vectorised, numerically stable NumPy function.

    `arguments` lists symbols, arrays, and any size or index that is to be passed. `outputs` is one expression, or a
    list of them to get a tuple back; `Eq(g[i, j], expr)` names an output's axes in order. `functions` says what each
    unspecified function is: a SymPy function, a NumPy one, or a tuple of callables (value, derivative, ...).

    A `MatrixSymbol` may be an argument, and a matrix an output. If all columns and rows are passed with one axis,
    they are returned with one too.
    """
    if not isinstance(functions, Mapping | None):
        raise ModelError(f"functions must be a dictionary, but it is {functions!r}")
    unknowns, name = Unknowns(functions or {}), identifier(name)
    text, slots = function_text(name, arguments, outputs, unknowns)
    return Compiled(name, module_text([text]), {keyword: unknowns.callables[slot] for slot, keyword in slots.items()})


def module_source(programs: Sequence[tuple[str, Sequence[Any], Any]]) -> str:
    """One standalone module with a function for each (name, arguments, outputs).

    Unspecified functions and their derivatives become keyword-only parameters: `h`, `d_h`, `d2_h`.
    """
    names = Names()
    return module_text(
        [
            function_text(names.new(name), arguments, outputs, Unknowns(None)).text
            for name, arguments, outputs in programs
        ]
    )
