"""The service's own records. All of its replicas share them, and no other service can see them."""

import json
from dataclasses import dataclass
from typing import Any

from . import runtime


@dataclass(frozen=True)
class Record:
    key: str
    value: Any
    version: int = 0


async def put(key: str, value: Any, *, version: int = 0) -> None:
    body = runtime.encode(value)
    await runtime.ask("put", key=key, body=body, version=runtime.checked_version(version))


async def get(key: str) -> Record | None:
    found = await runtime.ask("get", key=key)
    return Record(key, json.loads(found[0]), found[1]) if found else None


async def scan(prefix: str = "") -> list[Record]:
    """The records whose keys start with the prefix, in the order of their keys."""
    found = await runtime.ask("scan", prefix=prefix)
    return [Record(key, json.loads(text), version) for key, text, version in found]


async def delete(key: str) -> None:
    await runtime.ask("delete", key=key)
