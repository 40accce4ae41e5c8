"""A service's own records, and the four operations on them."""

from collections.abc import Mapping
from typing import Any, TypeAlias

# For each key, a record's text and version.
Store: TypeAlias = dict[str, tuple[str, int]]

READS = ("get", "scan")
WRITES = ("put", "delete")


def read(store: Store, operation: str, arguments: Mapping[str, Any]) -> Any:
    if operation == "get":
        return store.get(arguments["key"])
    keys = sorted(key for key in store if key.startswith(arguments["prefix"]))
    return [(key, *store[key]) for key in keys]


def write(store: Store, operation: str, arguments: Mapping[str, Any]) -> None:
    if operation == "put":
        store[arguments["key"]] = arguments["body"], arguments["version"]
    else:
        store.pop(arguments["key"], None)
