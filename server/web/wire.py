"""Read the JSON that a client sent, the same over HTTP and the WebSocket."""

import json
import re

from ...contracts.model import Json
from ...contracts.values import is_deeper_than
from .refusals import Refusal

MAX_DEPTH = 32

_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def too_large(limit: int) -> Refusal:
    return Refusal("TOO_LARGE", f"The message is over the limit of {limit} bytes.")


def read_object(message: str | bytes) -> dict[str, Json]:
    """Parse what a client sent, or raise a `Refusal`."""
    try:
        text = message if isinstance(message, str) else message.decode("utf-8-sig")
        value = json.loads(text)
    except RecursionError:
        raise _too_deep() from None
    except ValueError as error:
        raise Refusal("INVALID_JSON", f"The message is not JSON in UTF-8: {error}.") from None
    if not isinstance(value, dict):
        raise Refusal("VALIDATION_ERROR", "The message must be a JSON object.")
    if text.count("{") + text.count("[") > MAX_DEPTH and is_deeper_than(value, MAX_DEPTH):
        raise _too_deep()
    if _ESCAPED_SURROGATE.search(text):
        # Half an emoji is valid JSON, and models write it, but no reply or log could encode it.
        return dict(json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace")))
    return value


def _too_deep() -> Refusal:
    return Refusal("TOO_LARGE", f"The message nests deeper than the limit of {MAX_DEPTH} levels.")
