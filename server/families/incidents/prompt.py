"""An incident as a prompt shows it: JSON, or at difficulty 1 a short outline."""

from collections.abc import Iterator, Mapping

from ....contracts.model import Json
from ...core.family import Observation
from ..outline import compact, outline_versions, read_words


def render_tracing(observation: Observation) -> str:
    return _render(observation, for_fix=False)


def render_fixing(observation: Observation) -> str:
    facts = "".join(f"\n- {fact}" for fact in observation["constraints"])
    return f"{_render(observation, for_fix=True)}\nConstraints:{facts or ' none'}"


def found(observation: Observation) -> list[str]:
    return list(observation["consumers_traced"])


def fix_status(observation: Observation) -> list[str]:
    reasons = observation["fix_validation_results"].get("failure_reasons", {})
    return [f"{name} fails. {reason}" for name, reason in reasons.items()]


def _render(observation: Observation, *, for_fix: bool) -> str:
    graph = observation["service_graph"]
    if observation["difficulty"] == 1:
        return outline_graph(graph, for_fix=for_fix)
    # `fields_consumed` repeats the excerpt, and tracing has no use for pins and freezes.
    unsaid = {"fields_consumed", *(() if for_fix else ("pinned_version", "can_redeploy"))}
    consumers = ({k: v for k, v in c.items() if k not in unsaid} for c in graph["consumers"])
    lines = [f"{key}: {compact(value)}" for key, value in graph.items() if key != "consumers"]
    return "\n".join(["service_graph:", *lines, "consumers:", *map(compact, consumers)])


def outline_graph(graph: Mapping[str, Json], *, for_fix: bool) -> str:
    v1, v2 = graph["producer_spec_v1"], graph["producer_spec_v2"]
    lines = [outline_versions(v1, v2)]
    if for_fix:
        lines.append(f"Versions: {v1['info']['version']}, {v2['info']['version']}")
        for change in (graph["violation"], *graph["violation"]["others"]):
            renamed = f", renamed to {change['to']}" if "to" in change else ""
            lines.append(f"Changed: {change['field_path']}{renamed}")
    lines.append("Consumers:")
    for consumer in graph["consumers"]:
        (call,) = consumer["spec_excerpt"]["calls"]
        parts = list(_call(call))
        if for_fix:
            parts.append(f"pins {consumer['pinned_version'] or 'nothing'}")
            parts.append("can redeploy" if consumer["can_redeploy"] else "cannot redeploy")
        lines.append(f"{consumer['name']}: {'; '.join(parts)}")
    return "\n".join(lines)


def _call(call: Mapping[str, Json]) -> Iterator[str]:
    if call.get("optional"):
        yield "optional call"
    if "reads" not in call:
        yield f"sends {compact(call.get('sends'))}"
    for name, read in call.get("reads", {}).items():
        fallback = f" or else {read['fallback']}" if "fallback" in read else ""
        yield f"reads {name}{'?' if read.get('optional') else ''}{fallback} as {read_words(read)}"
    if "known_fields" in call:
        unread = [name for name in call["known_fields"] if name not in call.get("reads", {})]
        yield f"rejects other fields except {', '.join(unread)}"
