"""Media types, and which of them stands for which."""

import re
from collections.abc import Iterable
from functools import lru_cache

URLENCODED = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data"
FORMS = (URLENCODED, MULTIPART)
OCTETS = "application/octet-stream"

# A body of one of these is a stream of items.
_SEQUENCES = ("/jsonl", "/x-jsonl", "/ndjson", "/x-ndjson", "json-seq", "/event-stream")
_TEXT = ("json", "xml", "yaml", "javascript", "jwt", "graphql", "sql", "urlencoded", *_SEQUENCES)
# These say nothing about the format: UTF-8 is assumed, and each message has its own boundary.
_IMPLIED = re.compile(r"charset=utf-?8$|boundary=|$")


@lru_cache(maxsize=512)
def canonical(media_type: str) -> str:
    """Lower case, and without `charset=utf-8`, which is what is assumed anyway."""
    name, *parameters = (part.strip() for part in media_type.lower().split(";"))
    plain = (re.sub(r'"|\s*(=)\s*', r"\1", parameter) for parameter in parameters)
    return ";".join([name, *sorted(p for p in plain if not _IMPLIED.match(p))])


def essence(media_type: str) -> str:
    return media_type.partition(";")[0]


@lru_cache(maxsize=512)
def is_json(media_type: str) -> bool:
    return essence(media_type).endswith(("/json", "+json"))


@lru_cache(maxsize=512)
def is_xml(media_type: str) -> bool:
    return essence(media_type).endswith(("/xml", "+xml"))


def is_multipart(media_type: str) -> bool:
    return media_type.startswith("multipart/")


@lru_cache(maxsize=512)
def has_parts(media_type: str) -> bool:
    return is_multipart(media_type) or essence(media_type) == URLENCODED


def is_sequence(media_type: str) -> bool:
    return essence(media_type).endswith(_SEQUENCES)


def is_binary(media_type: str) -> bool:
    return not media_type.startswith("text/") and not essence(media_type).endswith(_TEXT)


def within(media_type: str, wider: str) -> bool:
    """Whether `wider` is a range that holds the media type, or the same with fewer parameters."""
    (name, *stated), (pattern, *demanded) = media_type.split(";"), wider.split(";")
    family, suffix = name.partition("/")[0], name.rpartition("+")[2]
    ranges = ("*/*", f"{family}/*", f"{family}/*+{suffix}", name)
    return wider != media_type and pattern in ranges and set(demanded) <= set(stated)


def is_recoded(first: str, second: str) -> bool:
    """Whether one format is written in two character sets. ASCII is a part of UTF-8."""
    charsets = [
        {p for p in name.split(";") if p.startswith("charset=")} - {"charset=us-ascii"}
        for name in (first, second)
    ]
    return essence(first) == essence(second) and charsets[0] != charsets[1]


def select(media_type: str, offered: Iterable[str]) -> str | None:
    """The entry of a document that a consumer's media type, or range of them, meets."""
    wanted, offered = canonical(media_type), sorted(offered, key=lambda n: (not is_json(n), n))
    if wanted in offered:
        return wanted
    narrower = (name for name in offered if within(name, wanted))
    return next(narrower, max((name for name in offered if within(wanted, name)), default=None))
