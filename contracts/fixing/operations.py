"""Undoing changes in a parsed revision: one at a time or, failing that, by whole operations."""

from collections.abc import Iterator
from copy import deepcopy

from ..compare import Change
from ..media import canonical
from ..model import Api, Json, Operation, Side
from ..openapi.routes import variables_of
from ..paths import operation_key
from ..schema.references import pointer_keys
from .components import Copier
from .nodes import Node, at, followed, keys_of, made
from .schemas import SchemaUndoer

_Members = dict[tuple[str, str], Json]  # parameters or headers, by location and name

_PARAMETERS = ("path", "query", "header", "cookie")
_INHERITED = ("consumes", "produces")  # in Swagger, from the document


class Undoer:
    """Edits `revision` in place. Each document is one file, and each `Api` is read from one."""

    def __init__(self, base: Node, old: Api, revision: Node, new: Api) -> None:
        self.base, self.old, self.revision, self.new = base, old, revision, new
        self.copier = Copier(base, revision, exact=False)
        self.exact = Copier(base, revision, exact=True)

    def undo(self, change: Change) -> None:
        """Bring back what the base had, and keep what the revision adds, as optional."""
        key = change.operation
        if key not in self.old.operations:
            return
        if key not in self.new.operations:
            self._restore(key, self.copier)
            return
        old, new = self.old.operations[key], self.new.operations[key]
        role: Side = "response" if (change.side == "response") != old.outbound else "request"
        if change.location == "security":
            self._undo_security(old, new)
        elif change.location == "server":
            self._undo_servers(old, new)
        elif change.location == "status":
            self._undo_status(_node(self.base, old), _node(self.revision, new), change)
        elif change.side == "request" and change.kind.endswith("body-removed"):
            body = self.copier.copy(_request_body(self.base, old))
            node = _node(self.revision, new)
            if "swagger" in self.base:
                node["parameters"] = [*(node.get("parameters") or ()), *filter(None, [body])]
            else:
                node["requestBody"] = body
        elif change.location == "body":
            for before, now in self._messages(old, new, change):
                self._undo_body(before, now, SchemaUndoer(self.copier, change, role))
        elif change.location in _PARAMETERS and change.field:
            self._undo_member(old, new, SchemaUndoer(self.copier, change, role))

    def restore(self, key: str) -> None:
        """Make an operation exactly what it was."""
        if key in self.old.operations:
            self._restore(key, self.exact)

    def _restore(self, key: str, copier: Copier) -> None:
        old, new = self.old.operations[key], self.new.operations.get(key)
        keys = _keys(new) if new else self._keys_for(old)
        item = made(self.revision, keys[:-1])
        node = _node(self.base, old) | ({} if new else {"deprecated": True})
        for name in _INHERITED:
            if self.base.get(name) != self.revision.get(name):
                node.setdefault(name, self.base.get(name, ["application/json"]))
        declared = _parameters(self.base, _keys(old))
        node = item[keys[-1]] = copier.copy(node)
        # The parameters of the path are the operation's too, and the revision's may differ.
        names = dict(zip(variables_of(old.path), variables_of(keys[1]), strict=False))
        listed = []
        for (place, name), parameter in declared.items():
            if place == "path" and names.get(name, name) != name:
                parameter = followed(self.base, parameter) | {"name": names[name]}
            listed.append(copier.copy(parameter))
        for (place, name), parameter in _by_name(self.revision, item.get("parameters")).items():
            if place != "path" and (place, name) not in declared:
                listed.append(deepcopy(followed(self.revision, parameter)) | {"required": False})
        if listed:
            node["parameters"] = listed
        self._set_security(old, node)

    def _keys_for(self, old: Operation) -> list[str]:
        """Where the revision would have an operation that it lacks."""
        if not old.path.startswith("/"):
            return _keys(old)
        key = operation_key(old.method, old.path)
        method, items = old.method.lower(), made(self.revision, ["paths"])
        paths = (p for p in items if operation_key(method, p) == key and not at(items, (p, method)))
        return ["paths", old.path if old.path in items else next(paths, old.path), method]

    def _undo_security(self, old: Operation, new: Operation) -> None:
        node = _node(self.revision, new)
        added = deepcopy(node.get("security", self.revision.get("security"))) or []
        self._set_security(old, node)
        if not old.outbound:  # callers may use the old ways or the new
            ways = node.get("security") or [{}]
            node["security"] = ways + [way for way in added if way not in ways]

    def _set_security(self, old: Operation, node: Node) -> None:
        is_swagger = "swagger" in self.base
        section = ("securityDefinitions",) if is_swagger else ("components", "securitySchemes")
        ways = [
            {self.exact.name_of((*section, name)): sorted(scopes) for name, scopes in way.items()}
            for way in old.security
        ]
        if "security" in node or ways != (
            [] if old.outbound else self.revision.get("security", [])
        ):
            node["security"] = ways

    def _undo_servers(self, old: Operation, new: Operation) -> None:
        """Serve under the old base paths too. Swagger has only one, so it moves back."""
        if "swagger" in self.base:
            self.revision["basePath"] = self.base.get("basePath") or "/"
            return
        before, now = _servers(self.base, old), _servers(self.revision, new)
        is_shared = old.servers_written_at == new.servers_written_at == "#/servers"
        holder = self.revision if is_shared else _node(self.revision, new)
        holder["servers"] = deepcopy(now + [server for server in before if server not in now])

    def _undo_status(self, old: Node, new: Node, change: Change) -> None:
        before, now = followed(self.base, old.get("responses")), made(new, ["responses"])
        if change.kind in ("success-status-changed", "status-widened"):
            for status in [s for s in now if s not in before and s[0] in "123"]:
                del now[status]
        now |= {s: self.copier.copy(r) for s, r in before.items() if s not in now and s[0] in "123"}

    def _messages(
        self, old: Operation, new: Operation, change: Change
    ) -> Iterator[tuple[Node, Node]]:
        """The request bodies, or the responses, in which the change lies."""
        before, now = _node(self.base, old), _node(self.revision, new)
        if change.side == "request":
            yield _request_body(self.base, old), _request_body(self.revision, new)
            return
        ours = followed(self.base, before.get("responses"))
        theirs = followed(self.revision, now.get("responses"))
        # A change is listed once for all the successes that share it, and once for the errors.
        is_success = (change.status or "2").startswith("2")
        for status in ours:
            if status in theirs and status.startswith("2") == is_success:
                yield followed(self.base, ours[status]), followed(self.revision, theirs[status])

    def _undo_body(self, old: Node, new: Node, undoer: SchemaUndoer) -> None:
        kind = undoer.change.kind
        if kind in ("body-became-required", "body-became-optional", "required-body-added"):
            new["required"] = bool(old.get("required"))
            return
        before, now = _media(self.base, old), _media(self.revision, new)
        for name, (written, media) in before.items():
            if name in now and not kind.startswith("media-type"):
                undoer.undo(media.get("schema"), now[name][1].get("schema"), undoer.change.field)
            elif name not in now and written and not undoer.change.field:
                made(new, ["content"])[written] = self.copier.copy(media)

    def _undo_member(self, old: Operation, new: Operation, undoer: SchemaUndoer) -> None:
        change = undoer.change
        name = str(change.field[0])
        if change.side == "response":
            for before, now in self._messages(old, new, change):
                ours, theirs = _headers(self.base, before), _headers(self.revision, now)
                if gone := self._undo_one(ours, theirs, ("header", name), undoer):
                    made(now, ["headers"])[name] = gone
            return
        ours, theirs = _parameters(self.base, _keys(old)), _parameters(self.revision, _keys(new))
        if change.location == "path":  # known by its position
            names = zip(variables_of(old.path), variables_of(new.path), strict=False)
            theirs |= {("path", a): theirs.get(("path", b)) for a, b in names}
        if gone := self._undo_one(ours, theirs, (change.location, name), undoer):
            node = _node(self.revision, new)
            node["parameters"] = [*(node.get("parameters") or ()), gone]

    def _undo_one(
        self, ours: _Members, theirs: _Members, member: tuple[str, str], undoer: SchemaUndoer
    ) -> Node | None:
        """Undo the change to a parameter or header. If it is gone, return the one to add."""
        change, key = undoer.change, _key(*member)
        old, new = followed(self.base, ours.get(key)), followed(self.revision, theirs.get(key))
        names = {member[1].lower(), (change.renamed_to or "").lower()}
        for other, node in theirs.items() if undoer.role == "request" else ():
            if other not in ours and other[0] != "path" and other[1].lower() in names:
                followed(self.revision, node)["required"] = False
        if old and not new:
            marks = {} if "swagger" in self.base else {"deprecated": True}
            optional = {"required": False} if undoer.role == "request" else {}
            gone: Node = self.copier.copy(old) | marks | optional
            return gone
        if old and "-became-" in change.kind and len(change.field) == 1:
            new["required"] = bool(old.get("required"))
        elif old and "schema" in old and not change.kind.startswith(("serialis", "allowance")):
            undoer.undo(old["schema"], new.get("schema"), change.field[1:])
        elif old:
            restored = self.copier.copy(old) | {k: new[k] for k in ("name",) if k in new}
            new.clear()
            new.update(restored)
        return None


def _keys(operation: Operation) -> list[str]:
    return pointer_keys(operation.written_at.partition("#")[2])


def _node(document: Node, operation: Operation) -> Node:
    return followed(document, at(document, _keys(operation)))


def _servers(document: Node, operation: Operation) -> list[Json]:
    listed = at(document, keys_of(operation.servers_written_at))
    return listed if listed and isinstance(listed, list) else [{"url": "/"}]


def _key(place: str, name: str) -> tuple[str, str]:
    return place, name.lower() if place == "header" else name


def _by_name(document: Node, parameters: Json) -> _Members:
    pairs = (
        (followed(document, p), p) for p in (parameters if isinstance(parameters, list) else ())
    )
    return {_key(str(found.get("in")), str(found.get("name"))): node for found, node in pairs}


def _parameters(document: Node, keys: list[str]) -> _Members:
    """Those of the operation at the keys, after those of its path."""
    shared, own = (at(document, [*holder, "parameters"]) for holder in (keys[:-1], keys))
    return _by_name(document, shared) | _by_name(document, own)


def _headers(document: Node, response: Node) -> _Members:
    headers = followed(document, response.get("headers"))
    return {_key("header", name): header for name, header in headers.items()}


def _request_body(document: Node, operation: Operation) -> Node:
    parameters = _parameters(document, _keys(operation))
    in_swagger = (node for (place, _), node in parameters.items() if place == "body")
    return followed(document, next(in_swagger, _node(document, operation).get("requestBody")))


def _media(document: Node, message: Node) -> dict[str, tuple[str, Node]]:
    """By media type: its name as written, and what holds its schema. Swagger has one, unnamed."""
    if "swagger" in document:
        return {"": ("", message)}
    content = followed(document, message.get("content"))
    return {canonical(name): (name, followed(document, node)) for name, node in content.items()}
