"""The one prompt renderer, shared by evaluation and training."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..contracts.model import Json
from ..server.outline import compact, outline

Observation = Mapping[str, Json]
Message = dict[str, str]

REPLY_FORMAT = "End your reply with exactly one JSON action."
_OUTLINE_NOTE = "This scenario is small, so it is shown as an outline and not as those JSON fields."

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
    outlined = observation["difficulty"] == 1 and observation["phase"] != "debugging"
    briefing = [observation["task_description"], *[_OUTLINE_NOTE] * outlined, REPLY_FORMAT]
    return [{"role": "system", "content": "\n".join(briefing)}, user]


def render_scenario(observation: Observation) -> str:
    """The problem itself: JSON, or at difficulty 1 a short outline."""
    phase = observation["phase"]
    if phase == "debugging":
        files = observation["files"].items()
        return "\n".join(f"{path}\n```python\n{text}```" for path, text in files)
    if observation["difficulty"] == 1:
        text = outline(phase, observation)
    elif phase == "detection":
        text = _detection(observation["api_spec"], observation["payload"])
    else:
        text = _graph(observation["service_graph"], for_fix=phase == "fix_proposal")
    if phase == "fix_proposal":
        facts = "".join(f"\n- {fact}" for fact in observation["constraints"])
        text += f"\nConstraints:{facts or ' none'}"
    return text


def _detection(spec: Mapping[str, Json], payload: Json) -> str:
    if "v1" in spec:
        return f"v1: {compact(spec['v1'])}\nv2: {compact(spec['v2'])}"
    return f"api_spec: {compact(spec)}\npayload: {compact(payload)}"


def _graph(graph: Mapping[str, Json], *, for_fix: bool) -> str:
    # `fields_consumed` repeats the excerpt, and tracing has no use for pins and freezes.
    unsaid = {"fields_consumed", *(() if for_fix else ("pinned_version", "can_redeploy"))}
    consumers = ({k: v for k, v in c.items() if k not in unsaid} for c in graph["consumers"])
    lines = [f"{key}: {compact(value)}" for key, value in graph.items() if key != "consumers"]
    return "\n".join(["service_graph:", *lines, "consumers:", *map(compact, consumers)])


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
