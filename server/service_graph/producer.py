"""A producer's operations in both versions, as OpenAPI documents and in the engine's own form."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from ...contracts.model import Api, Json, Operation, Response, Schema, Side
from ...contracts.paths import ITEMS, FieldPath
from ..domains.declarations import Sampler, declarations
from .sites import Place
from .themes import OPERATION_REMOVED
from .ways import Property, Subject, Way, in_v1, in_v2

_JSON = "application/json"
_STATUS_TEXT = {"201": "Created", "202": "Accepted", "204": "No content"}


class Bystander(NamedTuple):
    """A field that no candidate touches."""

    name: str
    schema: Schema
    sample: Sampler


class Candidate(NamedTuple):
    """One change that the release might make to a subject."""

    place: int
    way: Way


@dataclass(frozen=True, slots=True)
class Producer:
    """All that is settled before the consumers are drawn. It does not know the change."""

    name: str
    versions: tuple[str, str]
    side: Side
    title: str  # of the object that holds the fields
    places: Sequence[Place]
    fields: Sequence[Subject | Bystander]
    subjects: Sequence[Subject]  # those of the fields, in the order in which they get consumers
    bystanders: Sequence[Bystander]
    # Whether calls have something to read: a request's own response is shown only to be forwarded.
    forwards: bool

    @property
    def renames_responses(self) -> bool:
        ways = (way for subject in self.subjects for way in subject.ways)
        return self.side == "response" and all(way.renames for way in ways)

    def other_field(self, place: Place) -> Bystander | None:
        """The one field that is shown of the body on the other side."""
        if place.other is None or (self.side == "request" and not self.forwards):
            return None
        declared = declarations(place.other)[0]
        return Bystander(place.other.name, declared.schema, declared.sample)


class Version(NamedTuple):
    document: dict[str, Json]
    api: Api  # means the same as the document, as far as a consumer's calls can tell


def write_versions(producer: Producer, changes: Sequence[Candidate]) -> tuple[Version, Version]:
    """`changes` has one candidate for each subject."""
    holder = _holder(producer, {})
    # Operations that share the object refer to it. One that v2 changes spells its own out.
    shared = {producer.title: holder} if len(producer.places) > 1 else {}
    shown = {"$ref": f"#/components/schemas/{producer.title}"} if shared else holder
    old, new = [], []
    for index, place in enumerate(producer.places):
        old.append(operation := _operation(producer, place, shown, holder))
        ways = {
            subject.name: change.way
            for subject, change in zip(producer.subjects, changes, strict=True)
            if change.place == index
        }
        if not ways:
            new.append(operation)
        elif OPERATION_REMOVED not in ways.values():
            changed = _holder(producer, ways)
            new.append(_operation(producer, place, changed, changed))
    before, after = producer.versions
    still_shared = shared if len({change.place for change in changes}) < len(old) else {}
    return (
        _version(producer.name, before, old, shared),
        _version(producer.name, after, new, still_shared),
    )


class _Written(NamedTuple):
    place: Place
    entry: dict[str, Json]
    operation: Operation


def _version(
    title: str, version: str, written: Sequence[_Written], schemas: Mapping[str, Schema]
) -> Version:
    paths: dict[str, Json] = {}
    for place, entry, _ in written:
        paths.setdefault(place.endpoint.path, {})[place.endpoint.method.lower()] = entry
    document = {"openapi": "3.1.0", "info": {"title": title, "version": version}, "paths": paths}
    if schemas:
        document["components"] = {"schemas": schemas}
    operations = {place.key: operation for place, _, operation in written}
    return Version(document, Api(title, version, operations, {}))


def _holder(producer: Producer, ways: Mapping[str, Way]) -> Schema:
    holder = _object(list(_properties(producer.fields, ways)))
    drops = (way.drops_name for subject in producer.subjects for way in subject.ways)
    if producer.side == "request" and any(drops):
        # An open object would ignore the old field, and engineers differ on whether that breaks.
        holder["additionalProperties"] = False
    return holder


def _properties(
    fields: Sequence[Subject | Bystander], ways: Mapping[str, Way]
) -> Iterator[Property]:
    for field in fields:
        if isinstance(field, Bystander):
            yield Property(field.name, field.schema, True)
        elif field.name not in ways:
            yield in_v1(field)
        elif changed := in_v2(field, ways[field.name]):
            yield changed


def _object(properties: Sequence[Property]) -> Schema:
    return {
        "type": "object",
        "required": [name for name, _, required in properties if required],
        "properties": {name: schema for name, schema, _ in properties},
    }


def _body(path: FieldPath, schema: Schema) -> Schema:
    for segment in reversed(path):
        if segment == ITEMS:
            schema = {"type": "array", "items": schema}
        else:
            schema = _object([Property(str(segment), schema, True)])
    return schema


def _operation(producer: Producer, place: Place, shown: Schema, meant: Schema) -> _Written:
    endpoint, other = place.endpoint, None
    if field := producer.other_field(place):
        other = _body(place.other_path, _object([Property(field.name, field.schema, True)]))

    def bodies(holder: Schema) -> tuple[Schema | None, Schema | None]:
        own = _body(place.path, holder)
        return (own, other) if producer.side == "request" else (other, own)

    request, response = bodies(shown)
    entry: dict[str, Json] = {}
    if parameters := _path_parameters(endpoint.path):
        entry["parameters"] = parameters
    if request:
        entry["requestBody"] = {"required": True, "content": {_JSON: {"schema": request}}}
    success: dict[str, Json] = {"description": _STATUS_TEXT.get(endpoint.status, "OK")}
    if response:
        success["content"] = {_JSON: {"schema": response}}
    entry["responses"] = {endpoint.status: success}

    request, response = bodies(meant)
    operation = Operation(
        endpoint.method,
        endpoint.path,
        content={_JSON: request} if request else {},
        body_required=bool(request),
        responses={endpoint.status: Response({_JSON: response} if response else {})},
    )
    return _Written(place, entry, operation)


@lru_cache(maxsize=2048)
def _path_parameters(path: str) -> list[Json]:
    return [
        {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
        for name in re.findall(r"\{([^{}]+)\}", path)
    ]
