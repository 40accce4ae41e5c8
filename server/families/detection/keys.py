"""The answer key of a whole detection scenario, as the contract engine finds it."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from ....contracts.model import Json
from ....contracts.openapi.payloads import payload_violations
from ....contracts.paths import format_path
from ...spec_generator.scenario import Finding
from ...spec_generator.versions.key import breaking_key


class Key(NamedTuple):
    findings: list[Finding]
    other_names: Mapping[str, Finding]  # further paths that a careful reader could give


# From a scenario or an observation: both have `api_spec` and `payload`.
Judge = Callable[[Mapping[str, Json]], Key]


def payload_key(shown: Mapping[str, Json]) -> Key:
    violations = payload_violations(shown["api_spec"], shown["payload"])
    return Key(
        [Finding(format_path(v.path), v.violation_type, v.description) for v in violations], {}
    )


def versions_key(shown: Mapping[str, Json]) -> Key:
    return Key(*breaking_key(shown["api_spec"]))
