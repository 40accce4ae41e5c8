import pytest

from api_contract_validator.server.domains.business import draw_material
from api_contract_validator.server.randomness import RandomSource
from api_contract_validator.server.spec_generator import cross_field, payloads, versions


@pytest.mark.parametrize(
    ("generate", "most"),
    [(payloads.TYPE_MISMATCHES, 4), (cross_field.generate, 7), (versions.generate, 9)],
)
def test_every_generator_refuses_a_number_of_faults_outside_its_level(generate, most):
    rng = RandomSource(0)
    for faults in (-1, most + 1):
        with pytest.raises(ValueError, match=f"from 0 to {most} faults, not {faults}"):
            generate(draw_material("train", rng), 3, rng, "", faults)
