"""Pact files and declarations."""

import base64

import pytest

from api_contract_validator.contracts.check import check
from api_contract_validator.contracts.consumers.files import load_consumers
from api_contract_validator.contracts.errors import DocumentError

from ..builders import (
    BOOLEAN,
    FORM,
    INTEGER,
    NUMBER,
    STRING,
    array,
    document,
    enum,
    gives,
    obj,
    parameter,
    takes,
)

EXAMPLE = {"items": [{"id": 1, "state": "open", "day": "2024-05-01"}], "a.b": {"007": True}}
RULES = {
    "$.items": {"match": "type", "min": 1},
    "$.items[*].id": {"match": "integer"},
    "$.items[*]['state']": {"match": "regex", "regex": "open|paid"},
    "$.*[*].day": {"match": "date", "format": "yyyy-MM-dd"},
}
JSON = "application/json"


def pact(*interactions, name="Shop"):
    return {
        "consumer": {"name": name},
        "provider": {"name": "Orders"},
        "interactions": interactions,
    }


def interaction(version):
    request = {"method": "get", "path": "/v1/orders", "query": {"limit": ["50"], "tag": ["a b"]}}
    rules = {"body": {path: {"combine": "AND", "matchers": [m]} for path, m in RULES.items()}}
    response = {"status": 200, "headers": {"Content-Type": JSON}, "body": EXAMPLE}
    if version == 2:
        request["query"] = "limit=50&tag=a+b"
        rules = {f"$.body{path[1:]}": matcher for path, matcher in RULES.items()}
    if version == 4:
        response["headers"] = {"Content-Type": [JSON]}
        response["body"] = {"content": EXAMPLE, "contentType": JSON, "encoded": False}
    kind = {"type": "Synchronous/HTTP"} if version == 4 else {}
    return {"request": request, "response": response | {"matchingRules": rules}, **kind}


def orders(limit=100, flag=BOOLEAN, media_type=JSON, **fields):
    item = {"id": INTEGER, "state": enum("open", "paid"), "day": STRING | {"format": "date"}}
    schema = obj({"items": array(obj(None, item | fields)), "a.b": obj({"007": flag})})
    parameters = [parameter("limit", INTEGER | {"maximum": limit}), parameter("tag", enum("a b"))]
    operation = {"parameters": parameters} | gives(schema, media_type)
    return document(operation, "GET /orders", servers=[{"url": "/v1"}])


@pytest.mark.parametrize("version", [2, 3, 4])
@pytest.mark.parametrize(
    ("revision", "words"),
    [
        (orders(note=STRING), None),
        (orders(limit=50), None),
        (orders(state=enum("paid")), None),
        (orders(id=INTEGER | {"minimum": 100}), None),
        (orders(limit=49), "refused at query parameter limit"),
        (orders(id=NUMBER), "items[].id, which may be of type number"),
        (orders(id=INTEGER | {"writeOnly": True}), "items[].id, which is not in the response"),
        (orders(state=enum("open", "paid", "reopened")), 'may be "reopened"'),
        (orders(state=STRING), "may be text that does not match"),
        (orders(day=STRING | {"format": "date-time"}), 'cannot be the "2024-05-01"'),
        (orders(flag={"const": False}), "a.b.007, which cannot be the true"),
        (orders(media_type="application/xml"), "accepts application/json"),
    ],
)
def test_every_pact_version_says_the_same(save, version, revision, words):
    report = check(orders(), revision, save("shop.json", pact(interaction(version))))
    assert report.warnings == ()
    if words is None:
        assert report.consumers[0].reasons == ()
    else:
        assert words in report.consumers[0].reasons[0]


def test_the_fields_of_a_removed_object_are_one_reason(save):
    revision = orders()
    del revision["paths"]["/orders"]["get"]["responses"]["200"]["content"][JSON]["schema"][
        "properties"
    ]["items"]
    (shop,) = check(orders(), revision, save("shop.json", pact(interaction(3)))).consumers
    assert shop.reasons == ("GET /v1/orders: it reads items, which is not in the response.",)


MULTIPART = '--b\r\nContent-Disposition: form-data; name="n"\r\n\r\n7\r\n--b--\r\n'


@pytest.mark.parametrize("encoded", [False, "base64"])
@pytest.mark.parametrize(
    ("media_type", "content"),
    [(FORM, "n=7"), ("multipart/form-data; boundary=b", MULTIPART), (JSON, '{"n": 7}')],
)
def test_request_bodies(save, media_type, content, encoded):
    if encoded:
        content = base64.b64encode(content.encode()).decode()
    elif media_type == JSON:
        encoded = "JSON"
    wrapped = {"content": content, "contentType": media_type, "encoded": encoded}
    request = {"method": "POST", "path": "/orders", "body": wrapped}
    call = {"type": "Synchronous/HTTP", "request": request, "response": {"status": 204}}
    base, revision = (
        document(takes(obj({"n": INTEGER | {"maximum": n}}), media_type.partition(";")[0]))
        for n in (7, 6)
    )
    report = check(base, revision, save("shop.json", pact(call)))
    assert "7 is greater than the maximum of 6" in report.consumers[0].reasons[0]
    assert report.warnings == ()


DECLARATION = """\
name: Shop
pinned_version: 1.10
can_redeploy: no
spec_excerpt:
  calls:
    - operation: get /orders
      query: {postcode: 01234, dry: true}
      sends: {query: 5}
      reads: {note: {type: [string, null]}}
"""


def test_a_folder_joins_what_it_holds_about_one_consumer(save, tmp_path):
    save("a/shop.JSON", pact(interaction(4), {"type": "Asynchronous/Messages", "contents": {}}))
    save("b.yml", DECLARATION)
    save("more.json", {"consumers": [{"name": "Mail"}]})
    save("openapi.json", document())
    save("._b.yml", b"\x00\x05\x16\x07\xff")
    loaded = load_consumers([tmp_path])
    shop, mail = loaded.consumers
    assert (shop.pinned_version, shop.can_redeploy, mail.name) == ("1.10", False, "Mail")
    _, declared = shop.spec_excerpt.calls
    assert declared.query == {"postcode": "01234", "dry": "true"}
    assert (declared.sends, declared.reads["note"].type) == ({"query": 5}, ("string", "null"))
    assert ["not HTTP" in loaded.warnings[0], "skipped" in loaded.warnings[1]] == [True, True]


def calling(**call):
    return {"name": "Shop", "spec_excerpt": {"calls": [{"operation": "GET /a", **call}]}}


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (document(), "neither a Pact nor a declaration"),
        ({"consumers": []}, "holds no consumer"),
        ({"interactions": []}, "#/consumer: Field required"),
        (pact({"request": {}}), "#/interactions/0/response: Field required"),
        (pact({"request": {}, "response": {"status": "OK"}}), "#/interactions/0/response/status"),
        (pact({"request": {}, "response": {"matchingRules": {"$.body": 1}}}), "matchingRules"),
        ([calling(read={})], "#/0/spec_excerpt/calls/0/read: unknown key"),
        (calling(reads={"a[]": {"type": "text"}}), "/reads/a[]/type: Input should be 'string'"),
        (calling(reads={"a": {"pattern": "("}}), "pattern of a is not a regular expression"),
        (calling(operation="/orders"), "is not a method and a path"),
    ],
)
def test_an_unusable_file_is_named_with_the_place(save, content, words):
    path = save("shop.json", content)
    with pytest.raises(DocumentError) as refusal:
        load_consumers([path])
    assert str(refusal.value).startswith(f"{path}: ")
    assert words in str(refusal.value)
