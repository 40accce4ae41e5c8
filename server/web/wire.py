"""JSON in and out, the same over HTTP and the WebSocket."""

import json
import re

from pydantic_core import to_json

from ...contracts.model import Json
from ...models import ValidatorState
from ..episode import Episode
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
    if text.count("{") + text.count("[") > MAX_DEPTH and _is_too_deep(value):
        raise _too_deep()
    if _ESCAPED_SURROGATE.search(text):
        # Half an emoji is valid JSON, and models write it, but no reply or log could encode it.
        return dict(json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace")))
    return value


def _too_deep() -> Refusal:
    return Refusal("TOO_LARGE", f"The message nests deeper than the limit of {MAX_DEPTH} levels.")


def _is_too_deep(value: Json) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, dict | list)
        ]
    return bool(level)


def encode_result(episode: Episode) -> bytes:
    """OpenEnv's `{observation, reward, done}`, with the encoded scene spliced in as it is."""
    return b'{"observation":%b,%b,"reward":%b,"done":%b}' % (
        to_json(episode.progress())[:-1],
        episode.phase.scene[1:],
        to_json(episode.reward),
        b"true" if episode.done else b"false",
    )


def encode_state(episode: Episode | None) -> bytes:
    return to_json(ValidatorState(**(episode.state() if episode else {})))
