"""The one exception that stands for a mistake in what the user wrote."""


class ModelError(ValueError):
    """A formula, shape or name that cannot be used. The message names it in the user's own symbols."""
