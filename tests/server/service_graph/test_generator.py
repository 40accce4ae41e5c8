"""What the incident generator promises of every graph, and of many together."""

from collections import Counter, defaultdict
from itertools import product
from pathlib import Path

import pytest

from api_contract_validator.contracts.migration import STRATEGIES
from api_contract_validator.contracts.openapi.loading import load_api
from api_contract_validator.server.domains.business import draw_material, materials
from api_contract_validator.server.domains.documents import document_material
from api_contract_validator.server.families.incidents.oracle import working_fixes
from api_contract_validator.server.randomness import RandomSource
from api_contract_validator.server.service_graph import generator, levels, verdicts
from api_contract_validator.server.service_graph.constraints import forbidden_by
from api_contract_validator.server.service_graph.incident import release_of
from api_contract_validator.server.service_graph.layouts import releases
from api_contract_validator.server.service_graph.themes import LAST_RESORT, THEMES
from api_contract_validator.server.service_graph.ways import Habit

LEVELS = [1, 2, 3, 4, 5]


def draws(difficulty, count, **options):
    for seed in range(count):
        rng = RandomSource(seed)
        material = draw_material(("train", "eval")[seed % 2], rng)
        yield material, generator.draw(material, difficulty, rng, **options)


def fixes(drawn):
    sentences = [constraint.text for constraint in drawn.constraints]
    return list(working_fixes({"service_graph": drawn.graph, "constraints": sentences}))


def planned(drawn):
    """The strategies that no group of the release was drawn to defeat."""
    groups = zip(drawn.groups, drawn.changes, strict=True)
    felt = [next(group for group in own if group.change is change) for own, change in groups]
    return [name for name in STRATEGIES if not any(name in group.defeats for group in felt)]


@pytest.fixture(scope="module")
def level_3():
    """Incidents, each with the strategies that mend it."""
    return [(drawn, fixes(drawn)) for _, drawn in draws(3, 150)]


@pytest.mark.parametrize("difficulty", LEVELS)
def test_each_consumer_breaks_under_exactly_one_candidate(difficulty):
    for _, drawn in draws(difficulty, 12, purpose="tracing"):
        fields, candidates = len(drawn.layout.fields), drawn.layout.candidates
        graphs = (drawn.graph_under((pick,) * fields) for pick in range(candidates))
        groups = [list(release_of(graph).affected) for graph in graphs]
        assert len(groups) == (3 if difficulty < 3 else 4)
        assert len(set(map(len, groups))) == 1
        everyone = [consumer["name"] for consumer in drawn.graph["consumers"]]
        assert sorted(name for group in groups for name in group) == sorted(everyone)


@pytest.mark.parametrize("theme", [*THEMES, *LAST_RESORT])
def test_a_habit_fails_under_its_own_way_and_no_other(theme):
    for sort, options in theme.options.items():
        for ways in options:
            for way, habit in product(ways, [Habit(), *map(Habit, ways)]):
                case = verdicts._Case(
                    theme.side, ways, way, {"number": "integer"}.get(sort, "string")
                )
                assert bool(verdicts._faults(case, habit, None)) == (habit.fragile is way)


@pytest.mark.parametrize("difficulty", LEVELS)
def test_every_built_in_service_can_stage_its_levels_own_layouts(difficulty):
    level = levels.LEVELS[difficulty - 1]
    own = {
        None: (*level.fixed, level.cascade),
        1: (*level.varied, level.varied.fix),
    }
    for material, affected in product((*materials("train"), *materials("eval")), own):
        for purpose, layout in zip(("tracing", "fix", "cascade"), own[affected], strict=True):
            plan = levels.plan_for(material, level, purpose, affected)
            assert plan.layout is layout
            assert len(plan.services) == len(material.services)


@pytest.mark.parametrize(
    ("difficulty", "changes", "sizes", "hops"),
    [
        (1, {1}, {3}, {0}),
        (2, {2}, {6}, {0}),
        (3, {2}, {16}, {0, 1}),
        (4, {3}, {24}, {2}),
        (5, {4}, {32}, {3}),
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


@pytest.mark.parametrize("purpose", ["fix", "cascade"])
@pytest.mark.parametrize("difficulty", [1, 2])
def test_below_level_3_each_strategy_mends_a_third_of_the_releases(difficulty, purpose):
    for _, drawn in draws(difficulty, 4, purpose=purpose):
        outcomes = releases(drawn.layout)[difficulty]
        passing = [fixes(drawn._replace(graph=drawn.graph_under(each[0]))) for each in outcomes]
        assert len(passing) == 3
        assert all(passing)
        assert sorted(name for names in passing for name in names) == sorted(STRATEGIES)


@pytest.mark.parametrize(("difficulty", "possible"), [(1, 5), (2, 5), (3, 3), (4, 3), (5, 3)])
def test_a_whole_trace_leaves_three_answers_to_the_cascades_fix(difficulty, possible):
    for _, drawn in draws(difficulty, 3, purpose="cascade"):
        (picks, *_), *_ = releases(drawn.layout)[levels.LEVELS[difficulty - 1].most_affected]
        graphs = [drawn.graph_under((*picks[:-1], nullable)) for nullable in range(3)]
        assert len({frozenset(release_of(graph).affected) for graph in graphs}) == 1
        passing = [fixes(drawn._replace(graph=graph)) for graph in graphs]
        names = [name for each in passing for name in each]
        assert all(passing)
        assert len(names) == len(set(names)) == possible


@pytest.mark.parametrize("difficulty", [4, 5])
def test_exactly_one_strategy_passes(difficulty):
    assert {len(fixes(drawn)) for _, drawn in draws(difficulty, 20)} == {1}


def test_the_strategy_that_was_drawn_is_the_only_one_that_passes(level_3):
    assert all(len(passing) == 1 and passing == planned(drawn) for drawn, passing in level_3)


def test_the_same_consumers_and_constraints_let_each_strategy_be_the_only_fix():
    for _, drawn in (*draws(3, 4), *draws(3, 4, purpose="cascade")):
        graphs = (drawn.graph_under(outcome[-1]) for outcome in releases(drawn.layout)[4])
        passing = [name for graph in graphs for name in fixes(drawn._replace(graph=graph))]
        assert sorted(passing) == sorted(STRATEGIES)


def test_the_change_and_the_constraints_favour_no_strategy():
    classes = defaultdict(Counter)
    for _, drawn in draws(3, 1000):
        assert not forbidden_by(drawn.constraints)
        named = sorted((c.forbids, len(c.if_affected)) for c in drawn.constraints if c.forbids)
        for cue in ("all", str(named), *(change.way for change in drawn.changes[:1])):
            classes[cue].update(planned(drawn))
    for wins in classes.values():
        fifth = wins.total() / 5
        assert max(wins.values()) < fifth + 4 * fifth**0.5 + 1


def test_incidents_cover_every_sort_of_change_on_both_sides():
    traced = (verdicts.judge(drawn) for _, drawn in draws(3, 200, purpose="tracing"))
    changes = (change for incident in traced for change in incident.changes)
    assert {(change.side, change.kind) for change in changes} == {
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
        affected = verdicts.judge(drawn).affected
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


def test_readers_make_only_gets_and_writers_never_do():
    seen = set()
    for material, drawn in draws(3, 100, purpose="tracing"):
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
        assert {4 * len(group) for group in groups} == {len(drawn.members)}
        assert len(fixes(drawn)) == 1


@pytest.mark.parametrize("for_fix", [False, True])
@pytest.mark.parametrize("difficulty", LEVELS)
def test_any_number_can_be_affected_among_the_very_same_consumers(difficulty, for_fix):
    # At level 1, a fix that nobody needs has a layout of its own.
    counts = range(for_fix and difficulty == 1, levels.LEVELS[difficulty - 1].most_affected + 1)
    purpose = "fix" if for_fix else "tracing"
    by_count = [[d for _, d in draws(difficulty, 2, affected=n, purpose=purpose)] for n in counts]
    for same_seed in zip(*by_count, strict=True):
        for count, drawn in zip(counts, same_seed, strict=True):
            assert release_of(drawn.graph).affected.keys() == verdicts.judge(drawn).affected
            assert len(verdicts.judge(drawn).affected) == count
            assert drawn.constraints == same_seed[0].constraints
            for half in ("consumers", "producer_spec_v1"):
                assert drawn.graph[half] == same_seed[0].graph[half]
            assert not (count and for_fix) or fixes(drawn) == planned(drawn)
