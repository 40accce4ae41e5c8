"""The engine's verdict and reason for every candidate of a scenario, and worked answers."""

from ..server import catalogue
from ..server.core.explanation import Explanation
from .oracle import Observation, oracle
from .reply import format_action

__all__ = ["Explanation", "explain", "worked_answer"]


def explain(observation: Observation) -> list[Explanation]:
    """Every candidate of the observation's phase, safe ones too, in the scenario's order.

    It needs only the observation, of either mode.

    Raises:
        ValueError: The task's family explains nothing.
    """
    if (explain_phase := catalogue.rules_of(observation).explain) is None:
        raise ValueError(f"{observation['task_name']} has no explanations.")
    return explain_phase(observation)


def worked_answer(observation: Observation, *, safe: bool = True, short: bool = False) -> str:
    """A reply that earns 1: a line for each comparison, and then the JSON action.

    Args:
        safe: False leaves out the lines of the candidates that are not in the answer.
        short: Write a candidate's two halves in place of its reason, where it has them. A reason's
            wording gives the verdict away early, so a small model has to judge before it compares.

    Raises:
        ValueError: The observation is not of a single-turn episode, or has no explanations.
    """
    if observation.get("mode") != "single_turn":
        raise ValueError("A worked answer is the reply to a single-turn episode.")
    shown = (each for each in explain(observation) if safe or each.in_answer)
    lines = map(_short_line if short else _line, shown)
    reply = "\n".join([*lines, format_action(oracle(observation))])
    # A user's document may hold the tags that hide a reply's reasoning from the parser.
    return reply.replace("think>", r"think\u003e")


def _line(each: Explanation) -> str:
    return f"{each.name}: {each.reason} -> {each.verdict}"


def _short_line(each: Explanation) -> str:
    comparison = "takes {}, gets {}".format(*each.halves) if each.halves else each.reason
    # The name stands beside its verdict again, from where a small model can copy it to the action.
    repeated = f' "{each.name}"' if each.in_answer else ""
    return f"{each.name}: {comparison} -> {each.verdict}{repeated}"
