"""Files as people save them, and files that cannot be used."""

import json

import pytest

from api_contract_validator.contracts.check import check
from api_contract_validator.contracts.errors import DocumentError
from api_contract_validator.contracts.openapi.files import MAX_BYTES
from api_contract_validator.contracts.openapi.loading import load_api, read_data
from api_contract_validator.contracts.openapi.normalise import normalise

from ..builders import (
    INTEGER,
    NUMBER,
    STRING,
    array,
    document,
    enum,
    found,
    gives,
    obj,
    parameter,
    sent,
    takes,
)

YAML = """\
openapi: 3.0
info: {title: Café, version: 1.10}
x-text: &text {type: string}
paths:
  /orders:
    post:
      parameters:
        - {name: on, in: query, required: yes, schema: {<<: *text, enum: [no, 12:30:00, 1.10, 007]}}
        - {name: day, in: query, schema: {<<: *text, default: 2024-01-31}}
        - {name: api, in: query, schema: {default: 2.10, type: string, nullable: yes}}
        - {name: size, in: query, schema: {type: number, maximum: 1e3, enum: [1.10]}}
      responses:
        204: {description: Done}
"""
PARAMETERS = [
    parameter("on", enum("no", "12:30:00", "1.10", "007"), required=True),
    parameter("day", STRING | {"default": "2024-01-31"}),
    parameter("api", {"type": ["string", "null"], "default": "2.10"}),
    parameter("size", NUMBER | {"maximum": 1000, "enum": [1.1]}),
]
CLEAN = document({"parameters": PARAMETERS}, info={"title": "Café", "version": "1.10"})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("name", ["api.yaml", "API.YML", "api.JSON", "api"])
def test_a_saved_file_means_the_same_as_a_clean_one(save, name, newline, encoding):
    text = json.dumps(CLEAN, indent="\t", ensure_ascii=False) if "JSON" in name else YAML
    assert load_api(save(name, text.replace("\n", newline).encode(encoding))) == normalise(CLEAN)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("a: |-\n  \tone\n  two\n", "\tone\ntwo"),
        ("a: |- # note\r\n\r\n  \tone\r\n", "\n\tone"),
        ("a: >-\n  \t\n  one\n", "\none"),
        ("a:\n\t\n\t# note\n  -\tone\n", ["one"]),
        ("a: |-\n  one\u2028two\x85three\n", "one\u2028two\x85three"),
        ('a: "it\x92s"', "it\x92s"),
        (r'a: "\ud83d\ude00 \\ud83d \ud83d"', "\U0001f600 \\ud83d \ufffd"),
        (r"a: '[\ud800-\udfff]'", r"[\ud800-\udfff]"),
        ("a: |-\n  ```\n  // no fence\n", "```\n// no fence"),
    ],
)
def test_yaml_that_libyaml_refuses_is_read(save, text, value):
    assert read_data(save("a.yaml", text)) == {"a": value}


def test_references_lead_to_neighbouring_files_and_back(save):
    save(
        "parts/an order.yaml",
        "properties: {lines: {$ref: '../api.json#/components/schemas/Lines'}}",
    )
    save("parts/paths.json", {"orders": {"post": gives({"$ref": "an%20order.yaml"})}})
    paths = {"/orders": {"$ref": "./parts/paths.json#/orders"}}
    split = save("api.json", document(schemas={"Lines": array(INTEGER)}, paths=paths))
    whole = document(gives({"properties": {"lines": array(NUMBER)}}))
    assert found(split, whole) == [("type-widened", "breaking")]


def referring(reference):
    return document(takes({"$ref": reference}))


def alias_bomb():
    rows = (f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]" for n in range(12))
    return "\n".join(["a0: &a0 [x]", *rows])


SCHEMA_AT = "#/paths/~1orders/post/requestBody/content/application~1json/schema"


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.yaml", "", ": the file is empty"),
        ("a.yaml", "name: shop\n", ": #: not an OpenAPI document"),
        ("a.json", "[1]", ": #: not an OpenAPI document"),
        ("a.yaml", "<html>Sign in</html>", ": #: not an OpenAPI document"),
        ("a.yaml", "openapi: 4.0.0", ": #/openapi: version '4.0.0' is not supported"),
        ("a.json", '{\n"openapi": "3.0.0",\n}', ":3:1: JSON does not allow a comma"),
        ("a.yaml", "openapi: 3.0.0\npaths:\n\t/a: {}", ":3:1: this line is indented with a tab"),
        ("a.yaml", "openapi:\xa03.0.0\npaths: {}", "line 1 has a no-break space"),
        ("a.yaml", "openapi: 3.0.0\npaths: *gone", ":2:8: *gone is not defined"),
        ("a.yaml", "openapi: 3.0.0\n---\nopenapi: 3.1.0", ":2:1: a second document"),
        ("a.yaml", "openapi: 3.0.0\nopenapi: 3.1.0", ":2:1: the key 'openapi' appears twice"),
        ("a.yaml", "openapi: 3.0.0\ntitle: Café".encode("cp1252"), ":2: not UTF-8"),
        ("a.yaml", "openapi: 3.0.0\ntitle: \x00", ":2: control characters"),
        ("a.json", document(paths={"$ref": "gone.yaml"}), "gone.yaml: there is no such file"),
        ("a.json", document(paths=["/orders"]), ": #/paths: it must be an object"),
        ("a.yaml", f"```yaml\n{YAML}```\n", ":1:1: the document is inside a Markdown code fence"),
        ("a.yaml", f"Here it is:\n\n~~~\n{YAML}~~~\n", ":3:1: the document is inside a Markdown"),
        ("a.json", '```json\n{"openapi": "3.0.0"}\n```', ":1:1: the document is inside a Markdown"),
        ("a.json", '{"openapi": "3.0.0"}\n```', ":2:1: the document is inside a Markdown"),
        ("a.json", '{\n  // ours\n  "openapi": "3.0.0"}', ":2:3: JSON does not allow comments"),
        ("a.json", '/* ours */ {"openapi": "3.0.0"}', ":1:1: JSON does not allow comments"),
        ("a.json", '{"openapi": "3.0.0" # ours\n}', ":1:21: JSON does not allow comments"),
        ("a", '{"openapi": "3.0.0", // ours\n"paths": {}}', ":1:22: JSON does not allow comments"),
        (
            "a.yaml",
            "openapi: 3.0.0\ninfo:\n  a: b\n\tc: d",
            ":4:1: this line is indented with a tab",
        ),
        ("a.yaml", "info:\n  a: |\n  \tb: c", ":3:3: this line is indented with a tab"),
        (
            "a.yaml",
            "a: 1\n<<<<<<< HEAD\nb: 1\n=======\nb: 2\n>>>>>>> x",
            ":2:1: the file has an un",
        ),
        ("a.yaml", "version https://git-lfs.github.com/spec/v1\noid sha256:0", "Git LFS pointer"),
        ("a.yaml", b"\x1f\x8b\x08\x00\x00\x00", ": the file is compressed"),
        ("a.json", "[" * 300 + "]" * 300, "nested more than 200 levels"),
        ("a.json", "[" * 100_000, "nested more than 200 levels"),
        ("a.yaml", "a: " + "[" * 300 + "]" * 300, "nested more than 200 levels"),
        ("a.yaml", alias_bomb(), "values, once aliases are expanded"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_unusable_file_gets_one_line_with_the_place(save, name, content, words):
    path = save(name, content)
    with pytest.raises(DocumentError) as refusal:
        load_api(path)
    message = str(refusal.value)
    assert message.startswith(f"{path}:")
    assert words in message
    assert "\n" not in message


def test_a_missing_file_a_folder_and_an_oversized_file(tmp_path):
    with (tmp_path / "big.json").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    for name, words in (("gone", "No such file"), ("", "directory"), ("big.json", "64 MB")):
        with pytest.raises(DocumentError, match=words):
            load_api(tmp_path / name)


def test_a_parsed_document_resolves_nothing_outside_itself(save):
    api = normalise(referring(str(save("order.json", STRING))))
    assert api.warnings[0].endswith("it is outside the document")
    assert api.definitions == {}


def test_a_place_in_capitals_is_still_that_place():
    report = check(document(sent("q")), document(sent("q", place="Query")))
    assert report.changes == ()
    assert report.warnings[0].endswith("/in: read 'Query' as 'query'")


def test_what_is_clear_is_read_and_the_rest_is_warned_of():
    sloppy = obj({"n": {"type": "int", "maxLength": 3}, "s": STRING | {"required": True}})
    report = check(document(takes(sloppy)), document(takes(obj({"n": INTEGER, "s": STRING}))))
    assert [change.kind for change in report.changes] == ["undecidable"]
    assert report.warnings == tuple(
        f"base: {SCHEMA_AT}/properties/{warning}"
        for warning in (
            "n/type: read 'int' as 'integer'",
            "n/maxLength: has no effect on type integer",
            "s/required: ignored, because it is not a list of names",
        )
    )
