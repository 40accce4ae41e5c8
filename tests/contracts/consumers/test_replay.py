"""Who a change breaks, and which strategies mend it."""

import pytest

from api_contract_validator.contracts.check import check
from api_contract_validator.contracts.consumers.declarations import Consumer

from ..builders import (
    BOOLEAN,
    FORM,
    INTEGER,
    KEY,
    NUMBER,
    READ,
    STRING,
    WRITE,
    array,
    as_webhook,
    consumer,
    document,
    enum,
    gives,
    gives_headers,
    obj,
    secured,
    sent,
    statuses,
    takes,
)

ID = {"id": INTEGER}
TAGS = array(STRING)
NEEDED = {"schema": STRING, "required": True}
ALIAS, DUAL, WINDOW = "field_alias", "dual_write", "deprecation_window"
MAIL, EMAIL = obj(ID | {"mail": STRING}), obj(ID | {"email": STRING})
FILTER = {"style": "deepObject", "explode": True}


def reads(name, **read):
    return {"reads": {name: read}}


def query(**values):
    return {"query": values}


def state(*values):
    return obj({"state": enum(*values)})


def errors(schema):
    return {"responses": statuses("200")["responses"] | gives(schema, status="404")["responses"]}


# Both operations, a call that breaks, a like one that does not, words from the reason, and the
# strategies that mend it by amending the API.
CASES = {
    "response field renamed": (
        *(gives(MAIL), gives(EMAIL), reads("mail"), reads("mail", fallback="email")),
        *("reads mail, which is not in the response", [ALIAS, DUAL, WINDOW]),
    ),
    "response field removed": (
        *(gives(MAIL), gives(obj(ID)), reads("mail"), reads("mail", optional=True)),
        *("reads mail", [DUAL, WINDOW]),
    ),
    "optional response field removed": (
        *(gives(obj(None, ID)), gives(obj()), reads("id"), {}),
        *("reads id", [DUAL, WINDOW]),
    ),
    "response field made optional": (
        *(gives(obj(ID)), gives(obj(None, ID)), reads("id"), reads("id", optional=True)),
        *("may be absent", [WINDOW]),
    ),
    "field of an optional object made optional": (
        *(gives(obj(None, {"user": user})) for user in (obj(ID), obj(None, ID))),
        *(reads("user.id"), reads("user"), "user.id, which may be absent", [WINDOW]),
    ),
    "field of one branch made optional": (
        *(gives({"anyOf": [user, TAGS]}) for user in (obj(ID), obj(None, ID))),
        *(reads("id"), {}, "id, which may be absent", [WINDOW]),
    ),
    "response field made nullable": (
        *(gives(obj(ID)), gives(obj({"id": {"type": ["integer", "null"]}}))),
        *(reads("id", type="integer"), reads("id", type=["number", None]), "null", [WINDOW]),
    ),
    "response value added": (
        *(gives(state("a")), gives(state("a", "b"))),
        *(reads("state", enum=["a"]), reads("state", type="string"), 'may be "b"', [WINDOW]),
    ),
    "items retyped": (
        *(gives(array(INTEGER)), gives(TAGS), reads("[]", type="integer"), reads("[]")),
        *("of type string", [WINDOW]),
    ),
    "map values retyped": (
        *(gives(obj({"m": obj(additionalProperties=obj({"n": n}))})) for n in (INTEGER, STRING)),
        *(reads("m.eu.n", type="integer"), reads("m"), "of type string", [WINDOW]),
    ),
    "response wrapped": (
        *(gives(MAIL), gives(obj({"data": MAIL})), reads("id"), reads("data.id")),
        *("reads id", [WINDOW]),
    ),
    "field added for a strict parser": (
        *(gives(obj(ID)), gives(MAIL), {"known_fields": ["id"]}, reads("id")),
        *("unknown field mail", []),
    ),
    "error field renamed": (
        *(errors(MAIL), errors(EMAIL), reads("mail") | {"status": 404}, {"status": 404}),
        *("reads mail", [ALIAS, DUAL, WINDOW]),
    ),
    "status changed": (
        *(statuses("200"), statuses("201"), {"status": 200}, {}),
        *("expects status 200", [WINDOW]),
    ),
    "response media type changed": (
        *(gives(MAIL, "text/csv"), gives(MAIL)),
        *({"headers": {"Accept": "text/csv"}}, {"headers": {"Accept": "text/csv, */*; q=0.1"}}),
        *("accepts text/csv", [WINDOW]),
    ),
    "response header renamed": (
        *(gives_headers(Total=NEEDED), gives_headers(**{"X-Total": NEEDED})),
        *({"reads_headers": {"total": {}}}, {}, "header total", [ALIAS, DUAL, WINDOW]),
    ),
    "request field renamed": (
        *(takes(MAIL), takes(EMAIL), {"sends": {"id": 1, "mail": "a"}}),
        *({"sends": {"id": 1, "email": "a"}}, "refused at email", [ALIAS]),
    ),
    "request field removed": (
        *(takes(obj(ID, {"n": STRING})), takes(obj(ID)), {"sends": {"id": 1, "n": "a"}}),
        *({"sends": {"id": 1}}, "sends n, which is ignored", [WINDOW]),
    ),
    "request field required": (
        *(takes(obj(None, ID)), takes(obj(ID)), {"sends": {}}, {"sends": {}, "status": 400}),
        *("refused at id", []),
    ),
    "request value removed": (
        *(takes(enum("a", "b")), takes({"const": "a"}), {"sends": "b"}, {"sends": "a"}),
        *("refused at the body", [WINDOW]),
    ),
    "request default changed": (
        *(takes(obj(None, {"n": INTEGER | {"default": n}})) for n in (1, 2)),
        *({"sends": {}}, {"sends": {"n": 1}}, "default of n, which went from 1 to 2", [WINDOW]),
    ),
    "body required": (
        *(takes(obj()), takes(obj(), required=True), {}, {"sends": {}}),
        *("sends no body", []),
    ),
    "request media type changed": (
        *(takes(obj(ID), FORM), takes(obj(ID)), {"sends": {"id": 1}}),
        {"sends": {"id": 1}, "headers": {"Content-Type": "application/json; charset=UTF-8"}},
        *("is not accepted", [WINDOW]),
    ),
    "form field removed": (
        *(takes(obj(ID, {"n": TAGS}), FORM), takes(obj(ID), FORM)),
        *({"sends": "id=1&n=a&n=b"}, {"sends": {"id": 1}}, "sends n, which is ignored", [WINDOW]),
    ),
    "form field narrowed": (
        *(takes(obj({"n": n}), FORM) for n in (STRING, INTEGER)),
        *({"sends": "n=a"}, {"sends": "n=7"}, "refused at n", [WINDOW]),
    ),
    "parameter required": (
        *(sent("q"), sent("q", required=True), {}, query(q="a")),
        *("does not send the required query parameter q", []),
    ),
    "parameter renamed": (
        *(sent("page_size"), sent("pageSize"), query(page_size=5), {}),
        *("page_size, which is ignored", [ALIAS, WINDOW]),
    ),
    "parameter moved": (
        *(sent("q"), sent("q", place="header"), query(q="a"), {"headers": {"Q": "a"}}),
        *("query parameter q, which is ignored", [WINDOW]),
    ),
    "parameter bound tightened": (
        *(sent("n", INTEGER), sent("n", INTEGER | {"maximum": 50}), query(n="51"), query(n=50)),
        *("refused at query parameter n", [WINDOW]),
    ),
    "parameter default changed": (
        *(sent("n", INTEGER | {"default": n}) for n in (20, 10)),
        *({}, query(n=20), "went from 20 to 10", [WINDOW]),
    ),
    "list parameter no longer split": (
        *(sent("t", TAGS, explode=False), sent("t", TAGS), query(t="a,b"), query(t="a")),
        *("number of values in query t", [WINDOW]),
    ),
    "list parameter value removed": (
        *(sent("t", array(enum(*values)), style="pipeDelimited") for values in ("abc", "ab")),
        *(query(t="a|c"), query(t="a|b"), "refused at query parameter t[1]", [WINDOW]),
    ),
    "object parameter narrowed": (
        *(sent("f", obj({"n": n}), **FILTER) for n in (NUMBER, INTEGER)),
        *({"query": {"f[n]": 1.5}}, {"query": {"f[n]": 1}}, "parameter f.n", [WINDOW]),
    ),
    "header value removed": (
        *(sent("X-Mode", enum(*values), "header") for values in ("ab", "a")),
        *({"headers": {"x-mode": "b"}}, {"headers": {"X-MODE": "a"}}, "X-Mode", [WINDOW]),
    ),
    "cookie required": (
        *({}, sent("s", place="cookie", required=True), {}, {"headers": {"Cookie": "a=1; s=2"}}),
        *("cookie parameter s", []),
    ),
}


def passing(report):
    return [strategy.name for strategy in report.strategies if strategy.passes]


def broken(report):
    return [result.name for result in report.consumers if result.broken]


@pytest.mark.parametrize("case", CASES)
def test_only_the_consumer_that_depends_on_the_change_breaks(case):
    old, new, fragile, tolerant, words, mending = CASES[case]
    base, revision = document(old), document(new)
    assert broken(check(base, revision, [consumer(**tolerant)])) == []
    report = check(base, revision, [consumer(**fragile)])
    assert words in report.consumers[0].reasons[0]
    assert report.breaks
    assert passing(report) == [*mending, "consumer_patch"]
    assert report.warnings == ()


@pytest.mark.parametrize(
    ("old", "new", "read"),
    [
        (obj(), obj(None, {"state": STRING}), {}),
        (obj({"state": STRING}), state("a", "b"), {"enum": ["a"]}),
        (obj({"state": STRING}), state("a", "b"), {"pattern": "a"}),
        (obj({"state": NUMBER}), obj({"state": INTEGER}), {"type": "string"}),
    ],
)
def test_a_fault_that_only_got_milder_is_no_break(old, new, read):
    readers = [consumer(**reads("state", **read))]
    assert broken(check(document(gives(old)), document(gives(new)), readers)) == []
    assert broken(check(document(gives(new)), document(gives(old)), readers)) == ["Shop"]


def at(route, operation=None, url="https://shop.example/v1", **rest):
    return document(operation, route, servers=[{"url": url}], **rest)


@pytest.mark.parametrize("path", ["/v1/orders/a%20b.json", "/orders/x.json/", "/orders/x.json?a=1"])
def test_a_concrete_path_is_checked_by_position_with_or_without_the_base_path(path):
    base = at("GET /orders/{id}.json", sent("id", STRING, "path"))
    revision = at("GET /orders/{key}.json", sent("key", INTEGER, "path"))
    callers = [consumer(path, f"get {path}"), consumer("Numbers", "GET /v1/orders/7.json")]
    report = check(base, revision, callers)
    assert broken(report) == [path]
    assert passing(report) == [WINDOW, "consumer_patch"]


def test_a_removed_path_does_not_fall_through_to_its_neighbour():
    revision = at("GET /orders/{id}")
    base = revision | {"paths": revision["paths"] | at("GET /orders/latest")["paths"]}
    callers = [consumer(name, f"GET /orders/{name}") for name in ("latest", "7")]
    callers.append(consumer("careful", "GET /orders/latest", optional=True))
    report = check(base, revision, callers)
    assert broken(report) == ["latest"]
    assert report.strategies[2].patch == {"deprecated_fields": ["GET /orders/latest"]}


def test_a_path_may_become_one_case_of_a_new_template():
    caller = consumer(operation="GET /reports/daily")
    assert broken(check(at("GET /reports/daily"), at("GET /reports/{period}"), [caller])) == []


def test_a_version_in_the_base_path_is_a_pin():
    revision = at("GET /orders", url="/v2", version="2.0.0")
    report = check(at("GET /orders"), revision, [consumer(operation="GET /v1/orders")])
    assert report.consumers[0].reasons == ("GET /v1/orders: nothing is served under /v1.",)
    assert passing(report) == ["version_bump", "consumer_patch"]


@pytest.mark.parametrize(
    ("old", "new", "headers", "mending"),
    [
        (secured(), secured(KEY), {}, []),
        (secured(), secured(KEY), {"x-key": "k"}, None),
        (secured(KEY), secured(KEY, READ), {}, None),
        (secured(KEY, READ), secured(READ), {"X-Key": "k"}, [WINDOW]),
        (secured(KEY, READ), secured(READ), {"Authorization": "Bearer t"}, None),
        (secured(KEY), secured(KEY, header="X-Token"), {}, [WINDOW]),
        (secured(KEY), secured(KEY | READ), {}, []),
        (secured(READ), secured(WRITE), {"Authorization": "Bearer t"}, []),
    ],
)
def test_a_consumer_holds_the_credentials_that_the_base_asked_of_it(old, new, headers, mending):
    report = check(old, new, [consumer(headers=headers)])
    assert passing(report) == ([] if mending is None else [*mending, "consumer_patch"])


def test_a_subscriber_reads_the_request_of_a_webhook():
    subscriber = consumer(operation="POST webhook:shipped", **reads("mail"))
    report = check(as_webhook(takes(MAIL)), as_webhook(takes(EMAIL)), [subscriber])
    assert passing(report) == [ALIAS, DUAL, WINDOW, "consumer_patch"]


def test_a_break_follows_forwarded_fields_only():
    def fed(name, service, field, **forwards):
        feed = {"service": service, "reads": [field], "forwards": forwards}
        return Consumer.model_validate({"name": name, "spec_excerpt": {"feeds": [feed]}})

    hub = consumer("Hub", reads={"id": {}, "mail": {}}, forwards={"id": "key", "mail": "contact"})
    others = [fed("Far", "Near", "to"), fed("Near", "Hub", "contact", contact="to")]
    everyone = [*others, hub, fed("Keys", "Hub", "key")]
    report = check(document(gives(MAIL)), document(gives(EMAIL)), everyone)
    assert broken(report) == ["Far", "Near", "Hub"]


def test_a_patch_holds_only_what_some_consumer_needs():
    base = document(gives(obj(ID | {"mail": STRING, "age": INTEGER, "fax": BOOLEAN})))
    strict = consumer("Strict", known_fields=["id", "mail"])
    report = check(base, document(gives(obj(ID))), [consumer(**reads("mail")), strict])
    assert [s.patch for s in report.strategies if s.passes] == [
        {"emit_fields": ["mail"]},
        {"deprecated_fields": ["mail"]},
        {"consumers_to_migrate": ["Shop"]},
    ]
