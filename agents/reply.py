"""The one reply parser, shared by evaluation and training.

It finds the action in what a model wrote, and never repairs it: judging is the environment's job.
"""

import json
import re
from collections.abc import Callable, Iterator, Mapping

from ..contracts.model import Json
from ..contracts.values import is_deeper_than
from ..debugging import fences
from ..server import catalogue

Action = dict[str, Json]

# Far beyond any real action, and within what the server reads, so that a reply is graded alike
# in process and over a socket.
MAX_ACTION_BYTES = 128 * 1024
MAX_ACTION_DEPTH = 16

_OBJECT = r'\{\s*"'
_OBJECT_START = re.compile(_OBJECT)
_OBJECT_OR_FENCE = re.compile(
    rf"{_OBJECT}|{fences.OPENING_LINE}(?= *(?:diff --git |--- \S|\+\+\+ \S))",
    re.MULTILINE,
)
# Models often leave a diff's line breaks unescaped inside a JSON string.
_DECODER = json.JSONDecoder(strict=False)


def parse_reply(reply: str, phase: str = "") -> Action | None:
    """The last action outside `<think>` blocks, or None if there is none. Never raises.

    In a phase that takes diffs, as debugging does, a fenced diff counts as an action too.
    """
    # Some chat templates open the block themselves, and a reply that is cut off never closes it.
    answer = reply.rpartition("</think>")[2].partition("<think>")[0].replace("\r\n", "\n")
    rules = catalogue.registry().phases.get(phase)
    actions = list(_actions(answer, rules.diff_action if rules else None))
    return actions[-1] if actions and _can_be_sent(actions[-1]) else None


def format_action(action: Mapping[str, Json]) -> str:
    """The action on one line, as a model should write it."""
    return json.dumps(action, separators=(",", ":"))


def _actions(text: str, diff_action: Callable[[str], Action] | None) -> Iterator[Action]:
    starts = _OBJECT_OR_FENCE if diff_action else _OBJECT_START
    position = 0
    while start := starts.search(text, position):
        if diff_action and start.lastgroup:
            block = fences.read_block(start)
            position = block.end
            if block.is_closed:  # Otherwise the reply was cut off, and holds half a diff.
                yield diff_action(block.content)
        else:
            action, position = _read_object(text, start)
            if action is not None:
                yield action


def _read_object(text: str, start: re.Match[str]) -> tuple[Action | None, int]:
    try:
        value, end = _DECODER.raw_decode(text, start.start())
    except (ValueError, RecursionError):
        return None, start.end()
    if isinstance(value.get("action"), dict):  # as in the body of `POST /step`
        value = value["action"]
    return (value if catalogue.registry().action_markers & value.keys() else None), end


def _can_be_sent(action: Action) -> bool:
    if is_deeper_than(action, MAX_ACTION_DEPTH):
        return False
    try:
        json.dumps(action, allow_nan=False, ensure_ascii=False).encode()
    except ValueError:  # NaN, or half of a surrogate pair
        return False
    return len(json.dumps(action)) <= MAX_ACTION_BYTES
