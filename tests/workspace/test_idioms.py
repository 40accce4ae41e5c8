"""Each idiom says which changes it survives. Here its code is run, to see whether that is so."""

from dataclasses import replace

import pytest

from api_contract_validator.server.families.workspace.vocabularies import vocabularies
from api_contract_validator.server.randomness import RandomSource
from api_contract_validator.workspace import grader
from api_contract_validator.workspace.building.code.producer import Form, write_operation
from api_contract_validator.workspace.building.code.repository import write_repository
from api_contract_validator.workspace.building.idioms.idiom import Style
from api_contract_validator.workspace.building.impact import breaks
from api_contract_validator.workspace.building.levels import LEVELS, Slot
from api_contract_validator.workspace.building.model import Candidate, Company, Source
from api_contract_validator.workspace.building.modules import ALL_IDIOMS, ModuleDrawer, idioms_of
from api_contract_validator.workspace.building.operations import draw_operation
from api_contract_validator.workspace.building.vocabulary import FieldType, subject_of
from api_contract_validator.workspace.changes import Kind
from api_contract_validator.workspace.scenario import Limits, Scenario, Terms

VOCABULARY = vocabularies("train")[0]
LEVEL = LEVELS[-1]


def operations(style, field_type):
    """One for each kind of change that the style and the type can have."""
    subject, rng, slot = (
        subject_of(VOCABULARY, field_type),
        RandomSource(0),
        Slot((style,), 0, 0, (0, 0)),
    )
    level = replace(LEVEL, second_change=0)
    drawn = (draw_operation(VOCABULARY, subject, level, slot, (), rng) for _ in range(200))
    return {operation.changes[0].kind: operation for operation in drawn}


CASES = {
    (style, field_type, kind): operation
    for style in Style
    for field_type in FieldType
    for kind, operation in operations(style, field_type).items()
}
# Between them these reach every idiom, which the last test checks.
QUICK = [
    *((Style.ITEM, field_type, Kind.RENAME) for field_type in (FieldType.STATUS, FieldType.TIME)),
    (Style.ITEM, FieldType.MONEY, Kind.UNIT),
    (Style.LIST, FieldType.MONEY, Kind.PAGE),
    (Style.PAGED, FieldType.MONEY, Kind.PAGE_SIZE),
    (Style.EVENT, FieldType.OPTIONAL_MONEY, Kind.NULL),
    (Style.WRITE, FieldType.MONEY, Kind.NEST),
]


def with_every_idiom(case):
    """Modules that read one operation: drawn at random, and kept if they bring a new idiom."""
    operation, subject = CASES[case], subject_of(VOCABULARY, case[1])
    drawer = ModuleDrawer(VOCABULARY, subject, LEVEL.number, True, RandomSource(1))
    origin = Source(
        operation, VOCABULARY.producer, operation.style, operation.address, subject.name
    )
    modules, seen = [], set()
    for number in range(1500):
        has_hop = number % 3 == 0 and operation.style is not Style.WRITE
        hops = [drawer.hop(f"hop_{number}", origin, ())] if has_hop else []
        consumer = drawer.consumer(f"user_{number}", hops[0].offers if hops else origin, ())
        # Each idiom is wanted both in a consumer that breaks and in one that does not.
        idioms = {(i, breaks(consumer)) for each in (*hops, consumer) for i in idioms_of(each)}
        if not idioms <= seen:
            seen |= idioms
            modules += [*hops, consumer]
            drawer.libraries.add(getattr(consumer, "library", None))
    return subject, modules


@pytest.mark.parametrize(
    "case",
    [case if case in QUICK else pytest.param(case, marks=pytest.mark.slow) for case in CASES],
    ids=lambda case: "-".join(part.name.lower() for part in case),
)
def test_an_idiom_breaks_when_it_says_so(case):
    subject, modules = with_every_idiom(case)
    services = tuple(module.service for module in modules)
    vocabulary = replace(VOCABULARY, consumers=dict.fromkeys(services, "A service."))
    candidate = Candidate((CASES[case],), ())
    company = Company(vocabulary, subject, services, (), tuple(modules), (candidate,))
    repository = write_repository(company, LEVEL)
    changed = write_operation(company, CASES[case], Form(is_new=True)).files
    terms = Terms(vocabulary.producer, repository.traffic)

    scenario = Scenario("", terms, Limits(0), repository.files, changed)
    broken = set(grader.submit("review", scenario).result()["broken"])
    consumers = [module for module in modules if module.service.startswith("user_")]
    wrong = [each for each in consumers if breaks(each) != (each.service in broken)]
    assert [[idiom.name for idiom in idioms_of(each)] for each in wrong] == []
    assert 0 < len(broken) < len(consumers)


def test_the_quick_cases_reach_every_idiom_and_all_reach_every_kind():
    modules = [module for case in QUICK for module in with_every_idiom(case)[1]]
    assert {idiom for module in modules for idiom in idioms_of(module)} == set(ALL_IDIOMS)
    assert {kind for *_, kind in CASES} == set(Kind)


def test_a_fifth_of_at_least_40_idioms_is_held_out():
    assert len(ALL_IDIOMS) >= 40
    assert sum(idiom.held_out for idiom in ALL_IDIOMS) / len(ALL_IDIOMS) == pytest.approx(
        0.2, abs=0.02
    )
