"""An episode that another framework's model plays, by written replies or by tool calls.

TRL, Inspect AI and Verifiers each run the model, and hand what it did to a `Rollout`.
"""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass

from ..contracts.model import Json
from ..server import catalogue, tools
from ..server.rubric import tidy
from .evaluation.records import action_of, record_step, signals_of
from .evaluation.sessions import LocalSession, Session
from .oracle import DONE, oracle
from .policies.players import Choice, Completion, Ending, Usage
from .prompt import Exchange, Message, Observation, render_conversation, render_prompt
from .reply import can_be_sent, parse_reply


@dataclass(frozen=True, slots=True)
class Result:
    """How an episode ended."""

    reward: float  # the sum of the steps' rewards
    score: float
    progress: float
    perfect: bool
    steps: int  # those that the model took
    signals: dict[str, float]


class Rollout:
    """Its methods may wait for the sandbox, and raise `EnvironmentFailure` if that fails."""

    def __init__(self, options: Mapping[str, Json], session: Session | None = None) -> None:
        self._session = session or LocalSession()
        self.seen: list[Observation] = [self._session.reset(options)]
        self.history: list[Exchange] = []  # the model's own steps

    @property
    def observation(self) -> Observation:
        return self.seen[-1]

    @property
    def done(self) -> bool:
        return bool(self.observation["done"])

    @property
    def max_turns(self) -> int:
        """For a model with tools. Some calls use no step, so the step budget does not stop it."""
        return 2 * int(self.observation["max_steps"]) + 2

    def prompt(self) -> list[Message]:
        """What `inference.py` would ask now."""
        if catalogue.rules_of(self.observation).needs_conversation:
            return render_conversation(self.seen, self.history)
        return render_prompt(self.observation, self.history)

    def reply(self, text: str, *, cut_off: bool = False) -> str:
        """Play the action in a reply, and give the answer. One that was cut off holds none."""
        action = None if cut_off else parse_reply(text, self.observation["phase"])
        ending = Ending.CUT_OFF if cut_off else Ending.FINISHED
        return self._play(Choice(action, Completion(text, ending, Usage())))

    def call(self, name: str, arguments: Mapping[str, Json]) -> str:
        """Play a tool call as `/mcp` does, and give the answer. Raises `tools.UnknownTool`."""
        tool = tools.find_tool(self.observation, name)
        if not tool.uses_step:
            return tools.scenario_text(self.observation)
        action = tool.action(arguments)
        return self._play(Choice(action if can_be_sent(action) else None))

    def play_flawlessly(self) -> list[tuple[Mapping[str, Json], str]]:
        """Let the oracle play to the end. Gives each of its actions, with the answer."""
        played: list[tuple[Mapping[str, Json], str]] = []
        while not self.done:
            action = oracle(self.observation)
            played.append((action, self._play(Choice(action))))
        return played

    def finish(self) -> Result:
        """An episode that the model left open is ended with DONE, which charges what it missed."""
        while not self.done:
            self.seen.append(self._session.step(DONE))
        steps, last = self.seen[1:], self.observation
        return Result(
            reward=tidy(sum(step["reward"] for step in steps)),
            score=last["score"],
            progress=last["progress"],
            perfect=last["perfect"],
            steps=len(self.history),
            signals=signals_of(steps),
        )

    def result_so_far(self) -> Result:
        """What `finish` would give, with the episode left open. Only for one in this process."""
        if not isinstance(self._session, LocalSession):
            raise TypeError("An episode on a server cannot be copied.")
        twin = copy(self)
        twin._session, twin.seen = copy(self._session), list(self.seen)
        return twin.finish()

    def _play(self, choice: Choice) -> str:
        before = self.observation
        if self.done:
            return tools.ENDED
        self.seen.append(self._session.step(action_of(choice)))
        self.history.append(record_step(choice, self.observation).exchange)
        return tools.answer(before, {**self.observation, "feedback": self.history[-1].feedback})
