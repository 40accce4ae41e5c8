"""Build a workspace scenario, with the reference solution that the oracle plays."""

from dataclasses import dataclass
from enum import Enum, auto

from ..changes import Edge
from ..scenario import Limits, Scenario, Terms
from . import tickets
from .code.producer import Form, write_operation
from .code.repository import tests_path, write_repository
from .code.service_tests import producer_tests, sample_record
from .company import draw_company
from .levels import Level
from .model import Candidate, Company, Consumer, Hop, Source
from .plans import Stage, repair_plan, ship_plan
from .vocabulary import Draws, Vocabulary


class Assignment(Enum):
    REVIEW = auto()
    REPAIR = auto()
    SHIP = auto()


@dataclass(frozen=True, slots=True)
class Built:
    """Only `scenario` is played and stored. The rest is what the generator meant."""

    assignment: Assignment
    level: Level
    scenario: Scenario
    company: Company
    change: Candidate
    alerted: Consumer | None  # in a repair

    @property
    def victims(self) -> list[str]:
        return sorted(victim.service for victim in self.change.victims)

    def plan(self) -> tuple[Stage, ...]:
        """The reference solution of a repair, or of a change to ship."""
        planner = repair_plan if self.assignment is Assignment.REPAIR else ship_plan
        return planner(self.company, self.level, self.change)


def build(
    assignment: Assignment, vocabulary: Vocabulary, level: Level, with_held_out: bool, rng: Draws
) -> Built:
    for_review = assignment is Assignment.REVIEW
    company = draw_company(
        vocabulary, level, for_review=for_review, with_held_out=with_held_out, rng=rng
    )
    repository = write_repository(company, level)
    # Drawn last, when all the code has been written.
    change = rng.choice(company.candidates)

    edges = _edges(company, level, change)
    changed = {} if assignment is Assignment.SHIP else _changed_files(company, change)
    alerted = None
    if for_review:
        ticket, limits = tickets.pull_request(company, repository.files, changed), Limits(0)
    elif assignment is Assignment.REPAIR:
        # The victim furthest from the producer, whose own code says least about the cause.
        alerted = max(rng.shuffled(change.victims), key=_distance)
        limits = level.repair_limits
        ticket = tickets.incident(company, edges, limits, alerted)
    else:
        limits = level.ship_limits
        ticket = tickets.change_to_ship(company, edges, limits)
    terms = Terms(vocabulary.producer, repository.traffic, edges, company.frozen, level.rollback)
    scenario = Scenario(ticket, terms, limits, repository.files, changed)
    return Built(assignment, level, scenario, company, change, alerted)


def _distance(consumer: Consumer) -> tuple[int, int]:
    hops = consumer.source.hops
    return sum(hop.reading is not None for hop in hops), len(hops)


def _edges(company: Company, level: Level, change: Candidate) -> tuple[Edge, ...]:
    producer, key = company.vocabulary.producer, company.subject.name
    edges = []
    for operation in change.operations:
        edges.append(Source(operation, producer, operation.style, operation.address, key).edge)
        edges += [
            hop.offers.edge
            for hop in (company.modules if level.covers_hops else ())
            if isinstance(hop, Hop)
            and hop.source.operation is operation
            and hop.offers.is_untouched
        ]
    return tuple(edges)


def _changed_files(company: Company, change: Candidate) -> dict[str, str]:
    files: dict[str, str] = {}
    for operation in change.operations:
        files |= write_operation(company, operation, Form(is_new=True)).files
    tests = producer_tests(company, change.operations, sample_record(company))
    return {**files, tests_path(company.vocabulary.producer): tests}
