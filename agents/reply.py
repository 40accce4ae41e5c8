"""The one reply parser, shared by evaluation and training.

It finds the action in what a model wrote, and never repairs it: judging is the environment's job.
"""

import json
import re
from collections.abc import Iterator, Mapping

from ..contracts.model import Json

Action = dict[str, Json]

# Far beyond any real action, and within what the server reads, so that a reply is graded alike
# in process and over a socket.
MAX_ACTION_BYTES = 128 * 1024
MAX_ACTION_DEPTH = 16

_ACTION_KEYS = {"action_type", "field_path", "affected_services", "fix_strategy", "patch"}
_OBJECT = r'\{\s*"'
_OBJECT_START = re.compile(_OBJECT)
_OBJECT_OR_FENCE = re.compile(
    _OBJECT + r"|^(?P<indent> *)(?P<fence>`{3,}|~{3,})[\w-]* *\n"
    r"(?= *(?:diff --git |--- \S|\+\+\+ \S))",
    re.MULTILINE,
)
# Models often leave a diff's line breaks unescaped inside a JSON string.
_DECODER = json.JSONDecoder(strict=False)


def parse_reply(reply: str, phase: str = "") -> Action | None:
    """The last action outside `<think>` blocks, or None if there is none. Never raises.

    In the debugging phase a fenced diff counts as a `submit_patch`.
    """
    # Some chat templates open the block themselves, and a reply that is cut off never closes it.
    answer = reply.rpartition("</think>")[2].partition("<think>")[0].replace("\r\n", "\n")
    starts = _OBJECT_OR_FENCE if phase == "debugging" else _OBJECT_START
    actions = list(_actions(answer, starts))
    return actions[-1] if actions and _can_be_sent(actions[-1]) else None


def format_action(action: Mapping[str, Json]) -> str:
    """The action on one line, as a model should write it."""
    return json.dumps(action, separators=(",", ":"))


def _actions(text: str, starts: re.Pattern[str]) -> Iterator[Action]:
    position = 0
    while start := starts.search(text, position):
        read = _read_diff if start.lastgroup else _read_object
        action, position = read(text, start)
        if action is not None:
            yield action


def _read_object(text: str, start: re.Match[str]) -> tuple[Action | None, int]:
    try:
        value, end = _DECODER.raw_decode(text, start.start())
    except (ValueError, RecursionError):
        return None, start.end()
    if isinstance(value.get("action"), dict):  # as in the body of `POST /step`
        value = value["action"]
    return (value if _ACTION_KEYS & value.keys() else None), end


def _read_diff(text: str, start: re.Match[str]) -> tuple[Action | None, int]:
    indent = start["indent"]
    closing = re.compile(rf"^{indent}{start['fence']} *$", re.MULTILINE).search(text, start.end())
    if closing is None:  # cut off: half a diff must not be submitted
        return None, len(text)
    patch = re.sub(rf"(?m)^{indent}", "", text[start.end() : closing.start()])
    return {"action_type": "submit_patch", "patch": patch}, closing.end()


def _can_be_sent(action: Action) -> bool:
    if _is_deeper(action, MAX_ACTION_DEPTH):
        return False
    try:
        json.dumps(action, allow_nan=False, ensure_ascii=False).encode()
    except ValueError:  # NaN, or half of a surrogate pair
        return False
    return len(json.dumps(action)) <= MAX_ACTION_BYTES


def _is_deeper(value: Json, limit: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    members = value.values() if isinstance(value, dict) else value
    return limit == 0 or any(_is_deeper(member, limit - 1) for member in members)
