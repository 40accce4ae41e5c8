import pytest

from api_contract_validator.contracts.schema.validation import validator_for
from api_contract_validator.server.domains.bodies import choose_body
from api_contract_validator.server.domains.business import domain_material
from api_contract_validator.server.domains.declarations import declarations
from api_contract_validator.server.domains.domain_files import domains
from api_contract_validator.server.randomness import RandomSource


@pytest.mark.parametrize("domain", domains("eval"), ids=lambda domain: domain.title)
def test_every_declaration_allows_its_samples_and_refuses_its_spare_values(domain):
    rng, material = RandomSource(0), domain_material(domain)
    for service in (material.services[0], material.auth_services[0]):
        body = choose_body(service.endpoints[0].request, 60, 3, rng, unions=True)
        for template in body.scalars():
            for declaration in declarations(template):
                allows = validator_for(declaration.schema, {})
                assert all(allows(declaration.sample(rng)) for _ in range(10))
                assert not any(map(allows, declaration.spare))


@pytest.mark.parametrize(("fields", "depth"), [(4, 0), (14, 1), (30, 2)])
def test_a_body_has_about_as_many_fields_as_were_asked_for(fields, depth):
    request = domain_material(domains("eval")[0]).services[0].endpoints[0].request
    for seed in range(20):
        body = choose_body(request, fields, depth, RandomSource(seed))
        assert abs(len(list(body.scalars())) - fields) <= fields // 10
