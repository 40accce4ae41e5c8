"""What the incident generator promises of every graph, and of many together."""

from collections import Counter, defaultdict
from pathlib import Path

import pytest

from api_contract_validator.contracts.migration import STRATEGIES
from api_contract_validator.contracts.openapi.loading import load_api
from api_contract_validator.server.domains.business import draw_material
from api_contract_validator.server.domains.documents import document_material
from api_contract_validator.server.families.incidents.oracle import working_fixes
from api_contract_validator.server.randomness import RandomSource
from api_contract_validator.server.service_graph import generator, levels, verdicts
from api_contract_validator.server.service_graph.constraints import forbidden_by
from api_contract_validator.server.service_graph.incident import release_of

LEVELS = [1, 2, 3, 4, 5]


def draws(difficulty, count, **options):
    for seed in range(count):
        rng = RandomSource(seed)
        material = draw_material(("train", "eval")[seed % 2], rng)
        yield material, generator.draw(material, difficulty, rng, **options)


def fixes(drawn):
    sentences = [constraint.text for constraint in drawn.constraints]
    return list(working_fixes({"service_graph": drawn.graph, "constraints": sentences}))


def winner(drawn):
    return next(group.winner for group in drawn.groups if group.changes is drawn.changes)


@pytest.fixture(scope="module")
def level_3():
    """Incidents, each with the strategies that mend it."""
    return [(drawn, fixes(drawn)) for _, drawn in draws(3, 400)]


@pytest.mark.parametrize("difficulty", LEVELS)
def test_each_consumer_breaks_under_exactly_one_of_the_possible_releases(difficulty):
    for _, drawn in draws(difficulty, 12):
        groups = [list(release_of(graph).affected) for graph in drawn.possible_graphs()]
        assert len(groups) == (3 if difficulty < 3 else 4)
        assert len(set(map(len, groups))) == 1
        everyone = [consumer["name"] for consumer in drawn.graph["consumers"]]
        assert sorted(name for group in groups for name in group) == sorted(everyone)


@pytest.mark.parametrize(
    ("difficulty", "changes", "sizes", "hops"),
    [
        (1, {1}, {3}, {0}),
        (2, {1}, {6}, {0}),
        (3, {1, 2}, {8, 12, 16}, {0, 1}),
        (4, {2}, {20, 24}, {2}),
        (5, {3}, {32, 36}, {3}),
    ],
)
def test_each_level_has_its_changes_consumers_and_hops(difficulty, changes, sizes, hops):
    def depth(name, feeds):
        return max((1 + depth(feed["service"], feeds) for feed in feeds[name]), default=0)

    seen = []
    for _, drawn in draws(difficulty, 60):
        graph = verdicts.judge(drawn).shown_graph()
        feeds = {c["name"]: c["spec_excerpt"].get("feeds", []) for c in graph["consumers"]}
        longest = max(depth(name, feeds) for name in feeds)
        seen.append((1 + len(graph["violation"]["others"]), len(feeds), longest))
    assert list(map(set, zip(*seen, strict=True))) == [changes, sizes, hops]


@pytest.mark.parametrize("difficulty", [1, 2])
def test_below_level_3_each_strategy_mends_exactly_one_of_the_possible_releases(difficulty):
    for _, drawn in draws(difficulty, 20):
        assert not forbidden_by(drawn.constraints)
        passing = [fixes(drawn._replace(graph=graph)) for graph in drawn.possible_graphs()]
        assert all(passing)
        assert sorted(name for names in passing for name in names) == sorted(STRATEGIES)


@pytest.mark.parametrize("difficulty", [1, 2])
def test_below_level_3_the_change_favours_no_strategy(difficulty):
    classes = defaultdict(Counter)
    for _, drawn in draws(difficulty, 1500):
        way = drawn.changes[0].way
        classes[way.value, way.index][winner(drawn)] += 1
    for wins in classes.values():
        third = wins.total() / 3
        for strategy in ("field_alias", "deprecation_window"):
            assert abs(wins[strategy] - third) < 3 * third**0.5


@pytest.mark.parametrize("difficulty", [3, 4, 5])
def test_exactly_one_strategy_passes(difficulty):
    assert {len(fixes(drawn)) for _, drawn in draws(difficulty, 20)} == {1}


@pytest.mark.parametrize("difficulty", [2, 3, 4, 5])
def test_every_service_gives_each_strategy_the_same_odds(difficulty):
    for material, _ in draws(difficulty, 20):
        for service in material.services:
            totals = Counter()
            for setting in levels.settings_of(service, levels.LEVELS[difficulty - 1]):
                totals.update(setting.odds)
            assert list(totals.values()) == pytest.approx([1] * 5)


def test_the_strategy_that_was_drawn_is_the_one_that_passes_and_each_wins_a_fifth(level_3):
    assert all(passing == [winner(drawn)] for drawn, passing in level_3)
    wins = Counter(winner(drawn) for _, drawn in draws(3, 2000))
    assert [count / 2000 for count in wins.values()] == pytest.approx([0.2] * 5, abs=0.03)


@pytest.mark.parametrize(
    "difficulty", [3, *(pytest.param(level, marks=pytest.mark.slow) for level in (4, 5))]
)
def test_the_change_and_the_constraints_favour_no_strategy_over_the_restoring_one(difficulty):
    classes = defaultdict(Counter)
    for _, drawn in draws(difficulty, 2000):
        way, forbidden = drawn.changes[0].way, frozenset(forbidden_by(drawn.constraints))
        classes[drawn.producer.side, way.renames, way.presence, forbidden][winner(drawn)] += 1
    for wins in classes.values():
        restoring = wins["dual_write"] + wins["deprecation_window"]
        assert not (wins["dual_write"] and wins["deprecation_window"])
        assert max(wins.values()) <= restoring + 4 * restoring**0.5
    assert sum(max(wins.values()) for wins in classes.values()) < 0.43 * 2000


def test_incidents_cover_every_sort_of_change_on_both_sides():
    traced = (verdicts.judge(drawn) for _, drawn in draws(3, 400, for_fix=False))
    changes = (change for incident in traced for change in incident.release.changes)
    assert {(change.side, change.kind) for change in changes} == {
        (None, "operation-removed"),
        ("request", "closed-property-renamed"),
        ("request", "optional-property-forbidden"),
        ("request", "type-changed"),
        ("request", "enum-value-removed"),
        ("request", "property-became-required"),
        ("request", "null-refused"),
        ("response", "required-property-renamed"),
        ("response", "required-property-removed"),
        ("response", "type-changed"),
        ("response", "enum-value-added"),
        ("response", "property-became-optional"),
        ("response", "null-allowed"),
    }


def test_no_feature_of_a_consumer_marks_it(level_3):
    hits, totals = Counter(), Counter()
    for drawn, _ in level_3:
        affected = verdicts.judge(drawn).release.affected
        by_length = sorted(drawn.graph["consumers"], key=lambda consumer: len(str(consumer)))
        for position, consumer in enumerate(drawn.graph["consumers"]):
            text = str(consumer["spec_excerpt"])
            features = [
                ("position", position),
                ("length", 4 * by_length.index(consumer) // len(by_length)),
                ("flags", consumer["pinned_version"] is None, consumer["can_redeploy"]),
                ("mentions", min(text.count(drawn.producer.subjects[0].name), 3)),
                *((word, text.count(word)) for word in ("optional", "fallback", "null", "feeds")),
            ]
            totals.update(features)
            hits.update(features if consumer["name"] in affected else ())
    assert max(hits[feature] / total for feature, total in totals.items() if total >= 200) < 0.34


def test_no_card_contradicts_a_freeze(level_3):
    frozen = [d for d, _ in level_3 if any("consumer_patch" in c.forbids for c in d.constraints)]
    assert frozen
    assert not any(c["can_redeploy"] for drawn in frozen for c in drawn.graph["consumers"])


def test_readers_make_only_gets_and_writers_never_do():
    seen = set()
    for material, drawn in draws(3, 100):
        service = next(s for s in material.services if s.name == drawn.graph["producer"])
        for consumer in drawn.graph["consumers"]:
            reads = all(c["operation"][:4] == "GET " for c in consumer["spec_excerpt"]["calls"])
            assert consumer["name"] in (service.readers if reads else service.writers)
            seen.add(reads)
    assert seen == {True, False}


def test_a_document_with_one_request_supports_the_default_level():
    lockers = document_material(load_api(Path(__file__).parents[2] / "lockers.yaml"))
    for seed in range(12):
        drawn = generator.draw(lockers, 3, RandomSource(seed))
        groups = [release_of(graph).affected for graph in drawn.possible_graphs()]
        assert [4 * len(group) for group in groups] == [len(drawn.members)] * 4
        assert len(fixes(drawn)) == 1


@pytest.mark.parametrize("count", range(6))
def test_fewer_can_be_affected_in_a_graph_of_the_same_size(count):
    for _, drawn in draws(4, 6, affected=count):
        assert len(release_of(drawn.graph).affected) == count
        assert len(drawn.graph["consumers"]) in (20, 24)
        assert count == 0 or len(fixes(drawn)) == 1
