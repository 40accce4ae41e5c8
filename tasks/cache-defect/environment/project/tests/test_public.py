def test_second_read_is_cached(client, backend):
    backend.add_product(1, "Kettle", 2500)
    assert client.get("/products/1").json() == client.get("/products/1").json()
    assert backend.reads[1] == 1


def test_replaced_product_is_fresh(client, backend):
    backend.add_product(2, "Toaster", 3000)
    client.get("/products/2")
    response = client.put("/products/2", json={"name": "Toaster XL", "price_cents": 3500})
    assert response.status_code == 204
    assert client.get("/products/2").json()["price_cents"] == 3500


def test_unknown_product_is_404(client):
    assert client.get("/products/99").status_code == 404
