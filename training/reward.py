"""What a completion earns: the return of playing it, and then playing flawlessly to the end.

In a single turn that is the episode's reward. In a guided episode DONE forfeits all that is left,
while a wrong guess costs only its penalty, so stopping never pays.
"""

import json
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import asdict, dataclass
from enum import IntEnum
from functools import cache, partial
from statistics import fmean
from typing import Any

from ..actions import Done
from ..agents.evaluation.records import Problem, signals_of
from ..agents.evaluation.sessions import Session
from ..agents.oracle import oracle
from ..agents.prompt import Message, Observation
from ..agents.reply import parse_reply
from ..server import catalogue, rubric

SIGNALS = tuple(value.name for value in vars(rubric).values() if isinstance(value, rubric.Signal))
# How far each kind of reply stays below the worst of a better kind.
_MARGIN = 0.2

LogMetric = Callable[[str, float], None]


class Form(IntEnum):
    """Form is ranked first. By return alone, garbage (-0.2) would beat a miss (-0.3)."""

    UNDERSTOOD = 0
    MALFORMED = 1
    UNPARSED = 2


@dataclass(frozen=True, slots=True)
class Outcome:
    total: float
    form: Form
    signals: Mapping[str, float]
    gave_up: bool = False  # DONE, with something still to find or fix


def state_text(problem: Problem, actions: Sequence[Mapping[str, Any]] = ()) -> str:
    """It is JSON text, because a dataset would merge the keys of different actions."""
    return json.dumps({"options": asdict(problem), "actions": actions})


def play_out(session: Session, state: str, reply: str) -> Outcome:
    """Bring the session to the state, play the reply, and let the oracle finish."""
    played = json.loads(state)
    before = session.reset(played["options"])
    for earlier in played["actions"]:
        before = session.step(earlier)

    action = parse_reply(reply, before["phase"])
    seen = [session.step(action or {})]
    while not seen[-1]["done"]:
        seen.append(session.step(oracle(seen[-1])))

    if action is None:
        form = Form.UNPARSED
    else:
        form = Form.MALFORMED if seen[0]["error"] else Form.UNDERSTOOD
    return Outcome(
        total=rubric.tidy(sum(observation["reward"] for observation in seen)),
        form=form,
        signals=signals_of(seen),
        gave_up=is_unfinished(before)
        and isinstance(catalogue.registry().reader.read(action or {}), Done),
    )


def is_unfinished(observation: Observation) -> bool:
    """Whether something is left to find or fix. If not, DONE is the right move."""
    return bool(observation["progress"] < 1)


def rank(group: Sequence[Outcome]) -> list[float]:
    """The returns, with each worse form of reply pushed below every reply of a better form."""
    rewards: dict[int, float] = {}
    for form in Form:
        ceiling = min(rewards.values(), default=float("inf")) - _MARGIN
        rewards |= {i: min(o.total, ceiling) for i, o in enumerate(group) if o.form == form}
    return [rewards[index] for index in range(len(group))]


def rank_and_log(
    problems: Sequence[Hashable], outcomes: Sequence[Outcome], log_metric: LogMetric
) -> list[float]:
    rewards = _rank_groups(problems, outcomes)
    _log_outcomes(outcomes, log_metric)
    _log_variance(problems, rewards, log_metric)
    return rewards


def _rank_groups(problems: Sequence[Hashable], outcomes: Sequence[Outcome]) -> list[float]:
    """Rank each outcome among those of the same problem."""
    rewards: dict[int, float] = {}
    for problem in set(problems):
        group = [index for index, other in enumerate(problems) if other == problem]
        rewards.update(zip(group, rank([outcomes[index] for index in group]), strict=True))
    return [rewards[index] for index in range(len(outcomes))]


def _log_variance(
    problems: Sequence[Hashable], rewards: Sequence[float], log_metric: LogMetric
) -> None:
    """Log the share of groups whose replies all earn the same.

    TRL's own `frac_reward_zero_std` does not give this when advantages are scaled over the batch.
    """
    kinds = Counter(problem for problem, _ in set(zip(problems, rewards, strict=True)))
    log_metric("share/no_variance", fmean(count == 1 for count in kinds.values()))


def _log_outcomes(outcomes: Sequence[Outcome], log_metric: LogMetric) -> None:
    log_metric("return", fmean(outcome.total for outcome in outcomes))
    log_metric("share/gave_up", fmean(outcome.gave_up for outcome in outcomes))
    for form in (Form.MALFORMED, Form.UNPARSED):
        log_metric(f"share/{form.name.lower()}", fmean(o.form == form for o in outcomes))
    for name in SIGNALS:
        log_metric(f"signals/{name}", fmean(o.signals.get(name, 0.0) for o in outcomes))


def guided_reward(session: Session, end_tokens: Collection[int]) -> Callable[..., list[float]]:
    """For `GRPOTrainer`. An `EnvironmentFailure` passes through, and stops the training."""

    def environment(
        completions: Sequence[list[Message]],
        completion_ids: Sequence[Sequence[int]],
        state: Sequence[str],
        log_metric: LogMetric,
        **_: Any,
    ) -> list[float]:
        replies = _finished(completions, completion_ids, end_tokens)
        return rank_and_log(state, _play_all(session, state, replies), log_metric)

    return environment


def single_turn_reward(session: Session, end_tokens: Collection[int]) -> Callable[..., list[float]]:
    """The environment's own reward. It needs no ranking by form, as garbage never beats a miss."""

    def environment(
        completions: Sequence[list[Message]],
        completion_ids: Sequence[Sequence[int]],
        log_metric: LogMetric,
        **columns: Any,
    ) -> list[float]:
        rows = zip(*(columns[key] for key in ("task_name", "seed", "difficulty")), strict=True)
        problems = [
            Problem(task, seed, level, "train", "single_turn") for task, seed, level in rows
        ]
        states = [state_text(problem) for problem in problems]
        outcomes = _play_all(session, states, _finished(completions, completion_ids, end_tokens))
        rewards = [outcome.total for outcome in outcomes]
        _log_outcomes(outcomes, log_metric)
        _log_variance(problems, rewards, log_metric)
        for problem, reward in zip(problems, rewards, strict=True):
            log_metric(f"return/{problem.task_name}", reward)  # TRL logs the step's mean
        return rewards

    return environment


def _finished(
    completions: Sequence[list[Message]], ids: Sequence[Sequence[int]], end_tokens: Collection[int]
) -> list[str]:
    """As in evaluation, a reply that was cut off counts as holding no action."""
    return [
        (completion[-1].get("content") or "") if tokens[-1] in end_tokens else ""
        for completion, tokens in zip(completions, ids, strict=True)
    ]


def _play_all(session: Session, states: Sequence[str], replies: Sequence[str]) -> list[Outcome]:
    return list(map(cache(partial(play_out, session)), states, replies))
