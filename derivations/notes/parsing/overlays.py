"""Beamer's overlays, which say on which slides a part of a formula is seen. The formula is read whole."""

from __future__ import annotations

from derivations.notes.parsing.tokens import Stream, Token, spelled

_REVEALING = frozenset([r"\pause", r"\onslide", r"\uncover", r"\visible", r"\alert", r"\structure", r"\action"])
_OVERLAID = _REVEALING | {r"\only", r"\color", r"\textcolor", r"\textbf", r"\label"}


def without_overlays(tokens: list[Token]) -> list[Token]:
    r"""Several uses of `\only` may stand for each other, so one that does not last to the end is left unknown."""
    if _OVERLAID.isdisjoint(token.text for token in tokens):
        return tokens
    alone = sum(token.text == r"\only" for token in tokens) == 1
    stream = Stream(tokens)
    result: list[Token] = []
    while token := stream.take():
        slides = stream.until([">"], 20) if token.text in _OVERLAID and stream.touching() == "<" else None
        lasts = token.text == r"\only" and (alone or spelled(slides or []).endswith("-"))
        if token.text not in _REVEALING and not lasts:
            result.append(token)
    return result
