"""Named schemas that no operation reaches. Nothing says who sends them, so they are not judged."""

from collections.abc import Iterator

from ..model import Api, Schema
from ..schema import keywords as kw
from .equality import SchemaEquality
from .places import NAMED
from .versions import HOLDS_SCHEMAS, Version, Versions

_MAX_NAMED = 20
_LEADING = HOLDS_SCHEMAS | {"discriminator"}


def unreached_warnings(
    base: Api, revision: Api, versions: Versions, same: SchemaEquality
) -> Iterator[str]:
    old, new = base.definitions, revision.definitions
    changed = [name for name in old if name not in new or not same(old[name], new[name])]
    if changed:
        reached = _reached(base, versions.old)
        changed = [name for name in changed if id(old[name]) not in reached]
    if changed:
        reached = _reached(revision, versions.new)
        changed = [name for name in changed if id(new.get(name)) not in reached]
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


def _reached(api: Api, version: Version) -> set[int]:
    """The ids of the schemas that an operation leads to."""
    pending: list[Schema] = []
    for operation in api.operations.values():
        pending += [*operation.content.values(), *(p.schema for p in operation.parameters)]
        for response in operation.responses.values():
            pending += [*response.content.values(), *(h.schema for h in response.headers.values())]
    reached = set()
    while pending:
        if id(schema := pending.pop()) in reached:
            continue
        reached.add(id(schema))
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
    # A reference may lead into the middle of a named schema.
    locations = {id(schema): at for schema, at in api.written_schemas}
    entered = {found[0] for id_ in reached if (found := NAMED.match(locations.get(id_, "")))}
    return reached | {id(s) for s in api.definitions.values() if locations.get(id(s)) in entered}
