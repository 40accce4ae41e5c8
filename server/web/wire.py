"""Read the JSON that a client sent, the same over HTTP and the WebSocket."""

import json

from pydantic_core import from_json

from ...contracts.model import Json
from ...contracts.values import is_deeper_than
from .refusals import Refusal

MAX_DEPTH = 32

# An ASGI scope extension of our own server, whose `send` takes a text message as UTF-8 bytes.
TEXT_EXTENSION = "api_contract_validator.text"


def too_large(limit: int) -> Refusal:
    return Refusal("TOO_LARGE", f"The message is over the limit of {limit} bytes.")


def read_object(message: str | bytes) -> dict[str, Json]:
    """Parse what a client sent, or raise a `Refusal`."""
    try:
        text = message if isinstance(message, str) else message.decode("utf-8-sig")
        value = _parse(text)
    except RecursionError:
        raise _too_deep() from None
    except ValueError as error:
        raise Refusal("INVALID_JSON", f"The message is not JSON in UTF-8: {error}.") from None
    if not isinstance(value, dict):
        raise Refusal("VALIDATION_ERROR", "The message must be a JSON object.")
    if text.count("{") + text.count("[") > MAX_DEPTH and is_deeper_than(value, MAX_DEPTH):
        raise _too_deep()
    return value


def _parse(text: str) -> Json:
    try:
        return from_json(text, cache_strings="keys")
    except ValueError:
        # Half an emoji is valid JSON, and models write it, but no reply or log could encode it.
        # Python's own parser is slower and accepts it, so that it can be replaced.
        return json.loads(json.dumps(json.loads(text), ensure_ascii=False).encode(errors="replace"))


def _too_deep() -> Refusal:
    return Refusal("TOO_LARGE", f"The message nests deeper than the limit of {MAX_DEPTH} levels.")
