"""Mathematics in a notebook. Importing this module teaches SymPy's LaTeX printer our kinds of expression."""

from __future__ import annotations

from typing import Any

import sympy as sp

from derivations.proofs.record import Chain, Record, Result
from derivations.render.boxes import spell
from derivations.render.latex import Printer, latex
from derivations.render.layout import document, excerpt
from derivations.render.markdown import markdown
from numeric.terms.matrix_entries import MatrixSum, Whole
from numeric.terms.nodes import ForAll, Head, Node


def as_markdown(part: Record | Result | Chain) -> str:
    """What `_repr_markdown_` returns."""
    return markdown(document(part) if isinstance(part, Record) else excerpt(part))


def _node(node: sp.Basic, printer: Any) -> str:
    # SymPy takes a node for an atom, and may write a power or another factor straight after it.
    return f"{{{spell(Printer().factor(node))}}}"


def _statement(statement: sp.Basic, printer: Any) -> str:
    return latex(statement)


Node._latex = _node
Head._latex = ForAll._latex = Whole._latex = MatrixSum._latex = _statement
