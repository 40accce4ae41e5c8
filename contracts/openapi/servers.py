"""Where an operation is served."""

import re
from collections.abc import Iterator, Mapping
from itertools import islice, product

from ..model import Json, Server
from ..schema.references import Source

_MAX_URLS = 256  # for one server, whose variables each list their values
_VARIABLE = re.compile(r"\{([^{}]*)\}")
# Without `//`, the first segment is a host only if it looks like one: `v1` is a relative path.
_ORIGIN = re.compile(r"(?:[^/]*//[^/]*|(?:localhost|[^/]*(?:[:{]|\w\.[A-Za-z]))[^/]*)?")


def servers_of(node: Json, location: str, source: Source) -> tuple[Server, ...]:
    """Every URL that a `servers` list stands for, each server's default first."""
    found: list[Server] = []
    for item, at in source.items(node, location):
        server, at = ({"url": item}, at) if isinstance(item, str) else source.mapping(item, at)
        if "url" in server:
            found += map(_split, _urls(server, at, source))
    return tuple(dict.fromkeys(found))


def swagger_servers(document: Mapping[str, Json]) -> tuple[Server, ...]:
    host, path = (str(document.get(key) or "") for key in ("host", "basePath"))
    return (Server(host.lower(), _plain(path)),) if host or path else ()


def _urls(server: Mapping[str, Json], location: str, source: Source) -> Iterator[str]:
    url, choices = str(server["url"]), {}
    for name, node, at in source.entries(server.get("variables"), f"{location}/variables"):
        variable, at = source.mapping(node, at)
        if f"{{{name}}}" in url:
            listed = (value for value, _ in source.items(variable.get("enum"), f"{at}/enum"))
            choices[name] = dict.fromkeys(map(str, (variable.get("default", ""), *listed)))
    for values in islice(product(*choices.values()), _MAX_URLS):
        yield _filled(url, dict(zip(choices, values, strict=True)))


def _filled(url: str, values: Mapping[str, str]) -> str:
    return _VARIABLE.sub(lambda variable: values.get(variable[1], variable[0]), url)


def _split(url: str) -> Server:
    origin = found[0] if (found := _ORIGIN.match(url := url.strip())) else ""
    return Server(origin.rpartition("//")[2].lower(), _plain(url.removeprefix(origin)))


def _plain(path: str) -> str:
    return "".join(f"/{part}" for part in path.split("/") if part not in ("", "."))
