from collections import Counter

import pytest
from pydantic_core import from_json

from api_contract_validator.contracts.compare import compare
from api_contract_validator.contracts.openapi.normalise import normalise
from api_contract_validator.contracts.paths import place
from api_contract_validator.server.domains.attempts import first_fit
from api_contract_validator.server.domains.business import draw_material
from api_contract_validator.server.randomness import RandomSource
from api_contract_validator.server.spec_generator import versions
from api_contract_validator.server.spec_generator.scenario import index_findings
from api_contract_validator.server.spec_generator.versions import cases, edits
from api_contract_validator.server.spec_generator.versions.key import breaking_key
from api_contract_validator.server.spec_generator.versions.verdicts import breaks


def drawn(seed, difficulty, faults=None):
    rng = RandomSource(seed)
    material = draw_material(("train", "eval")[seed % 2], rng)
    puzzle = first_fit(lambda: versions.generate(material, difficulty, rng, "", faults))
    return puzzle, from_json(puzzle.scene)["api_spec"]


def fault_shares(offered, view):
    total, faulty = Counter(), Counter()
    for case in offered:
        total[view(case)] += case.weight
        faulty[view(case)] += case.weight * breaks(case)
    return [faulty[seen] / total[seen] for seen in total]


def kind(case):
    return edits.REQUIRED_FIELD if case.edit is edits.OPTIONAL_FIELD else case.edit


VIEWS = {
    "kind and direction": lambda case: (case.edit, case.backwards),
    "kind, direction and mark": lambda case: (case.edit, case.backwards, case.access),
    "kind and side": lambda case: (kind(case), case.side, case.location),
    "side and mark": lambda case: (case.side, case.access),
}


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("offered", [cases.VARIED, cases.COMPOSED])
def test_no_half_of_a_case_is_faulty_over_a_fifth_of_the_time(offered, view):
    assert max(fault_shares(offered, VIEWS[view])) <= 0.2


@pytest.mark.parametrize("view", VIEWS)
def test_either_half_of_a_mirrored_case_tells_nothing(view):
    shares = fault_shares(cases.MIRRORED, VIEWS[view])
    assert shares == pytest.approx([2 / 11] * len(shares))


@pytest.mark.parametrize("level", versions.LEVELS[2:])
def test_a_level_has_the_safe_edits_that_its_weights_ask_for(level):
    (share,) = fault_shares(level.cases, lambda case: None)
    assert level.faults / level.edits == pytest.approx(share, rel=0.03)


def test_no_rewrite_is_a_fault_in_either_direction():
    rewrites = (edits.RESTATE_MINIMUM, edits.RESTATE_MAXIMUM, edits.RESPELL_NULL, edits.RECASE)
    assert {breaks(case) for case in cases.COMPOSED if case.edit in rewrites} == {False}


def test_few_faults_are_not_mirrored():
    faults = [case for case in cases.VARIED if breaks(case)]
    assert sum(c.weight for c in faults if not c.mirrored) < 0.09 * sum(c.weight for c in faults)


@pytest.mark.parametrize("seeds", [2, pytest.param(60, marks=pytest.mark.slow)])
@pytest.mark.parametrize("difficulty", [1, 2, 3, 4, 5])
def test_the_composed_key_is_the_engines_and_nothing_depends(difficulty, seeds):
    for seed in range(seeds):
        puzzle, spec = drawn(seed, difficulty)
        assert puzzle.by_place == index_findings(*breaking_key(spec)), seed
        changes = compare(normalise(spec["v1"]), normalise(spec["v2"]))
        assert "depends" not in {change.verdict for change in changes}, seed
        # Each fault is one candidate, so no safe edit's path is another name for a fault.
        faulty = [path for path in puzzle.hint_order() if place(path) in puzzle.by_place]
        assert len(faulty) == len(puzzle.findings) == versions.LEVELS[difficulty - 1].faults


@pytest.mark.parametrize("difficulty", [1, 2, 3, 5])
def test_fewer_faults_leave_as_many_candidates(difficulty):
    level = versions.LEVELS[difficulty - 1]
    for faults in (0, level.faults // 2, level.faults):
        puzzle, spec = drawn(3, difficulty, faults)
        assert len(breaking_key(spec)[0]) == len(puzzle.findings) == faults
        assert len(puzzle.hint_order()) == max(level.edits, 4)
