"""Run by an interpreter that has the first release, to say what each of its episodes held.

It reads a request a line, `{"options", "steps": [{"action", "grade"?}]}`, and answers each with a
line. It uses that release's modules by their old names, and nothing of this one.
"""

import hashlib
import json
import sys
from dataclasses import asdict
from importlib import import_module
from typing import Any


def _old(name: str) -> Any:
    return import_module(f"api_contract_validator.{name}")


def _scenario(episode: Any) -> dict[str, Any]:
    phase = episode.phases[-1]
    scene = json.loads(phase.scene)
    if phase.name == "debugging":
        return {"project": episode.options.task_name}
    if phase.name == "detection":
        shown = {key: scene[key] for key in ("api_spec", "payload")}
        return {**shown, "hint_order": phase.puzzle.candidates()}
    graph = {key: value for key, value in scene["service_graph"].items() if key != "violation"}
    ruled_out = _old("server.service_graph.constraints").ruled_out
    rules = [{"text": text, "forbids": list(ruled_out([text]))} for text in scene["constraints"]]
    return {"service_graph": graph, "constraints": rules}


def _play(episode: Any, step: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """A stored episode has each verdict. A transcript has none, so its diffs are graded again."""
    move = _old("server.actions").read_action(step["action"])
    grade = step["grade"] if "grade" in step else _old("server.referee").grade(episode, move)
    if isinstance(grade, dict):
        grade = _old("debugging.grader").Verdict(**grade)
    after = episode.after(move, grade)
    signals: dict[str, float] = {}
    for signal in after.signals:
        signals[signal.name] = round(signals.get(signal.name, 0) + signal.value, 12)
    return after, {
        "reward": after.reward,
        "signals": signals,
        "feedback": after.feedback,
        "error": after.error,
        "phase": after.phase.name,
        "done": after.done,
        "results": [] if grade is None else [grade if isinstance(grade, str) else asdict(grade)],
    }


def _answer(request: dict[str, Any]) -> dict[str, Any]:
    library = _old("server.library").configured_library()
    episode = _old("server.catalogue").start(request["options"], library)
    scenes = b"".join(phase.scene for phase in episode.phases)
    scenario, outcomes = _scenario(episode), []
    for step in request["steps"]:
        episode, outcome = _play(episode, step)
        outcomes.append(outcome)
    digest = hashlib.sha1(scenes, usedforsecurity=False).hexdigest()
    return {"scenario": scenario, "scene_digest": digest, "outcomes": outcomes}


def main() -> None:
    print(json.dumps({"scenario_version": _old("server.options").SCENARIO_VERSION}), flush=True)
    for line in sys.stdin:
        try:
            answer = _answer(json.loads(line))
        except Exception as error:  # It concerns this episode alone.
            answer = {"error": f"{type(error).__name__}: {error}"}
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
