"""What ten times the fields, or the consumers, costs: a reset and the oracle's steps, in process.

The target is at most twelve times the time. Scenarios this large would not fit a prompt, so the
generators' size limits are lifted here.
"""

import json
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from unittest import mock

from api_contract_validator.agents.oracle import oracle_plan
from api_contract_validator.server import catalogue, referee
from api_contract_validator.server.core.episode import Episode, begin
from api_contract_validator.server.core.options import ResetOptions
from api_contract_validator.server.domains.business import domain_material
from api_contract_validator.server.domains.domain_files import domains
from api_contract_validator.server.domains.library import read_library
from api_contract_validator.server.domains.templates import Material, Template
from api_contract_validator.server.families import incidents
from api_contract_validator.server.service_graph import generator
from api_contract_validator.server.service_graph.layouts import even_cascade
from api_contract_validator.server.spec_generator import payloads, versions

TARGET = 12
SEEDS = range(2, 14)
ROUNDS = 3


def widened(body: Template | None, times: int) -> Template | None:
    if body is None:
        return None
    copies = (
        replace(child, name=f"{child.name}_{n}", aka=f"{child.aka}_{n}")
        for n in range(times)
        for child in body.children
    )
    return replace(body, children=tuple(copies))


def material(times: int) -> Material:
    plain = domain_material(domains("train")[0])
    service = plain.services[0]
    endpoints = tuple(
        replace(e, request=widened(e.request, times), response=widened(e.response, times))
        for e in service.endpoints
    )
    writers = {f"{name}{n}": text for n in range(10) for name, text in service.writers.items()}
    return replace(plain, services=(replace(service, endpoints=endpoints, writers=writers),))


@contextmanager
def resized(limit: tuple[object, str], owner: object, name: str, level: object) -> Iterator[None]:
    levels = getattr(owner, name)
    object.__setattr__(owner, name, (level,) * 5)
    try:
        with mock.patch.object(*limit, 10**9):
            yield
    finally:
        object.__setattr__(owner, name, levels)


def payload_fields(times: int) -> float:
    level = payloads.NESTED_OBJECTS.levels[2]
    larger = replace(level, faults=level.faults * times, fields=level.fields * times)
    with resized((payloads, "_MAX_BYTES"), payloads.NESTED_OBJECTS, "levels", larger):
        return seconds("validate_nested_objects", material(times))


def version_fields(times: int) -> float:
    level = versions.LEVELS[2]
    size = level.size._replace(side=level.size.side * times, body=level.size.body * times)
    larger = replace(level, faults=level.faults * times, edits=level.edits * times, size=size)
    with resized((versions, "_MAX_BYTES"), versions, "LEVELS", larger):
        return seconds("detect_breaking_changes", material(times))


def consumers(times: int) -> float:
    sizes = (times,) * 3
    layout = even_cascade(sizes)
    level = replace(generator.LEVELS[2], most_affected=sum(sizes), cascade=layout, hops=(0,))
    with resized((incidents, "_MAX_GRAPH_BYTES"), generator, "LEVELS", level):
        return seconds("multi_service_cascade_fix", material(1))


def seconds(task: str, source: Material) -> float:
    """The least CPU time that an episode took, on average, in any round."""

    def start(seed: int) -> Episode:
        options = ResetOptions(task_name=task, seed=seed)
        unhurried = replace(catalogue.tasks()[task], steps=10_000)
        return begin(unhurried, options, unhurried.build(options, source))

    scripts = {seed: list(oracle_actions(start(seed))) for seed in SEEDS}
    rounds = []
    for _ in range(ROUNDS):
        began = time.process_time()
        for seed, actions in scripts.items():
            episode = start(seed)
            for action in actions:
                episode = referee.play(episode, action)
            assert episode.perfect
        rounds.append((time.process_time() - began) / len(SEEDS))
    return min(rounds)


def oracle_actions(episode: Episode) -> Iterator[dict[str, object]]:
    while not episode.done:
        for action in oracle_plan(episode.observation()):
            episode = referee.play(episode, action)
            yield action


def enum_values(scale: int) -> float:
    """Seconds to load a user's document, and to find out which tasks it supports."""
    values = {"type": "string", "enum": [f"code_{n}" for n in range(1000 * scale)]}
    fields = {f"count_{n}": {"type": "integer", "minimum": 0, "maximum": 9} for n in range(20)}
    schema = {"type": "object", "properties": {"code": values, **fields}}
    body = {"content": {"application/json": {"schema": schema}}}
    item = {"post": {"requestBody": body, "responses": {"200": {"description": "OK", **body}}}}
    rounds = []
    with tempfile.TemporaryDirectory() as folder:
        document = {"openapi": "3.1.0", "paths": {"/a": item, "/b": item}}
        Path(folder, "codes.json").write_text(json.dumps(document))
        for _ in range(3):
            began = time.process_time()
            assert catalogue.supported_difficulties(read_library(Path(folder)).documents["codes"])
            rounds.append(time.process_time() - began)
    return min(rounds)


def main() -> None:
    cases: dict[str, Callable[[int], float]] = {
        "Fields, faults and steps of `validate_nested_objects`": payload_fields,
        "Fields of `detect_breaking_changes`": version_fields,
        "Consumers of `multi_service_cascade_fix`": consumers,
        "Values of an enum in a document of your own": enum_values,
    }
    print(f"| Ten times the | Before, ms | After, ms | Ratio | At most {TARGET} |")
    print("| --- | --- | --- | --- | --- |")
    for name, measure in cases.items():
        small, large = measure(1), measure(10)
        met = "met" if large <= TARGET * small else "missed"
        print(f"| {name} | {small * 1e3:.1f} | {large * 1e3:.1f} | {large / small:.1f} | {met} |")


if __name__ == "__main__":
    main()
