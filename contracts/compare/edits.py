"""Listing each edit once, with the operations that it reaches."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from hashlib import sha256
from itertools import islice
from typing import NamedTuple

from ..errors import refusing_deep_schemas
from ..model import Api, Json, Operation, Parameter, Response, Side
from ..paths import FieldPath
from .changes import Change, Comparison, Edit, Finding, Pair, Reach
from .judge import Judge, OperationPart
from .nodes import Node
from .operations import affected_keys, operation_changes
from .places import Locator, Site, Written, place_of
from .reach import Tree, explore, ways
from .table import RULES
from .unreached import unreached_warnings

_MAX_TRIES = 12  # places at which a witness for one edit is looked for
_CHANGE_FIELDS = [each.name for each in fields(Change)]
# A parameter or header that comes or goes is an edit to what lists it.
_OF_THE_LIST = tuple(
    f"{noun}-{verb}"
    for noun in ("parameter", "header")
    for verb in ("added", "removed", "renamed", "moved")
)


class _Use(NamedTuple):
    """A body, parameter or header whose schemas differ."""

    site: OperationPart
    roots: Pair


class _Way(NamedTuple):
    """How a finding is reached from the root of some uses."""

    field: FieldPath
    uses: list[_Use]
    finding: Finding
    tree: Tree
    end: Node


@dataclass(slots=True)
class _Draft:
    kind: str
    role: Side
    old: Written
    new: Written
    name: FieldPath = ()  # of the property that was edited
    changes: list[Change] = field(default_factory=list)  # outside the schemas
    ways: list[_Way] = field(default_factory=list)


class _Collector(Judge):
    """Notes which schemas each operation holds, so that all are followed together."""

    def __init__(self, base: Api, revision: Api) -> None:
        super().__init__(base, revision)
        self.uses: dict[Side, dict[Node, list[_Use]]] = {"request": {}, "response": {}}

    def schemas(
        self, site: OperationPart, roots: Pair, *, as_text: bool = False
    ) -> Iterator[Change]:
        root = self.root(site, roots, as_text)
        self.uses[site.role].setdefault(root, []).append(_Use(site, roots))
        return iter(())


@refusing_deep_schemas()
def find_edits(base: Api, revision: Api) -> Comparison:
    """Every edit that changes the meaning of an operation, in the order of the base's operations.

    The work follows what changed: equal schemas are skipped, and a pair that differs is compared
    once for each role, however many operations reach it.
    """
    judge, locator = _Collector(base, revision), Locator(base, revision)
    operations = {**revision.operations, **base.operations}
    order = {key: index for index, key in enumerate(affected_keys(judge, base, revision))}
    drafts: dict[str, _Draft] = {}
    for key in order:
        for change in operation_changes(judge, key, base, revision):
            _draft_change(drafts, change, operations[key], base, revision, locator)
    for role in judge.uses:
        _draft_findings(drafts, judge, role, locator, (base, revision))
    edits = [_edit(id_, draft, judge, operations) for id_, draft in drafts.items()]
    edits.sort(key=lambda edit: order[edit.operation])
    warnings = unreached_warnings(base, revision, order, judge, locator)
    return Comparison(tuple(edits), tuple(warnings))


def _identify(drafts: dict[str, _Draft], draft: _Draft, *facts: Json) -> _Draft:
    """The draft of this same edit, if there is one already."""
    anchors = draft.old.site.anchor, draft.new.site.anchor
    text = json.dumps([draft.kind, draft.role, anchors, facts], sort_keys=True, default=str)
    return drafts.setdefault(sha256(text.encode()).hexdigest()[:12], draft)


def _draft_change(
    drafts: dict[str, _Draft],
    change: Change,
    operation: Operation,
    base: Api,
    revision: Api,
    locator: Locator,
) -> None:
    written = []
    for api, document in ((base, locator.base), (revision, locator.revision)):
        holder, location = _locate_change(change, api.operations.get(change.operation))
        # An operation that others include, such as a callback, is still known by its own key.
        anchor = document.site(holder).anchor if holder else (change.operation,)
        written.append(Written(location, Site(anchor)))
    role = OperationPart(change.operation, "", operation.outbound, change.side).role
    draft = _Draft(change.kind, role, written[0], written[1])
    status = change.status if change.location == "status" else None
    name = () if change.location == "path" else change.field
    _identify(drafts, draft, change.location, status, name, change.message).changes.append(change)


def _locate_change(change: Change, operation: Operation | None) -> tuple[str, str]:
    """What holds a change outside the schemas, unless the operation does, and where it is."""
    if operation is None:
        return "", "#/paths"
    at = operation.written_at
    if change.location == "security":
        return operation.security_written_at, operation.security_written_at
    if change.location == "server":
        return operation.servers_written_at or "#/servers", operation.servers_written_at or at
    responses = {status.upper(): found for status, found in operation.responses.items()}
    response: Response | None = responses.get((change.status or "").upper())
    if change.side == "response" and response is None:
        return f"{at}/responses/{change.status}", f"{at}/responses"
    holder = response.written_at if response and change.location != "status" else ""
    members = response.headers.values() if response else operation.parameters
    names = {str(name).lower() for name in (*change.field[:1], change.renamed_to)}
    found: list[Parameter] = [p for p in members if p.name.lower() in names]
    found.sort(key=lambda parameter: parameter.location != change.location)
    if found and change.location != "body":
        return holder if change.kind.endswith(_OF_THE_LIST) else found[0].written_at, found[
            0
        ].written_at
    return holder, response.written_at if response else at


def _draft_findings(
    drafts: dict[str, _Draft],
    judge: _Collector,
    role: Side,
    locator: Locator,
    apis: tuple[Api, Api],
) -> None:
    finder, uses = judge.finders[role], judge.uses[role]
    nodes = explore(uses, finder)
    listed = {node: found for node in nodes if (found := finder.listed(node))}
    reached: dict[Node, list[tuple[Node, Tree, Node]]] = defaultdict(list)
    for root, node, tree, end in ways(list(uses), list(listed), nodes, finder):
        reached[node].append((root, tree, end))
    for node, findings in listed.items():
        paths = [(tree.field(end), uses[root], tree, end) for root, tree, end in reached[node]]
        for finding, kind in findings:
            old, new = locator.locate(finding, node, finder.versions)
            # Where a version has no schema, the other one's says which edit this is.
            site = paths[0][1][0].site
            known = old or new or Written("", Site((site.key, *map(str, site.field + paths[0][0]))))
            at = [api.operations[site.key].written_at for api in apis]
            old, new = old or Written(at[0], known.site), new or Written(at[1], known.site)
            values = finding.detail if finding.values is None else finding.values
            draft = _Draft(kind, role, old, new, finding.field)
            draft = _identify(drafts, draft, finding.field, values)
            draft.ways += [_Way(path, used, finding, tree, end) for path, used, tree, end in paths]


def _edit(id_: str, draft: _Draft, judge: Judge, operations: dict[str, Operation]) -> Edit:
    draft.ways.sort(key=lambda way: len(way.field))
    change = _best(draft.changes or _judged(draft, judge))
    # By the part of an operation: the first path to it, which is the shortest.
    paths = {
        (c.operation, c.side, c.location, c.status, c.field[:1] * (c.location != "body")): c.field
        for c in (change, *draft.changes)
    }
    for way in draft.ways:
        below = way.field + way.finding.field
        for site, _ in way.uses:
            own = site.field or (() if site.location == "body" else below[:1])
            part = site.key, site.side, site.location, site.status, own
            if part not in paths:
                paths[part] = site.field + below
    # Of two schemas, the one that holds the edit is the one in which it lies deeper.
    holder = max(draft.new.site, draft.old.site, key=lambda s: (s.schema is None, len(s.field)))
    return Edit(
        **{name: getattr(change, name) for name in _CHANGE_FIELDS},
        id=id_,
        role=draft.role,
        schema=holder.schema,
        schema_field=holder.field + draft.name if holder.schema else (),
        base=place_of(draft.old.location),
        revision=place_of(draft.new.location),
        reaches=tuple(
            Reach(key, operations[key].name, side, location, status, path)
            for (key, side, location, status, _), path in paths.items()
        ),
    )


def _judged(draft: _Draft, judge: Judge) -> Iterator[Change]:
    """The edit as a change at its nearest places, until one has a whole witness."""
    for way in islice(draft.ways, _MAX_TRIES):
        site, roots = way.uses[0]
        change = judge.change(site, way.finding, roots, way.tree.route(way.end), draft.kind)
        yield change
        claims = way.finding.lost, way.finding.gained
        is_proved = change.accepted_by is not None and change.witness_field is None
        if is_proved or not any(claims) or RULES[draft.kind].verdict(draft.role) == "safe":
            return


def _best(changes: "list[Change] | Iterator[Change]") -> Change:
    return max(
        changes,
        key=lambda c: (c.verdict == "breaking", c.accepted_by is not None, c.witness_field is None),
    )
