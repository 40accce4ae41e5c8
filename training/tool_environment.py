"""The environment as tools, for TRL's `environment_factory`: a model plays whole episodes.

TRL makes a tool of every public method but `reset` and `get_reward`, and shows the model their
docstrings.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from itertools import islice
from typing import Any

from ..agents.errors import EnvironmentFailure
from ..agents.oracle import DONE
from ..agents.prompt import Observation, render_scenario
from ..agents.records import signals_of
from ..agents.sessions import LocalSession, Session
from ..server.rubric import tidy
from .reward import Form, LogMetric, Outcome, is_unfinished, rank_and_log
from .settings import Settings
from .states import problems

SYSTEM_PROMPT = (
    "Play the episode with the tools, one call at a time. Each JSON action that the task describes "
    "is the tool of that name, and DONE and HINT are the tools `done` and `hint`."
)


class ContractTools:
    """One rollout's episode. Without a session it plays in this process."""

    def __init__(self, session: Session | None = None) -> None:
        self._session = session or LocalSession()
        self._seen: list[Observation] = []
        self._calls = 0
        self._failure: EnvironmentFailure | None = None

    def reset(
        self, task_name: str, seed: int, difficulty: int = 3, split: str = "train", **_: Any
    ) -> str:
        """The seed comes from the dataset's row, so that a group shares one problem."""
        options = {"task_name": task_name, "seed": seed, "difficulty": difficulty, "split": split}
        self._seen, self._calls, self._failure = [self._session.reset(options)], 0, None
        return _briefing(self._seen[0])

    def get_reward(self) -> float:
        """The episode's return. One that the model left open is ended with DONE."""
        return self.outcome.total

    @property
    def outcome(self) -> Outcome:
        if self._failure:
            raise self._failure
        while not self._seen[-1]["done"]:
            self._seen.append(self._session.step(DONE))
        first, *steps = self._seen
        return Outcome(
            total=tidy(sum(step["reward"] for step in steps)),
            form=Form.UNDERSTOOD if self._calls else Form.UNPARSED,
            signals=signals_of(steps),
            gave_up=len(steps) == 1 and not steps[0]["perfect"] and is_unfinished(first),
        )

    def report_violation(self, field_path: str, violation_type: str) -> str:
        """Report one violation, in the detection phase.

        Args:
            field_path: Where the violation is.
            violation_type: One of the types that the task lists.
        """
        return self._play({"field_path": field_path, "violation_type": violation_type})

    def hint(self) -> str:
        """Buy a clue to where a violation is, in the detection phase."""
        return self._play({"field_path": "HINT"})

    def trace_impact(self, affected_services: list[str]) -> str:
        """Flag consumers as broken, in the tracing phase. A flag cannot be taken back.

        Args:
            affected_services: The consumers' names.
        """
        return self._play({"action_type": "trace_impact", "affected_services": affected_services})

    def propose_fix(self, fix_strategy: str, spec_patch: dict[str, Any]) -> str:
        """Propose a migration, in the fix phase.

        Args:
            fix_strategy: One of the strategies that the task lists.
            spec_patch: The strategy's details, as the task lays them out.
        """
        fields = {"fix_strategy": fix_strategy, "spec_patch": spec_patch}
        return self._play({"action_type": "propose_fix", **fields})

    def run_tests(self, patch: str) -> str:
        """Try a diff against the public tests, in a debugging task.

        Args:
            patch: A unified diff against the original files.
        """
        return self._play({"action_type": "run_tests", "patch": patch})

    def submit_patch(self, patch: str) -> str:
        """Submit a diff for grading, in a debugging task.

        Args:
            patch: A unified diff against the original files.
        """
        return self._play({"action_type": "submit_patch", "patch": patch})

    def done(self) -> str:
        """End the current phase."""
        return self._play(DONE)

    def _play(self, action: Mapping[str, Any]) -> str:
        before = self._seen[-1]
        if before["done"] or self._failure:
            return "The episode has ended. Call no more tools."
        try:
            after = self._session.step(action)
        except EnvironmentFailure as failure:
            # TRL shows a tool's exception to the model and goes on, so `outcome` raises it again.
            self._failure = failure
            raise
        self._seen.append(after)
        self._calls += 1
        return "\n".join(_news(before, after))


def _briefing(observation: Observation) -> str:
    return f"{observation['task_description']}\n\n{render_scenario(observation)}"


def _news(before: Observation, after: Observation) -> list[str]:
    lines = [after["feedback"]]
    reasons = after["fix_validation_results"].get("failure_reasons", {})
    lines += [f"{name} fails. {reason}" for name, reason in reasons.items()]
    if output := after["test_results"].get("output"):
        lines.append(output)
    if after["done"]:
        return [*lines, "The episode has ended."]
    if after["phase"] != before["phase"]:
        lines.append(_briefing(after))
    if after["phase"] == "detection":
        lines.append(f"violations_remaining: {after['violations_remaining']}")
    return [*lines, f"Steps left: {after['max_steps'] - after['step_count']}"]


def tool_rows(settings: Settings) -> list[dict[str, Any]]:
    """TRL appends what `reset` returns to the prompt's last message."""
    prompt = [{"role": "system", "content": SYSTEM_PROMPT}, {"role": "user", "content": ""}]
    chosen = islice(problems(settings, stage=2), settings.max_steps * settings.prompts_per_step)
    return [{"prompt": prompt, **asdict(problem)} for problem in chosen]


def form_penalty(
    environments: Sequence[ContractTools],
    task_name: Sequence[str],
    seed: Sequence[int],
    log_metric: LogMetric,
    **_: Any,
) -> list[float]:
    """Added to `get_reward`, it puts a rollout that called no tool below every one that did."""
    outcomes = [environment.outcome for environment in environments]
    ranked = rank_and_log(list(zip(task_name, seed, strict=True)), outcomes, log_metric)
    return [reward - outcome.total for reward, outcome in zip(ranked, outcomes, strict=True)]
