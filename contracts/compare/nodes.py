"""Finding what differs between two schemas, one level at a time."""

from collections.abc import Iterable, Iterator

from ..model import Json, Schema
from ..schema import keywords as kw
from ..schema.schemas import tag_values, types_of, values_of
from ..values import identity, show
from .changes import Claim, Edge, Finding, Node, Pair, Part, direction
from .conditions import condition_findings
from .containers import array_differences, object_differences
from .limits import is_integral, limit_findings
from .table import RULES
from .unions import Pairing, branch_finding, discriminator_of, union_differences
from .versions import Key, SchemaEquality, Version, Versions

_NO_DIFFERENCE = Node()
_NULL = {"type": "null"}
# These leave the set of valid values as it is.
_COSMETIC = ("deprecated", "undeprecated", "default-", "known-value-")


class Finder:
    """Compares the schemas of two versions. Each pair is looked at once."""

    def __init__(self, versions: Versions, same: SchemaEquality) -> None:
        self.versions = versions
        self._same = same
        self._nodes: dict[tuple[Key, Key], Node] = {}
        self._effects: dict[Node, tuple[bool, bool]] = {}

    def node(self, old: Schema, new: Schema) -> Node:
        if self._same(old, new):
            return _NO_DIFFERENCE
        key = self.versions.old.key(old), self.versions.new.key(new)
        if key not in self._nodes:
            node = Node()
            for found in self._differences(old, new):
                if isinstance(found, Finding):
                    node.findings.append(found)
                elif not self._same(found.old, found.new):
                    node.edges.append(found)
            self._nodes[key] = node
        return self._nodes[key]

    def kind_of(self, finding: Finding) -> str | None:
        """The finding's kind, or None if it depends on parts that turn out not to differ."""
        if not finding.parts:
            return finding.kind
        narrows = widens = False
        for part in finding.parts:
            lost, gained = self._effect(self.node(part.old, part.new))
            narrows |= lost or (gained and not part.monotone)
            widens |= gained or (lost and not part.monotone)
        if not narrows and not widens:
            return None
        return finding.kind if finding.kind in RULES else direction(finding.kind, narrows, widens)

    def _effect(self, root: Node) -> tuple[bool, bool]:
        """Whether anything at or below `root` may narrow it, and whether anything may widen it."""
        if root not in self._effects:
            narrows = widens = False
            seen, pending = set(), [(root, True)]
            while pending:
                if (entry := pending.pop()) in seen:
                    continue
                seen.add(entry)
                node, monotone = entry
                pending += [(self.node(edge.old, edge.new), monotone) for edge in node.edges]
                for finding in node.findings:
                    pending += [
                        (self.node(part.old, part.new), monotone and part.monotone)
                        for part in finding.parts
                    ]
                    if not finding.parts and not finding.kind.startswith(_COSMETIC):
                        lost, gained = _effect_of(finding.kind)
                        narrows |= lost or not monotone
                        widens |= gained or not monotone
            self._effects[root] = narrows, widens
        return self._effects[root]

    def _coverage(self, old: Schema, new: Schema) -> tuple[bool, bool]:
        findings = self.node(old, new).findings
        effects = [(True, True) if f.parts else _effect_of(f.kind) for f in findings]
        return not any(lost for lost, _ in effects), not any(gained for _, gained in effects)

    def _differences(self, old: Schema, new: Schema) -> Iterator[Finding | Edge]:
        base, revision = self.versions.old, self.versions.new
        if retyped := _type_finding(old, new, self.versions):
            yield retyped
            if RULES[retyped.kind].verdict(self.versions.role) != "safe":
                return  # whatever else differs follows from this
        yield from _note_findings(base.notes(old), revision.notes(new))
        if base.nullable(old) != revision.nullable(new):
            yield _null_finding(old, new, allowed=revision.nullable(new))
        if changed := _discriminator_finding(old, new, self.versions):
            yield changed
            if changed.kind == "discriminator-changed":
                return
            old, new = (
                _without_discriminator(v.flat(s)) for v, s in ((base, old), (revision, new))
            )
        yield from _subtype_differences(old, new, self.versions)
        olds, news = base.cases(old), revision.cases(new)
        is_union = len(base.branches(old)) > 1 or len(revision.branches(new)) > 1
        if not olds and not news and not base.nullable(old) and not revision.nullable(new):
            yield from _unsatisfiable_enum_findings(base.flat(old), revision.flat(new))
        for family in (family for family in olds if family in news):
            if is_union:
                yield from union_differences((old, new), family, self.versions, self._coverage)
            else:
                yield from self._case(olds[family][0].flat, news[family][0].flat, family)

    def _case(self, old: Schema, new: Schema, family: str) -> Iterator[Finding | Edge]:
        before = self.versions.old.values(old, family)
        after = self.versions.new.values(new, family)
        if before == after == []:
            yield from _unsatisfiable_enum_findings(old, new)
        if before is not None or after is not None:
            yield from _enum_findings((old, new), before, after, self.versions)
            return
        yield from limit_findings(old, new, family)
        yield from condition_findings(old, new, family, self.versions)
        if family == "array":
            yield from array_differences(old, new)
        elif family == "object":
            yield from object_differences(old, new, self.versions)


def _effect_of(kind: str) -> tuple[bool, bool]:
    rule = RULES[kind]
    # Declaring a property passes as safe, since consumers do not send what was undeclared. But
    # a condition looks at every property, including those that the object beside it declares.
    declared = kind in ("optional-property-added", "optional-property-revealed")
    return rule.request != "safe" or declared, rule.response != "safe"


def _type_finding(old: Schema, new: Schema, versions: Versions) -> Finding | None:
    olds, news = versions.old.cases(old), versions.new.cases(new)
    lost = [case.flat for family in olds if family not in news for case in olds[family]]
    gained = [case.flat for family in news if family not in olds for case in news[family]]
    if len(olds.get("number", ())) == len(news.get("number", ())) == 1:
        before, after = olds["number"][0].flat, news["number"][0].flat
        for ours, theirs, only in ((before, after, lost), (after, before, gained)):
            whole = "integer" in types_of(theirs) and values_of(theirs) is None
            if whole and values_of(ours) is None and not is_integral(ours):
                only.append({"allOf": [ours, {"not": {"type": "integer"}}]})
    if not lost and not gained:
        return None
    return Finding(
        "type-changed" if lost and gained else "type-narrowed" if lost else "type-widened",
        f"from {type_names(old, versions.old)} to {type_names(new, versions.new)}",
        lost=Claim(tuple(lost), new),
        gained=Claim(tuple(gained), old),
    )


def type_names(schema: Schema, version: Version) -> str:
    types = {name for branch in version.branches(schema) for name in types_of(branch.flat)}
    return "any" if types >= kw.ALL_TYPES else " or ".join(sorted(types)) or "none"


def _null_finding(old: Schema, new: Schema, allowed: bool) -> Finding:
    if allowed:
        return Finding("null-allowed", gained=Claim((_NULL,), old))
    return Finding("null-refused", lost=Claim((_NULL,), new))


def _unsatisfiable_enum_findings(old: Schema, new: Schema) -> Iterator[Finding]:
    """Enums whose own schemas refuse every value. There is no witness, but it is a change."""
    before, after = values_of(old) or [], values_of(new) or []
    for verb, values in (("removed", _missing(before, after)), ("added", _missing(after, before))):
        if values:
            yield Finding(f"enum-value-{verb}", show(values))


def _enum_findings(
    flats: Pair, before: list[Json] | None, after: list[Json] | None, versions: Versions
) -> Iterator[Finding]:
    old, new = flats
    if before is None and after is not None:
        outside = {"allOf": [old, {"not": {"enum": after}}]}
        yield Finding("enum-added", show(after), lost=Claim((outside,), new))
    if after is None and before is not None:
        outside = {"allOf": [new, {"not": {"enum": before}}]}
        yield Finding("enum-removed", gained=Claim((outside,), old))
    if lost := _refused(before, after, new, versions.new):
        yield Finding("enum-value-removed", show(lost), lost=Claim(({"enum": lost[:1]},), new))
    if gained := _refused(after, before, old, versions.old):
        yield Finding("enum-value-added", show(gained), gained=Claim(({"enum": gained[:1]},), old))


def _refused(
    values: list[Json] | None, listed: list[Json] | None, flat: Schema, version: Version
) -> list[Json]:
    if listed is None:
        return [value for value in values or () if not version.accepts(flat, value)]
    return _missing(values or (), listed)


def _missing(values: Iterable[Json], others: Iterable[Json]) -> list[Json]:
    known = set(map(identity, others))
    return [value for value in values if identity(value) not in known]


def _note_findings(old: Schema, new: Schema) -> Iterator[Finding]:
    yield from deprecation(old.get("deprecated") is True, new.get("deprecated") is True)
    before, after = old.get("default"), new.get("default")
    if identity(before) != identity(after):
        kind = "added" if before is None else "removed" if after is None else "changed"
        yield Finding(f"default-{kind}", f"from {show(before)} to {show(after)}")
    before, after = old.get("x-extensible-enum"), new.get("x-extensible-enum")
    if isinstance(before, list) and isinstance(after, list):
        for kind, values in (
            ("removed", _missing(before, after)),
            ("added", _missing(after, before)),
        ):
            if values:
                yield Finding(f"known-value-{kind}", show(values))
    for keyword in ("contentEncoding", "contentMediaType"):
        if old.get(keyword) != new.get(keyword):
            yield Finding("undecidable", f"{keyword}, which validators do not check")
    if "contentSchema" in old or "contentSchema" in new:
        part = Part(old.get("contentSchema", {}), new.get("contentSchema", {}))
        yield Finding("undecidable", "contentSchema, which validators do not check", parts=(part,))
    before, after = old.get(kw.UNREADABLE, {}), new.get(kw.UNREADABLE, {})
    for keyword in sorted(before | after):
        if identity(before.get(keyword)) != identity(after.get(keyword)):
            yield Finding("undecidable", f"{keyword}, whose value could not be read")


def deprecation(before: bool, after: bool) -> Iterator[Finding]:
    if before != after:
        yield Finding("deprecated" if after else "undeprecated")


def _discriminator_finding(old: Schema, new: Schema, versions: Versions) -> Finding | None:
    before, after = _discriminator(old, versions.old), _discriminator(new, versions.new)
    if before == after:
        return None
    if before and after:
        return Finding(
            "discriminator-changed",
            f"from {show(before)} to {show(after)}",
            lost=Claim((old,), new, search=True, admitter=old),
            gained=Claim((new,), old, search=True, admitter=new),
            structural=True,
        )
    version, schema = (versions.old, old) if before else (versions.new, new)
    if _selects(schema, version):
        return Finding(f"discriminator-{'removed' if before else 'added'}", show(before or after))
    return None


def _discriminator(schema: Schema, version: Version) -> str | None:
    objects = version.cases(schema).get("object", ())
    return next(filter(None, (discriminator_of(case.flat) for case in objects)), None)


def _selects(schema: Schema, version: Version) -> bool:
    """Whether the discriminator says more than the branches' own tags do."""
    flat = version.flat(schema)
    bare = version.branches(_without_discriminator(flat))
    name = discriminator_of(flat) or ""
    tags = [
        [tag_values(branch.flat, name, version.definitions) for branch in found]
        for found in (bare, version.branches(schema))
    ]
    return tags[0] != tags[1] or bool(version.subtypes(schema))


def _without_discriminator(flat: Schema) -> Schema:
    return {key: value for key, value in flat.items() if key != "discriminator"}


def _subtype_differences(old: Schema, new: Schema, versions: Versions) -> Iterator[Finding | Edge]:
    """A base with a discriminator and no union stands for whichever subtype the tag names."""
    before, after = versions.old.subtypes(old), versions.new.subtypes(new)
    if not (before or after) or not (
        _discriminator(old, versions.old) and _discriminator(new, versions.new)
    ):
        return
    if len(versions.old.branches(old)) > 1 or len(versions.new.branches(new)) > 1:
        return  # the union lists the subtypes itself
    pairing = Pairing(tagged=True)
    pairing.lost = {show(tag): old for tag in before if tag not in after}
    pairing.gained = {show(tag): new for tag in after if tag not in before}
    if pairing.lost or pairing.gained:
        yield branch_finding(pairing, (old, new), structural=True)
    for tag in (tag for tag in before if tag in after):
        yield Edge(versions.old.target(before[tag]), versions.new.target(after[tag]), detached=True)
