"""What leaves the company's systems. None of it can be taken back."""

from typing import Any

from . import runtime


async def _emit(kind: str, **content: Any) -> None:
    await runtime.ask("effect", kind=kind, body=runtime.encode(content))


async def charge(account: str, details: dict[str, Any]) -> None:
    await _emit("charge", account=account, details=details)


async def email(template: str, values: dict[str, Any]) -> None:
    await _emit("email", template=template, values=values)


async def export(table: str, row: dict[str, Any]) -> None:
    await _emit("export", table=table, row=row)
