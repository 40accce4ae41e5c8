"""The engine on public documents, found through `CORPUS_DIR`."""

import json
from pathlib import Path
from random import Random
from urllib.parse import quote

import pytest

from api_contract_validator.contracts.check import check
from api_contract_validator.contracts.consumers.files import load_consumers
from api_contract_validator.contracts.openapi.loading import read_data
from api_contract_validator.contracts.openapi.normalise import normalise
from api_contract_validator.contracts.openapi.payloads import body_schema, success_status
from api_contract_validator.contracts.schema.examples import example

from .builders import INTEGER, STRING, consumer, document, enum, gives, obj, statuses, takes

DOCS = Path(__file__).parents[2] / "docs" / "verdicts.md"
SPECS = ["adyen-webhooks.yaml", "alertmanager.yaml", "museum.yaml", "netlify.yaml"]
SPECS += [
    pytest.param(name, marks=pytest.mark.slow)
    for name in ("adyen-checkout.yaml", "twilio-api.json")
]


def documented_differences():
    """By pair: the indexed verdict, ours, and the last cell, which starts with any witness."""
    table = DOCS.read_text(encoding="utf-8").partition("| Pair |")[2].partition("\n\n")[0]
    rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines()[2:])
    return {row[0].strip("`"): (row[1], row[2], row[-1]) for row in rows}


def test_each_pair_gets_its_indexed_verdict_or_the_docs_say_why_not(corpus):
    differences = documented_differences()
    for folder in (corpus / "pairs", corpus / "reports"):
        for entry in json.loads((folder / "index.json").read_bytes()):
            name = entry["name"]
            files = [folder / entry.get(v, f"{name}/{v}.yaml") for v in ("base", "revision")]
            changes = check(*files).changes
            verdict = changes[0].verdict if changes else "safe"
            if verdict == entry["verdict"]:
                continue
            indexed, ours, evidence = differences.pop(name)
            assert (indexed, ours) == (entry["verdict"], verdict), name
            if verdict != "safe":
                assert evidence.startswith(f"`{json.dumps(changes[0].witness)}`"), name
    assert differences == {}


def reordered(node, rng):
    if isinstance(node, dict):
        return {key: reordered(node[key], rng) for key in rng.sample(list(node), len(node))}
    return [reordered(item, rng) for item in node] if isinstance(node, list) else node


def inlined(node, root, trail=()):
    """Every reference that does not lead back to itself, replaced by what it names."""
    if isinstance(node, list):
        return [inlined(item, root, trail) for item in node]
    if not isinstance(node, dict):
        return node
    rest = {key: inlined(value, root, trail) for key, value in node.items()}
    reference = node.get("$ref")
    if not isinstance(reference, str) or reference in trail:
        return rest
    target = root
    for key in reference.split("/")[1:]:
        target = target[key]
    del rest["$ref"]
    return inlined(target, root, (*trail, reference)) | rest


@pytest.mark.parametrize("name", SPECS)
def test_a_document_shows_no_change_against_its_own_copies(corpus, name):
    path = corpus / "specs" / name
    original = read_data(path)
    assert check(path, path).changes == ()
    for copy in (reordered(original, Random(0)), inlined(original, original)):
        assert json.dumps(copy) != json.dumps(original)
        assert check(original, copy).changes == check(copy, original).changes == ()


def test_twilio_drops_a_form_field_and_breaks_whoever_sends_it(corpus):
    files = [corpus / "versions/twilio-events" / f"{v}.yaml" for v in ("2.3.5", "2.4.0", "2.4.2")]
    route = f"POST /v1/Subscriptions/DF{'a' * 32}"
    mover = consumer("Mover", route, sends={"SinkSid": f"DG{'a' * 32}"})
    editor = consumer("Editor", route, sends={"Description": "Calls"})
    report = check(*files[:2], [mover, editor])
    (change,) = report.changes
    assert (change.path, change.verdict) == ("POST /v1/Subscriptions/{Sid}.SinkSid", "depends")
    assert [result.broken for result in report.consumers] == [True, False]
    assert (report.strategies[2].passes, report.warnings) == (True, ())
    assert check(*files[1:]).changes == ()


def test_adyen_turns_a_version_into_a_list(corpus):
    files = [corpus / "versions/adyen-binlookup" / f"v{v}.yaml" for v in (52, 53, 54)]
    changes = check(*files[:2]).changes
    (change,) = (change for change in changes if change.kind != "base-path-changed")
    assert (change.field[-1], change.renamed_to) == ("threeDS2Version", "threeDS2Versions")
    assert change.verdict == "breaking"
    breaking = {c.message for c in check(*files[1:]).changes if c.verdict == "breaking"}
    assert [message.rpartition("/")[2] for message in breaking] == ["v54"]  # only its address


def test_every_pact_loads_with_all_of_its_http_interactions(corpus):
    files = sorted((corpus / "pacts").glob("*.json"))
    assert files
    for path in files:
        data = json.loads(path.read_bytes())
        (loaded,) = load_consumers([path]).consumers
        assert loaded.name == data["consumer"]["name"]
        assert len(loaded.spec_excerpt.calls) == sum("request" in i for i in data["interactions"])


def test_a_real_pact_is_broken_by_a_state_outside_its_regex(corpus):
    def orders(*states):
        api = document(gives(obj({"id": INTEGER, "date": STRING, "status": enum(*states)})))
        item = {"get": api["paths"]["/orders"]["post"]}
        paths = {
            "/orders/{id}": item,
            "/orders/{id}/status": {"put": takes(enum(*states)) | statuses("204")},
        }
        return api | {"paths": paths, "servers": [{"url": "/api"}]}

    base, pact = orders("Pending", "Fulfilling"), corpus / "pacts/v4-orders.json"
    assert not check(base, orders("Pending", "Fulfilling", "Shipped"), pact).breaks
    (result,) = check(base, orders("Pending", "Fulfilling", "Lost"), pact).consumers
    call = '"a request for an order by ID" (GET /api/orders/1)'
    assert result.reasons == (f'{call}: it reads status, which may be "Lost".',)
    assert result.unmatched == 0


def recorded_pact(api):
    """A Pact with an example call to each operation that answers in JSON."""
    rng, interactions = Random(0), []

    def draw(schema, side="request"):
        return example(schema, api.definitions, rng, side)

    for operation in api.operations.values():
        status, schema = success_status(operation), body_schema(operation, "response")
        if operation.outbound or schema is None:
            continue
        path, sent = operation.path, {"query": {}, "header": {}, "path": {}}
        for needed in (p for p in operation.parameters if p.required):
            sent[needed.location][needed.name] = str(draw(needed.schema))
        path = path.format(**{name: quote(text, "") for name, text in sent["path"].items()})
        request = {"method": operation.method, "path": "".join(api.base_paths[:1]) + path}
        request |= {"query": sent["query"], "headers": sent["header"]}
        for media_type in list(operation.content)[:1]:
            request["headers"]["Content-Type"] = media_type
            request["body"] = draw(operation.content[media_type])
        response = {"status": int(status), "body": draw(schema, "response")}
        interactions.append({"request": request, "response": response})
    return {"consumer": {"name": "Everything"}, "interactions": interactions}


def without(node, name):
    """No object has a property of this name any more."""
    if isinstance(node, list):
        return [without(item, name) for item in node]
    if not isinstance(node, dict):
        return node
    node = {key: without(value, name) for key, value in node.items()}
    if name in (node.get("properties") or ()):
        del node["properties"][name]
        node["required"] = [other for other in node.get("required", ()) if other != name]
    return node


@pytest.mark.parametrize(
    ("name", "field"),
    [
        pytest.param("adyen-checkout.yaml", "reference", marks=pytest.mark.slow),
        ("alertmanager.yaml", "updatedAt"),
        ("museum.yaml", "price"),
        ("netlify.yaml", "created_at"),
        pytest.param("twilio-api.json", "sid", marks=pytest.mark.slow),
    ],
)
def test_valid_traffic_replays_cleanly_until_a_field_goes(corpus, save, name, field):
    original = read_data(corpus / "specs" / name)
    base = normalise(original)
    pact = save("pact.json", recorded_pact(base))
    report = check(base, without(original, field), pact)
    (result,) = report.consumers
    assert result.unmatched == 0
    assert [problem for problem in result.problems if problem.kind == "failing"] == []
    assert result.reasons
    assert all(field in reason for reason in result.reasons)
    assert report.strategies[2].passes
