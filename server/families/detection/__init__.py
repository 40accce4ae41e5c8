"""The detection family: report each violation in a payload, or between two versions of an API."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Protocol

from pydantic import BaseModel
from pydantic_core import from_json

from ....actions import Hint, ReportViolation, ReportViolations
from ....contracts.model import Json
from ... import rubric
from ...core.explanation import Explanation
from ...core.family import (
    DONE,
    Action,
    Composed,
    Example,
    Family,
    Observation,
    PhaseRules,
    Scenario,
    Task,
)
from ...core.options import MODES, Mode, ResetOptions
from ...core.phase import Phase, encode_scene
from ...core.single_turn import SingleTurn
from ...domains.templates import Material
from ...randomness import RandomSource
from ...spec_generator import cross_field, payloads, versions
from ...spec_generator.scenario import Finding, Puzzle, PuzzleMaker, index_findings
from ..generation import CONTRACT_GROUP, draw_fault_count, generate, require_brief
from . import briefings, explaining, keys, prompt, single_turn
from .grading import Detection

# The values of `Task.kind`.
PAYLOAD, RULES, VERSIONS = "payload", "rules", "versions"

_OUTLINE_TOKENS = 200


def _rules(
    judge: keys.Judge,
    render: Callable[[Observation], str],
    explain: Callable[[Observation], list[Explanation]],
) -> PhaseRules:
    def oracle(observation: Observation) -> list[Action]:
        known = set(prompt.found(observation))
        left = [f for f in judge(observation).findings if f.field_path not in known]
        return [*map(_report, left), dict(DONE)]

    return PhaseRules(
        "detection",
        graders={ReportViolation: Detection.report, Hint: Detection.hint},
        oracle=oracle,
        render=render,
        status=prompt.status,
        found=prompt.found,
        contract=lambda observation: observation["api_spec"],
        outline_tokens=_OUTLINE_TOKENS,
        explain=explain,
    )


def _single_turn_rules(judge: keys.Judge, guided: PhaseRules) -> PhaseRules:
    def oracle(observation: Observation) -> list[Action]:
        reports = list(map(_report, judge(observation).findings))
        return [{"action_type": "report_violations", "violations": reports}]

    return replace(
        guided,
        graders={ReportViolations: single_turn.report},
        oracle=oracle,
        status=lambda _: ["Answer with report_violations."],
        malformed=rubric.UNPAID_MALFORMED_ACTION,
        may_be_empty=("violations",),
    )


def _report(finding: Finding) -> Action:
    return {"field_path": finding.field_path, "violation_type": finding.violation_type}


_JUDGES = {PAYLOAD: keys.payload_key, RULES: keys.payload_key, VERSIONS: keys.versions_key}
_RULES = {
    PAYLOAD: _rules(_JUDGES[PAYLOAD], prompt.render_payload, explaining.explain_fields),
    RULES: _rules(_JUDGES[RULES], prompt.render_rules, explaining.explain_rules),
    VERSIONS: _rules(_JUDGES[VERSIONS], prompt.render_versions, explaining.explain_differences),
}


class _Level(Protocol):
    @property
    def faults(self) -> int: ...


def _task(
    name: str,
    steps: int,
    kind: str,
    make: PuzzleMaker,
    levels: Sequence[_Level],
    summary: str,
    briefing: briefings.Briefing,
) -> Task:
    described = {mode: briefing(mode) for mode in MODES}

    def compose(options: ResetOptions, document: Material | None) -> Composed:
        most = levels[options.difficulty - 1].faults
        faults = most if options.mode == "guided" else draw_fault_count(options, most)

        def draw(material: Material, rng: RandomSource) -> Puzzle:
            puzzle = make(material, options.difficulty, rng, described[options.mode], faults)
            if options.difficulty == 1:
                shown = _RULES[kind].render({**from_json(puzzle.scene), "difficulty": 1})
                require_brief(shown, _OUTLINE_TOKENS)
            return puzzle

        puzzle = generate(options, document, draw)
        return Composed(_first_states(options.mode, puzzle), partial(_scenario_of, puzzle))

    def load(mode: Mode, scenario: Scenario) -> tuple[Phase, ...]:
        stored = _StoredScenario.model_validate(scenario)
        findings, other_names = _JUDGES[kind](scenario)
        scene = encode_scene(
            task_description=described[mode], api_spec=stored.api_spec, payload=stored.payload
        )
        by_place = index_findings(findings, other_names)
        return _first_states(mode, Puzzle(scene, tuple(findings), by_place, stored.hint_order.copy))

    guided = Task(name, summary, steps, (_RULES[kind],), compose, partial(load, "guided"), kind)
    rules = _single_turn_rules(_JUDGES[kind], _RULES[kind])
    in_one_turn = replace(guided, steps=1, phases=(rules,), load=partial(load, "single_turn"))
    return replace(guided, single_turn=in_one_turn)


def _first_states(mode: Mode, puzzle: Puzzle) -> tuple[Phase, ...]:
    guided = (Detection(puzzle),)
    return guided if mode == "guided" else (SingleTurn(puzzle.scene, guided),)


class _StoredScenario(BaseModel, extra="forbid"):
    api_spec: dict[str, Json]
    payload: dict[str, Json] | list[Json]
    hint_order: list[str]


def _scenario_of(puzzle: Puzzle) -> Scenario:
    scene = from_json(puzzle.scene)
    hint_order = list(puzzle.hint_order())
    return {"api_spec": scene["api_spec"], "payload": scene["payload"], "hint_order": hint_order}


_TASKS = (
    _task(
        "find_type_mismatches", 10, PAYLOAD,
        payloads.TYPE_MISMATCHES, payloads.TYPE_MISMATCHES.levels,
        "Find wrong types, missing fields, bad enums and formats in a flat request.",
        briefings.TYPE_MISMATCHES,
    ),
    _task(
        "validate_nested_objects", 15, PAYLOAD,
        payloads.NESTED_OBJECTS, payloads.NESTED_OBJECTS.levels,
        "Find the faults in a request, through nested objects and arrays.",
        briefings.NESTED_OBJECTS,
    ),
    _task(
        "detect_breaking_changes", 20, VERSIONS,
        versions.generate, versions.LEVELS,
        "Compare v1 with v2 and report what breaks clients, leaving safe changes alone.",
        briefings.breaking_changes,
    ),
    _task(
        "validate_response_schema", 25, PAYLOAD,
        payloads.RESPONSE_SCHEMA, payloads.RESPONSE_SCHEMA.levels,
        "Find subtle faults in a response: formats, patterns, ranges and enums.",
        briefings.RESPONSE_SCHEMA,
    ),
    _task(
        "validate_cross_field_constraints", 18, RULES,
        cross_field.generate, cross_field.LEVELS,
        "Check sums, date order, counts and conditional rules on a schema-valid body.",
        briefings.cross_field,
    ),
    _task(
        "validate_auth_request", 14, PAYLOAD,
        payloads.AUTH_REQUEST, payloads.AUTH_REQUEST.levels,
        "Check OAuth and API-key requests: grants, scopes, patterns and limits.",
        briefings.AUTH_REQUEST,
    ),
)  # fmt: skip


def _examples() -> list[Example]:
    """The report is worked out from the scenario, so it stays right when the generator changes."""
    task = _TASKS[0]
    options = ResetOptions(task_name=task.name, seed=0, split="demo")
    scene = from_json(task.build(options, None).phases[0].scene)
    report = task.phases[0].oracle({**scene, "violations_found": []})[0]
    actions = {
        "report_violation": {"action_type": "report_violation", **report},
        "HINT": {"field_path": "HINT"},
        "DONE": DONE,
    }
    whole = {**options.model_dump(exclude_unset=True), "mode": "single_turn"}
    form = task.in_mode("single_turn")
    scene = from_json(form.build(ResetOptions(**whole), None).phases[0].scene)
    return [
        Example("detection", options.model_dump(exclude_unset=True), actions),
        Example("single turn", whole, {"report_violations": form.phases[0].oracle(scene)[0]}),
    ]


def _warm_up() -> None:
    payloads.warm_up()
    cross_field.warm_up()
    versions.warm_up()


FAMILY = Family(
    "detection",
    _TASKS,
    title="Detect",
    opening={"task_name": _TASKS[0].name, "seed": 1},
    groups=(CONTRACT_GROUP,),
    takes_documents=True,
    warm_up=_warm_up,
    examples=_examples,
)
