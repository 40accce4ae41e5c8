"""The parts of a request that some models refuse, and what is sent in their place."""

import re
from collections.abc import Collection, Mapping

from ...contracts.model import Json
from ..prompt import Prompt

TEMPERATURE = "temperature"
_SYSTEM_ROLE = "system_role"
_LIMIT_NAMES = ("max_tokens", "max_completion_tokens")  # the first that is not refused is sent

# Such an error names the limit too, but another name for it would not help.
_TOO_LARGE = re.compile(
    r"too (large|long|high|big|many)|exceed|context|at most|less than|greater than|between|range"
    r"|maximum|\d *[<>]|<=",
    re.IGNORECASE,
)
_NO_SYSTEM_ROLE = re.compile(
    r"\b(system|developer)\W+(role|message|instruction|prompt)|role\b.{0,60}\bsystem\b",
    re.IGNORECASE,
)


def request_for(
    prompt: Prompt, max_tokens: int, temperature: float, refused: Collection[str]
) -> dict[str, Json]:
    messages = prompt.messages
    if _SYSTEM_ROLE in refused and messages[0]["role"] == "system":
        system, user, *rest = messages
        messages = [{**user, "content": f"{system['content']}\n\n{user['content']}"}, *rest]
    request: dict[str, Json] = {"messages": messages}
    if limit_name := next((name for name in _LIMIT_NAMES if name not in refused), None):
        request[limit_name] = max_tokens
    if TEMPERATURE not in refused:
        request[TEMPERATURE] = temperature
    if prompt.tools:
        request["tools"] = prompt.tools
    return request


def refused_part(request: Mapping[str, Json], error: Json) -> str | None:
    """The part of the request that the body of an error blames, if a request can do without it."""
    text = str(error)
    fields = error if isinstance(error, dict) else {}
    names = [name for name in (*_LIMIT_NAMES, TEMPERATURE) if name in request]
    if _TOO_LARGE.search(text) and fields.get("code") != "unsupported_parameter":
        names = [name for name in names if name not in _LIMIT_NAMES]
    if fields.get("param") in names:
        return str(fields["param"])
    if named := [name for name in names if name in text.lower()]:
        return min(named, key=text.lower().index)
    has_system_role = request["messages"][0]["role"] == "system"
    return _SYSTEM_ROLE if has_system_role and _NO_SYSTEM_ROLE.search(text) else None
