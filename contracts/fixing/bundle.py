"""Joining the files of a document into one."""

import posixpath
from functools import cache, partial
from urllib.parse import unquote

from ..model import Api, Json
from ..openapi.loading import parse
from ..schema.references import pointer_keys
from .nodes import Node, at, copied, keys_of, made, reference_to, schemas_keys


def bundled(main: Node, api: Api) -> Node:
    """A copy of the main file. Other files' schemas join its own, and the rest is put in place."""
    written = {id(schema): location for schema, location in api.written_schemas}
    names = {written.get(id(schema), ""): name for name, schema in api.definitions.items()}
    section = schemas_keys(main)
    data = cache(lambda file: parse(api.files[file]))

    def target(here: str, reference: str) -> Json:
        file, _, fragment = reference.partition("#")
        file = posixpath.join(posixpath.dirname(here), unquote(file)) if file else here
        file = file and posixpath.normpath(file)
        if file and file not in api.files:  # the main file by its name, or what no operation reads
            is_main = file == posixpath.basename(api.files[""].path) if api.files else False
            return f"#{fragment}" if is_main else reference
        if not file:
            return reference
        if name := names.get(f"{file}#{unquote(fragment)}"):
            return reference_to([*section, name])
        return copied(at(data(file), keys_of(reference)), partial(target, file))

    document: Node = copied(main, partial(target, ""))
    for location, name in names.items():
        file, _, pointer = location.partition("#")
        if file in api.files and file:
            schema = at(data(file), pointer_keys(pointer))
            made(document, section)[name] = copied(schema, partial(target, file))
    return document
