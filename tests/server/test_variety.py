import json
from collections import Counter

import pytest

from api_contract_validator.agents.oracle import working_fixes
from api_contract_validator.contracts.compare import compare
from api_contract_validator.contracts.normalise import normalise
from api_contract_validator.server import catalogue
from api_contract_validator.server.dice import Dice
from api_contract_validator.server.material.domain_files import domains
from api_contract_validator.server.material.domains import domain_material
from api_contract_validator.server.material.writing import write_document
from api_contract_validator.server.options import ResetOptions
from api_contract_validator.server.spec_generator import versions
from api_contract_validator.server.spec_generator.field_edits import FIELD_EDITS
from api_contract_validator.server.spec_generator.operation_edits import (
    OPERATION_EDITS,
    security_schemes,
)

DOMAINS = (*domains("train"), *domains("eval"))
FIX = "propose_backward_compat_fix"


def test_a_quarter_of_the_domains_are_held_out():
    assert len(DOMAINS) >= 16
    assert 4 * len(domains("eval")) == len(DOMAINS)


def test_the_splits_share_no_domain(game):
    def hosts(split):
        text = "".join(
            str(game("validate_nested_objects", s, split=split).seen) for s in range(150)
        )
        return {domain.host for domain in DOMAINS if domain.host in text}

    for split in ("train", "eval"):
        assert hosts(split) == {domain.host for domain in domains(split)}


@pytest.mark.parametrize("domain", DOMAINS, ids=lambda domain: domain.title)
def test_each_domain_supports_every_task(domain):
    material = domain_material(domain)
    for name in catalogue.CONTRACT_TASKS[:8]:
        for difficulty in (1, 5):
            (phase,) = catalogue.TASKS[name].build(ResetOptions(name, 9, difficulty), material)
            assert phase.flawless_return > 0


def staged(rng):
    """Untouched pairs of operations, with every sort of field that an edit may need."""
    while True:
        service = rng.choice(domain_material(rng.choice(DOMAINS)).services)
        yield versions.draft_operations(service, versions.LEVELS[-1], rng)


def verdicts(pair):
    schemes = security_schemes(pair.scope)
    old = write_document("A", "1", [pair.old], schemes)
    new = write_document("A", "1", [] if pair.removed else [pair.new], schemes)
    assert old != new
    return {change.verdict for change in compare(normalise(old), normalise(new))} - {"safe"}


@pytest.mark.parametrize("edit", FIELD_EDITS, ids=lambda edit: edit.name)
def test_the_engine_judges_each_field_edit_as_it_was_meant(edit):
    rng = Dice(edit.name)
    pair, site = next(
        (pair, site)
        for pairs in staged(rng)
        for pair in rng.sample(pairs, len(pairs))
        for site in versions.edit_sites([pair], versions.LEVELS[-1])
        if edit.fits(site)
    )
    edit.apply(site, rng)
    assert verdicts(pair) == ({"breaking"} if edit.breaks else set())


@pytest.mark.parametrize("edit", OPERATION_EDITS, ids=lambda edit: edit.name)
def test_the_engine_judges_each_operation_edit_as_it_was_meant(edit):
    rng = Dice(edit.name)
    pair = next(pair for pairs in staged(rng) for pair in pairs if edit.fits(pair))
    edit.apply(pair, rng)
    assert verdicts(pair) == ({"breaking"} if edit.breaks else set())


@pytest.fixture(scope="module")
def incidents(game):
    return [game(FIX, seed).episode.phase for seed in range(2, 400)]


def test_incidents_cover_every_sort_of_change_on_both_sides(incidents):
    seen = {(c.side, c.kind) for incident in incidents for c in incident.release.changes}
    assert seen >= {
        (None, "operation-removed"),
        ("request", "closed-property-renamed"),
        ("request", "optional-property-forbidden"),
        ("request", "type-changed"),
        ("request", "enum-value-removed"),
        ("request", "required-property-added"),
        ("request", "property-became-required"),
        ("request", "null-refused"),
        ("response", "required-property-renamed"),
        ("response", "required-property-removed"),
        ("response", "type-changed"),
        ("response", "enum-value-added"),
        ("response", "property-became-optional"),
        ("response", "null-allowed"),
    }


def test_about_a_quarter_of_a_graph_is_affected(incidents):
    for release in (incident.release for incident in incidents):
        assert len(release.affected) >= 2
        assert 0.2 <= len(release.affected) / len(release.consumers) <= 0.3


def test_level_5_has_many_consumers_and_changes_three_hops_and_one_strategy(game):
    for seed in range(8):
        seen = game(FIX, seed, difficulty=5).seen
        feeds = {n: c["spec_excerpt"].get("feeds", []) for n, c in seen["consumer_specs"].items()}

        def hops(name, feeds=feeds):
            return max((1 + hops(feed["service"]) for feed in feeds[name]), default=0)

        assert len(feeds) >= 30
        assert max(map(hops, feeds)) == 3
        assert len(seen["detected_violation"]["others"]) == 2
        assert len(working_fixes(seen)) == 1


def test_level_5_documents_use_references_and_composition(game):
    for task in ("validate_nested_objects", "detect_breaking_changes"):
        texts = [json.dumps(game(task, seed, difficulty=5).seen["api_spec"]) for seed in range(5)]
        used = Counter(w for text in texts for w in ("$ref", "allOf", "discriminator") if w in text)
        assert min(used.values()) >= 4 and len(used) == 3
