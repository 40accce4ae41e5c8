"""The manual against the engine."""

import re
from pathlib import Path

import yaml

from api_contract_validator.contracts.compare import RULES
from api_contract_validator.contracts.consumers.declarations import Call, Read
from api_contract_validator.contracts.consumers.files import load_consumers
from api_contract_validator.contracts.gate.accepting import load_entries

DOCS = Path(__file__).parents[2] / "docs"


def test_the_kinds_are_listed_with_their_verdicts():
    table = (DOCS / "verdicts.md").read_text(encoding="utf-8").partition("## Kinds")[2]
    listed = re.findall(r"`([a-z-]+)` \| (\w+) \| (\w+)", table)
    assert listed
    assert set(listed) <= {(r.kind, r.request, r.response) for r in RULES.values()}


def test_the_declaration_loads_and_every_key_is_explained(save):
    page = (DOCS / "consumers.md").read_text(encoding="utf-8")
    example = page.partition("```yaml")[2].partition("```")[0]
    (billing,) = load_consumers([save("billing.yaml", example)]).consumers
    assert billing.spec_excerpt.calls[0].reads["plan.tier"].type == ("string", "null")
    assert [key for key in (*Call.model_fields, *Read.model_fields) if f"`{key}`" not in page] == []


def test_the_accept_file_loads_and_every_input_of_the_action_is_explained(save):
    page = (DOCS / "gate.md").read_text(encoding="utf-8")
    example = page.partition("```yaml")[2].partition("```")[0]
    (entry,) = load_entries(save("accepted.yaml", example))
    assert str(entry.expires) == "2030-06-30"
    action = yaml.safe_load((DOCS.parent / "action.yml").read_text(encoding="utf-8"))
    assert [key for key in action["inputs"] | action["outputs"] if f"`{key}`" not in page] == []
