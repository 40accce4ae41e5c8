import json

import pytest

from api_contract_validator.agents.oracle import oracle
from api_contract_validator.agents.prompt import Exchange, render_prompt, render_scenario
from api_contract_validator.server import catalogue, referee
from api_contract_validator.server.families.outline import estimate_tokens


def observe(task, **options):
    return catalogue.start({"task": task, "seed": 3, **options}).observation()


@pytest.mark.parametrize("task", catalogue.groups()["contract"])
def test_prompts_keep_to_their_sizes(task):
    for seed in range(20):
        seen = observe(task, seed=seed, difficulty=1)
        (message,) = render_prompt(seen, instructions=False)
        assert estimate_tokens(message["content"]) < (500 if task.startswith("propose") else 200)
    longest = render_prompt(observe(task, difficulty=5))
    assert sum(estimate_tokens(message["content"]) for message in longest) < 16_000


def test_above_level_1_the_prompt_holds_the_documents_whole():
    seen = observe("validate_nested_objects")
    shown = dict(line.split(": ", 1) for line in render_scenario(seen).splitlines())
    assert {key: json.loads(text) for key, text in shown.items()} == {
        "api_spec": seen["api_spec"],
        "payload": seen["payload"],
    }


def test_an_outline_names_every_field_of_the_answer():
    for seed in range(30):
        seen = observe("validate_nested_objects", seed=seed, difficulty=1)
        name = oracle(seen)["field_path"].rpartition(".")[2].partition("[")[0]
        assert name in render_scenario(seen)


def test_later_steps_keep_the_prefix_and_add_the_history():
    episode = catalogue.start({"task": "find_type_mismatches", "seed": 3})
    action = oracle(episode.observation())
    after = referee.play(episode, action).observation()
    system, user = render_prompt(after, [Exchange(action, after["feedback"])])
    assert system == render_prompt(episode.observation())[0]
    assert user["content"].startswith(render_scenario(episode.observation()))
    assert f"-> {after['feedback']}\nviolations_remaining: 3" in user["content"]


def test_a_fix_prompt_shows_pins_freezes_and_constraints():
    seen = observe("propose_backward_compat_fix")
    text = render_scenario(seen)
    assert text.count("can_redeploy") == text.count("pinned_version") == seen["total_consumers"]
    assert all(fact in text for fact in seen["constraints"])
