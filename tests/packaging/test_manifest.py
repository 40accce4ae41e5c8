from pathlib import Path

import yaml

from api_contract_validator.actions import MAX_SERVICES
from api_contract_validator.server import catalogue, referee

MANIFEST = yaml.safe_load((Path(__file__).parents[2] / "openenv.yaml").read_text())


def test_it_lists_every_task():
    assert MANIFEST["tasks"] == [
        {"name": task.name, "description": task.summary, "max_steps": task.steps}
        for task in catalogue.tasks().values()
    ]


def test_both_ends_of_the_reward_range_are_what_the_largest_graphs_pay():
    def trace(episode, names):
        action = {"action_type": "trace_impact", "affected_services": names}
        return referee.play(episode, action).reward

    rewards = []
    for seed in range(20):
        options = {"task_name": "multi_service_cascade_fix", "difficulty": 5, "seed": seed}
        episode = catalogue.start(options)
        while episode.step_count < episode.max_steps - 1:
            episode = referee.play(episode, {})
        affected = episode.phase.affected
        wrong = [name for name in episode.phase.consumers if name not in affected]
        wrong += [f"Nobody{n}" for n in range(MAX_SERVICES - len(wrong))]
        rewards += [trace(catalogue.start(options), list(affected)), trace(episode, wrong)]
    assert [min(rewards), max(rewards)] == MANIFEST["validation"]["reward"]["range"]
