"""The one exception that a command reports in a line of its own, and that line."""

from rich.console import Console
from rich.text import Text

from derivations.notes.excerpts import shown


class CommandError(Exception):
    """Something that the user can put right. The message says what, and where."""


def complain(message: str) -> None:
    lines = "\n  ".join(shown(line.strip()) for line in message.splitlines())
    Console(stderr=True).print(Text.assemble(("error: ", "bold red"), lines), soft_wrap=True)
