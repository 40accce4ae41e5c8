import json
from collections import Counter

import pytest

from api_contract_validator.server import catalogue
from api_contract_validator.server.core.options import ResetOptions
from api_contract_validator.server.domains.business import domain_material
from api_contract_validator.server.domains.domain_files import domains

DOMAINS = (*domains("train"), *domains("eval"))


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
    for name in catalogue.groups()["contract"][:8]:
        for difficulty in (1, 5):
            (phase,) = (
                catalogue.tasks()[name]
                .build(ResetOptions(task_name=name, seed=9, difficulty=difficulty), material)
                .phases
            )
            assert phase.flawless_return > 0


def test_level_5_documents_use_references_and_composition(game):
    for task in ("validate_nested_objects", "detect_breaking_changes"):
        texts = [json.dumps(game(task, seed, difficulty=5).seen["api_spec"]) for seed in range(5)]
        used = Counter(w for text in texts for w in ("$ref", "allOf", "discriminator") if w in text)
        assert min(used.values()) >= 4 and len(used) == 3
