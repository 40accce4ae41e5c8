"""The reference solution's adapter, which lets a consumer's old code speak the new contract."""

from collections.abc import Sequence

from ...changes import MAX_PAGE_SIZE, Change, Kind, Part, find
from ..idioms.idiom import MESSAGES, Style
from ..model import Source
from .forms import to_new_form, to_old_form
from .text import fill, module

_OLD_FORM = """
    def old_form(record):
        record = dict(record)
        $steps
        return record
"""
_GET_ONE = """
    async def get(service, path):
        response = await http.get(service, path)
        if not response.version:
            return response
        if response.ok:
            return http.Response(200, json.dumps(old_form(response.json())))
        return http.Response(404, json.dumps({"detail": response.json()$message}))
"""
_GET_MANY = """
    async def get(service, path, params):
        response = await http.get(service, path, params={**params$limit})
        if not response.version:
            return response
        records = [old_form(record) for record in response.json()$items]
        $reverse
        return http.Response(200, json.dumps($body))
"""
_POST_NEW_BODY = """
    async def post(service, path, json):
        record = dict(json)
        $steps
        return await http.post(service, path, json=record, version=1)
"""
_POST_TAKING_202 = """
    async def post(service, path, json):
        response = await http.post(service, path, json=json)
        return http.Response(200, response.text) if response.ok else response
"""


def adapter(source: Source) -> str:
    changes = source.operation.changes
    if source.style is Style.WRITE:
        steps = to_new_form(changes, in_request=True)
        is_request = source.operation.part is Part.REQUEST
        blocks = [fill(_POST_NEW_BODY if is_request else _POST_TAKING_202, {}, steps=steps)]
    else:
        blocks = [fill(_OLD_FORM, {}, steps=to_old_form(changes))]
        if source.style not in MESSAGES:
            blocks.append(_get(source.style, changes))
    return module("Translate between the old contract and the new one, which is version 1.", blocks)


def _get(style: Style, changes: Sequence[Change]) -> str:
    if style is Style.ITEM:
        reshaped = find(changes, Kind.ERROR_SHAPE)
        return fill(_GET_ONE, {}, message='["error"]["message"]' if reshaped else '["detail"]')
    is_paged = style is Style.PAGED or find(changes, Kind.PAGE) is not None
    return fill(
        _GET_MANY,
        {},
        limit=f', "limit": {MAX_PAGE_SIZE}' * is_paged,
        items='["items"]' * is_paged,
        reverse="records.reverse()" if find(changes, Kind.ORDER) else "",
        body='{"items": records, "next_cursor": None}' if style is Style.PAGED else "records",
    )
