"""From the paths that consumers request to the operations of a document."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import count, product, takewhile
from typing import NamedTuple
from urllib.parse import unquote

from ..model import Api, Operation, Server
from ..paths import operation_key

_VARIABLE = re.compile(r"\{([^{}]*)\}")
_ROUTE_START = re.compile(r"^(callback:[A-Z]+:)?(?=/)")


class Route(NamedTuple):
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


def keyed(operations: Iterable[Operation]) -> dict[str, Operation]:
    """By `operation_key`.

    Twins, which differ only in the names of their variables, are not allowed but are seen in real
    documents. All are kept, so that all are checked: each after the first has a numbered key.
    """
    routes: dict[str, list[Operation]] = {}
    for operation in operations:
        routes.setdefault(operation_key(operation.method, operation.path), []).append(operation)
    return {
        _numbered(key, index): twin
        for key, twins in routes.items()
        for index, twin in enumerate(sorted(twins, key=lambda twin: twin.path))
    }


def later_twins(operations: Mapping[str, Operation]) -> Iterator[Operation]:
    """Those to which `keyed` gave a number."""
    for key, operation in operations.items():
        if key.endswith(")") and key != operation_key(operation.method, operation.path):
            yield operation


def _numbered(key: str, index: int) -> str:
    return f"{key} ({index + 1})" if index else key


def aligned(revision: Api, base: Api) -> Api:
    """The revision with each operation under the key that the base has for the same URL."""
    return _with_twins_paired(_with_prefix_moved(revision, base), base)


def _with_prefix_moved(revision: Api, base: Api) -> Api:
    """The revision written with the base's base path, if a prefix only moved to or from it."""
    old, new = (next(iter(api.base_paths), "") for api in (base, revision))
    if old == new:
        return revision
    operations = keyed(_moved(operation, old, new) for operation in revision.operations.values())
    before, after = (len(base.operations.keys() & o) for o in (revision.operations, operations))
    if after <= before:
        return revision
    return replace(revision, operations=operations, base_paths=base.base_paths)


def _moved(operation: Operation, old: str, new: str) -> Operation:
    if (start := _ROUTE_START.match(operation.path)) is None:
        return operation
    written = operation.path[start.end() :]
    whole = new + written
    path = whole.removeprefix(old) or "/" if f"{whole}/".startswith(f"{old}/") else whole
    servers = []
    for server in operation.servers or ([] if start[0] else [Server("", "")]):
        url, end = (server.base_path + written).rstrip("/"), path.rstrip("/")
        servers.append(Server(server.host, url.removesuffix(end)) if url.endswith(end) else server)
    return replace(operation, path=start[0] + path, servers=tuple(servers))


def _with_twins_paired(revision: Api, base: Api) -> Api:
    """Give each of the revision's twins the key of the base's that it is most like."""
    second = _numbered("", 1)
    routes = {
        key.removesuffix(second)
        for key in (*base.operations, *revision.operations)
        if key.endswith(second)
    }
    if not routes:
        return revision
    operations = dict(revision.operations)
    for route in sorted(routes):
        olds, news = _twins(base, route), _twins(revision, route)
        pairs = sorted(
            product(olds, news), key=lambda p: _likeness(olds[p[0]], news[p[1]]), reverse=True
        )
        keys: dict[str, str] = {}  # the new key, by the one that it had
        for old, new in pairs:
            if new not in keys and old not in keys.values():
                keys[new] = old
        spare = (_numbered(route, index) for index in count(len(olds)))
        operations = {key: found for key, found in operations.items() if key not in news}
        operations |= {keys.get(key) or next(spare): twin for key, twin in news.items()}
    return replace(revision, operations=operations)


def _twins(api: Api, route: str) -> dict[str, Operation]:
    keys = takewhile(api.operations.__contains__, (_numbered(route, index) for index in count()))
    return {key: api.operations[key] for key in keys}


def _likeness(old: Operation, new: Operation) -> tuple[bool, ...]:
    """A server tells twins apart by what their variables take, so that counts first."""
    before, after = (
        [
            next((p.schema for p in op.parameters if (p.location, p.name) == ("path", name)), {})
            for name in variables_of(op.path)
        ]
        for op in (old, new)
    )
    return (
        [schema.get("type") for schema in before] == [schema.get("type") for schema in after],
        before == after,
        (old.content, old.responses) == (new.content, new.responses),
        old.path == new.path,
    )
