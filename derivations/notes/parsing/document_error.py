"""The error for a document that cannot be read."""

from __future__ import annotations

from numeric.terms.errors import ModelError


class DocumentError(ModelError):
    """`DocumentError(file, cause)`. The file is the document itself, or one that it includes."""

    @property
    def file(self) -> str:
        return str(self.args[0])

    def __str__(self) -> str:
        return "{}: {}".format(*self.args)
