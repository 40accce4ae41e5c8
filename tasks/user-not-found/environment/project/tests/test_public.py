def test_active_user_is_served(client, backend):
    backend.add_user(1, "First User", "active")
    assert client.get("/users/1").json() == {"id": 1, "name": "First User"}


def test_missing_user_is_404(client):
    response = client.get("/users/99")
    assert (response.status_code, response.json()) == (404, {"detail": "User not found"})


def test_suspended_user_is_403(client, backend):
    backend.add_user(2, "Second User", "suspended")
    assert client.get("/users/2").status_code == 403
