"""Whatever is sent, in whatever order."""

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from api_contract_validator.actions import BUILT_IN_MOVES, VIOLATION_TYPES
from api_contract_validator.agents.oracle import oracle, oracle_plan
from api_contract_validator.contracts.migration import STRATEGIES
from api_contract_validator.server import catalogue, referee
from api_contract_validator.server.service_graph.incident import release_of

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner),
    max_leaves=6,
)
KEYS = ("action_type", "field_path", "violation_type", "affected_services", "spec_patch", "patch")
PATCH_KEYS = [key for strategy in STRATEGIES.values() for key in strategy.keys]
OPTIONS = st.fixed_dictionaries(
    {
        "task_name": st.sampled_from(catalogue.groups()["contract"]),
        "seed": st.integers(0, 50),
        "difficulty": st.integers(1, 3),
        "reward_mode": st.sampled_from(["dense", "final"]),
        "episode_id": st.just("fixed"),
    }
)


def flawless_return(options):
    episode = catalogue.start({**options, "reward_mode": "dense"})
    total = 0
    while not episode.done:
        episode = referee.play(episode, oracle(episode.observation()))
        total += episode.reward
    return total


class Play(RuleBasedStateMachine):
    @initialize(options=OPTIONS)
    def reset(self, options):
        self.options, self.actions = options, []
        self.episode = catalogue.start(options)
        self.seen = [self.episode.observation()]
        self.answers = oracle_plan(self.seen[0])
        self.best = flawless_return(options)

    def send(self, action):
        self.actions.append(action)
        self.episode = referee.play(self.episode, action)
        self.seen.append(self.episode.observation())

    @rule(times=st.integers(1, 4))
    def play_well(self, times):
        for _ in range(times):
            self.send(oracle(self.seen[-1]))

    @rule(data=st.data(), times=st.integers(1, 12))
    def repeat(self, data, times):
        for action in [data.draw(st.sampled_from(self.actions or [{}]))] * times:
            self.send(action)

    @rule(data=st.data(), kind=st.sampled_from(VIOLATION_TYPES), prefix=st.sampled_from(["", "$."]))
    def report_a_faulty_path(self, data, kind, prefix):
        path = data.draw(st.sampled_from(self.answers)).get("field_path", "HINT")
        self.send({"field_path": prefix + path, "violation_type": kind})

    @rule(data=st.data(), spell=st.sampled_from([str, str.lower]))
    def flag(self, data, spell):
        names = [c["name"] for c in self.seen[0]["service_graph"].get("consumers", [])]
        flagged = data.draw(st.lists(st.sampled_from([*names, "Nobody"]), min_size=1, max_size=4))
        self.send({"action_type": "trace_impact", "affected_services": [*map(spell, flagged)]})

    @rule(
        strategy=st.sampled_from(list(STRATEGIES)),
        junk=st.none() | st.dictionaries(st.sampled_from(PATCH_KEYS), JSON, max_size=1),
    )
    def propose(self, strategy, junk):
        graph = self.seen[0]["service_graph"]
        patch = STRATEGIES[strategy].draft(release_of(graph)) if graph and not junk else junk
        self.send({"action_type": "propose_fix", "fix_strategy": strategy, "spec_patch": patch})

    @rule(word=st.sampled_from(["HINT", "HINT", "DONE"]))
    def say(self, word):
        self.send({"field_path": word})

    @rule(
        action=st.dictionaries(
            st.sampled_from(KEYS),
            JSON | st.sampled_from([name for move in BUILT_IN_MOVES for name in move.action_types]),
        )
    )
    def send_junk(self, action):
        self.send(action)

    @invariant()
    def nothing_returns_more_than_flawless_play(self):
        total = sum(seen["reward"] for seen in self.seen[1:])
        best = self.best if self.options["reward_mode"] == "dense" else 1
        assert total <= best + 1e-9
        assert self.seen[-1]["perfect"] == (total == pytest.approx(best) and self.is_clean())

    def is_clean(self):
        signals = [entry["signal"] for seen in self.seen for entry in seen["reward_breakdown"]]
        return "near_miss" not in signals

    @invariant()
    def the_budget_is_hard(self):
        last = self.seen[-1]
        assert last["step_count"] == sum(not seen["done"] for seen in self.seen[:-1])
        assert last["step_count"] <= last["max_steps"]
        assert last["done"] or last["step_count"] < last["max_steps"]

    @invariant()
    def the_breakdown_sums_to_the_reward(self):
        for seen in self.seen[1:] if self.options["reward_mode"] == "dense" else ():
            assert sum(e["value"] for e in seen["reward_breakdown"]) == pytest.approx(
                seen["reward"]
            )

    @invariant()
    def the_score_is_bounded(self):
        assert 0.01 <= self.seen[-1]["score"] <= 0.99

    def teardown(self):
        """The same options and actions give the same episode."""
        if hasattr(self, "options"):
            again = catalogue.start(self.options)
            for action, seen in zip(self.actions, self.seen[1:], strict=True):
                again = referee.play(again, action)
                assert again.observation() == seen


TestPlay = Play.TestCase
TestPlay.settings = settings(
    max_examples=20, stateful_step_count=20, derandomize=True, deadline=None, database=None
)


@pytest.mark.slow
def test_many_more_plays():
    run_state_machine_as_test(Play, settings=settings(TestPlay.settings, max_examples=80))
