def order(customer="Corner Cafe", quantity=2, **fields):
    return {"customer": customer, "lines": [{"product_id": 7, "quantity": quantity}], **fields}


def test_valid_order_is_placed(client):
    response = client.post("/orders", json=order())
    assert response.status_code == 201
    assert response.json() in client.get("/orders").json()


def test_negative_quantity_is_refused(client):
    assert client.post("/orders", json=order(quantity=-3)).status_code == 422


def test_blank_customer_is_refused(client):
    assert client.post("/orders", json=order(customer="   ")).status_code == 422


def test_misspelled_field_is_refused(client):
    assert client.post("/orders", json=order(notes="Happy birthday")).status_code == 422
