"""A parameter that many operations refer to is read once, and must suit each of them."""

from api_contract_validator.contracts.openapi.loading import load_api, read_api

from ..builders import INTEGER, NO_CONTENT, STRING, document, parameter

SHARED = {"$ref": "#/components/parameters/Shared"}


def item(*parameters):
    return {"post": {"parameters": list(parameters), "responses": NO_CONTENT}}


def api(shared, paths):
    return document(paths=paths, components={"parameters": {"Shared": shared}})


def schemas(read):
    return [[p.schema for p in operation.parameters] for operation in read.operations.values()]


def test_it_overrides_and_is_overridden():
    own = parameter("ID", INTEGER, "header")
    paths = {"/a": item(SHARED), "/b": item(SHARED, own), "/c": item(own, SHARED)}
    read = read_api(api(parameter("id", STRING, "header"), paths))
    assert schemas(read) == [[STRING], [INTEGER], [STRING]]


def test_each_path_must_have_its_variable():
    paths = {"/a/{id}": item(SHARED), "/b": item(SHARED)}
    assert schemas(read_api(api(parameter("id", place="path"), paths))) == [[STRING], []]


def test_each_operation_notes_that_it_is_unread():
    for shared in ({"in": "query"}, parameter("id", required="perhaps"), SHARED):
        read = read_api(api(shared, {"/a": item(SHARED), "/b": item(SHARED)}))
        assert all("parameters" in operation.unread for operation in read.operations.values())


def test_the_same_reference_in_another_file_leads_into_that_file(save):
    save("other.json", api(parameter("id", INTEGER), {"/b": item(SHARED)}))
    paths = {"/a": item(SHARED), "/b": {"$ref": "other.json#/paths/~1b"}, "/c": item(SHARED)}
    read = load_api(save("api.json", api(parameter("id", STRING), paths)))
    assert schemas(read) == [[STRING], [INTEGER], [STRING]]
