"""Python that converts the field between its old form and its new one."""

from collections.abc import Sequence

from ...changes import AUTOMATIC, CONVERSIONS, MOVES, Change, Kind, find
from .text import fill

# Each is an expression of `$it`.
_FORWARD = {
    Kind.DIGITS: "str($it)",
    Kind.UNIT: "$it / 100",
    Kind.MICROS: "$it * 10_000",
    Kind.EPOCH: "int($instant.timestamp())",
    Kind.ZONE: "$instant.astimezone($zone)$naive.isoformat()",
    Kind.SPLIT: '$it + ("_auto" if $automatic else "_manual") if $it == "$detail" else $it',
    Kind.ADDED: '"auto_$detail" if $it == "$detail" and $automatic else $it',
    Kind.NULL: "$it",
}
_BACKWARD = {
    Kind.DIGITS: "int($it)",
    Kind.UNIT: "round($it * 100)",
    Kind.MICROS: "$it // 10_000",
    Kind.EPOCH: "datetime.fromtimestamp($it, UTC)$naive.isoformat()",
    Kind.ZONE: "$local.astimezone(UTC)$naive.isoformat()",
    Kind.SPLIT: '$it.removesuffix("_auto").removesuffix("_manual")',
    Kind.ADDED: '$it.removeprefix("auto_")',
}


def converted(change: Change | None, value: str, record: str, in_request: bool = False) -> str:
    """The expression for the new form of `value`, which is a field of `record`."""
    if change is None:
        return value
    instant = f"datetime.fromisoformat({value})" + ".replace(tzinfo=UTC)" * in_request
    names = {"instant": instant, "automatic": f'{record}["{AUTOMATIC}"]'}
    return fill(_FORWARD[change.kind], _names(change, value, in_request), **names)


def restored(change: Change | None, value: str, in_request: bool = False) -> str:
    """The expression for the old form of `value`."""
    if change is None:
        return value
    names = _names(change, value, in_request)
    local = f"datetime.fromisoformat({value})" + f".replace(tzinfo={names['zone']})" * in_request
    return fill(_BACKWARD[change.kind], names, local=local)


def _names(change: Change, value: str, in_request: bool) -> dict[str, str]:
    zone = ""
    if change.kind is Kind.ZONE:
        hours, minutes = map(int, change.detail.split(":"))
        zone = f"timezone(timedelta(hours={hours}{f', minutes={minutes}' if minutes else ''}))"
    # Times in requests have no offset.
    naive = ".replace(tzinfo=None)" * in_request
    return {"it": value, "detail": change.detail, "zone": zone, "naive": naive}


def to_new_form(changes: Sequence[Change], in_request: bool) -> str:
    """Statements that change the dict `record`, in which the field may be absent."""
    steps = []
    if change := find(changes, *CONVERSIONS):
        field = f'record["{change.field}"]'
        new = converted(change, field, "record", in_request)
        steps.append(f'if "{change.field}" in record:\n    {field} = {new}')
    if change := find(changes, *MOVES):
        value = f'record.pop("{change.field}")'
        new = value if change.kind is Kind.RENAME else f'{{"{change.field}": {value}}}'
        steps.append(f'if "{change.field}" in record:\n    record["{change.detail}"] = {new}')
    if change := find(changes, Kind.REQUIRED):
        steps.append(f'record["{change.field}"] = config.service_name()')
    return "\n".join(steps)


def to_old_form(changes: Sequence[Change]) -> str:
    """Statements that change the dict `record` back."""
    steps = []
    if change := find(changes, *MOVES):
        old = f'record.pop("{change.detail}")' + f'["{change.field}"]' * (change.kind is Kind.NEST)
        steps.append(f'if "{change.detail}" in record:\n    record["{change.field}"] = {old}')
    if change := find(changes, *CONVERSIONS):
        field = f'record["{change.field}"]'
        if change.kind is Kind.NULL:
            steps.append(f"if {field} is None:\n    del {field}")
        else:
            steps.append(f'if "{change.field}" in record:\n    {field} = {restored(change, field)}')
    return "\n".join(steps)
