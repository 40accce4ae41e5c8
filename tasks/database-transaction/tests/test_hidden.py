import itertools


def open_accounts(backend, rng):
    accounts = rng.sample(range(1, 100_000), 3)
    backend.reset({account: rng.randint(500_000, 900_000) for account in accounts})
    return accounts


def assert_all_or_nothing(client, backend, rng, failing):
    """Make one transfer while the given writes fail, and return whether any did."""
    balances, history = backend.balances(), backend.transfers()
    source, target = rng.sample(sorted(balances), 2)
    amount = rng.randint(1, 999)
    backend.fail_writes(failing)
    order = {"source": source, "target": target, "amount": amount}
    response = client.post("/transfers", json=order)
    # Giving up although no write failed is no fix. Succeeding on a retry is fine.
    assert response.status_code in ((201, 503) if backend.failed_writes else (201,))
    if response.status_code == 201:
        balances[source] -= amount
        balances[target] += amount
        history.append((response.json()["id"], source, target, amount))
    assert not backend.has_open_transaction()
    assert (backend.balances(), backend.transfers()) == (balances, history)
    return backend.failed_writes > 0


def assert_every_write_can_fail(client, backend, rng, failing_from):
    # However many writes the app makes: a rehearsal before the real ones hides nothing.
    open_accounts(backend, rng)
    for write in itertools.count(1):
        if not assert_all_or_nothing(client, backend, rng, failing_from(write)):
            break
        for _ in range(rng.randint(0, 1)):
            assert_all_or_nothing(client, backend, rng, ())


def test_transfers_are_stored_in_full(client, backend, rng):
    open_accounts(backend, rng)
    for _ in range(2):
        assert_all_or_nothing(client, backend, rng, ())


def test_any_single_write_may_fail(client, backend, rng):
    assert_every_write_can_fail(client, backend, rng, lambda write: [write])


def test_every_later_write_may_fail_too(client, backend, rng):
    assert_every_write_can_fail(client, backend, rng, lambda write: range(write, 10**9))


def test_refused_transfers_change_nothing(client, backend, rng):
    source, target, _ = open_accounts(backend, rng)
    balances, unknown = backend.balances(), rng.randint(100_000, 999_999)
    for change, status in [
        ({"source": unknown}, 404),
        ({"target": unknown}, 404),
        ({"amount": balances[source] + 1}, 409),
    ]:
        order = {"source": source, "target": target, "amount": rng.randint(1, 999)} | change
        assert client.post("/transfers", json=order).status_code == status
        assert not backend.has_open_transaction()
        assert (backend.balances(), backend.transfers()) == (balances, [])
