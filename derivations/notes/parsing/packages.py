"""The commands of common packages, chiefly `physics`, restated in plain LaTeX. An author's own macro comes first."""

from __future__ import annotations

from derivations.notes.parsing.tokens import Stream, Token

Template = tuple[str, list[list[Token]]]
"""LaTeX in which #1, #2, ... stand for the arguments beside it."""

_DERIVATIVES = {
    **dict.fromkeys((r"\pdv", r"\partialderivative", r"\pderivative"), r"\partial"),
    **dict.fromkeys((r"\dv", r"\odv", r"\derivative"), r"\mathrm{d}"),
    r"\fdv": r"\delta",
}
# With braces after it a command takes the first form, and otherwise the second.
_ENCLOSING = {
    r"\abs \absolutevalue \vqty": (r"\left|#1\right|", r"\operatorname{abs}"),
    r"\norm": (r"\left\|#1\right\|", r"\operatorname{norm}"),
    r"\qty \quantity \Bqty": (r"\left\{#1\right\}", ""),
    r"\pqty": (r"\left(#1\right)", ""),
    r"\bqty": (r"\left[#1\right]", ""),
    r"\eval \evaluated": (r"\left.#1\right|", ""),
    r"\order": (r"\mathcal{O}\left(#1\right)", r"\mathcal{O}"),
    r"\expval \ev": (r"\left\langle#1\right\rangle", ""),
    r"\vb \va \vectorbold \vectorarrow": (r"\boldsymbol{#1}", r"\boldsymbol"),
    r"\vu": (r"\hat{\boldsymbol{#1}}", r"\hat\boldsymbol"),
    r"\qq \qqtext": (r"\quad\text{#1}\quad", r"\quad"),
    r"\pmod": (r"\quad(\bmod#1)", r"\bmod"),
    r"\pmqty": (r"\begin{pmatrix}#1\end{pmatrix}", ""),
    r"\bmqty": (r"\begin{bmatrix}#1\end{bmatrix}", ""),
}
_FORMS = {name: forms for names, forms in _ENCLOSING.items() for name in names.split()}
_PLAIN = {
    r"\grad": r"\nabla",
    r"\gradient": r"\nabla",
    r"\laplacian": r"\nabla^2",
    r"\vdot": r"\cdot",
    r"\cross": r"\times",
    r"\qc": r",\quad",
    **{
        rf"\q{word}": rf"\quad\text{{{word}}}\quad" for word in ("and", "or", "if", "for", "then", "since", "otherwise")
    },
    **{"\\" + letter: rf"\mathbb{{{letter}}}" for letter in "RNZ"},
}
COMMANDS = frozenset([*_DERIVATIVES, *_FORMS, *_PLAIN, r"\dd"])


def restated(command: str, stream: Stream) -> Template:
    """One of `COMMANDS`, whose arguments are taken from the stream."""
    if command in _PLAIN:
        return _PLAIN[command], []
    stream.accept("*")
    if command == r"\dd":
        order = stream.option()
        return (r"\mathrm{d}^{#1}", [order]) if order else (r"\mathrm{d}", [])
    if command in _DERIVATIVES:
        return _derivative(_DERIVATIVES[command], stream)
    braced, bare = _FORMS[command]
    takes_one = command in (r"\abs", r"\norm") and stream.peek() != "("
    return (braced, [stream.argument()]) if takes_one or stream.peek() == "{" else (bare, [])


def _derivative(d: str, stream: Stream) -> Template:
    order = stream.option()
    first = stream.argument()
    function, variable = (first, stream.argument()) if stream.peek() == "{" else ([], first)
    if d == r"\partial" and order is None and stream.peek() == "{":
        return r"\frac{\partial^2#1}{\partial#2\partial#3}", [function, variable, stream.argument()]
    if order:
        return rf"\frac{{{d}^{{#3}}#1}}{{{d}{{#2}}^{{#3}}}}", [function, variable, order]
    return rf"\frac{{{d}#1}}{{{d}#2}}", [function, variable]
