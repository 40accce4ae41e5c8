"""Turning findings into changes: following them through a schema, and giving each its verdict."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from ..model import Api, Side
from ..paths import FieldPath, format_path
from .changes import Change, Claim, Finding, Pair, Route, VersionName
from .equality import SchemaEquality
from .nodes import Context, Finder, Node
from .table import RULES
from .versions import Version, Versions
from .witness import Prover, Witness

# A shared schema is reported at every path that reaches it, until a body has had this many
# visits. Schemas that all refer to each other have more paths than anyone could read.
_MAX_VISITS = 500
_AT_THE_ROOT = Route()


class OperationPart(NamedTuple):
    """The part of an operation in which a finding lies."""

    key: str
    name: str
    outbound: bool
    side: Side | None = None
    location: str = "operation"
    status: str | None = None
    field: FieldPath = ()

    def at(
        self, location: str, status: str | None = None, field: FieldPath = ()
    ) -> "OperationPart":
        """Another part on the same side."""
        return OperationPart(self.key, self.name, self.outbound, self.side, location, status, field)

    @property
    def role(self) -> Side:
        """`request` for what consumers send, and `response` for what they receive."""
        return "response" if (self.side == "response") != self.outbound else "request"


class Judge:
    def __init__(self, base: Api, revision: Api) -> None:
        roles: tuple[Side, Side] = ("request", "response")
        self.versions = {
            role: Versions(Version(base.definitions, role), Version(revision.definitions, role))
            for role in roles
        }
        self.same = SchemaEquality(self.versions["request"], base.references)
        self.finders = {role: Finder(self.versions[role], self.same) for role in roles}
        self._provers = {role: Prover(self.versions[role]) for role in roles}

    def root(self, site: OperationPart, roots: Pair, as_text: bool) -> Node:
        return self.finders[site.role].node(*roots, Context("whole" if as_text else ""))

    def schemas(
        self, site: OperationPart, roots: Pair, *, as_text: bool = False
    ) -> Iterator[Change]:
        """Every change in a pair of schemas, the shallowest first.

        With `as_text`, the value is written as text, and so are its own fields and their items.
        """
        finder = self.finders[site.role]
        pending: deque[tuple[Node, Route, tuple[Node, ...]]]
        pending = deque([(self.root(site, roots, as_text), _AT_THE_ROOT, ())])
        seen: set[Node] = set()
        visits = 0
        while pending:
            node, route, above = pending.popleft()
            if (node in seen and visits > _MAX_VISITS) or node in above:
                continue
            seen.add(node)
            visits += 1
            for finding, kind in finder.listed(node):
                yield self.change(site, finding, roots, route, kind)
            edges, above = route.edges or (), (*above, node)
            pending += [
                (child, Route((*edges, edge), route.field + edge.field), above)
                for edge, child in finder.below(node)
            ]

    def change(
        self,
        site: OperationPart,
        finding: Finding,
        roots: Pair | None = None,
        route: Route = _AT_THE_ROOT,
        kind: str | None = None,
    ) -> Change:
        """Judge one finding. In a schema, which `roots` says it is, `breaking` needs proof."""
        rule = RULES[kind or finding.kind]
        verdict = rule.verdict(site.role)
        message = f"{rule.summary}: {finding.detail}" if finding.detail else rule.summary
        witness = None
        if roots and verdict != "safe":
            witness = self._witness(site.role, finding, roots, route)
            if verdict == "breaking" and witness is None and not finding.structural:
                verdict = "depends"
                message += " (no value was found that tells the versions apart)"
        holder = (*site.field, *route.field)
        field = (*holder, *finding.field)
        return Change(
            path=format_path(field, site.name),
            kind=rule.kind,
            verdict=verdict,
            message=message,
            witness=witness.value if witness else None,
            operation=site.key,
            side=site.side,
            field=field,
            location=site.location,
            renamed_to=finding.renamed_to,
            status=site.status,
            accepted_by=witness.accepted_by if witness else None,
            witness_field=holder if witness and not witness.whole else None,
        )

    def _witness(self, role: Side, finding: Finding, roots: Pair, route: Route) -> Witness | None:
        claims: list[tuple[Claim | None, VersionName]]
        claims = [(finding.lost, "base"), (finding.gained, "revision")]
        if role == "response":
            claims.reverse()
        for claim, accepted_by in claims if finding.structural else claims[:1]:
            if claim and (
                found := self._provers[role].prove(claim, accepted_by, roots, route.edges)
            ):
                return found
        return None
