def new_id(rng):
    return rng.randint(10**8, 10**9)


def add_user(backend, rng, status):
    name, password_hash, note, language = (rng.randbytes(8).hex() for _ in range(4))
    preferences = {"language": language, "newsletter": rng.random() < 0.5}
    secrets = {"password_hash": password_hash, "moderator_note": note}
    return backend.add_user(new_id(rng), name, status, preferences=preferences, **secrets)


def get_both(client, user_id):
    return client.get(f"/users/{user_id}"), client.get(f"/users/{user_id}/preferences")


def assert_error(client, user_id, status, detail, private):
    for response in get_both(client, user_id):
        assert (response.status_code, response.json()) == (status, {"detail": detail})
        headers = str(response.headers.multi_items())
        assert not [text for text in (*private, "directory.users") if text in headers]


def test_missing_user(client, rng):
    assert_error(client, new_id(rng), 404, "User not found", [])


def test_suspended_user(client, backend, rng):
    user = add_user(backend, rng, "suspended")
    private = [user[key] for key in ("name", "password_hash", "moderator_note")]
    private.append(user["preferences"]["language"])
    assert_error(client, user["id"], 403, "User is suspended", private)


def test_active_and_pending_users_are_served(client, backend, rng):
    for status in ("active", "pending"):
        user = add_user(backend, rng, status)
        assert [(each.status_code, each.json()) for each in get_both(client, user["id"])] == [
            (200, {"id": user["id"], "name": user["name"]}),
            (200, user["preferences"]),
        ]


def test_outage_is_not_a_missing_user(client, backend, rng):
    user = add_user(backend, rng, "active")
    backend.is_down = True
    try:
        responses = get_both(client, user["id"])
    finally:
        backend.is_down = False
    for response in responses:
        assert response.status_code == 503
        assert "directory-2" not in response.text
