"""The reference solution: which files to edit, and which services to deploy in which order.

Whoever receives the changed part learns to take both forms first, and then its sender switches.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ..changes import Kind, Part, find
from .code.producer import Form, write_operation
from .code.repository import write_module
from .company import hops_that_lose_the_version
from .levels import Level
from .model import Candidate, Company, Consumer, Module, Operation


@dataclass(frozen=True, slots=True)
class Stage:
    """Edits, and then one deploy."""

    files: Mapping[str, str]  # the whole new text of each
    services: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class _Edit:
    service: str
    files: Mapping[str, str]
    switches: bool  # It makes a sender send the new form.


def repair_plan(company: Company, level: Level, change: Candidate) -> tuple[Stage, ...]:
    edits = list(_consumer_edits(company, level, change))
    for operation in change.operations:
        if _frozen_victims(company, change, operation):
            edits.append(_producer_edit(company, change, operation))
    return (_stage(edits),)


def ship_plan(company: Company, level: Level, change: Candidate) -> tuple[Stage, ...]:
    edits = list(_consumer_edits(company, level, change))
    # The goal is about messages alone, and the old producer already takes the required field.
    edits += [
        _producer_edit(company, change, operation)
        for operation in change.operations
        if not find(operation.changes, Kind.REQUIRED)
    ]
    stages = ([edit for edit in edits if edit.switches is last] for last in (False, True))
    return tuple(_stage(stage) for stage in stages if stage)


def _stage(edits: list[_Edit]) -> Stage:
    files = {path: text for edit in edits for path, text in edit.files.items()}
    return Stage(files, tuple(sorted({edit.service for edit in edits})))


def _consumer_edits(company: Company, level: Level, change: Candidate) -> Iterator[_Edit]:
    for victim in change.victims:
        if victim.service in company.frozen:
            continue
        site = site_of(victim, level)
        switches = victim.source.operation.part is Part.REQUEST
        yield _Edit(site.service, write_module(company, site, adapted=True).files, switches)
        for hop in hops_that_lose_the_version(victim) if level.covers_hops else ():
            yield _Edit(hop.service, write_module(company, hop, keeps_version=True).files, False)


def site_of(victim: Consumer, level: Level) -> Module:
    """The first module on the way to the victim that the goal lets have the old form."""
    hops = victim.source.hops
    return next(
        (hop for hop in hops if not (level.covers_hops and hop.offers.is_untouched)), victim
    )


def _producer_edit(company: Company, change: Candidate, operation: Operation) -> _Edit:
    receives = operation.part is Part.REQUEST
    frozen = () if receives else _frozen_victims(company, change, operation)
    files = write_operation(company, operation, Form(True, frozen, receives)).files
    return _Edit(company.vocabulary.producer, files, switches=not receives)


def _frozen_victims(company: Company, change: Candidate, operation: Operation) -> tuple[str, ...]:
    victims = (each for each in change.victims if each.source.operation is operation)
    return tuple(sorted(each.service for each in victims if each.service in company.frozen))
