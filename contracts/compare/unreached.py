"""Named schemas that no operation reaches. Nothing says who sends them, so they are not judged."""

from collections.abc import Iterator

from ..model import Api, Schema
from ..schema import keywords as kw
from .equality import SchemaEquality
from .places import NAMED, Document, Locator
from .versions import HOLDS_SCHEMAS, Version, Versions

_MAX_NAMED = 20
_LEADING = HOLDS_SCHEMAS | {"discriminator"}


def unreached_warnings(
    base: Api, revision: Api, versions: Versions, same: SchemaEquality, locator: Locator
) -> Iterator[str]:
    old, new = base.definitions, revision.definitions
    changed = [name for name in old if name not in new or not same(old[name], new[name])]
    changed = _unreached(changed, base, versions.old, locator.base)
    changed = _unreached(changed, revision, versions.new, locator.revision)
    for verb, names in (
        ("changed", sorted(name for name in changed if name in new)),
        ("removed", sorted(name for name in changed if name not in new)),
    ):
        if names:
            more = f" and {len(names) - _MAX_NAMED} more" if len(names) > _MAX_NAMED else ""
            listed = ", ".join(names[:_MAX_NAMED]) + more
            subject = "a schema was" if len(names) == 1 else f"{len(names)} schemas were"
            reason = f"no operation reaches {'it' if len(names) == 1 else 'them'}"
            yield f"{subject} {verb} but not judged, because {reason}: {listed}"


def _unreached(names: list[str], api: Api, version: Version, document: Document) -> list[str]:
    reached = _reached(api, version) if any(name in api.definitions for name in names) else set()
    names = [name for name in names if id(api.definitions.get(name)) not in reached]
    if not reached or not any(name in api.definitions for name in names):
        return names
    # A reference may lead into the middle of a named schema.
    locations = document.locations
    entered = {found[0] for id_ in reached if (found := NAMED.match(locations.get(id_, "")))}
    return [name for name in names if locations.get(id(api.definitions.get(name))) not in entered]


def _reached(api: Api, version: Version) -> set[int]:
    """The ids of the schemas that an operation leads to."""
    pending: list[Schema] = []
    for operation in api.operations.values():
        pending += [*operation.content.values(), *(p.schema for p in operation.parameters)]
        for response in operation.responses.values():
            pending += [*response.content.values(), *(h.schema for h in response.headers.values())]
    reached = set()
    references = {id(schema): names for schema, names in api.references}
    while pending:
        if id(schema := pending.pop()) in reached:
            continue
        reached.add(id(schema))
        if id(schema) in references:  # What it holds lies in the same named schema as it does.
            pending += map(version.target, references[id(schema)])
            continue
        for key in _LEADING.intersection(schema):
            value = schema[key]
            if key == "$ref":
                pending.append(version.target(value))
            elif key == "discriminator":
                pending += map(version.target, version.subtypes(schema).values())
            elif key in kw.SCHEMA_MAP:
                pending += value.values()
            elif key in kw.SCHEMA_LIST:
                pending += value
            elif isinstance(value, dict):
                pending.append(value)
    return reached
