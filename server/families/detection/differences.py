"""The places where two versions of an API differ, found as a text diff would find them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TypeAlias

from ....contracts.model import Api, Definitions, Json, Operation, Schema
from ....contracts.openapi.normalise import normalise
from ....contracts.openapi.payloads import body_schema
from ....contracts.paths import ITEMS, FieldPath, format_path, place
from ....contracts.schema.unions import alternatives
from ...core.family import Observation

_STRUCTURE = ("properties", "items", "required")

Keywords: TypeAlias = dict[str, Json]
# The operation; then `request`, `response`, `parameter` or `header`; then the field's path.
Address: TypeAlias = tuple[str | int, ...]


@dataclass(frozen=True, slots=True)
class Difference:
    path: str
    address: Address
    was: Keywords  # empty if v2 adds the place
    now: Keywords  # empty if v2 removes it
    position: float  # from 0 to 1, in v1 or else in v2

    @property
    def part(self) -> str:
        return str(self.address[1]) if len(self.address) > 1 else "operation"

    @property
    def location(self) -> str:
        """As `Change.location` names it."""
        if self.part in ("request", "response"):
            return "body"
        return str({**self.was, **self.now}.get("in", self.part))

    @property
    def changed(self) -> list[str]:
        return sorted(k for k in {**self.was, **self.now} if self.was.get(k) != self.now.get(k))


def differences(observation: Observation) -> list[Difference]:
    spec = observation["api_spec"]
    before, after = (dict(_table(normalise(spec[version]))) for version in ("v1", "v2"))
    in_one_version = before.keys() ^ after.keys()
    positions = {a: i / len(table) for table in (after, before) for i, a in enumerate(table)}
    found: dict[FieldPath, Difference] = {}
    for address, (path, _) in {**before, **after}.items():
        (path, was), (_, now) = (table.get(address, (path, {})) for table in (before, after))
        # What is inside a place that was added or removed is no difference of its own.
        if was != now and not any(address[:n] in in_one_version for n in range(len(address))):
            found.setdefault(place(path), Difference(path, address, was, now, positions[address]))
    return list(found.values())


def _table(api: Api) -> Iterator[tuple[Address, tuple[str, Keywords]]]:
    """Each operation, parameter, header, body and field, with its path and its own keywords."""
    for key, operation in api.operations.items():
        security = [{name: sorted(s) for name, s in way.items()} for way in operation.security]
        facts = {"path": operation.path, "security": security, "deprecated": operation.deprecated}
        yield (key,), (operation.name, facts)
        headers = [h for reply in operation.responses.values() for h in reply.headers.values()]
        for part, entries in (("parameter", operation.parameters), ("header", headers)):
            for p in (entry for entry in entries if entry.location != "path"):
                facts = {"required": p.required, "in": p.location, "explode": p.explode}
                facts["name"] = p.name
                name = p.name.lower() if p.location == "header" else p.name
                keywords = _keywords(alternatives(p.schema, api.definitions), api.definitions)
                yield (key, part, name), (f"{operation.name}.{p.name}", keywords | facts)
        for side in ("request", "response"):
            options = alternatives(body_schema(operation, side) or {}, api.definitions)
            keywords = _keywords(options, api.definitions) | _envelope(operation, side)
            yield (key, side), (operation.name, keywords)
            for path, keywords in _fields(options, (), api.definitions):
                yield (key, side, *path), (format_path(path, operation.name), keywords)


def _envelope(operation: Operation, side: str) -> Keywords:
    if side == "request":
        return {"required": operation.body_required, "media": sorted(operation.content)}
    media = {kind for response in operation.responses.values() for kind in response.content}
    return {"statuses": sorted(operation.responses), "media": sorted(media)}


def _fields(
    options: tuple[Schema, ...], path: FieldPath, definitions: Definitions, depth: int = 8
) -> Iterator[tuple[FieldPath, Keywords]]:
    """`depth` ends the walk through a schema that contains itself."""
    for option in options if depth else ():
        if "items" in option:
            items = alternatives(option["items"], definitions)
            yield from _fields(items, (*path, ITEMS), definitions, depth - 1)
        for name, child in option.get("properties", {}).items():
            inner = alternatives(child, definitions)
            required = name in option.get("required", ())
            yield (*path, name), _keywords(inner, definitions) | {"required": required}
            yield from _fields(inner, (*path, name), definitions, depth - 1)


def _keywords(options: tuple[Schema, ...], definitions: Definitions) -> Keywords:
    """Those of an array's items are among the array's own, as `items.maxLength`."""
    keywords = _own(options, "", definitions)
    for option in options:
        if "items" in option:
            keywords |= _own(alternatives(option["items"], definitions), "items.", definitions)
    return keywords


def _own(
    options: tuple[Mapping[str, Json], ...], prefix: str, definitions: Definitions
) -> Keywords:
    keywords = {prefix + k: v for o in options for k, v in o.items() if k not in _STRUCTURE}
    objects = [option["properties"] for option in options if "properties" in option]
    if len(objects) > 1:
        keywords[f"{prefix}branch order"] = [_tags(one, definitions) for one in objects]
    return keywords | {f"{prefix}branches": len(options)}


def _tags(properties: Mapping[str, Schema], definitions: Definitions) -> list[Json]:
    """The constants that tell one branch of a union from the others."""
    options = (one for child in properties.values() for one in alternatives(child, definitions))
    return [option["const"] for option in options if "const" in option]
