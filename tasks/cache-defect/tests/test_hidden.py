def add_product(backend, rng, product_id=None):
    product_id = product_id or rng.randint(10**6, 10**9)
    backend.add_product(product_id, rng.randbytes(4).hex(), rng.randint(1, 99_999))
    return product_id


def replace(client, rng, product_id):
    fields = {"name": rng.randbytes(4).hex(), "price_cents": rng.randint(1, 99_999)}
    return client.put(f"/products/{product_id}", json=fields), fields


def reprice(client, rng, product_id):
    fields = {"price_cents": rng.randint(1, 99_999)}
    return client.patch(f"/products/{product_id}/price", json=fields), fields


def assert_current(client, backend, product_id):
    assert client.get(f"/products/{product_id}").json() == backend.products[product_id]


def test_updated_product_is_fresh_and_then_cached(client, backend, rng):
    product_id = add_product(backend, rng)
    # The first update finds nothing in the cache.
    for update in [rng.choice([replace, reprice]), *rng.sample([replace, reprice] * 2, 4)]:
        response, fields = update(client, rng, product_id)
        assert response.status_code == 204
        assert fields.items() <= backend.products[product_id].items()
        assert_current(client, backend, product_id)
        reads = backend.reads[product_id]
        assert_current(client, backend, product_id)
        assert backend.reads[product_id] == reads


def test_other_products_stay_cached(client, backend, rng):
    updated = add_product(backend, rng)
    lookalikes = [int(f"{updated}{rng.randint(0, 9)}"), int(f"{rng.randint(1, 9)}{updated}")]
    others = [add_product(backend, rng, each) for each in (*lookalikes, None)]
    for product_id in (updated, *others):
        assert_current(client, backend, product_id)
    for update in (replace, reprice):
        update(client, rng, updated)
        for product_id in (updated, *others):
            assert_current(client, backend, product_id)
    assert [backend.reads[product_id] for product_id in others] == [1, 1, 1]


def test_unknown_product_is_not_cached(client, backend, rng):
    product_id = rng.randint(10**6, 10**9)
    for update in (replace, reprice):
        assert update(client, rng, product_id)[0].status_code == 404
    assert client.get(f"/products/{product_id}").status_code == 404
    assert_current(client, backend, add_product(backend, rng, product_id))
