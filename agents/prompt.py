"""The one prompt renderer, shared by evaluation and training."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..contracts.model import Json
from .outline import compact, outline_graph, outline_payload, outline_versions

Observation = Mapping[str, Json]
Message = dict[str, str]

REPLY_FORMAT = "End your reply with exactly one JSON action."

# A diff, or a reply that did not parse, would swamp the history.
_MAX_ACTION_LENGTH = 400
_MAX_HISTORY = 40


@dataclass(frozen=True, slots=True)
class Exchange:
    """An earlier step of the episode."""

    action: Mapping[str, Json]
    feedback: str


def render_prompt(
    observation: Observation, history: Sequence[Exchange] = (), *, instructions: bool = True
) -> list[Message]:
    """Chat messages that ask for the next action.

    What stays the same all through a phase comes first, so that a server can cache the prefix.
    A model that was tuned on the task can do without the instructions.
    """
    lines = [render_scenario(observation), *_progress(observation, history)]
    user = {"role": "user", "content": "\n".join(lines)}
    if not instructions:
        return [user]
    return [
        {"role": "system", "content": f"{observation['task_description']}\n{REPLY_FORMAT}"},
        user,
    ]


def render_scenario(observation: Observation) -> str:
    """The problem itself: JSON, or at difficulty 1 a short outline."""
    brief = observation["difficulty"] == 1
    match observation["phase"]:
        case "detection":
            return _detection(observation["api_spec"], observation["payload"], brief)
        case "tracing":
            return _graph(observation["service_graph"], brief, for_fix=False)
        case "fix_proposal":
            facts = "".join(f"\n- {fact}" for fact in observation["constraints"]) or " none"
            return (
                f"{_graph(observation['service_graph'], brief, for_fix=True)}\nConstraints:{facts}"
            )
        case _:
            files = observation["files"].items()
            return "\n".join(f"{path}\n```python\n{text}```" for path, text in files)


def _detection(spec: Mapping[str, Json], payload: Json, brief: bool) -> str:
    if "v1" in spec:
        if brief:
            return outline_versions(spec["v1"], spec["v2"])
        return f"v1: {compact(spec['v1'])}\nv2: {compact(spec['v2'])}"
    if brief:
        return outline_payload(spec, payload)
    return f"api_spec: {compact(spec)}\npayload: {compact(payload)}"


def _graph(graph: Mapping[str, Json], brief: bool, *, for_fix: bool) -> str:
    if brief:
        return outline_graph(graph, for_fix=for_fix)
    # `fields_consumed` repeats the excerpt, and tracing has no use for pins and freezes.
    unsaid = {"fields_consumed", *(() if for_fix else ("pinned_version", "can_redeploy"))}
    consumers = ({k: v for k, v in c.items() if k not in unsaid} for c in graph["consumers"])
    lines = [f"{key}: {compact(value)}" for key, value in graph.items() if key != "consumers"]
    return "\n".join([*lines, "consumers:", *map(compact, consumers)])


def _progress(observation: Observation, history: Sequence[Exchange]) -> list[str]:
    lines = [
        f"You sent {compact(exchange.action)[:_MAX_ACTION_LENGTH]} -> {exchange.feedback}"
        for exchange in history[-_MAX_HISTORY:]
    ]
    if not history:
        found = [entry["field_path"] for entry in observation["violations_found"]]
        if done := found or observation["consumers_traced"]:
            lines.append(f"Found so far: {', '.join(done)}")
        if observation["feedback"]:
            lines.append(f"Feedback: {observation['feedback']}")
    reasons = observation["fix_validation_results"].get("failure_reasons", {})
    lines += [f"{name} fails. {reason}" for name, reason in reasons.items()]
    if output := observation["test_results"].get("output"):
        lines.append(f"Test output:\n{output}")
    if observation["phase"] == "detection":
        lines.append(f"violations_remaining: {observation['violations_remaining']}")
    steps_left = observation["max_steps"] - observation["step_count"]
    return [*lines, f"Phase: {observation['phase']}. Steps left: {steps_left}"]
