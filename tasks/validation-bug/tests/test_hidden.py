import math

LOCKERS = {"Depot": 0.2, "Central Station": 3.1, "Harbour": 8.4, "Airport": 27.0}
LIMITS = {
    ("/quote", "weight_kg"): {"exclusiveMinimum": 0, "maximum": 70},
    ("/quote", "distance_km"): {"minimum": 1, "maximum": 5000},
    ("/quote", "insured_value"): {"minimum": 0},
    ("/lockers", "radius_km"): {"minimum": 0.5, "maximum": 50},
}


def assert_refused(client, rng, path, name, value):
    valid = {"weight_kg": rng.randint(1, 70), "distance_km": rng.randint(1, 5000)}
    response = client.get(path, params=(valid if path == "/quote" else {}) | {name: value})
    assert response.status_code == 422
    assert {tuple(error["loc"][:2]) for error in response.json()["detail"]} == {("query", name)}


def declared_limits(document, schema):
    """The limits as a client generator reads them, through `$ref` and an optional's `anyOf`."""
    parts = [schema, *schema.get("anyOf", []), *schema.get("allOf", [])]
    parts += [
        document["components"]["schemas"][part["$ref"].split("/")[-1]]
        for part in parts
        if "$ref" in part
    ]
    keywords = ("minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum")
    return {key: part[key] for part in parts for key in keywords if key in part}


def test_valid_values_up_to_the_limits_are_served(client, rng):
    for weight, distance, insured in [
        (70, 5000, 0),
        (rng.uniform(1e-6, 1e-3), 1, rng.uniform(1e12, 1e13)),
        (rng.uniform(1, 69), rng.randint(2, 4999), rng.random()),
    ]:
        query = {"weight_kg": weight, "distance_km": distance, "insured_value": insured}
        expected = 450 + round(weight * 80 + distance * 2 + insured)
        assert client.get("/quote", params=query).json() == {"price_cents": expected}
    for radius in (0.5, 50, rng.uniform(1, 49)):
        expected = [name for name, distance in LOCKERS.items() if distance <= radius]
        assert client.get("/lockers", params={"radius_km": radius}).json() == expected


def test_values_past_the_limits_are_refused(client, rng):
    step = rng.uniform(1e-6, 1e-3)
    for path, name, values in [
        ("/quote", "weight_kg", [0, -rng.uniform(0, 99), 70 + step]),
        ("/quote", "distance_km", [0, 5001, rng.randint(1, 4999) + 0.5]),
        ("/quote", "insured_value", [-step]),
        ("/lockers", "radius_km", [0.5 - step, 50 + step]),
    ]:
        for value in values:
            assert_refused(client, rng, path, name, value)


def test_non_finite_values_are_refused(client, rng):
    for path, name in LIMITS:
        assert_refused(client, rng, path, name, rng.choice(["nan", "NaN"]))
    for value in (math.inf, "-inf", "Infinity", f"1e{rng.randint(400, 999)}"):
        assert_refused(client, rng, "/quote", "insured_value", value)


def test_limits_are_in_the_openapi_document(client):
    document = client.get("/openapi.json").json()
    for (path, name), limits in LIMITS.items():
        parameters = document["paths"][path]["get"]["parameters"]
        (parameter,) = [each for each in parameters if each["name"] == name]
        declared = declared_limits(document, parameter["schema"])
        if name == "distance_km" and declared.get("exclusiveMinimum") == 0:
            declared["minimum"] = declared.pop("exclusiveMinimum") + 1  # The same, for integers.
        assert declared == limits
        assert parameter.get("required", False) == (name in ("weight_kg", "distance_km"))
