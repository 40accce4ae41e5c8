"""The one reply parser, shared by evaluation and training.

It finds the action in what a model wrote, and never repairs it: judging is the environment's job.
"""

import json
import re
from collections.abc import Callable, Mapping

from ..contracts.model import Json
from ..contracts.values import is_deeper_than
from ..debugging import fences
from ..server import catalogue

Action = dict[str, Json]

# Far beyond any real action, and within what the server reads, so that a reply is graded alike
# in process and over a socket.
MAX_ACTION_BYTES = 128 * 1024
MAX_ACTION_DEPTH = 16

_OBJECT_START = re.compile(r'\{\s*"')
_DIFF_HEADER = r"^(?:diff --git |--- \S.*+\n\+\+\+ \S)"
_ANY_START = re.compile(
    rf"{_OBJECT_START.pattern}|{fences.OPENING_LINE}|(?P<bare>{_DIFF_HEADER})", re.MULTILINE
)
_HAS_HEADER = re.compile(_DIFF_HEADER, re.MULTILINE)
_HAS_HUNK = re.compile("^@@", re.MULTILINE)
# No line of a diff starts like this.
_AFTER_BARE_DIFF = re.compile(r"^(?:\{|```|~~~)|\Z", re.MULTILINE)
# The marks that models put around their reasoning, if the endpoint has not taken it out.
_THINKING_MARK = re.compile(
    r"(?P<opens><(?:seed:)?(?:think|thinking|thought)>|\[THINK\]|◁think▷|<\|channel\|>analysis)"
    r"|</(?:seed:)?(?:think|thinking|thought)>|\[/THINK\]|◁/think▷|<\|channel\|>final"
)
# Models often leave a diff's line breaks unescaped inside a JSON string.
_DECODER = json.JSONDecoder(strict=False)


def parse_reply(reply: str, phase: str = "") -> Action | None:
    """The last action outside `<think>` blocks, or None if there is none. Never raises.

    In a phase that takes diffs, as debugging does, the diffs after the last JSON action are
    together an action too, whether they are fenced or bare.
    """
    answer = _outside_thinking(reply).replace("\r\n", "\n")
    rules = catalogue.registry().phases.get(phase)
    action = _last_action(answer, rules.diff_action if rules else None)
    return action if action is not None and can_be_sent(action) else None


def has_thinking(reply: str) -> bool:
    return _THINKING_MARK.search(reply) is not None


def format_action(action: Mapping[str, Json]) -> str:
    """The action on one line, as a model should write it."""
    return json.dumps(action, separators=(",", ":"))


def _outside_thinking(reply: str) -> str:
    kept, position, is_thinking = list[str](), 0, False
    for mark in _THINKING_MARK.finditer(reply):
        if not is_thinking:
            if mark["opens"]:
                kept.append(reply[position : mark.start()])
            else:  # Some chat templates open the block themselves.
                kept.clear()
        position, is_thinking = mark.end(), bool(mark["opens"])
    # A reply that is cut off never closes its block.
    return "\n".join(kept if is_thinking else [*kept, reply[position:]])


def _last_action(text: str, diff_action: Callable[[str], Action] | None) -> Action | None:
    starts = _ANY_START if diff_action else _OBJECT_START
    action, diffs = None, list[str]()
    position = plain_until = 0
    has_broken_action = False
    while start := starts.search(text, position):
        position = start.end()
        if start.lastgroup is None:
            found, position = _read_object(text, start)
            if found is not None:
                action, diffs, has_broken_action = found, [], False
            elif position == start.end():
                has_broken_action |= text.startswith(_first_keys(), position)
        elif start["bare"]:
            end = _AFTER_BARE_DIFF.search(text, position)
            position = end.start() if end else len(text)
            # The rest of a JSON string that did not parse would be half a diff.
            if not has_broken_action:
                diffs.append(text[start.start() : position])
        elif start.start() >= plain_until:
            block = fences.read_block(start)
            holds_json = block.content.lstrip().startswith(("{", "["))
            continues = bool(diffs) and _HAS_HUNK.search(block.content)
            if holds_json or not (continues or _HAS_HEADER.search(block.content)):
                plain_until = block.end  # Its closing line opens nothing.
            elif not block.is_closed:  # The reply was cut off, and holds half a diff.
                return action
            else:
                diffs.append(block.content)
                position = block.end
    if diff_action and diffs:
        return diff_action(diffs[0] if len(diffs) == 1 else "".join(map(fences.fenced, diffs)))
    return action


def _first_keys() -> tuple[str, ...]:
    return ("action", *catalogue.registry().action_markers)


def _read_object(text: str, start: re.Match[str]) -> tuple[Action | None, int]:
    try:
        value, end = _DECODER.raw_decode(text, start.start())
    except (ValueError, RecursionError):
        return None, start.end()
    if isinstance(value.get("action"), dict):  # as in the body of `POST /step`
        value = value["action"]
    return (value if catalogue.registry().action_markers & value.keys() else None), end


def can_be_sent(action: Action) -> bool:
    """Whether a server would read it as this process does."""
    if is_deeper_than(action, MAX_ACTION_DEPTH):
        return False
    try:
        json.dumps(action, allow_nan=False, ensure_ascii=False).encode()
    except ValueError:  # NaN, or half of a surrogate pair
        return False
    return len(json.dumps(action)) <= MAX_ACTION_BYTES
