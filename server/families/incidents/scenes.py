"""Encode an incident's scenes. The consumers are most of each, so they are encoded only once."""

from collections.abc import Mapping
from functools import cache, lru_cache

from pydantic_core import to_json

from ...core.phase import EMPTY_SCENE
from ...service_graph.incident import Incident

_EMPTY = {name: to_json(value) for name, value in EMPTY_SCENE.items()}


@cache
def _briefed(briefing: str) -> Mapping[str, bytes]:
    return {**_EMPTY, "task_description": to_json(briefing)}


class Scenes:
    """Each method gives what `encode_scene` would for that phase."""

    def __init__(self, incident: Incident) -> None:
        graph = incident.shown_graph()
        self._consumers = {each["name"]: to_json(each) for each in graph.pop("consumers")}
        self._violation = graph["violation"]
        self._constraints = [constraint.text for constraint in incident.constraints]
        members = {name: to_json(value) for name, value in graph.items()}
        members["consumers"] = b"[%b]" % b",".join(self._consumers.values())
        self._graph = _object(members)

    def tracing(self, briefing: str) -> bytes:
        return _object({**_briefed(briefing), "service_graph": self._graph})

    def fixing(self, briefing: str) -> bytes:
        return _object(
            {
                **_briefed(briefing),
                "service_graph": self._graph,
                "detected_violation": to_json(self._violation),
                "consumer_specs": _object(self._consumers),
                "constraints": to_json(self._constraints),
            }
        )


def _object(members: Mapping[str, bytes]) -> bytes:
    """A JSON object of values that are already encoded."""
    pieces = [piece for name, value in members.items() for piece in (b",", _key(name), value)]
    return b"".join([b"{", *pieces[1:], b"}"])


@lru_cache(maxsize=4096)
def _key(name: str) -> bytes:
    return to_json(name) + b":"
