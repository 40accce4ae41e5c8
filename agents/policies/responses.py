"""Read a chat completion, in the shapes that OpenAI-compatible endpoints give it."""

import json
from collections.abc import Iterator, Mapping

from ...contracts.model import Json
from ..prompt import Message
from .players import Completion, Ending, Usage

# Values of `finish_reason`, in lower case. Gateways pass on their vendors' own words.
_CUT_OFF = {"length", "max_tokens", "max_output_tokens", "model_length"}
_FILTERED = {
    "content_filter",
    "content_filtered",
    "guardrail_intervened",
    "prohibited_content",
    "recitation",
    "refusal",
    "safety",
    "sensitive",
}
_FAILED = {"error", "abort", "cancelled", "insufficient_system_resource"}
# Some endpoints fill several of these with the same text, so only the first is read.
_REASONING_FIELDS = (
    "reasoning_content",
    "reasoning",
    "reasoning_text",
    "thinking",
    "reasoning_details",
    "thinking_blocks",
)
_TEXT_KEYS = ("text", "value", "thinking", "reasoning", "content", "summary")
_ANSWER_TYPES = (None, "text", "output_text")


def read_completion(body: Json, max_tokens: int, call_prefix: str) -> Completion | None:
    """None if the body holds no completion. A tool call with no id gets one with that prefix."""
    choice = _object(next(iter(_as_list(_object(body).get("choices"))), None))
    reason = str(choice.get("finish_reason") or "").lower()
    message, reported = _object(choice.get("message")), _object(_object(body).get("usage"))
    usage, chunks = _usage(reported), _as_list(message.get("content"))
    if reason in _FILTERED or any(_object(one).get("refusal") for one in [message, *chunks]):
        ending = Ending.FILTERED
    elif reason in _CUT_OFF or (not reason and usage.completion_tokens >= max_tokens):
        ending = Ending.CUT_OFF
    elif not message or reason in _FAILED:
        return None
    else:
        ending = Ending.FINISHED

    text = "".join(_texts([chunk for chunk in chunks if _is_answer(chunk)]))
    thoughts = [*map(message.get, _REASONING_FIELDS), list(filter(_is_thought, chunks))]
    reasoning = next(filter(None, ("".join(_texts(thought)) for thought in thoughts)), "")
    has_hidden_reasoning = _object(reported.get("completion_tokens_details")).get(
        "reasoning_tokens"
    )
    return Completion(
        text,
        ending,
        usage,
        reasoning=reasoning,
        reasons=bool(reasoning or has_hidden_reasoning),
        call_message=_call_message(message, call_prefix) if ending is Ending.FINISHED else None,
    )


def _call_message(message: Mapping[str, Json], call_prefix: str) -> Message | None:
    """Vendors want their reasoning and its signatures back with a call, so those are kept."""
    calls = []
    for number, call in enumerate(map(_object, _as_list(message.get("tool_calls")))):
        function = _object(call.get("function"))
        arguments = function.get("arguments") or "{}"
        calls.append(
            {key: value for key, value in call.items() if key != "index"}
            | {
                "id": call.get("id") or f"{call_prefix}_{number}",
                "type": "function",
                "function": {
                    "name": str(function.get("name")),
                    "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments),
                },
            }
        )
    kept = {key: message[key] for key in ("content", *_REASONING_FIELDS) if message.get(key)}
    return {"role": "assistant", "content": None, **kept, "tool_calls": calls} if calls else None


def _is_answer(chunk: Json) -> bool:
    return _object(chunk).get("type") in _ANSWER_TYPES and not _is_thought(chunk)


def _is_thought(chunk: Json) -> bool:
    kind = str(_object(chunk).get("type"))
    return "think" in kind or "reason" in kind or bool(_object(chunk).get("thought"))


def _texts(value: Json) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item)
    elif isinstance(value, dict):
        yield from _texts(next(filter(None, map(value.get, _TEXT_KEYS)), None))


def _usage(reported: Mapping[str, Json]) -> Usage:
    prompt, completion = reported.get("prompt_tokens"), reported.get("completion_tokens")
    if isinstance(prompt, int) and isinstance(completion, int):
        return Usage(requests=1, prompt_tokens=prompt, completion_tokens=completion)
    return Usage(requests=1, uncounted_requests=1)


def _object(value: Json) -> Mapping[str, Json]:
    return value if isinstance(value, dict) else {}


def _as_list(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [value] if value else []
