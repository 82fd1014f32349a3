"""From the bytes of a file to its text."""

from __future__ import annotations

import re
from pathlib import Path

from derivations.notes.parsing import size_limits
from derivations.notes.parsing.document_error import DocumentError

_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp932", "euc_jp", "gb18030", "cp1252"]
# Western text has its accents and signs one or two at a time, and none of the bytes that open kana and wide signs.
_NOT_WESTERN = re.compile(rb"[\0\x81-\x83\x8d\x8f\x90\x9d]|[\xa1-\xa6][\xa1-\xff]|[\xa1-\xff]{5}")
_HALF_WIDTH_KANA = re.compile("[\uff61-\uff9f]")


def contents(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return decoded(file.read(size_limits.FILE_BYTES + 1), str(path))
    except OSError as error:
        raise DocumentError(path, error.strerror) from None


def decoded(data: bytes, name: str) -> str:
    if len(data) > size_limits.FILE_BYTES:
        raise DocumentError(name, f"the file is larger than {size_limits.FILE_BYTES:,} bytes")
    if b"\0" not in data:
        try:
            return data.decode("utf-8")
        except UnicodeDecodeError:
            if not _NOT_WESTERN.search(data):
                return data.decode("cp1252")
    from charset_normalizer import from_bytes

    # Mathematics is no language and looks like noise, so the detector judges by neither.
    best = from_bytes(
        data, cp_isolation=_ENCODINGS, threshold=100, language_threshold=2, preemptive_behaviour=False
    ).best()
    if best is None:
        raise DocumentError(name, "this is not text in a known encoding; save it as UTF-8")
    # Latin-1 has its ×, ² and ± where Shift JIS has these.
    if best.encoding == "cp932" and _HALF_WIDTH_KANA.search(str(best)) and not re.search("[ぁ-ん]", str(best)):
        raise DocumentError(name, "its encoding could be Latin-1 or Shift JIS; save it as UTF-8")
    return str(best)
