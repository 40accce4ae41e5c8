"""A detection scenario as a prompt shows it: JSON, or at difficulty 1 a short outline."""

from ....contracts.openapi.normalise import normalise
from ....contracts.openapi.payloads import payload_schema
from ....contracts.schema.rules import RULES_KEY
from ...core.family import Observation
from ..outline import body_lines, compact, outline_versions


def render_payload(observation: Observation) -> str:
    if observation["difficulty"] > 1:
        return _as_json(observation)
    api = normalise(observation["api_spec"])
    lines = body_lines(payload_schema(api)[1], api.definitions)
    return "\n".join(["Schema (? is optional):", *lines, _payload_line(observation)])


def render_rules(observation: Observation) -> str:
    if observation["difficulty"] > 1:
        return _as_json(observation)
    _, schema = payload_schema(normalise(observation["api_spec"]))
    lines = (f"{rule['field']}: {rule['rule']}" for rule in schema[RULES_KEY])
    return "\n".join(["Rules:", *lines, _payload_line(observation)])


def render_versions(observation: Observation) -> str:
    v1, v2 = observation["api_spec"]["v1"], observation["api_spec"]["v2"]
    if observation["difficulty"] > 1:
        return f"v1: {compact(v1)}\nv2: {compact(v2)}"
    return outline_versions(v1, v2)


def status(observation: Observation) -> list[str]:
    return [f"violations_remaining: {observation['violations_remaining']}"]


def found(observation: Observation) -> list[str]:
    return [entry["field_path"] for entry in observation["violations_found"]]


def _as_json(observation: Observation) -> str:
    spec, payload = observation["api_spec"], observation["payload"]
    return f"api_spec: {compact(spec)}\npayload: {compact(payload)}"


def _payload_line(observation: Observation) -> str:
    return f"Payload: {compact(observation['payload'])}"
