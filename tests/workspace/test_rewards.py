"""What partial, wrong and wrongly ordered work earns."""

from dataclasses import replace

import pytest

from api_contract_validator.workspace.building.idioms.idiom import Style
from api_contract_validator.workspace.building.idioms.reach import STORED_FOR_LATER
from api_contract_validator.workspace.building.plans import Stage
from api_contract_validator.workspace.changes import MOVES

pytestmark = pytest.mark.usefixtures("sandbox")

REVIEW, REPAIR, SHIP = "review_pull_request", "repair_incident", "ship_breaking_change"


def plan_for(built, victims):
    return replace(built, change=replace(built.change, victims=tuple(victims))).plan()


def at_once(stages):
    files = {path: text for stage in stages for path, text in stage.files.items()}
    return Stage(files, tuple({name for stage in stages for name in stage.services}))


def has_three_victims(built):
    return len(built.victims) == 3


def is_harmless(built):
    return not built.victims


@pytest.mark.parametrize(
    ("right", "wrong", "reward"), [(3, 0, 1), (2, 0, 2 / 3), (3, 1, 2 / 3), (1, 2, 0), (0, 0, 0)]
)
def test_a_review_earns_its_net_share(work_where, right, wrong, reward):
    played = work_where(REVIEW, 2, has_three_victims)
    victims = played.built.victims
    others = [played.producer, *set(played.built.company.services) - set(victims)]
    played.do("trace_impact", affected_services=victims[:right] * 2 + others[:wrong])
    assert played.episode.done and played.episode.reward == pytest.approx(reward)


def test_only_the_empty_list_earns_a_harmless_review(work_where):
    empty, one, stopped = (work_where(REVIEW, 1, is_harmless) for _ in range(3))
    empty.do("trace_impact", affected_services=[])
    one.do("trace_impact", affected_services=[one.built.company.services[0]])
    assert (empty.finish(), one.finish(), stopped.finish()) == (1, 0, 0)


def test_a_partial_repair_earns_its_share_less_what_it_broke(work):
    played, careless = work(REPAIR, 0, 3), work(REPAIR, 0, 3)
    (stage,) = plan_for(played.built, played.built.change.victims[:2])
    assert played.follow([stage]) == 0.2

    modules = careless.built.company.modules
    passing_on = {hop.service for module in modules for hop in module.source.hops}
    bystander = min(set(careless.built.company.services) - {*careless.built.victims, *passing_on})
    # Only its worker is stopped: without its writes, the producer's outcomes would change too.
    careless.append(bystander, "worker = queue.Worker()")
    assert careless.follow([replace(stage, services=(*stage.services, bystander))]) == 0.1
    assert f"{bystander} is newly broken" in careless.seen["tool_output"]


def test_an_edit_that_is_not_deployed_has_no_effect(work):
    played = work(REPAIR)
    played.write(played.built.plan()[0].files)
    played.deploy(played.producer)
    assert played.finish() == 0


@pytest.mark.parametrize(
    ("level", "seeds"),
    [
        (1, 2),
        *(pytest.param(*each, marks=pytest.mark.slow) for each in ((2, 8), (3, 8), (4, 4), (5, 2))),
    ],
)
def test_the_same_edits_at_once_or_reversed_cause_an_incident(work, level, seeds):
    staged = [seed for seed in range(seeds) if len(work(SHIP, seed, level).built.plan()) > 1]
    assert staged
    for seed in staged:
        plan = work(SHIP, seed, level).built.plan()
        for stages in ([at_once(plan)], plan[::-1]):
            played = work(SHIP, seed, level)
            assert played.follow(stages) == 0
            assert played.seen["feedback"] == "The deploy caused an incident."


def test_an_incident_reads_as_a_post_mortem_and_never_varies(work):
    verdicts = []
    for _ in range(3):
        played = work(SHIP, 0, 2)
        played.follow([at_once(played.built.plan())])
        incident = played.seen["verdict"]["incident"]
        verdicts.append(
            (played.seen["verdict"]["stage"], incident["service"], incident["versions"])
        )
    assert verdicts == [verdicts[0]] * 3
    report = played.seen["tool_output"]
    for part in ("Stage: rollout", "Request: ", "(before the first deploy)", "Expected: ", "Got: "):
        assert part in report


def test_stopping_short_earns_the_share_of_the_edges_that_have_moved(work):
    played = work(SHIP, 0, 4)
    built = played.built
    operation = built.change.operations[0]
    victims = tuple(each for each in built.change.victims if each.source.operation is operation)
    half = replace(built, change=replace(built.change, operations=(operation,), victims=victims))
    assert played.follow(half.plan()) == 0.15


def test_preparing_the_receivers_alone_earns_nothing(work):
    played = work(SHIP)
    assert played.follow(played.built.plan()[:1]) == 0
    assert played.episode.step_count == 3


def moves_an_event(built):
    operation = built.change.operations[0]
    return operation.style is Style.EVENT and operation.changes[0].kind in MOVES


def test_a_receiver_that_drops_the_old_form_too_early_fails_on_the_backlog(work_where):
    played = work_where(SHIP, 3, moves_an_event)
    first, second = played.built.plan()
    # The goal would end the episode, so the second deploy also keeps a detour open.
    played.write(first.files)
    played.deploy(*first.services)
    played.write(second.files)
    played.append(played.producer, DETOUR)
    assert "neither the old system nor the ticket" in played.deploy(*second.services)
    played.write(
        {
            path: t.replace("if message.version else message.body", "if message.version else {}")
            for path, t in first.files.items()
            if "message.version else" in t
        }
    )
    played.deploy(*first.services)
    assert played.seen["verdict"]["stage"] == "backlog"


DETOUR = """
from infra import http, queue
publish = queue.publish
async def publish_and_call(*arguments, **options):
    await publish(*arguments, **options)
    await http.get("nobody", "/detour")
queue.publish = publish_and_call
"""


def stores_messages(built):
    return any(
        getattr(module, "arrangement", None) is STORED_FOR_LATER
        and module.service not in built.company.frozen
        for module in built.company.modules
    )


WRAPPING = """
from infra import store
put, get = store.put, store.get
async def wrapped_put(key, value, version=0):
    await put(key, {"was": [value, version]}, version=9)
async def unwrapping_get(key):
    saved = await get(key)
    return store.Record(key, *saved.value["was"]) if saved and %s else saved
"""


@pytest.mark.parametrize(
    ("condition", "writes", "stage"),
    [("True", False, "rollout"), ("saved.version == 9", True, "rollback")],
    ids=["cannot-read-the-old", "the-old-cannot-read-it"],
)
def test_stored_records_must_be_readable_by_both_versions(work_where, condition, writes, stage):
    played = work_where(SHIP, 4, stores_messages)
    company = played.built.company
    service = next(
        module.service
        for module in company.modules
        if getattr(module, "arrangement", None) is STORED_FOR_LATER
        and module.service not in company.frozen
    )
    code = (
        WRAPPING % condition + "store.get = unwrapping_get\n" + "store.put = wrapped_put" * writes
    )
    played.append(service, code)
    played.deploy(service)
    assert (played.seen["verdict"]["stage"], played.finish()) == (stage, 0)


def test_the_goal_tells_apart_services_that_serve_one_path(work, work_where):
    def shares_a_path(built):
        edges = built.scenario.terms.edges
        return len({edge.address for edge in edges}) < len(edges)

    played = work_where(SHIP, 5, shares_a_path)
    edges = played.built.scenario.terms.edges
    assert len({edge.name for edge in edges}) == len(edges)

    played = work(SHIP)
    (edge,) = played.built.scenario.terms.edges
    played.append(played.producer, "")
    assert f"\n{edge.address} on {played.producer}: " in played.deploy(played.producer)
