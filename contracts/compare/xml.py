"""The `xml` keyword, which decides how a value is written in an XML body."""

from collections import deque
from collections.abc import Iterator

from ..model import Json, Schema
from ..paths import ITEMS, FieldPath
from ..schema import keywords as kw
from ..values import show
from .changes import Finding, Pair
from .versions import Version, Versions


def xml_findings(roots: Pair, versions: Versions) -> Iterator[Finding]:
    """Each field that both versions have, and write differently. No validator can prove this."""
    pending: deque[tuple[FieldPath, Schema, Schema]] = deque([((), *roots)])
    seen = set()
    while pending:
        path, old, new = pending.popleft()
        if (key := (versions.old.key(old), versions.new.key(new))) in seen:
            continue
        seen.add(key)
        before, after = _layout(path, old, versions.old), _layout(path, new, versions.new)
        if before != after:
            detail = f"the XML layout, from {show(before)} to {show(after)}"
            yield Finding("undecidable", detail, path)
        olds, news = _children(old, versions.old), _children(new, versions.new)
        pending += [((*path, name), olds[name], news[name]) for name in olds if name in news]


def _layout(path: FieldPath, schema: Schema, version: Version) -> dict[str, Json]:
    """The `xml` keyword in the terms of OpenAPI 3.2, without what holds anyway."""
    flat = version.notes(schema)
    stated = flat["xml"] if isinstance(flat.get("xml"), dict) else {}
    implied = "none" if flat.get("type") == "array" else "element"
    kind = (
        "attribute" if stated.get("attribute") else "element" if stated.get("wrapped") else implied
    )
    # An element is named after its property or, at the root, after its component.
    names = [name for name in path if name != ITEMS]
    name = names[-1] if names else schema.get("$ref", "").removeprefix(kw.DEFS)
    return {
        "name": stated.get("name", name),
        "nodeType": stated.get("nodeType", kind),
        **({"namespace": stated["namespace"]} if "namespace" in stated else {}),
    }


def _children(schema: Schema, version: Version) -> dict[str, Schema]:
    children: dict[str, Schema] = {}
    for branch in version.branches(schema):
        items = {ITEMS: branch.flat["items"]} if "items" in branch.flat else {}
        children = {**branch.flat.get("properties", {}), **items, **children}
    return children
