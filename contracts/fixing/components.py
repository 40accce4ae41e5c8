"""Copying a part of the base into the revision, with the components that it refers to."""

from dataclasses import dataclass, field

from ..model import Json
from .nodes import Node, at, copied, keys_of, made, reference_to

_SUFFIX = "Previous"  # of the copy of a component that the revision has changed
_Keys = tuple[str, ...]


@dataclass(slots=True)
class Copier:
    base: Node
    revision: Node  # is given the components that it lacks
    exact: bool  # it is also given a copy of each component that it has changed
    _names: dict[_Keys, str] = field(default_factory=dict)  # in the revision

    def copy(self, node: Json) -> Json:
        return copied(node, self._target)

    def name_of(self, component: _Keys) -> str:
        """The name under which the revision has one of the base's components."""
        if component not in self._names:
            section, name = made(self.revision, component[:-1]), component[-1]
            if name not in section or (self.exact and self._differs(component)):
                while name in section:
                    name += _SUFFIX
                self._names[component], section[name] = name, {}  # first, as it may refer to itself
                section[name] = self.copy(at(self.base, component))
            self._names[component] = name
        return self._names[component]

    def _target(self, reference: str) -> Json:
        keys = keys_of(reference)
        if not keys or (node := at(self.base, keys)) is None:
            return reference
        if (component := _component(keys)) is None:
            return self.copy(node)
        return reference_to([*component[:-1], self.name_of(component), *keys[len(component) :]])

    def _differs(self, component: _Keys) -> bool:
        """Whether the revision has changed the component, or one that it leads to."""
        reached, seen = [component], {component}

        def note(reference: str) -> str:
            if (found := _component(keys_of(reference))) and found not in seen:
                seen.add(found)
                reached.append(found)
            return reference

        return any(copied(at(self.base, keys), note) != at(self.revision, keys) for keys in reached)


def _component(keys: list[str]) -> _Keys | None:
    """The keys of the component in which a place lies."""
    if keys[:1] == ["components"] and len(keys) > 2:
        return tuple(keys[:3])
    is_swaggers = len(keys) > 1 and keys[0] in ("definitions", "parameters", "responses")
    return tuple(keys[:2]) if is_swaggers else None
