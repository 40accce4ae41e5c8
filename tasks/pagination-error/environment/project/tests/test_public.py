def ids(response):
    return [product["id"] for product in response.json()["items"]]


def test_first_page_starts_with_the_first_product(client):
    assert ids(client.get("/products?page=1&page_size=2")) == [1, 2]


def test_category_page_is_full(client):
    assert ids(client.get("/products?category=garden&page_size=2")) == [2, 3]


def test_total_without_a_category(client):
    assert client.get("/products").json()["total"] == 5


def test_page_zero_is_refused(client):
    assert client.get("/products?page=0").status_code == 422
