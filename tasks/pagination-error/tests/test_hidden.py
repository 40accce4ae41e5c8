import math


def stock(backend, rng, counts):
    categories = [category for category, count in counts.items() for _ in range(count)]
    backend.products = [
        {"id": product_id, "name": rng.randbytes(4).hex(), "category": category}
        for product_id, category in zip(
            rng.sample(range(1, 10_000), len(categories)), categories, strict=True
        )
    ]


def assert_every_page(client, backend, category, size):
    selected = [each for each in backend.products if category in (None, each["category"])]
    selected.sort(key=lambda product: product["id"])
    pages = math.ceil(len(selected) / size)
    query = {"page_size": size} | ({"category": category} if category else {})
    for page in range(1, pages + 2):
        response = client.get("/products", params=query | {"page": page})
        assert response.status_code == 200
        assert response.json() == {
            "items": selected[(page - 1) * size : page * size],
            "page": page,
            "pages": pages,
            "total": len(selected),
        }


def test_pages_cover_the_whole_catalogue(client, backend, rng):
    size = rng.randint(3, 9)
    stock(backend, rng, {"garden": size, "kitchen": size + rng.randint(1, size - 1)})
    assert_every_page(client, backend, None, size)


def test_pages_cover_exactly_one_category(client, backend, rng):
    size, name = rng.randint(3, 9), rng.randbytes(3).hex()
    stock(backend, rng, {name: 2 * size + 1, f"{name}-sale": 7, name[:-1]: 6})
    assert_every_page(client, backend, name, size)


def test_full_last_page_is_the_last(client, backend, rng):
    size, name = rng.randint(2, 9), rng.randbytes(3).hex()
    stock(backend, rng, {name: size * rng.randint(1, 3), "kitchen": 11})
    assert_every_page(client, backend, name, size)


def test_unknown_category_has_no_pages(client, backend, rng):
    stock(backend, rng, {"garden": 9})
    assert_every_page(client, backend, rng.randbytes(3).hex(), rng.randint(1, 9))


def test_numbers_below_one_are_refused(client, rng):
    for name in ("page", "page_size"):
        for value in (0, -rng.randint(1, 99)):
            assert client.get("/products", params={name: value}).status_code == 422
