def test_valid_quote(client):
    response = client.get("/quote?weight_kg=2&distance_km=120")
    assert (response.status_code, response.json()) == (200, {"price_cents": 850})


def test_negative_weight_is_refused(client):
    assert client.get("/quote?weight_kg=-40&distance_km=120").status_code == 422


def test_heavy_parcel_is_refused(client):
    assert client.get("/quote?weight_kg=71&distance_km=120").status_code == 422


def test_lockers_nearby(client):
    assert client.get("/lockers").json() == ["Depot", "Central Station"]
