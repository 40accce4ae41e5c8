"""Which roots of the graph lead to which edited nodes, and by what shortest way."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from ..paths import FieldPath
from .changes import Edge, Route
from .nodes import Finder, Node

_MAX_ROUTE = 64  # edges along which a whole witness is built


class Tree:
    """The shortest ways from one node, along the edges or against them."""

    def __init__(
        self, start: Node, links: Callable[[Node], Iterable[tuple[Edge, Node]]], downward: bool
    ) -> None:
        self._downward = downward
        self._fields: dict[Node, FieldPath] = {start: ()}
        # For each node: the edge by which it was found, and the node at that edge's other end.
        self._steps: dict[Node, tuple[Edge, Node] | None] = {start: None}
        self.nodes = [start]
        steps = self._steps
        for node in self.nodes:
            for edge, other in links(node):
                if other not in steps:
                    steps[other] = edge, node
                    self.nodes.append(other)

    def field(self, end: Node) -> FieldPath:
        edges, node = [], end
        while node not in self._fields and (step := self._steps[node]):
            edges.append(step[0])
            node = step[1]
        if self._downward:
            found = self._fields[node] + tuple(s for edge in edges[::-1] for s in edge.field)
        else:
            found = tuple(s for edge in edges for s in edge.field) + self._fields[node]
        self._fields[end] = found
        return found

    def route(self, end: Node) -> Route:
        edges: list[Edge] = []
        node = end
        while step := self._steps[node]:
            if len(edges) == _MAX_ROUTE:
                return Route(None, self.field(end))
            edges.append(step[0])
            node = step[1]
        return Route(tuple(edges[::-1] if self._downward else edges), self.field(end))


def explore(roots: Iterable[Node], finder: Finder) -> list[Node]:
    """Every node at or below the roots, the shallowest first."""
    nodes = list(dict.fromkeys(roots))
    seen = set(nodes)
    for node in nodes:
        for _, child in finder.below(node):
            if child not in seen:
                seen.add(child)
                nodes.append(child)
    return nodes


def ways(
    roots: Sequence[Node], edited: Sequence[Node], nodes: Iterable[Node], finder: Finder
) -> Iterator[tuple[Node, Node, Tree, Node]]:
    """Each root with each edited node below it, a tree that joins them, and that tree's far end.

    One search is made from each root or from each edited node, whichever are fewer.
    """
    if len(roots) <= len(edited):
        wanted = set(edited)
        for root in roots:
            tree = Tree(root, finder.below, downward=True)
            yield from ((root, node, tree, node) for node in tree.nodes if node in wanted)
        return
    above: dict[Node, list[tuple[Edge, Node]]] = defaultdict(list)
    for node in nodes:
        for edge, child in finder.below(node):
            above[child].append((edge, node))
    wanted = set(roots)
    for node in edited:
        tree = Tree(node, above.__getitem__, downward=False)
        yield from ((root, node, tree, root) for root in tree.nodes if root in wanted)
