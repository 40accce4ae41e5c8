"""Each service's own tests. They stub its neighbours, so they pass whatever those do."""

from collections.abc import Collection, Sequence
from functools import lru_cache
from random import Random

from ....contracts.model import Json
from ...changes import AUTOMATIC, Part, new_record, new_response
from ...traffic import record
from ..idioms.idiom import LISTS, MESSAGES, Style
from ..idioms.reach import ADDRESSINGS, CLIENT_LIBRARY, STORING, Between
from ..model import Company, Hop, Module, Operation, Reader, Source, Writer
from ..vocabulary import FieldType
from .parts import begin
from .text import fill, literal, module

_TEST = """
    def test_$feature():
        service = Harness("$service")
        $steps
"""
_HARNESS = ["from infra.testing import Harness"]


def sample_record(company: Company) -> dict[str, Json]:
    shape = company.vocabulary.shape
    group = shape.group_code.replace("#", "1").replace("@", "A").replace("%", "a")
    return record(shape, f"{shape.id_prefix}-100200", group, 0, Random(0))


def constant_of(company: Company, sample: Json) -> str:
    """The definition with which every file of tests begins."""
    return f"{company.vocabulary.resource.upper()} = {literal(sample)}"


def consumer_tests(
    company: Company, service: str, modules: Sequence[Module], sample: Json, constant: str
) -> str:
    tests = [
        fill(_TEST, {}, feature=each.feature, service=service, steps=_steps(company, each, sample))
        for each in modules
    ]
    return module(f"Tests of {service}.", [constant, *tests], _HARNESS)


def producer_tests(company: Company, changed: Collection[Operation], sample: Json) -> str:
    constant, service = company.vocabulary.resource.upper(), company.vocabulary.producer
    tests = []
    for operation in company.operations:
        check = _check_operation(company, operation, operation in changed, sample)
        steps = f'service.post("/imports", [{constant}])\n{check}'
        tests.append(fill(_TEST, {}, feature=operation.feature, service=service, steps=steps))
    return module(f"Tests of {service}.", [constant_of(company, sample), *tests], _HARNESS)


def _check_operation(company: Company, operation: Operation, is_new: bool, sample: Json) -> str:
    changes, style = operation.changes if is_new else (), operation.style
    path = operation.address.replace("{id}", sample["id"])
    if style in MESSAGES:
        sent = "published" if style is Style.EVENT else "calls"
        stubs = [
            f'service.stub("{each.service}", "POST", "{path}", None)'
            for each in company.modules
            if each.source.operation is operation and each.source.style is Style.HOOK
        ]
        expected = literal(new_record(sample, changes, ""))
        post = f'service.post("/announcements/{operation.feature}/{sample["id"]}")'
        return "\n".join([*stubs, post, f'assert service.{sent}[0]["body"] == {expected}'])
    if style is Style.WRITE:
        body = {"reference": "AM-1", AUTOMATIC: False, company.subject.name: _sent(company, sample)}
        if operation.part is Part.REQUEST:
            body = new_record(body, changes, "test")
        return (
            f"body = {literal(body)}\n"
            f'receipt = service.post("{path}", body, version={int(is_new)}).json()["receipt"]\n'
            f'assert receipt == "AM-1: set to {_sent(company, sample)}"'
        )
    if style in LISTS:
        group = company.vocabulary.shape.group
        path += f"?{group}={sample[group]}"
    _, expected = new_response(200, _answer(style, sample), changes, "GET", {})
    return f'assert service.get("{path}").json() == {literal(expected)}'


def _sent(company: Company, sample: Json) -> Json:
    value = sample[company.subject.name]
    return value.removesuffix("+00:00") if company.subject.type is FieldType.TIME else value


def _answer(style: Style, item: Json) -> Json:
    return {Style.LIST: [item], Style.PAGED: {"items": [item], "next_cursor": None}}.get(
        style, item
    )


def _steps(company: Company, each: Module, sample: Json) -> str:
    source, id = each.source, sample["id"]
    path = source.address.replace("{id}", id)
    # A test spells out no address that its module leaves to a library or to the settings.
    is_plain = each.arrangement not in (*ADDRESSINGS[1:], CLIENT_LIBRARY)
    service, called = (source.service, path) if is_plain else ("*", "*")
    if isinstance(each, Writer):
        form = _flat(("reference", "AM-1"), ("value", _sent(company, sample)), (AUTOMATIC, False))
        return (
            f'service.stub("{service}", "POST", "{called}", {{"receipt": "AM-1: noted"}})\n'
            f"form = {form}\n"
            f'response = service.post("/{each.feature}/{id}", form)\n'
            'assert response.json() == {"confirmation": "AM-1: noted"}'
        )
    body = _offered(company, source, sample)
    if source.style is Style.EVENT:
        topic = begin(company, each)[1]["subscribed"].replace("settings", "service.settings")
        given = f"service.deliver({topic}, {body})"
    elif source.style is Style.HOOK:
        given = f'service.post("{path}", {body})'
    else:
        answer = {Style.LIST: "[%s]", Style.PAGED: '{"items": [%s], "next_cursor": None}'}
        body = answer.get(source.style, "%s") % body
        given = f'service.stub("{service}", "GET", "{called}", {body})'
    return f"{given}\n{_check_consumer(company, each, sample)}"


def _offered(company: Company, source: Source, sample: Json) -> str:
    """An expression for the sample as the source offers it."""
    if source.is_untouched:
        return company.vocabulary.resource.upper()
    shape = company.vocabulary.shape
    common = [(name, sample[name]) for name in ("id", shape.group, shape.label)]
    return _flat(*common, (source.key, sample[company.subject.name]))


@lru_cache(maxsize=16)  # A company's tests repeat the same few records.
def _flat(*members: tuple[str, Json]) -> str:
    return literal(dict(members))


def _check_consumer(company: Company, each: Hop | Reader, sample: Json) -> str:
    id, style = sample["id"], each.source.style
    if isinstance(each, Hop):
        if each.idiom.between is Between.RELAY:
            return f'assert service.published[0]["body"]["id"] == "{id}"'
        return f'assert "{id}" in service.get("{each.address.replace("{id}", id)}").text'
    path = f"/{each.feature}/{sample[company.vocabulary.shape.group] if style in LISTS else id}"
    if not each.effect:
        return f'assert "{id}" in service.get("{path}").text'
    is_called = style not in MESSAGES or each.arrangement in STORING
    return f'service.post("{path}")\n' * is_called + f'assert "{id}" in str(service.effects)'
