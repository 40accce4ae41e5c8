import json
import re
from collections import Counter

import pytest

from api_contract_validator.server.domains.business import domain_material, draw_material
from api_contract_validator.server.domains.domain_files import domains
from api_contract_validator.server.randomness import RandomSource
from api_contract_validator.server.spec_generator.cross_field import LEVELS, generate
from api_contract_validator.server.spec_generator.cross_field.forms import prepare_form

DOMAINS = (*domains("train"), *domains("eval"))


def draw(seed, difficulty, faults=None):
    rng = RandomSource(seed)
    puzzle = generate(draw_material("train", rng), difficulty, rng, "", faults)
    scene = json.loads(puzzle.scene)
    (item,) = scene["api_spec"]["paths"].values()
    schema = item["post"]["requestBody"]["content"]["application/json"]["schema"]
    return puzzle, schema, scene["payload"]


def listed_terms(condition):
    return re.findall(r"': (\d+)", condition)


@pytest.mark.parametrize("time_zones", [False, True])
@pytest.mark.parametrize("domain", DOMAINS, ids=lambda domain: domain.host)
def test_every_block_keeps_its_own_term_only(domain, time_zones):
    form = prepare_form(domain_material(domain), time_zones)
    assert sum(rule.pattern.needs_selector for rule in form.rules) <= len(form.selectors)
    for rule in (*form.rules, *(rule for table in form.tables for rule in table.rules)):
        for block in rule.blocks:
            assert block.crossed.violation and not block.matched.violation, (rule.names, block)
            assert all(value >= 0 for value in block.values if isinstance(value, int)), rule.names
        if not rule.pattern.needs_selector:
            matched = Counter(block.matched.term for block in rule.blocks)
            assert matched == Counter(block.crossed.term for block in rule.blocks)


@pytest.mark.parametrize("difficulty", [1, 2, 3, 4, 5])
def test_the_payload_and_the_schemas_are_the_same_whatever_fails(difficulty):
    level = LEVELS[difficulty - 1]
    for seed in range(5):
        _, sound_schema, sound_payload = draw(seed, difficulty, faults=0)
        sound_rules = sound_schema.pop("x-rules")
        for faults in range(level.faults + 1):
            puzzle, schema, payload = draw(seed, difficulty, faults)
            rules = schema.pop("x-rules")
            assert len(puzzle.findings) == faults
            assert (schema, payload) == (sound_schema, sound_payload)
            for rule, sound in zip(rules, sound_rules, strict=True):
                assert rule["field"] == sound["field"]
                assert sorted(listed_terms(rule["rule"])) == sorted(listed_terms(sound["rule"]))


@pytest.mark.parametrize("difficulty", [3, 4, 5])
def test_at_most_a_fifth_of_the_checks_fail(difficulty):
    puzzle, _, _ = draw(0, difficulty)
    assert len(puzzle.hint_order()) >= 5 * len(puzzle.findings)


def test_no_feature_of_a_rule_alone_tells():
    seen, failed = Counter(), Counter()
    for seed in range(400):
        puzzle, schema, _ = draw(seed, 3)
        faulty = Counter(re.sub(r"\[\d\]", "[]", f.field_path) for f in puzzle.findings)
        for position, rule in enumerate(schema["x-rules"]):
            terms = [*map(int, listed_terms(rule["rule"]))]
            shape = re.sub(r"(self|row)\.\w+|\{.*\}|\['.*'\]|'[^']*'|\d+", "_", rule["rule"])
            order = terms and (terms[0] > terms[1], terms[0] == max(terms))
            for feature in (position, shape, f"order {order}", f"length {len(rule['rule']) // 20}"):
                seen[feature] += LEVELS[2].rows if "[]" in rule["field"] else 1
                failed[feature] += faulty[rule["field"]]
    for feature, count in seen.items():
        standard_error = (0.2 * 0.8 / count) ** 0.5
        assert abs(failed[feature] / count - 0.2) < 4 * standard_error, feature


def test_a_description_states_the_constant_of_its_condition():
    for seed in range(30):
        for rule in draw(seed, 5)[1]["x-rules"]:
            if constant := re.search(r" (\d+)$", rule["rule"]):
                assert f" {constant[1]} " in rule["description"]
            for selector in re.findall(r"\}\[self\.(\w+)\]", rule["rule"]):
                assert f"listed under its {selector}" in rule["description"]
