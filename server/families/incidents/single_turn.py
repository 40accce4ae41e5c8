"""Incidents in a single turn. The guided graders judge the answer, and it is paid from 0 to 1."""

from collections.abc import Sequence

from ....actions import ProposeFix, TraceAndFix, TraceImpact
from ... import rubric
from ...core.phase import Phase, Turn
from ...core.single_turn import SingleTurn
from ...fix_validator import Fixing
from ...impact_tracer import Tracing


def begin(scene: bytes, guided: tuple[Phase, ...]) -> SingleTurn:
    size = {"total_consumers": guided[0].counters()["total_consumers"]}
    return SingleTurn(scene, guided, shown=size, counts=size)


def trace(phase: SingleTurn, move: TraceImpact) -> Turn:
    return _trace(phase, move.affected_services)


def fix(phase: SingleTurn, move: ProposeFix) -> Turn:
    fixing = phase.guided[-1]
    assert isinstance(fixing, Fixing)
    turn = fixing.propose(move)
    flawless = rubric.total(turn.signals) == fixing.flawless_return
    signals = (rubric.FIX.times(flawless),)
    return phase.answered(signals, turn.feedback, turn.phase.results(), turn.phase.counters())


def trace_and_fix(phase: SingleTurn, move: TraceAndFix) -> Turn:
    traced, fixed = _trace(phase, move.affected_services), fix(phase, move)
    lost = () if fixed.phase.solved else (rubric.FIX_FAILED.times(traced.phase.progress),)
    return phase.answered(
        (*traced.signals, *lost),
        f"{traced.feedback} {fixed.feedback}",
        traced.phase.results() | fixed.phase.results(),
        traced.phase.counters() | fixed.phase.counters(),
    )


def _trace(phase: SingleTurn, names: Sequence[str]) -> Turn:
    tracing = phase.guided[0]
    assert isinstance(tracing, Tracing)
    known = {name.casefold(): name for name in tracing.consumers}
    named = [known.get(key) for key in dict.fromkeys(map(str.casefold, names))]
    right = [name for name in named if name in tracing.affected]
    wrong = len(named) - len(right)
    return phase.answered(
        (rubric.TRACE.times(rubric.net_share(len(right), wrong, len(tracing.affected))),),
        f"Right: {len(right)}. Wrong: {wrong}.",
        {"consumers_traced": right},
        {
            "consumers_correctly_traced": len(right),
            "consumers_false_flagged": wrong - named.count(None),
        },
    )
