"""Which runs of letters are products, which are names, and which are prose."""

from __future__ import annotations

import re

from derivations.notes.parsing.brackets import Layout, Phrase
from derivations.notes.parsing.tokens import Stream, Token
from derivations.notes.parsing.vocabulary import ABBREVIATIONS, BARE_NAMES, CONNECTIVES, EMBEDDED_NAMES, EXTREMES
from derivations.notes.syntax import Big, Letter, Mark, Node, Source, Span, Word

_PARTS = re.compile(f"{EMBEDDED_NAMES}|.")
_WORD_FONTS = ("roman", "sans", "italic")


def is_letter(text: str) -> bool:
    return len(text) == 1 and text.isalpha()


def letter(name: str, font: str, span: Span) -> Letter:
    return Letter(name, "" if font == "italic" else font, span=span)


def named(text: str, span: Span) -> Node:
    """The node for an upright name."""
    squeezed = text.replace(" ", "")
    return Big(squeezed, span=span) if squeezed in EXTREMES else Word(text, span=span)


def written(text: str, font: str, span: Span) -> list[Node]:
    r"""The nodes for what `\text` holds."""
    words = " ".join(text.split())
    if not words.strip(".,;:"):
        return [Mark(words[0], span=span), Layout("space", span=span)] if words else [Layout("space", span=span)]
    if is_letter(words) and words.isascii() and (text == words or words in "de"):
        return [letter(words, font, span)]
    name = named(words, span)
    is_function = isinstance(name, Big) or words in BARE_NAMES or re.fullmatch(EMBEDDED_NAMES, words)
    is_name = text == words and re.fullmatch(r"[A-Za-z][\w-]*\.?", words) and words.lower() not in CONNECTIVES
    return [name if is_function or is_name else Phrase(words, span=span)]


def run(first: Token, stream: Stream, source: Source, font: str, in_script: bool) -> list[Node]:
    """The nodes for the letters that start at `first`, and for any further words parted from them by spaces."""
    if stream.touching() == "." and (abbreviation := _abbreviation(first, stream, source)):
        return [abbreviation]
    runs = [[first]]
    while True:
        if is_letter(stream.touching()) and (token := stream.take()):
            if token.text.isascii() == runs[-1][-1].text.isascii() or max(token.text, runs[-1][-1].text) < "\u0250":
                runs[-1].append(token)
            else:
                runs.append([token])
        elif stream.touching() == " " and is_letter(stream.touching(1)) and stream.take() and (token := stream.take()):
            runs.append([token])
        else:
            break
    texts = ["".join(token.text for token in tokens) for tokens in runs]
    prose = _prose(texts) if font not in _WORD_FONTS or len(runs) > 1 else [_is_surely_prose(texts[0])]
    result: list[Node] = []
    start = 0
    for place, (tokens, text) in enumerate(zip(runs, texts, strict=True)):
        last = place + 1 == len(runs)
        if not prose[place]:
            start = place + 1
            followed = not last or (stream.touching(stream.touching() == " ") not in ("", ","))
            result += _mathematics(tokens, text, source, font, is_index=in_script and not followed)
        elif last or not prose[place + 1]:
            span = Span(source, runs[start][0].start, max(tokens[-1].end, runs[start][0].end))
            result.append(Phrase(" ".join(texts[start : place + 1]), span=span))
    return result


def _abbreviation(first: Token, stream: Stream, source: Source) -> Phrase | None:
    coming = first.text + "".join(stream.touching(distance) for distance in range(5))
    for word in filter(coming.startswith, ABBREVIATIONS):
        last = [stream.take() for _ in word[1:]][-1] or first
        return Phrase(word, span=Span(source, first.start, max(first.end, last.end)))
    return None


def _is_surely_prose(text: str) -> bool:
    return not text.isascii() or (len(text) > 2 and text.lower() in CONNECTIVES)


def _is_wordlike(text: str) -> bool:
    """Long, with a vowel, and neither a run of the alphabet nor made of functions."""
    if len(text) < 5 or not re.search("[aeou]", text) or list(text) == sorted(text):
        return False
    return len(_PARTS.findall(text)) > max(4, len(text) - 3) and text not in BARE_NAMES


def _prose(texts: list[str]) -> list[bool]:
    """For each of some runs, whether it is prose. Single letters at either end are mathematics."""
    words = [place for place, text in enumerate(texts) if len(text) > 1 or not text.isascii()]
    signs = sum(_is_wordlike(texts[place]) or texts[place].lower() in CONNECTIVES for place in words)
    if not any(map(_is_surely_prose, texts)) and (len(words) < 2 or signs < 1 + (max(map(len, texts)) < 3)):
        return [False] * len(texts)
    return [words[0] <= place <= words[-1] for place in range(len(texts))]


def _mathematics(tokens: list[Token], text: str, source: Source, font: str, is_index: bool) -> list[Node]:
    def span(start: int, end: int) -> Span:
        return Span(source, tokens[start].start, max(tokens[start].end, tokens[end - 1].end))

    if len(text) > 1:
        upright = font in _WORD_FONTS and not re.fullmatch("(d[a-z])+", text)
        is_name = (text in BARE_NAMES and not (is_index and len(text) == 2)) or (font == "" and _is_wordlike(text))
        if upright or is_name:
            return [named(text, span(0, len(text)))]
    if is_index or len(text) == 1:
        return [letter(each, font, span(place, place + 1)) for place, each in enumerate(text)]
    return [
        Word(part[0], span=span(*part.span()))
        if len(part[0]) > 1
        else letter(part[0], "" if font == "roman" and part.start() % 2 else font, span(*part.span()))
        for part in _PARTS.finditer(text)
    ]
