"""What the levels promise of their repositories. The audit runs them on many more seeds."""

import os
import re
import subprocess
import sys
from collections import Counter
from dataclasses import replace

import pytest

from api_contract_validator.agents.audit.judging import breaks_as_meant
from api_contract_validator.agents.policies.lazy.repositories import code_of
from api_contract_validator.folders.writing import starting_files, write_files
from api_contract_validator.server import catalogue
from api_contract_validator.server.core.history import StoredScenario
from api_contract_validator.server.families.workspace.oracle import reference_actions
from api_contract_validator.workspace.building.modules import idioms_of
from api_contract_validator.workspace.building.plans import site_of
from api_contract_validator.workspace.scenario import service_names

REVIEW, REPAIR, SHIP = TASKS = catalogue.groups()["workspace"]
SLOW = pytest.mark.slow


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize(
    ("level", "seeds"),
    [
        (1, 2),
        (2, 1),
        *(pytest.param(*each, marks=SLOW) for each in ((3, 8), (4, 4), (5, 2))),
    ],
)
def test_the_change_breaks_whom_it_was_meant_to_and_the_reference_earns_1(
    work, sandbox, task, level, seeds
):
    for seed in range(seeds):
        played = work(task, seed, level, ("eval", "train")[seed % 2])
        assert breaks_as_meant(played.episode)
        for action in reference_actions(played.built):
            played.do(**action)
        assert (played.episode.done, played.episode.reward, played.seen["score"]) == (True, 1, 0.99)


@pytest.mark.parametrize(("level", "services"), [(1, 3), (2, 6), (3, 16), (4, 30), (5, 61)])
def test_each_level_has_its_services_and_no_stated_answer(work, level, services):
    played = work(REPAIR, 1, level)
    assert len(service_names(played.files)) == services
    named = [name for name in played.built.victims if f"`{name}`" in played.seen["ticket"]]
    assert len(named) >= 1 and played.built.alerted.service in named
    assert played.seen["files"] == {}


@pytest.mark.parametrize("task", [REPAIR, SHIP])
@pytest.mark.parametrize("level", [3, 4, 5])
def test_no_search_and_no_single_edit_gives_the_victims_away(work, task, level):
    for seed in range(4):
        built = work(task, seed, level).built
        company, limits = built.company, built.scenario.limits
        handlers = [s for s in company.services if company.subject.name in code_of(built, s)]
        assert len(handlers) >= 12
        candidates = Counter(v.service for each in company.candidates for v in each.victims)
        assert max(candidates.values()) / len(company.candidates) <= 1 / 4
        sites = Counter(site_of(victim, built.level).service for victim in built.change.victims)
        assert max(sites.values()) <= len(built.victims) / 3

        plan = built.plan()
        assert len({service for stage in plan for service in stage.services}) < limits.services
        assert task == REPAIR or len(plan) < limits.deploys
        operations = built.change.operations
        reached = {m.service for m in company.modules if m.source.operation in operations}
        assert limits.services <= len(reached) / 2


def test_a_third_of_level_5_victims_are_two_renames_away_and_one_is_behind_a_store(work):
    for seed in range(4):
        victims = work(REPAIR, seed, 5).built.change.victims
        far = [v for v in victims if sum(hop.reading is not None for hop in v.source.hops) >= 2]
        assert len(far) >= len(victims) / 3
        assert any(victim.source.is_stored for victim in far)


def test_only_eval_has_the_held_out_idioms_and_businesses(work):
    def seen(split):
        companies = [work(REVIEW, seed, 4, split).built.company for seed in range(6)]
        idioms = (
            idiom for each in companies for module in each.modules for idiom in idioms_of(module)
        )
        return any(i.held_out for i in idioms), {each.vocabulary.business for each in companies}

    (in_train, trained), (in_eval, evaluated) = seen("train"), seen("eval")
    assert (in_train, in_eval, trained & evaluated) == (False, True, set())


def test_about_one_review_in_twenty_breaks_nobody(work):
    assert 8 <= sum(not work(REVIEW, seed).built.victims for seed in range(400)) <= 34


@pytest.mark.parametrize(
    ("level", "seed"), [(3, 0), *(pytest.param(5, seed, marks=SLOW) for seed in range(3))]
)
def test_the_code_is_sound_and_its_own_tests_pass_while_neighbours_break(
    work, tmp_path, level, seed
):
    played = work(REPAIR, seed, level, "eval")
    write_files(tmp_path, starting_files(played.episode))
    variables = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    for command in ("pytest -q", "ruff check --isolated --no-cache --select F,E9"):
        run = subprocess.run(
            [sys.executable, "-m", *command.split()],
            cwd=tmp_path,
            env=variables,
            capture_output=True,
        )
        assert run.returncode == 0, run.stdout.decode()
    own = "".join(text for path, text in played.files.items() if not path.startswith("infra/"))
    assert not re.search(r"\$\w|\bvictim|\bcandidate_", own)


def test_a_stored_scenario_plays_without_its_generator(work, sandbox):
    played = work(SHIP, 3)
    stored = StoredScenario.model_validate_json(
        StoredScenario.of(played.episode.setup.scenario()).model_dump_json()
    )
    restored = catalogue.restore({"task_name": SHIP, "difficulty": 1}, stored)
    assert restored.phase == played.episode.phase
    played.episode = restored
    assert played.follow(played.built.plan()) == 1


def test_a_broken_old_system_is_an_error_and_never_a_reward(work):
    from api_contract_validator.sandbox.errors import GraderFault

    played = work(REVIEW)
    scenario = played.built.scenario
    path = f"services/{played.producer}/records.py"
    damaged = {**scenario.before, path: scenario.before[path].replace("len(records)", "1 / 0")}
    phase = replace(played.episode.phase, scenario=replace(scenario, before=damaged))
    played.episode = replace(played.episode, phases=(phase,))
    with pytest.raises(GraderFault, match="ZeroDivisionError"):
        played.do("trace_impact", affected_services=[])
    assert played.episode.step_count == 0
