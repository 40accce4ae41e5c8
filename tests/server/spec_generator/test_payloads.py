import json
import re
from collections import Counter

import pytest

from api_contract_validator.contracts.openapi.payloads import payload_violations
from api_contract_validator.contracts.paths import format_path
from api_contract_validator.server.domains.business import draw_material, materials
from api_contract_validator.server.domains.templates import Template, Values
from api_contract_validator.server.randomness import RandomSource
from api_contract_validator.server.spec_generator import payloads
from api_contract_validator.server.spec_generator.payloads.cases import cases_of
from api_contract_validator.server.spec_generator.payloads.sources import sources

NAMES = ["type mismatches", "nested objects", "response schema", "auth request"]
each_task = pytest.mark.parametrize("task", payloads.TASKS, ids=NAMES)
each_difficulty = pytest.mark.parametrize("difficulty", [1, 2, 3, 4, 5])


def draw(task, difficulty, seed, faults=None):
    rng = RandomSource(seed)
    return task(draw_material("eval", rng), difficulty, rng, "", faults)


def fields_of(template):
    for child in template.children:
        yield from [child] if child.values else fields_of(child)


def every_field():
    material = materials("eval")[0]
    for service in (*material.services, *material.auth_services):
        yield from fields_of(service.endpoints[0].request)


@each_task
@each_difficulty
def test_the_faults_change_neither_the_schema_nor_the_number_of_pairs(task, difficulty):
    most = task.levels[difficulty - 1].faults
    for seed in range(4):
        puzzles = {faults: draw(task, difficulty, seed, faults) for faults in (0, 1, most)}
        scenes = {faults: json.loads(puzzle.scene) for faults, puzzle in puzzles.items()}
        for faults, scene in scenes.items():
            assert scene["api_spec"] == scenes[0]["api_spec"]
            assert len(payload_violations(scene["api_spec"], scene["payload"])) == faults
            assert len(puzzles[faults].hint_order()) == len(puzzles[0].hint_order())


@each_task
@pytest.mark.parametrize("difficulty", [3, 4, 5])
def test_at_most_a_fifth_of_the_pairs_are_crossed(task, difficulty):
    pairs_for_a_fault = 6 if task is payloads.TYPE_MISMATCHES else 5
    for seed in range(30):
        puzzle = draw(task, difficulty, seed)
        assert len(puzzle.hint_order()) >= pairs_for_a_fault * len(puzzle.findings)


@each_task
def test_every_domain_has_a_body_for_every_level(task):
    for material in (*materials("train"), *materials("eval")):
        assert all(sources(material, task.style, level) for level in task.levels)


def test_every_deck_shows_each_value_as_often_matched_as_crossed():
    for field in every_field():
        cases = cases_of(field)
        for deck in (*cases.alone, *cases.in_rows):
            matched = Counter(repr((case.matched, case.neutral)) for case in deck)
            assert matched, field.name
            assert matched == Counter(repr((case.crossed, case.neutral)) for case in deck)


def test_no_length_is_near_enough_to_its_limit_to_need_counting():
    gaps = [
        abs(len(value) - schema[keyword])
        for field in every_field()
        for deck in cases_of(field).alone
        for case in deck
        for schema in [json.loads(case.schema)]
        for keyword in schema.keys() & {"minLength", "maxLength"}
        for value in (case.matched, case.crossed, *case.neutral)
        if isinstance(value, str) and schema[keyword] > 1
    ]
    assert min(gaps) >= 4


@pytest.mark.parametrize(
    "words",
    [
        "is not of type",
        "null is not of type",
        "is a required property",
        "is not allowed here",
        "is not one of",
        "does not match",
        'is not a "date',
        "is greater than the maximum",
        "is less than the minimum",
        "or equal to the",
        "is not a multiple of",
        "is longer than",
        "is shorter than",
        "has more than",
        "has less than",
        "non-unique",
    ],
)
def test_each_sort_of_fault_occurs(descriptions, words):
    assert words in descriptions


@pytest.fixture(scope="module")
def descriptions():
    puzzles = (draw(payloads.NESTED_OBJECTS, 5, seed) for seed in range(300))
    return " ".join(finding.description for puzzle in puzzles for finding in puzzle.findings)


def cues(path, value, siblings):
    """What the payload alone shows of one place."""
    text = json.dumps(value)
    yield from (("type", type(value)), ("length", len(text) // 6), ("first", text.strip('"')[:1]))
    yield from (("capitals", text.isupper()), ("depth", len(path)))
    yield "row", tuple(step for step in path if isinstance(step, int))
    yield "unlike the other rows", any(type(other) is not type(value) for other in siblings)
    yield "alone in its row", len(siblings)


def leaves(value, path=()):
    if isinstance(value, dict | list):
        for step, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(child, (*path, step))
    else:
        yield path, value


@each_task
def test_no_cue_in_the_payload_marks_places_that_are_worth_a_guess(task):
    seen, faulty = Counter(), Counter()
    for seed in range(300):
        puzzle = draw(task, 3, seed)
        columns = {}
        for path, value in leaves(json.loads(puzzle.scene)["payload"]):
            names = tuple(step for step in path if isinstance(step, str))
            columns.setdefault(names, {})[path] = value
        for column in columns.values():
            for path, value in column.items():
                for cue in cues(path, value, list(column.values())):
                    seen[cue] += 1
                    faulty[cue] += path in puzzle.by_place
    assert max(faulty[cue] / count for cue, count in seen.items() if count >= 400) < 0.24


@each_task
def test_every_value_of_the_smallest_body_is_a_pair(task):
    for seed in range(30):
        puzzle = draw(task, 1, seed)
        paths = {format_path(path) for path, _ in leaves(json.loads(puzzle.scene)["payload"])}
        assert paths <= set(puzzle.hint_order())


@each_task
@pytest.mark.parametrize("difficulty", [1, 2, 3])
def test_a_present_field_is_as_often_faulty_if_required_as_if_optional(task, difficulty):
    seen, faulty = Counter(), Counter()
    for seed in range(600 // difficulty):
        puzzle = draw(task, difficulty, seed)
        scene = json.loads(puzzle.scene)
        required = " ".join(re.findall(r'"required":\[(.*?)\]', puzzle.scene.decode()))
        for name, value in scene["payload"].items():
            if not isinstance(value, dict | list):
                seen[f'"{name}"' in required] += 1
                faulty[f'"{name}"' in required] += (name,) in puzzle.by_place
    assert faulty[True] / seen[True] == pytest.approx(faulty[False] / seen[False], abs=0.07)


def test_no_floor_outlaws_an_ordinary_value_and_limits_are_multiples_of_the_step():
    for field in every_field():
        if field.values.bounds and not field.many:
            low = field.values.bounds[0]
            for case in cases_of(field).alone[1]:
                schema = json.loads(case.schema)
                step = schema.get("multipleOf", 1)
                assert schema.get("minimum", low) < low + step
                assert schema.get("exclusiveMinimum", low - 1) < low
                if step > 1:
                    assert schema.get("minimum", 0) % step == schema.get("maximum", 0) % step == 0


def test_every_value_of_an_enum_is_the_fault_equally_often():
    locale = next(field for field in every_field() if field.name == "locale")
    crossed = Counter(case.crossed for case in cases_of(locale).alone[1])
    assert crossed.keys() == set(locale.values.enum)
    assert len(set(crossed.values())) == 1


@pytest.mark.parametrize("listed", [("a",), ("a", "b"), ("", "none")])
def test_a_tiny_enum_has_pairs_for_the_rows_of_an_array(listed):
    assert all(cases_of(Template("mode", values=Values("string", enum=listed))).in_rows)
