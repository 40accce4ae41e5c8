"""Whether an operation is still served under the same base paths."""

from collections.abc import Iterable, Iterator

from ..model import Api, Server
from .changes import Finding


def server_findings(old: tuple[Server, ...], new: tuple[Server, ...]) -> Iterator[Finding]:
    if old == new:
        return
    before, after = ({server.base_path for server in servers} or {""} for servers in (old, new))
    if not (lost := before - after):
        return
    detail = f"from {_listed(before)} to {_listed(after)}"
    hosts = {server.host for server in new}
    if not old or not new:
        yield Finding("undecidable", f"the base path, {detail}, as only one version names a server")
    elif lost == before or any(s.base_path in lost and s.host in hosts for s in old):
        yield Finding("base-path-changed", detail)
    else:
        yield Finding("undecidable", f"the base path {_listed(lost)}, whose server is gone")


def host_warnings(base: Api, revision: Api) -> Iterator[str]:
    """One document is often deployed under several hosts, so a host is no part of the contract."""
    before, after = (
        {server.host for operation in api.operations.values() for server in operation.servers}
        for api in (base, revision)
    )
    if (lost := before - after - {""}) and after - {""}:
        yield f"hosts are not compared, but the revision no longer names {_listed(lost)}"


def _listed(names: Iterable[str]) -> str:
    return ", ".join(sorted(name or "/" for name in names))
