"""Edits to an operation as a whole.

These have no twin on another side: a tightened security rule breaks wherever it stands. So a
scenario makes just one, to an operation whose fields it leaves alone.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ....contracts.model import Json, Side
from .layout import Frame

Frames = tuple[Frame | None, Frame | None]

_SCOPES = {"api": "Ordinary access", "admin": "Administrative access"}
SECURITY_SCHEMES: dict[str, Json] = {
    "oauth": {
        "type": "oauth2",
        "flows": {"clientCredentials": {"tokenUrl": "/oauth/token", "scopes": _SCOPES}},
    },
    "apiKey": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
}
_TOKEN, _ADMIN_TOKEN = {"oauth": ["api"]}, {"oauth": ["api", "admin"]}
_KEY: dict[str, Json] = {"apiKey": []}


@dataclass(frozen=True, slots=True, eq=False)
class FrameEdit:
    name: str
    apply: Callable[[Frame], Frames]
    needs: Side | None = None  # a body on this side
    displaces_fields: bool = False


def _both_ways(
    name: str,
    apply: Callable[[Frame], Frames],
    needs: Side | None = None,
    displaces_fields: bool = False,
) -> Iterator[FrameEdit]:
    yield FrameEdit(name, apply, needs, displaces_fields)
    yield FrameEdit(f"{name}, backwards", lambda frame: apply(frame)[::-1], needs, displaces_fields)


def _security(old: list[Json], new: list[Json]) -> Callable[[Frame], Frames]:
    return lambda frame: (
        frame._replace(keywords={"security": old}),
        frame._replace(keywords={"security": new}),
    )


def _other_status(frame: Frame) -> Frames:
    return frame, frame._replace(status="202" if frame.status == "200" else "200")


FRAME_EDITS = (
    *_both_ways("removed", lambda f: (f, None), displaces_fields=True),
    *_both_ways(
        "response body removed",
        lambda f: (f, f._replace(answers=False)),
        "response",
        displaces_fields=True,
    ),
    *_both_ways("body optional", lambda f: (f, f._replace(body_required=False)), "request"),
    *_both_ways("CSV accepted", lambda f: (f, f._replace(also_csv="request")), "request"),
    *_both_ways("CSV offered", lambda f: (f, f._replace(also_csv="response")), "response"),
    *_both_ways("authentication required", _security([{}, _TOKEN], [_TOKEN])),
    *_both_ways("alternative removed", _security([_TOKEN, _KEY], [_TOKEN])),
    *_both_ways("scope added", _security([_TOKEN], [_ADMIN_TOKEN])),
    FrameEdit("scheme changed", _security([_KEY], [_TOKEN])),
    FrameEdit("moved", lambda f: (f, f._replace(path="/v2" + f.path)), displaces_fields=True),
    FrameEdit("status changed", _other_status),
    FrameEdit(
        "wrapped", lambda f: (f, f._replace(envelope="data")), "response", displaces_fields=True
    ),
    FrameEdit("deprecated", lambda f: (f, f._replace(keywords={"deprecated": True}))),
)
