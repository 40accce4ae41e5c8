from string import ascii_letters


def text(rng, length):
    return "".join(rng.choices(ascii_letters, k=length))


def line(rng, **fields):
    return {"product_id": rng.randint(1, 10**9), "quantity": rng.randint(1, 99), **fields}


def order(rng, **fields):
    return {"customer": text(rng, 9), "lines": [line(rng)], **fields}


def with_second_line(rng, **fields):
    return order(rng, lines=[line(rng), line(rng, **fields)])


def without(body, name):
    return {key: value for key, value in body.items() if key != name}


def assert_refused(client, bodies):
    before = client.get("/orders").json()
    for body in bodies:
        assert client.post("/orders", json=body).status_code == 422
    assert client.get("/orders").json() == before


def test_valid_orders_up_to_the_limits_are_stored(client, rng):
    edges = [line(rng, product_id=1, quantity=1), line(rng, quantity=99)]
    stored = []
    for body in [
        order(rng, customer=text(rng, 1), note=None),
        order(rng, customer=f" \t{text(rng, 29)}  {text(rng, 29)}\n ", note=""),
        order(rng, lines=edges + [line(rng) for _ in range(8)], note=f"  {text(rng, 197)}\n"),
    ]:
        response = client.post("/orders", json=body)
        assert response.status_code == 201
        stored.append(body | {"id": response.json()["id"], "customer": body["customer"].strip()})
        assert response.json() == stored[-1]
    assert client.get("/orders").json()[-3:] == stored


def test_integers_are_strict(client, rng):
    number = rng.randint(1, 99)
    values = (str(number), float(number), True)
    names = ("product_id", "quantity")
    assert_refused(client, [with_second_line(rng, **{name: v}) for name in names for v in values])


def test_ranges_are_enforced(client, rng):
    cases = [{"product_id": 0}, {"quantity": 0}, {"quantity": 100}]
    cases += [{name: -rng.randint(1, 99)} for name in ("product_id", "quantity")]
    assert_refused(client, [with_second_line(rng, **case) for case in cases])


def test_lengths_are_enforced(client, rng):
    cases = [
        {"customer": "\t\n" + " " * rng.randint(1, 9)},
        {"customer": text(rng, 61)},
        {"note": text(rng, 201)},
        {"lines": []},
        {"lines": [line(rng) for _ in range(11)]},
    ]
    assert_refused(client, [order(rng, **case) for case in cases])


def test_fields_are_exactly_those_listed(client, rng):
    extra = {text(rng, 12): rng.randint(1, 9)}
    bodies = [order(rng, **extra), with_second_line(rng, **extra)]
    bodies += [without(order(rng), name) for name in ("customer", "lines")]
    bodies += [order(rng, lines=[without(line(rng), name)]) for name in ("product_id", "quantity")]
    assert_refused(client, [*bodies, order(rng, customer=rng.randint(1, 999))])
