"""The error that a tool answers with."""


class ToolError(ValueError):
    """The message says why, and the call has changed nothing."""
