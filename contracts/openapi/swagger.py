"""Where Swagger 2.0 differs from OpenAPI 3."""

from ..media import FORMS, canonical, essence
from ..model import Parameter, Schema, Server
from .messages import Declaration, Node
from .reader import OpenApiReader
from .servers import swagger_servers

_COLLECTION_STYLES = {"ssv": "spaceDelimited", "pipes": "pipeDelimited", "tsv": "tabDelimited"}


class SwaggerReader(OpenApiReader):
    components = "#/definitions"
    schemes = "#/securityDefinitions"
    ignored_headers = {"request": frozenset(), "response": frozenset()}  # noqa: RUF012

    def root_servers(self) -> tuple[tuple[Server, ...], str]:
        return swagger_servers(self.document), "#/basePath"

    def serialisation(self, place: str, node: Node, location: str) -> tuple[str, bool]:
        style, explode = super().serialisation(place, {}, location)
        if node.get("type") != "array":
            return style, explode
        collection = str(node.get("collectionFormat", "csv"))
        return _COLLECTION_STYLES.get(collection, style), collection == "multi"

    def media_types(self, operation: Node, key: str) -> list[str]:
        names = operation.get(key, self.document.get(key))
        names = names if isinstance(names, list) else [names]
        return [*map(canonical, map(str, filter(None, names)))] or ["application/json"]

    def request_body(
        self, operation: Node, location: str, parameters: list[Declaration]
    ) -> tuple[dict[str, Schema], bool]:
        for _, place, _, node, at in reversed(parameters):
            if place == "body":
                schema = self.parameter_schema(node, at)
                content = dict.fromkeys(self.media_types(operation, "consumes"), schema)
                return content, self.source.flag(node, "required", at)
        fields = [declared for declared in parameters if declared.place == "formData"]
        if not fields:
            return {}, False
        form = {
            "type": "object",
            "properties": {f.name: self.parameter_schema(f.node, f.location) for f in fields},
            "required": [
                f.name for f in fields if self.source.flag(f.node, "required", f.location)
            ],
        }
        consumes = self.media_types(operation, "consumes")
        implied = FORMS[any(field.node.get("type") == "file" for field in fields)]
        media_types = [name for name in consumes if essence(name) in FORMS] or [implied]
        return dict.fromkeys(media_types, form), bool(form["required"])

    def request_encodings(
        self, operation: Node, location: str, parameters: list[Declaration]
    ) -> dict[str, Parameter]:
        return {
            name: Parameter(name, "body", False, {}, *self.serialisation("body", node, at))
            for _, place, name, node, at in parameters
            if place == "formData" and node.get("type") == "array"
        }

    def response_content(self, operation: Node, node: Node, location: str) -> dict[str, Schema]:
        if "schema" not in node:
            return {}
        schema = self.schemas.read_once(node["schema"], f"{location}/schema")
        return dict.fromkeys(self.media_types(operation, "produces"), schema)
