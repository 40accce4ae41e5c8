"""The environment as tools, for TRL's `environment_factory`: a model plays whole episodes.

TRL makes a tool of every public method but `reset` and `get_reward`, and shows the model their
docstrings. Those methods are made from the registry's actions, one for each.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from inspect import Parameter, Signature, cleandoc
from itertools import islice
from typing import Any

from ..actions import KEYWORD_MOVES, Move, graded_keys
from ..agents.errors import EnvironmentFailure
from ..agents.evaluation.records import signals_of
from ..agents.evaluation.sessions import LocalSession, Session
from ..agents.oracle import DONE
from ..agents.prompt import Observation, render_scenario
from ..server import catalogue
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


def _tool(name: str, move: type[Move], fixed: Mapping[str, Any]) -> Callable[..., str]:
    """A method with the signature and the Google-style docstring from which TRL makes a tool."""
    fields = {key: move.model_fields[key] for key in graded_keys(move)}
    parameters = [Parameter("self", Parameter.POSITIONAL_OR_KEYWORD)]
    parameters += [
        Parameter(key, Parameter.POSITIONAL_OR_KEYWORD, annotation=field.annotation)
        for key, field in fields.items()
    ]
    signature = Signature(parameters, return_annotation=str)

    def method(*arguments: Any, **keywords: Any) -> str:
        given = signature.bind(*arguments, **keywords).arguments
        tools: ContractTools = given.pop("self")
        return tools._play({**fixed, **given})

    described = "".join(f"\n    {key}: {field.description}." for key, field in fields.items())
    method.__name__ = method.__qualname__ = name
    method.__doc__ = cleandoc(move.__doc__ or name) + (f"\n\nArgs:{described}" if fields else "")
    method.__annotations__ = {key: field.annotation for key, field in fields.items()}
    method.__annotations__["return"] = str
    method.__signature__ = signature  # type: ignore[attr-defined]
    return method


def _add_tools() -> None:
    for move in catalogue.registry().moves:
        name = move.action_types[0]
        setattr(ContractTools, name, _tool(name, move, {"action_type": name}))
    for word, meant in KEYWORD_MOVES.items():
        setattr(ContractTools, word.lower(), _tool(word.lower(), type(meant), {"field_path": word}))


_add_tools()


def _briefing(observation: Observation) -> str:
    return f"{observation['task_description']}\n\n{render_scenario(observation)}"


def _news(before: Observation, after: Observation) -> list[str]:
    lines = [after["feedback"]]
    if after["phase"] != before["phase"]:
        lines.append(_briefing(after))
    lines += catalogue.rules_of(after).status(after)
    if after["done"]:
        return [*lines, "The episode has ended."]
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
