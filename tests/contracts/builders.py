"""Small OpenAPI documents for the tests to vary."""

from api_contract_validator.contracts.check import check
from api_contract_validator.contracts.consumers.declarations import Consumer

FORM = "application/x-www-form-urlencoded"
STRING = {"type": "string"}
INTEGER = {"type": "integer"}
NUMBER = {"type": "number"}
BOOLEAN = {"type": "boolean"}
NO_CONTENT = {"204": {"description": "Done"}}


def obj(required=None, optional=None, **keywords):
    properties = {**(required or {}), **(optional or {})}
    listed = {"required": list(required)} if required else {}
    return {"type": "object", "properties": properties, **listed, **keywords}


def array(items, **keywords):
    return {"type": "array", "items": items, **keywords}


def enum(*values):
    return {"type": "string", "enum": list(values)}


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def body(schema, media_type="application/json", **rest):
    return {"content": {media_type: {"schema": schema}}, **rest}


def parameter(name, schema=STRING, place="query", **rest):
    return {"name": name, "in": place, "schema": schema, **rest}


def takes(schema, media_type="application/json", **rest):
    return {"requestBody": body(schema, media_type, **rest)}


def gives(schema, media_type="application/json", status="200", **rest):
    return {"responses": {status: body(schema, media_type, description="OK", **rest)}}


def gives_headers(**headers):
    return {"responses": {"200": {"description": "OK", "headers": headers}}}


def document(operation=None, route="POST /orders", version="1.0.0", schemas=None, **top):
    method, path = route.split()
    item = {method.lower(): {"responses": NO_CONTENT, **(operation or {})}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Orders", "version": version},
        "paths": {path: item},
        "components": {"schemas": schemas or {}},
        **top,
    }


def as_webhook(operation):
    return document(webhooks={"shipped": {"post": {"responses": NO_CONTENT, **operation}}})


def as_callback(operation):
    target = {"{$request.body#/url}": {"post": {"responses": NO_CONTENT, **operation}}}
    return document({"callbacks": {"shipped": target}})


def consumer(name="Shop", operation="POST /orders", facts=None, **call):
    declared = {"name": name, "spec_excerpt": {"calls": [{"operation": operation, **call}]}}
    return Consumer.model_validate(declared | (facts or {}))


def sent(name, *arguments, **rest):
    return {"parameters": [parameter(name, *arguments, **rest)]}


def statuses(*codes):
    return {"responses": {code: {"description": "OK"} for code in codes}}


def secured(*alternatives, header="X-Key"):
    flow = {"tokenUrl": "https://shop.example/token", "scopes": {}}
    api = document({"security": list(alternatives)})
    api["components"]["securitySchemes"] = {
        "key": {"type": "apiKey", "in": "header", "name": header},
        "alias": {"type": "apiKey", "in": "header", "name": header.lower()},
        "oauth": {"type": "oauth2", "flows": {"clientCredentials": flow}},
    }
    return api


KEY, READ, WRITE = {"key": []}, {"oauth": ["read"]}, {"oauth": ["read", "write"]}


def found(base, revision):
    return [(change.kind, change.verdict) for change in check(base, revision).changes]
