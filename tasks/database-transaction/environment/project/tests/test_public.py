ORDER = {"source": 1, "target": 2, "amount": 300}


def test_transfer_moves_money(client, backend):
    backend.reset({1: 1000, 2: 50})
    assert client.post("/transfers", json=ORDER).status_code == 201
    assert backend.balances() == {1: 700, 2: 350}


def test_failed_second_write_undoes_the_first(client, backend):
    backend.reset({1: 1000, 2: 50})
    backend.fail_writes(range(2, 100))
    assert client.post("/transfers", json=ORDER).status_code == 503
    assert backend.balances() == {1: 1000, 2: 50}


def test_overdraft_is_refused(client, backend):
    backend.reset({1: 100, 2: 50})
    assert client.post("/transfers", json=ORDER).status_code == 409
    assert client.get("/accounts/1").json() == {"id": 1, "balance": 100}
