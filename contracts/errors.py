"""What the engine raises."""

from collections.abc import Iterator
from contextlib import contextmanager


class DocumentError(ValueError):
    """A document cannot be used. The message is one line that names the place and the cause."""


class MissingFile(DocumentError):
    """A file does not exist, as opposed to one that exists and cannot be used."""


class NoFix(ValueError):
    """No amended document that passes the check was found. The message says why."""


class NoExample(ValueError):
    """No value that satisfies a schema was found. One may still exist."""


@contextmanager
def refusing_deep_schemas() -> Iterator[None]:
    """Turn a `RecursionError` into a `DocumentError`. Schemas are followed by recursion."""
    try:
        yield
    except RecursionError:
        raise DocumentError(
            "a chain of schemas, linked by $ref, allOf, items or the like, is too long to follow"
        ) from None
