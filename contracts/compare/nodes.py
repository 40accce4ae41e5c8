"""The graph of schema pairs that differ. Each pair is compared once, however it is reached."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from ..model import Schema
from ..paths import ITEMS
from .changes import Edge, Finding, Part, direction
from .equality import SchemaEquality
from .levels import differences
from .table import RULES
from .text import retyped_as_text
from .versions import Key, Versions

# These leave the set of valid values as it is.
_COSMETIC = ("deprecated", "undeprecated", "default-", "known-value-")
# What the differences at and below a node may do, as bits.
_NARROWS, _WIDENS, _DECLARES = 1, 2, 4


class Context(NamedTuple):
    """What the way to a pair of schemas changes about their comparison."""

    # A `whole` value is written as text, and so is each `field` of it, and the items of those.
    text: Literal["", "whole", "field"] = ""
    branch: str = ""  # see `Edge.branch`


_PLAIN = Context()


@dataclass(slots=True, eq=False)
class Node:
    """What differs in a pair of schemas themselves, and what lies below them."""

    old: Schema
    new: Schema
    context: Context = _PLAIN
    findings: list[Finding] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)


_NO_DIFFERENCE = Node({}, {})


class Finder:
    """Compares the schemas of two versions, for one role."""

    def __init__(self, versions: Versions, same: SchemaEquality) -> None:
        self.versions = versions
        self._same = same
        self._nodes: dict[tuple[Key, Key, Context], Node] = {}
        self._below: dict[Node, list[tuple[Edge, Node]]] = {}
        self._effects: dict[Node, int] = {}

    def node(self, old: Schema, new: Schema, context: Context = _PLAIN) -> Node:
        if self._same(old, new):
            return _NO_DIFFERENCE
        key = self.versions.old.key(old), self.versions.new.key(new), context
        if key not in self._nodes:
            self._nodes[key] = self._compare(old, new, context)
        return self._nodes[key]

    def _compare(self, old: Schema, new: Schema, context: Context) -> Node:
        if context.text:
            plain = self.node(old, new, Context(branch=context.branch))
            retyped = retyped_as_text(old, new, self.versions)
            return Node(old, new, context, [retyped] if retyped else plain.findings, plain.edges)
        node = Node(old, new, context)
        # A field that one branch lacks may live on in another, so it was not renamed.
        renaming = not context.branch
        for found in differences((old, new), self.versions, self._same, self._coverage, renaming):
            if isinstance(found, Edge):
                node.edges += [] if self._same(found.old, found.new) else [found]
            elif context.branch:
                node.findings.append(_in_branch(found, context.branch))
            else:
                node.findings.append(found)
        return node

    def below(self, node: Node) -> list[tuple[Edge, Node]]:
        if node not in self._below:
            self._below[node] = [
                (edge, self.node(edge.old, edge.new, self._context(node.context, edge)))
                for edge in node.edges
            ]
        return self._below[node]

    def _context(self, above: Context, edge: Edge) -> Context:
        text, branch = above
        if text and edge.field:
            text = "field" if text == "whole" or edge.field == (ITEMS,) else ""
        # A component that both versions refer to is the same edit wherever it is used.
        if branch and not self._components(edge.old, 0).isdisjoint(self._components(edge.new, 1)):
            branch = ""
        return Context(text, edge.branch or branch)

    def _components(self, schema: Schema, side: int) -> set[str]:
        version = self.versions.new if side else self.versions.old
        return {part["$ref"] for part in (schema, *schema.get("allOf", ())) if "$ref" in part} | {
            branch.reference for branch in version.branches(schema) if branch.options
        } - {""}

    def listed(self, node: Node) -> list[tuple[Finding, str]]:
        """The node's findings to report, each with its kind."""
        kinds = ((finding, self._kind_of(finding)) for finding in node.findings if finding.listed)
        return [(finding, kind) for finding, kind in kinds if kind]

    def _kind_of(self, finding: Finding) -> str | None:
        """The finding's kind, or None if it depends on parts that turn out not to differ."""
        if not finding.parts:
            return finding.kind
        effect = 0
        for part in finding.parts:
            effect |= _passed_on(self._effect(self.node(part.old, part.new)), part)
        if not effect:
            return None
        narrows, widens = bool(effect & _NARROWS), bool(effect & _WIDENS)
        return finding.kind if finding.kind in RULES else direction(finding.kind, narrows, widens)

    def _effect(self, root: Node) -> int:
        """What anything at or below `root` may do to it. Each node is settled once."""
        effects = self._effects
        users: dict[Node, list[tuple[Node, Part | None]]] = defaultdict(list)
        pending = [] if root in effects else [root]
        effects.setdefault(root, 0)
        while pending:
            node = pending.pop()
            children: list[tuple[Node, Part | None]] = [(n, None) for _, n in self.below(node)]
            for finding in node.findings:
                children += [(self.node(part.old, part.new), part) for part in finding.parts]
                effects[node] |= 0 if finding.parts else _effect_of(finding.kind)
            for child, part in children:
                users[child].append((node, part))
                if child not in effects:
                    effects[child] = 0
                    pending.append(child)
        pending = list(users)
        while pending:
            child = pending.pop()
            for user, part in users.get(child, ()):
                if _passed_on(effects[child], part) & ~effects[user]:
                    effects[user] |= _passed_on(effects[child], part)
                    pending.append(user)
        return effects[root]

    def _coverage(self, old: Schema, new: Schema) -> tuple[bool, bool]:
        node = self.node(old, new)
        effect = _NARROWS | _WIDENS if node.edges else 0
        for finding in node.findings:
            effect |= _NARROWS | _WIDENS if finding.parts else _effect_of(finding.kind)
        return not effect & _NARROWS, not effect & _WIDENS


def _in_branch(finding: Finding, branch: str) -> Finding:
    detail = f"{finding.detail}, in {branch}" if finding.detail else f"in {branch}"
    values = None if finding.values is None else (finding.values, branch)
    return replace(finding, detail=detail, values=values)


def _effect_of(kind: str) -> int:
    if kind.startswith(_COSMETIC):
        return 0
    rule = RULES[kind]
    # Declaring a property passes as safe, since consumers do not send what was undeclared. But
    # a condition looks at every property, including those that the object beside it declares.
    if kind in ("optional-property-added", "optional-property-revealed"):
        return _NARROWS | _DECLARES
    return _NARROWS * (rule.request != "safe") | _WIDENS * (rule.response != "safe")


def _passed_on(effect: int, part: Part | None) -> int:
    """What a part with this effect does to the schema that holds it."""
    match part.follows if part else "monotone":
        case "either":
            return _NARROWS | _WIDENS if effect else 0
        case "widening":
            return _NARROWS if effect & _WIDENS else 0
        case "narrowing":
            return _WIDENS if effect & _NARROWS else 0
        case "declaring":
            return _NARROWS if effect & _DECLARES else 0
    return effect
