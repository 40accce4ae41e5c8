"""What the player is asked: a pull request, or a ticket with the new contract."""

from collections.abc import Iterator, Sequence

from ...debugging.patches import make_patch
from ..changes import (
    AUTOMATIC,
    MAX_PAGE_SIZE,
    MOVES,
    PAGE_SIZE,
    SMALL_PAGE_SIZE,
    Change,
    Edge,
    Kind,
    Part,
)
from ..scenario import Files, Limits
from .model import Company, Consumer

_RULES = {
    Kind.RENAME: "`{field}` is renamed to `{detail}`.",
    Kind.NEST: '`{field}` moves into an object: `"{detail}": {{"{field}": ...}}`.',
    Kind.DIGITS: '`{field}` is a string of digits, such as "1250", and no longer a number.',
    Kind.EPOCH: "`{field}` is a whole number of seconds since 1970, and no longer text.",
    Kind.SPLIT: "In `{field}`, `{detail}` is split: it is `{detail}_auto` when `{automatic}` is "
    "true, and otherwise `{detail}_manual`.",
    Kind.ADDED: "`{field}` gains the value `auto_{detail}`, which takes the place of `{detail}` "
    "when `{automatic}` is true.",
    Kind.REQUIRED: "`{field}` is required, and holds the name of the service that sends it.",
    Kind.PAGE: 'The list becomes a page, `{{"items": [...], "next_cursor": ...}}`, of {small} '
    "records unless `limit` asks for up to {most}. `next_cursor` is text to send back as `cursor`, "
    "or null on the last page.",
    Kind.ERROR_SHAPE: 'The body for an unknown id is `{{"error": {{"code": "not_found", "message": '
    "...}}}}`, where the message is what `detail` was.",
    Kind.UNIT: "`{field}` is in dollars, such as 12.5, and no longer in cents.",
    Kind.MICROS: "`{field}` is a whole number of millionths of a dollar, such as 12500000, and no "
    "longer of cents.",
    Kind.ZONE: "`{field}` is the same instant in the time zone UTC{detail}, and no longer in UTC. "
    "It is written as before: {offset}.",
    Kind.PAGE_SIZE: "A page holds {small} records unless `limit` is given. It was {size}.",
    Kind.ORDER: "The newest record comes first, and no longer the oldest.",
    Kind.NULL: "`{field}` is null when there is none, and no longer absent.",
}
_PARTS = {
    Part.RESPONSE: "The answers of `{address}` on `{service}`",
    Part.REQUEST: "The requests to `{address}` on `{service}`",
    Part.MESSAGE: "The messages of the topic `{address}`",
    Part.WEBHOOK: "The webhook `{address}`, which `{service}` sends",
}


def pull_request(company: Company, before: Files, changed: Files) -> str:
    return (
        f"Pull request: update the contracts of `{company.vocabulary.producer}`. Its tests pass. "
        "The repository is shown with this diff applied.\n\n"
        f"```diff\n{unified_diff(before, changed)}```"
    )


def incident(company: Company, edges: Sequence[Edge], limits: Limits, alerted: Consumer) -> str:
    return (
        f"Incident: `{company.vocabulary.producer}` has shipped the change below, and it must "
        f"stay. `{alerted.service}` has raised an alert: its outcomes have been wrong since. "
        "Other services may be wrong without knowing it.\n\n"
        f"{_contract(edges)}\n\n{_limits(company, limits)}"
    )


def change_to_ship(company: Company, edges: Sequence[Edge], limits: Limits) -> str:
    return (
        f"Ticket: move `{company.vocabulary.producer}` to the contract below. Nothing of it has "
        f"been written yet.\n\n{_contract(edges)}\n\n{_limits(company, limits)}"
    )


def unified_diff(before: Files, after: Files) -> str:
    """From `before` to the files in `after`, which may be new."""
    return make_patch(before, {**before, **after})


def _contract(edges: Sequence[Edge]) -> str:
    """Edges with the same changes follow one another, and share their rules."""
    lines: list[str] = []
    for edge, following in zip(edges, [*edges[1:], None], strict=True):
        is_last = following is None or following.changes is not edge.changes
        heading = _PARTS[edge.part].format(address=edge.address, service=edge.service)
        lines.append(heading + (":" if is_last else ", and likewise"))
        if is_last:
            lines += [*(f"- {rule}" for rule in _rules(edge)), ""]
    return "\n".join(lines).strip()


def _rules(edge: Edge) -> Iterator[str]:
    # A move comes last, so that the other rules can name the field as it was.
    for change in sorted(edge.changes, key=lambda change: change.kind in MOVES):
        yield _status_rule(edge, change) if change.kind is Kind.STATUS else _rule(edge, change)


def _status_rule(edge: Edge, change: Change) -> str:
    if edge.address.startswith("GET"):
        return f"An unknown id is answered with the status {change.detail}, and no longer 404."
    return f"An accepted request is answered with the status {change.detail}, and no longer 200."


def _rule(edge: Edge, change: Change) -> str:
    rule = _RULES[change.kind].format(
        field=change.field,
        detail=change.detail,
        automatic=AUTOMATIC,
        size=PAGE_SIZE,
        small=SMALL_PAGE_SIZE,
        most=MAX_PAGE_SIZE,
        offset="without its offset" if edge.part is Part.REQUEST else "with its offset",
    )
    return rule + " Where the field is absent, so is the object." * (change.kind is Kind.NEST)


def _limits(company: Company, limits: Limits) -> str:
    text = (
        "You may deploy once" if limits.deploys == 1 else f"You may deploy {limits.deploys} times"
    )
    text += (
        f", and at most {limits.services} different services in all." if limits.services else "."
    )
    return text + (f" Frozen: {', '.join(company.frozen)}." if company.frozen else "")
