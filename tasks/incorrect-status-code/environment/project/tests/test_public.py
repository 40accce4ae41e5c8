def test_opening_stock_is_listed(client):
    response = client.get("/items")
    assert response.status_code == 200
    assert {"id": 1, "name": "Packing tape", "quantity": 40} in response.json()


def test_creating_answers_201(client):
    response = client.post("/items", json={"name": "Pallet wrap", "quantity": 12})
    assert response.status_code == 201
    assert response.json()["name"] == "Pallet wrap"


def test_created_item_can_be_fetched(client):
    item = client.post("/items", json={"name": "Box cutter", "quantity": 3}).json()
    assert client.get(f"/items/{item['id']}").json() == item


def test_invalid_item_is_refused(client):
    assert client.post("/items", json={"name": "", "quantity": 1}).status_code == 422
