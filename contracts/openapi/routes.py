"""From the paths that consumers request to the operations of a document."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from urllib.parse import unquote

from ..model import Api, Operation
from ..paths import operation_key

_VARIABLE = re.compile(r"\{([^{}]*)\}")
_ROUTE_START = re.compile(r"^(callback:[A-Z]+:)?(?=/)")


@dataclass(frozen=True, slots=True)
class Route:
    key: str  # in `Api.operations`
    base_path: str  # that the request starts with, if any
    values: tuple[str | None, ...]  # of the path's variables; None where it is itself a template


def variables_of(template: str) -> list[str]:
    return _VARIABLE.findall(template)


def find_route(api: Api, method: str, path: str) -> Route | None:
    """The operation that serves a path, concrete or not, with or without the server's base path."""
    prefixes = [prefix for prefix in api.base_paths if f"{path}/".startswith(f"{prefix}/")]
    for prefix in (*sorted(prefixes, key=len, reverse=True), ""):
        rest = path.removeprefix(prefix) or "/"
        if (key := operation_key(method, rest)) in api.operations:
            return Route(key, prefix, (None,) * len(variables_of(rest)))
        matches = [
            (_match_order(operation), key, values)
            for key, operation in api.operations.items()
            if operation.method == method and not operation.outbound
            if (values := _match(operation.path, rest)) is not None
        ]
        if matches:
            _, key, values = min(matches)
            return Route(key, prefix, tuple(None if "{" in v else unquote(v) for v in values))
    return None


def _match_order(operation: Operation) -> list[tuple[bool, int]]:
    """`/orders/latest` comes before `/orders/{id}.json`, and that before `/orders/{id}`."""
    return [("{" in part, -len(_VARIABLE.sub("", part))) for part in operation.path.split("/")]


def _match(template: str, path: str) -> tuple[str, ...] | None:
    found = _expression(template.rstrip("/")).fullmatch(path.rstrip("/"))
    return found and found.groups()


@lru_cache(maxsize=4096)
def _expression(template: str) -> re.Pattern[str]:
    first, *rest = map(re.escape, _VARIABLE.split(template)[::2])
    # A variable before another matches as little as it can, which avoids long backtracking.
    middle = "".join(f"(?>([^/]+?){literal})" for literal in rest[:-1])
    return re.compile(first + middle + "".join(f"([^/]+?){literal}" for literal in rest[-1:]))


def aligned(revision: Api, base: Api) -> Api:
    """The revision written with the base's base path, if a prefix only moved to or from it."""
    old, new = (next(iter(api.base_paths), "") for api in (base, revision))
    if old == new:
        return revision
    operations = {}
    for operation in revision.operations.values():
        if start := _ROUTE_START.match(operation.path):
            whole = new + operation.path[start.end() :]
            path = whole.removeprefix(old) if whole.startswith(f"{old}/") else whole
            operation = replace(operation, path=start[0] + path)
        operations[operation_key(operation.method, operation.path)] = operation
    before, after = (len(base.operations.keys() & o) for o in (revision.operations, operations))
    if after <= before:
        return revision
    return replace(revision, operations=operations, base_paths=base.base_paths)
