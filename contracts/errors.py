"""What the engine raises."""


class DocumentError(ValueError):
    """A document cannot be used. The message is one line that names the place and the cause."""


class NoExample(ValueError):
    """No value that satisfies a schema was found. One may still exist."""
