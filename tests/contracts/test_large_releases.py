"""The largest real releases. `jsonschema` judges each witness against the documents as written."""

import gzip
import json
from functools import reduce

import pytest
import yaml
from jsonschema import Draft202012Validator, FormatChecker

from api_contract_validator.contracts.check import check
from api_contract_validator.contracts.openapi.loading import load_api

pytestmark = pytest.mark.slow

FORMATS = FormatChecker()
for name, bits in (("int32", 31), ("int64", 63)):
    FORMATS.checks(name)(lambda n, bits=bits: not isinstance(n, int) or -(2**bits) <= n < 2**bits)


def as_json_schema(node):
    """OpenAPI 3.0's `nullable`, as JSON Schema says it."""
    if isinstance(node, list):
        return list(map(as_json_schema, node))
    if not isinstance(node, dict):
        return node
    plain = {str(key): as_json_schema(value) for key, value in node.items()}
    return {"anyOf": [plain, {"type": "null"}]} if node.get("nullable") is True else plain


class Document:
    def __init__(self, path):
        is_json = path.suffix == ".json"
        data = (
            json.loads(path.read_bytes())
            if is_json
            else yaml.load(path.read_bytes(), yaml.CSafeLoader)
        )
        self.data = as_json_schema(data)
        self.validator = Draft202012Validator(self.data, format_checker=FORMATS)

    def followed(self, node):
        while "$ref" in node:
            node = reduce(lambda at, key: at[key], node["$ref"].split("/")[1:], self.data)
        return node

    def schemas(self, change):
        """Of the body, or of each branch that has the part which the witness is."""
        assert change.location == "body"
        method, path = change.reaches[0].name.split()
        items = self.data["x-webhooks" if path.startswith("webhook:") else "paths"]
        operation = items[path.removeprefix("webhook:")][method.lower()]
        is_request = change.side == "request"
        message = self.followed(
            operation["requestBody"] if is_request else operation["responses"][change.status]
        )
        holders = message.get("content", {"": message})  # Swagger 2 has no `content`.
        found = [holder["schema"] for holder in holders.values()]
        for key in change.witness_field or ():
            options = [option for schema in found for option in self.branches(schema)]
            below = (
                o.get("items") if key == "[]" else o.get("properties", {}).get(key) for o in options
            )
            found = [schema for schema in below if schema is not None]
        return found

    def branches(self, schema):
        schema = self.followed(schema)
        yield schema
        for keyword in ("oneOf", "anyOf", "allOf"):
            for branch in schema.get(keyword, ()):
                yield from self.branches(branch)

    def accepts(self, change):
        schemas = self.schemas(change)
        if change.witness_field is not None:
            schemas = [b for s in schemas for b in self.followed(s).get("oneOf", [s])]
        assert schemas
        return any(self.validator.evolve(schema=s).is_valid(change.witness) for s in schemas)


@pytest.mark.parametrize("name", ["github", "kubernetes", "openai", "stripe"])
def test_a_release_loads_whole_and_every_witness_holds(corpus, save, name):
    packed = [next((corpus / "large" / name).glob(f"{v}.*")) for v in ("base", "revision")]
    base, revision = (save(each.stem, gzip.decompress(each.read_bytes())) for each in packed)
    api = load_api(revision)
    assert len(api.operations) > 300 and len(api.warnings) < 10
    assert [operation.name for operation in api.operations.values() if operation.unread] == []

    documents = {"base": Document(base), "revision": Document(revision)}
    proved = [change for change in check(base, api).changes if change.accepted_by]
    assert proved
    accepting = {c.id: [v for v, each in documents.items() if each.accepts(c)] for c in proved}
    assert [(c.path, accepting[c.id]) for c in proved if accepting[c.id] != [c.accepted_by]] == []
