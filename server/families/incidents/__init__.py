"""The incident family: trace which consumers a producer's change breaks, and fix it for them."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

from pydantic_core import to_json

from ....actions import ProposeFix, TraceAndFix, TraceImpact
from ....contracts.migration import STRATEGIES, passing_patch
from ....contracts.model import Json
from ... import rubric
from ...core.family import Composed, Example, Family, Observation, PhaseRules, Scenario, Task
from ...core.options import DEFAULT_DIFFICULTY, Mode, ResetOptions
from ...core.phase import Phase
from ...domains.attempts import require
from ...domains.templates import Material
from ...fix_validator import Fixing
from ...impact_tracer import Tracing
from ...randomness import RandomSource
from ...service_graph import generator, verdicts
from ...service_graph.incident import FIXED_SEEDS, Incident, fixed_incident, load_incident
from ...service_graph.levels import LEVELS, Purpose
from ..generation import CONTRACT_GROUP, draw_fault_count, generate, require_brief
from . import briefings, explaining, oracle, prompt, single_turn
from .scenes import Scenes

INCIDENT = "incident"  # the value of `Task.kind`

_MAX_GRAPH_BYTES = 44_000  # bounds the prompt, however wordy a user's document is


def _fix_passed(observation: Observation) -> bool:
    results = observation["fix_validation_results"]
    return bool(results.get("consumers_passing") and not results["consumers_failing"])


def _documents(observation: Observation) -> Json:
    return [observation["service_graph"][f"producer_spec_{v}"] for v in ("v1", "v2")]


TRACING = PhaseRules(
    "tracing",
    graders={TraceImpact: Tracing.trace},
    oracle=oracle.trace,
    render=prompt.render_tracing,
    found=prompt.found,
    contract=_documents,
    outline_tokens=200,
    explain=explaining.explain_trace,
)
FIXING = PhaseRules(
    "fix_proposal",
    graders={ProposeFix: Fixing.propose},
    oracle=oracle.fix,
    render=prompt.render_fixing,
    status=prompt.fix_status,
    found=prompt.found,
    contract=_documents,
    passed=_fix_passed,
    outline_tokens=500,
    explain=explaining.explain_fix,
)

_PHASES: dict[Purpose, tuple[PhaseRules, ...]] = {
    "tracing": (TRACING,),
    "fix": (FIXING,),
    "cascade": (TRACING, FIXING),
}

_SINGLE_TRACE = replace(
    TRACING,
    graders={TraceImpact: single_turn.trace},
    status=lambda _: ["Answer with trace_impact."],
    malformed=rubric.UNPAID_MALFORMED_ACTION,
    may_be_empty=("affected_services",),
)
_SINGLE_FIX = replace(
    FIXING,
    graders={ProposeFix: single_turn.fix},
    status=lambda _: ["Answer with propose_fix."],
    malformed=rubric.UNPAID_MALFORMED_ACTION,
)
_SINGLE_CASCADE = replace(
    _SINGLE_FIX,
    graders={TraceAndFix: single_turn.trace_and_fix},
    oracle=oracle.trace_and_fix,
    status=lambda _: ["Answer with propose_fix and affected_services."],
    may_be_empty=("affected_services",),
)
# By a task's guided phases: the rules and the briefing of its single turn.
_SINGLE_TURNS: dict[tuple[PhaseRules, ...], tuple[PhaseRules, str]] = {
    (TRACING,): (_SINGLE_TRACE, briefings.SINGLE_TRACE),
    (FIXING,): (_SINGLE_FIX, briefings.SINGLE_FIX),
    (TRACING, FIXING): (_SINGLE_CASCADE, briefings.SINGLE_CASCADE),
}


def _first_states(
    phases: tuple[PhaseRules, ...], mode: Mode, incident: Incident
) -> tuple[Phase, ...]:
    scenes = Scenes(incident)
    tracing, fixing = briefings.TRACING, briefings.FIXING
    if mode == "single_turn":
        tracing = fixing = _SINGLE_TURNS[phases][1]
    guided: tuple[Phase, ...] = tuple(
        Tracing(scenes.tracing(tracing), incident.consumers, incident.affected)
        if rules is TRACING
        else _fixing(scenes.fixing(fixing), incident)
        for rules in phases
    )
    return guided if mode == "guided" else (single_turn.begin(guided[-1].scene, guided),)


def _fixing(scene: bytes, incident: Incident) -> Fixing:
    release, release_for = incident.replays()
    return Fixing(scene, release, incident.forbidden(), release_for)


class _Asked(NamedTuple):
    difficulty: int
    affected: int | None
    purpose: Purpose

    def draw(self, material: Material, rng: RandomSource) -> generator.Draw:
        return generator.draw(material, self.difficulty, rng, self.affected, self.purpose)


def _draw(asked: _Asked, material: Material, rng: RandomSource) -> generator.Draw:
    drawn = asked.draw(material, rng)
    # A fix's outline is this one with a few more lines, for which it has ample room.
    for graph in drawn.possible_graphs() if asked.difficulty == 1 else ():
        require_brief(prompt.outline_graph(graph, for_fix=False), TRACING.outline_tokens or 0)
    if asked.difficulty == len(LEVELS):  # Only these can pass the limit on a whole prompt.
        _require_short(drawn)
    return drawn


def _require_short(drawn: generator.Draw) -> None:
    # v1 stands in for v2, or the limit would favour some releases.
    size = len(to_json({**drawn.graph, "producer_spec_v2": drawn.graph["producer_spec_v1"]}))
    require(size <= _MAX_GRAPH_BYTES, "its names and schemas are too long")


def _draw_from_document(asked: _Asked, material: Material, rng: RandomSource) -> Incident:
    """A document is as wordy as it is, so only the limit on a whole prompt holds for it."""
    drawn = asked.draw(material, rng)
    _require_short(drawn)
    # It may hold schemas that the remembered verdicts do not cover. And where its fields have no
    # descriptions, the engine may take a rename for a removal, which the planned fix cannot mend.
    incident = Incident.from_scratch(drawn.graph, drawn.constraints)
    if asked.affected == 0:
        require(not incident.affected, "its changes always break a consumer")
    else:
        require(incident.affected, "its changes break no consumer")
    if asked.purpose != "tracing":
        allowed = STRATEGIES.keys() - incident.forbidden()
        release = incident.replays().release
        solvable = any(passing_patch(release, strategy) for strategy in allowed)
        require(solvable, "no one strategy mends its changes")
    return incident


def _task(name: str, steps: int, purpose: Purpose, summary: str) -> Task:
    phases = _PHASES[purpose]

    def compose(options: ResetOptions, document: Material | None) -> Composed:
        affected = None
        if options.mode == "single_turn":
            most = LEVELS[options.difficulty - 1].most_affected
            affected = draw_fault_count(options, most, may_be_zero=purpose == "tracing")
        asked = _Asked(options.difficulty, affected, purpose)
        if document is None and _names_fixed_incident(options):
            incident = fixed_incident(options.seed)
        elif document is None:
            incident = verdicts.judge(generate(options, None, partial(_draw, asked)))
        else:
            incident = generate(options, document, partial(_draw_from_document, asked))
        return Composed(_first_states(phases, options.mode, incident), incident.scenario)

    def load(mode: Mode, scenario: Scenario) -> tuple[Phase, ...]:
        return _first_states(phases, mode, load_incident(scenario))

    guided = Task(name, summary, steps, phases, compose, partial(load, "guided"), INCIDENT)
    rules, _ = _SINGLE_TURNS[phases]
    in_one_turn = replace(guided, steps=1, phases=(rules,), load=partial(load, "single_turn"))
    return replace(guided, single_turn=in_one_turn)


def _names_fixed_incident(options: ResetOptions) -> bool:
    by_default = options.difficulty == DEFAULT_DIFFICULTY and options.split != "eval"
    return by_default and options.mode == "guided" and options.seed in FIXED_SEEDS


_TASKS = (
    _task(
        "trace_downstream_blast_radius", 20, "tracing",
        "Name every consumer that a producer's change breaks.",
    ),
    _task(
        "propose_backward_compat_fix", 25, "fix",
        "Propose a migration that keeps every consumer working.",
    ),
    _task(
        "multi_service_cascade_fix", 40, "cascade",
        "Trace a change's blast radius, then fix it, in one episode.",
    ),
)  # fmt: skip


def _warm_up() -> None:
    generator.warm_up()
    verdicts.warm_up()


_CASCADE = {"task_name": "multi_service_cascade_fix", "seed": 1}


def _examples() -> list[Example]:
    affected = ["OrdersService", "BillingService", "NotificationsService"]
    trace = {"action_type": "trace_impact", "affected_services": affected}
    fixes = {
        "propose_fix": ("field_alias", {"aliases": {"email": "email_address"}}),
        "validate_fix": ("version_bump", {"versions": ["v1.0", "v2.0"]}),
    }
    proposals = {
        name: {"action_type": name, "fix_strategy": strategy, "spec_patch": patch}
        for name, (strategy, patch) in fixes.items()
    }
    return [
        Example("cascade", _CASCADE, {"trace_impact": trace}),
        Example("fix", {"task_name": "propose_backward_compat_fix", "seed": 1}, proposals),
    ]


FAMILY = Family(
    "incidents",
    _TASKS,
    title="Trace and fix",
    opening=_CASCADE,
    groups=(CONTRACT_GROUP,),
    takes_documents=True,
    warm_up=_warm_up,
    examples=_examples,
)
