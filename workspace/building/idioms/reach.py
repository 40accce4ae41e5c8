"""How records reach a consumer: where its client lives, how it asks, and what lies between."""

from dataclasses import dataclass
from enum import Enum, auto

from ...changes import Kind
from .idiom import CALLS, LISTS, MESSAGES, READS, Idiom, Style

_ITEM, _LIST, _PAGED, _WRITE = (
    frozenset({style}) for style in (Style.ITEM, Style.LIST, Style.PAGED, Style.WRITE)
)

DIRECT = Idiom(name="direct", styles=frozenset(Style), weight=2)
NAMED_IN_SETTINGS = Idiom(name="named_in_settings", styles=CALLS | _WRITE | {Style.EVENT}, level=2)
CLIENT_LIBRARY = Idiom(name="client_library", styles=CALLS, level=2)
PARSING_LIBRARY = Idiom(name="parsing_library", styles=READS, level=2)
STORED_FOR_LATER = Idiom(name="stored_for_later", styles=MESSAGES, level=4)
ADDRESS_FROM_PARTS = Idiom(name="address_from_parts", styles=NAMED_IN_SETTINGS.styles, level=4)
STALE_DEFAULT = Idiom(name="stale_default", styles=NAMED_IN_SETTINGS.styles, level=4, weight=1.5)
NAMED_BY_AN_ENUM = Idiom(
    name="named_by_an_enum", styles=NAMED_IN_SETTINGS.styles, level=5, weight=2
)
# How a module names its source. These are all that a service in between may have.
ADDRESSINGS = (DIRECT, NAMED_IN_SETTINGS, ADDRESS_FROM_PARTS, STALE_DEFAULT, NAMED_BY_AN_ENUM)
# In these two the module that takes the records only logs the field, and another module uses it.
STORED_FOR_A_SIBLING = Idiom(name="stored_for_a_sibling", styles=MESSAGES, level=5, weight=2)
EXTENDED_BY_A_SIBLING = Idiom(name="extended_by_a_sibling", styles=READS, level=5, weight=1.5)
WITH_A_SIBLING = (STORED_FOR_A_SIBLING, EXTENDED_BY_A_SIBLING)
STORING = (STORED_FOR_LATER, STORED_FOR_A_SIBLING)
ARRANGEMENTS = (*ADDRESSINGS, CLIENT_LIBRARY, PARSING_LIBRARY, STORED_FOR_LATER, *WITH_A_SIBLING)


@dataclass(frozen=True, kw_only=True, eq=False)
class Call(Idiom):
    """The body of the function that calls the source. `$get` is the call, less its `params`."""

    broken_by: frozenset[Kind] = frozenset()
    cut_short_by: frozenset[Kind] = frozenset()  # It then sees only the first few records.


_STATUS, _ERROR_SHAPE = frozenset({Kind.STATUS}), frozenset({Kind.ERROR_SHAPE})

CALL_IDIOMS = (
    Call(
        name="none_on_404",
        styles=_ITEM,
        broken_by=_STATUS,
        code="""
            response = await $get)
            if response.status == 404:
                return None
            response.raise_for_status()
            return response.json()
        """,
    ),
    Call(
        name="none_on_any_error",
        styles=_ITEM,
        code="""
            response = await $get)
            return response.json() if response.ok else None
        """,
    ),
    Call(
        name="none_on_client_error",
        styles=_ITEM,
        held_out=True,
        code="""
            response = await $get)
            if response.status == 404 or 400 < response.status < 422:
                return None
            response.raise_for_status()
            return response.json()
        """,
    ),
    Call(
        name="logs_the_detail",
        styles=_ITEM,
        broken_by=_ERROR_SHAPE,
        code="""
            response = await $get)
            body = response.json()
            if not response.ok:
                log.info("No $noun %s: %s", ${record}_id, body["detail"])
                return None
            return body
        """,
    ),
    Call(
        name="logs_the_detail_if_any",
        styles=_ITEM,
        broken_by=_STATUS,
        code="""
            response = await $get)
            body = response.json()
            if response.status in (400, 404):
                log.info("No $noun %s: %s", ${record}_id, body.get("detail"))
                return None
            return body
        """,
    ),
    Call(
        name="knows_errors_by_their_body",
        styles=_ITEM,
        broken_by=_ERROR_SHAPE,
        held_out=True,
        code="""
            body = (await $get)).json()
            return None if "detail" in body else body
        """,
    ),
    Call(
        name="bare_list",
        styles=_LIST,
        broken_by=frozenset({Kind.PAGE}),
        code="""
            response = await $get, params={"$group": $group})
            response.raise_for_status()
            return list(response.json())
        """,
    ),
    Call(
        name="list_or_first_page",
        styles=_LIST,
        cut_short_by=frozenset({Kind.PAGE}),
        code="""
            body = (await $get, params={"$group": $group})).json()
            return body["items"] if isinstance(body, dict) else body
        """,
    ),
    Call(
        name="list_or_every_page",
        styles=LISTS,
        code="""
            params, found = {"$group": $group}, []
            while True:
                body = (await $get, params=params)).json()
                if isinstance(body, list):
                    return body
                found += body["items"]
                if not body["next_cursor"]:
                    return found
                params["cursor"] = body["next_cursor"]
        """,
    ),
    Call(
        name="first_page",
        styles=_PAGED,
        cut_short_by=frozenset({Kind.PAGE_SIZE}),
        code="""
            response = await $get, params={"$group": $group})
            response.raise_for_status()
            return response.json()["items"]
        """,
    ),
    Call(
        name="one_large_page",
        styles=_PAGED,
        code="""
            response = await $get, params={"$group": $group, "limit": 50})
            return response.json()["items"]
        """,
    ),
    Call(
        name="pages_until_a_short_one",
        styles=_PAGED,
        cut_short_by=frozenset({Kind.PAGE_SIZE}),
        held_out=True,
        top="PAGE_SIZE = 20",
        code="""
            params, found = {"$group": $group}, []
            while True:
                page = (await $get, params=params)).json()
                found += page["items"]
                if len(page["items"]) < PAGE_SIZE or not page["next_cursor"]:
                    return found
                params["cursor"] = page["next_cursor"]
        """,
    ),
    Call(
        name="accepts_only_200",
        styles=_WRITE,
        broken_by=_STATUS,
        code="""
            response = await $post, json=body)
            if response.status != 200:
                raise HTTPException(502, "The change was not accepted.")
        """,
    ),
    Call(
        name="accepts_any_success",
        styles=_WRITE,
        code="""
            response = await $post, json=body)
            response.raise_for_status()
        """,
    ),
)


class Passing(Enum):
    """What a service in between does with the field."""

    UNTOUCHED = auto()  # It passes the whole record on as it came.
    RENAMED = auto()  # It builds a record of its own, with the value under another name.
    REPLACED = auto()  # It builds a record of its own, in which that name means something else.


class Between(Enum):
    GATEWAY = auto()  # called, and calls on
    RELAY = auto()  # takes a message, and publishes another
    MIRROR = auto()  # stores a message, and serves it when called


@dataclass(frozen=True, kw_only=True, eq=False)
class HopIdiom(Idiom):
    between: Between
    passing: Passing

    def offered_style(self, read: Style) -> Style:
        return _OFFERED_STYLES.get(self.between, read)


_OFFERED_STYLES = {Between.RELAY: Style.EVENT, Between.MIRROR: Style.ITEM}


def _hop(between: Between, passing: Passing, level: int, held_out: bool = False) -> HopIdiom:
    return HopIdiom(
        name=f"{between.name}_{passing.name}".lower(),
        styles=CALLS if between is Between.GATEWAY else MESSAGES,
        between=between,
        passing=passing,
        level=level,
        held_out=held_out,
    )


HOP_IDIOMS = (
    _hop(Between.GATEWAY, Passing.UNTOUCHED, 3),
    _hop(Between.GATEWAY, Passing.RENAMED, 3),
    _hop(Between.GATEWAY, Passing.REPLACED, 4),
    _hop(Between.RELAY, Passing.UNTOUCHED, 3),
    _hop(Between.RELAY, Passing.RENAMED, 3),
    _hop(Between.RELAY, Passing.REPLACED, 4),
    _hop(Between.MIRROR, Passing.UNTOUCHED, 4),
    _hop(Between.MIRROR, Passing.RENAMED, 4),
    _hop(Between.MIRROR, Passing.REPLACED, 4, held_out=True),
)
