import json

import pytest

from api_contract_validator.contracts.openapi.lines import position_of
from api_contract_validator.contracts.openapi.loading import load_api
from api_contract_validator.contracts.openapi.normalise import normalise

from ..builders import document, parameter

YAML = """\
# Orders
openapi: 3.1.0
x-shared: &shared
  in: query
paths:
  /a~b/{id}:
    get:
      description: |
        parameters:
      parameters:
        - name: first
          <<: *shared
        - {name: second, in: query}
      responses:
        200:
          $ref: parts.json#/ok
"""
GET = "#/paths/~1a~0b~1{id}/get"


@pytest.mark.parametrize(("newline", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-16")])
def test_lines_in_yaml_and_in_the_files_it_refers_to(save, newline, encoding):
    save("parts.json", '{"other": {"ok": "}"},\n\n"ok":\n{"description": "OK"}}')
    api = load_api(save("api.yaml", YAML.replace("\n", newline).encode(encoding)))
    (operation,) = api.operations.values()
    assert [position_of(api, part.written_at).line for part in operation.parameters] == [11, 13]
    assert operation.written_at == GET
    for pointer, line in {"": 7, "/parameters/0/in": 4, "/responses/200": 15, "/no/x": 7}.items():
        assert position_of(api, GET + pointer).line == line
    response = position_of(api, operation.responses["200"].written_at)
    assert (response.file.path.endswith("parts.json"), response.line) == (True, 3)


@pytest.mark.parametrize("indent", [None, 2, "\t"])
def test_lines_in_json(save, indent):
    data = document({"parameters": [parameter('é"]'), parameter("wanted")]})
    text = json.dumps(data, indent=indent)
    api = load_api(save("api.json", text))
    line = position_of(api, "#/paths/~1orders/post/parameters/1/name/below").line
    assert line == text[: text.index("wanted")].count("\n") + 1


def test_a_parsed_document_has_no_lines():
    assert position_of(normalise(document()), "#/paths") is None
