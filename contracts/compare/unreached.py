"""Named schemas that no operation reaches. Nothing says who sends them, so they are not judged."""

from collections.abc import Collection, Iterable, Iterator

from ..model import Api, Operation, Schema
from ..schema import keywords as kw
from .judge import Judge
from .places import NAMED, Document, Locator
from .versions import LEADS_TO_SCHEMAS, Version

_MAX_NAMED = 20


def unreached_warnings(
    base: Api, revision: Api, affected: Collection[str], judge: Judge, locator: Locator
) -> Iterator[str]:
    """`affected` holds the keys of the operations that may differ."""
    old, new, versions = base.definitions, revision.definitions, judge.versions["request"]
    changed = [name for name in old if name not in new or not judge.same(old[name], new[name])]
    changed = _unreached(changed, base, affected, versions.old, locator.base)
    changed = _unreached(changed, revision, affected, versions.new, locator.revision)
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


def _unreached(
    names: list[str], api: Api, affected: Collection[str], version: Version, document: Document
) -> list[str]:
    reached: set[int] = set()
    # The affected operations come first, since they usually reach every schema that changed.
    for keys in (affected, api.operations):
        if not any(name in api.definitions for name in names):
            return names
        operations = filter(None, map(api.operations.get, keys))
        _add_reached(reached, operations, api, version)
        names = [name for name in names if id(api.definitions.get(name)) not in reached]
    if not reached or not any(name in api.definitions for name in names):
        return names
    # A reference may lead into the middle of a named schema.
    locations = document.locations
    entered = {found[0] for id_ in reached if (found := NAMED.match(locations.get(id_, "")))}
    return [name for name in names if locations.get(id(api.definitions.get(name))) not in entered]


def _add_reached(
    reached: set[int], operations: Iterable[Operation], api: Api, version: Version
) -> None:
    """Add the ids of the schemas that the operations lead to."""
    pending: list[Schema] = []
    for operation in operations:
        pending += [*operation.content.values(), *(p.schema for p in operation.parameters)]
        for response in operation.responses.values():
            pending += [*response.content.values(), *(h.schema for h in response.headers.values())]
    references = {id(holder): names for holder, names in api.references}
    while pending:
        if id(schema := pending.pop()) in reached:
            continue
        reached.add(id(schema))
        if id(schema) in references:  # What it holds lies in the same named schema as it does.
            pending += map(version.target, references[id(schema)])
            continue
        for key in LEADS_TO_SCHEMAS.intersection(schema):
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
