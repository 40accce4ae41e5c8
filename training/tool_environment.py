"""The environment as tools, for TRL's `environment_factory`: a model plays whole episodes.

TRL makes a tool of every public method but `reset` and `get_reward`, from its signature and its
docstring. Those methods are made from `server.tools`, so any registered family has them.
"""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict
from inspect import Parameter, Signature
from itertools import islice
from statistics import fmean
from types import GenericAlias
from typing import Any

from ..agents.errors import EnvironmentFailure
from ..agents.evaluation.sessions import LocalSession, Session
from ..agents.rollout import Rollout
from ..contracts.model import Json
from ..server import catalogue, tools
from ..server.core.options import DEFAULT_DIFFICULTY, Mode
from .reward import Form, LogMetric, Outcome, is_unfinished, rank_and_log
from .settings import Settings
from .states import problems

_PYTHON_TYPES = {"string": str, "integer": int, "number": float, "boolean": bool, "object": dict}


class _Episode:
    """One rollout's episode. Without a session it plays in this process."""

    _rollout: Rollout

    def __init__(self, session: Session | None = None) -> None:
        self._session = session or LocalSession()
        self._failure: EnvironmentFailure | None = None

    def reset(
        self,
        task_name: str,
        seed: int,
        difficulty: int = DEFAULT_DIFFICULTY,
        split: str = "train",
        mode: str = "guided",
        **_: Any,
    ) -> str:
        """The seed comes from the dataset's row, so that a group shares one problem."""
        options = {"task_name": task_name, "seed": seed, "difficulty": difficulty, "split": split}
        self._rollout, self._failure = Rollout({**options, "mode": mode}, self._session), None
        return tools.briefing(self._rollout.observation)

    def get_reward(self) -> float:
        """The episode's return. One that the model left open is ended with DONE."""
        return self.outcome.total

    @property
    def ended_by_model(self) -> bool:
        return bool(self._rollout.seen[len(self._rollout.history)]["done"])

    @property
    def outcome(self) -> Outcome:
        if self._failure:
            raise self._failure
        result = self._rollout.finish()
        first, *steps = self._rollout.seen
        forms = (Form.MALFORMED if s["error"] else Form.UNDERSTOOD for s in steps[: result.steps])
        return Outcome(
            total=result.reward,
            form=min(forms, default=Form.UNPARSED),
            signals=result.signals,
            gave_up=len(steps) == 1 and self._ended_with_done() and is_unfinished(first),
        )

    def _ended_with_done(self) -> bool:
        actions = [exchange.action for exchange in self._rollout.history]
        is_done = all(action.get("field_path") == "DONE" for action in actions)
        return is_done and not self._rollout.observation["perfect"]

    def _call(self, name: str, arguments: Mapping[str, Json]) -> str:
        if self._failure:
            return tools.ENDED
        try:
            return self._rollout.call(name, arguments)
        except EnvironmentFailure as failure:
            # TRL shows a tool's exception to the model and goes on, so `outcome` raises it again.
            self._failure = failure
            raise


def _method(namesakes: Sequence[tools.Tool]) -> Callable[..., str]:
    """One method for the tools of one name, which different tasks may give different arguments."""
    name, schemas = namesakes[0].name, [tool.input_schema for tool in namesakes]
    fields = {key: field for schema in schemas for key, field in schema["properties"].items()}
    required = [key for key in fields if all(key in schema["required"] for schema in schemas)]
    keys = list(dict.fromkeys([*required, *fields]))

    def method(self: _Episode, /, *arguments: Json, **keywords: Json) -> str:
        # They are not checked here, so that a faulty call costs what it costs on the server.
        return self._call(name, {**dict(zip(keys, arguments, strict=False)), **keywords})

    hints = {key: _python_type(fields[key]) for key in keys}
    parameters = [
        Parameter(
            key,
            Parameter.POSITIONAL_OR_KEYWORD,
            default=Parameter.empty if key in ("self", *required) else None,
            annotation=hints.get(key, Parameter.empty),
        )
        for key in ["self", *keys]
    ]
    summary = " Or: ".join(dict.fromkeys(tool.description for tool in namesakes))
    described = "".join(f"\n    {key}: {fields[key].get('description', key)}" for key in keys)
    method.__name__ = method.__qualname__ = name
    method.__doc__ = summary + (f"\n\nArgs:{described}" if keys else "")
    method.__annotations__ = {**hints, "return": str}
    method.__signature__ = Signature(parameters, return_annotation=str)  # type: ignore[attr-defined]
    return method


def _python_type(schema: Mapping[str, Json]) -> object:
    if schema.get("type") == "array":
        return GenericAlias(list, _python_type(schema.get("items", {})))
    return _PYTHON_TYPES.get(schema.get("type", ""), Any)


def _offering(class_name: str, offered: Iterable[tools.Tool]) -> type[_Episode]:
    by_name: dict[str, list[tools.Tool]] = {}
    for tool in offered:
        by_name.setdefault(tool.name, []).append(tool)
    methods = {name: _method(namesakes) for name, namesakes in by_name.items()}
    return type(class_name, (_Episode,), methods)


def tools_class(task_name: str, mode: Mode = "guided") -> type[_Episode]:
    """An `environment_factory` that offers one task's tools, and no others."""
    return _offering(task_name, tools.tools_of(catalogue.tasks()[task_name].in_mode(mode)))


# An `environment_factory` for rows of any task. It offers the tools of them all.
ContractTools = _offering(
    "ContractTools",
    (
        tool
        for task in catalogue.tasks().values()
        for mode in task.modes
        for tool in tools.tools_of(task.in_mode(mode))
    ),
)


def tool_rows(settings: Settings) -> list[dict[str, Any]]:
    """TRL appends what `reset` returns to the last message, and picks a class by `environment`."""
    prompt = [{"role": "system", "content": tools.INSTRUCTIONS}, {"role": "user", "content": ""}]
    chosen = islice(problems(settings, stage=2), settings.max_steps * settings.prompts_per_step)
    return [{"prompt": prompt, "environment": one.task_name, **asdict(one)} for one in chosen]


def form_penalty(
    environments: Sequence[_Episode],
    task_name: Sequence[str],
    seed: Sequence[int],
    log_metric: LogMetric,
    completions: Sequence[Sequence[Mapping[str, Json]]] = (),
    completion_ids: Sequence[Sequence[int]] = (),
    max_tokens: int | None = None,
    **_: Any,
) -> list[float]:
    """Added to `get_reward`, it ranks a rollout with no sound call below every one that has one.

    It also says when rollouts were cut. Without `max_tokens`, TRL's `max_completion_length`, it
    sees only those that were cut at a tool's answer.
    """
    outcomes = [environment.outcome for environment in environments]
    ranked = rank_and_log(list(zip(task_name, seed, strict=True)), outcomes, log_metric)
    if completions:
        rollouts = zip(environments, completions, completion_ids, strict=True)
        cut = [
            not environment.ended_by_model and _was_cut(messages[-1], len(tokens), max_tokens)
            for environment, messages, tokens in rollouts
        ]
        _report_cuts(cut, log_metric)
    return [reward - outcome.total for reward, outcome in zip(ranked, outcomes, strict=True)]


def _was_cut(last: Mapping[str, Json], tokens: int, max_tokens: int | None) -> bool:
    """TRL drops a tool's answer that does not fit, and ends the rollout without a word."""
    is_full = max_tokens is not None and tokens >= max_tokens
    return is_full or last["role"] == "tool" or bool(last.get("tool_calls"))


def _report_cuts(cut: Sequence[bool], log_metric: LogMetric) -> None:
    log_metric("share/cut_off", fmean(cut))
    if any(cut):
        logging.getLogger(__name__).warning(
            "%d of %d rollouts ran out of tokens before their episodes ended, and were charged for "
            "what they had not found. Raise MAX_ROLLOUT_TOKENS (TRL's max_completion_length), if "
            "the model's context allows it.",
            *(sum(cut), len(cut)),
        )
