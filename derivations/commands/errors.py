"""The one exception that a command reports in a line of its own."""


class CommandError(Exception):
    """Something that the user can put right. The message says what, and where."""
