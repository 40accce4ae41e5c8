from string import ascii_letters
from urllib.parse import urljoin


def create(client, rng):
    sent = {"name": "".join(rng.choices(ascii_letters, k=12)), "quantity": rng.randrange(10_000)}
    response = client.post("/items", json=sent)
    assert response.status_code == 201
    assert response.json() == {**sent, "id": response.json()["id"]}
    return response


def listed(client):
    return {item["id"]: item for item in client.get("/items").json()}


def test_location_leads_to_the_new_item(client, rng):
    for _ in range(2):
        response = create(client, rng)
        location = urljoin(str(response.url), response.headers["Location"])
        assert location == urljoin(str(response.url), f"/items/{response.json()['id']}")
        fetched = client.get(location)
        assert (fetched.status_code, fetched.json()) == (200, response.json())


def test_new_items_join_the_old_ones(client, rng):
    before = listed(client)
    items = [create(client, rng).json() for _ in range(rng.randint(2, 4))]
    ids = [max(before), *(item["id"] for item in items)]
    assert ids == sorted(set(ids))
    assert listed(client) == before | {item["id"]: item for item in items}
    assert before[2] == {"id": 2, "name": "Shipping labels", "quantity": 500}


def test_deleting_an_older_item_frees_no_id(client, rng):
    older, newer = create(client, rng).json(), create(client, rng).json()
    assert client.delete(f"/items/{older['id']}").status_code == 204
    assert create(client, rng).json()["id"] > newer["id"]
    assert client.get(f"/items/{newer['id']}").json() == newer


def test_deleting_the_newest_item_frees_no_id(client, rng):
    newest = create(client, rng).json()["id"]
    assert client.delete(f"/items/{newest}").status_code == 204
    assert create(client, rng).json()["id"] > newest
    assert client.get(f"/items/{newest}").status_code == 404
    assert client.delete(f"/items/{newest}").status_code == 404


def test_invalid_item_is_not_stored(client, rng):
    before = listed(client)
    response = client.post("/items", json={"name": "Crate", "quantity": -rng.randint(1, 999)})
    assert response.status_code == 422
    assert listed(client) == before
