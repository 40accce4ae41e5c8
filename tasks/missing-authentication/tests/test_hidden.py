def change(rng):
    return {"enabled": rng.random() < 0.5, "message": rng.randbytes(8).hex()}


def call_both(client, body, authorization):
    headers = {} if authorization is None else {"Authorization": authorization}
    return (
        client.put("/admin/maintenance", json=body, headers=headers),
        client.get("/admin/audit-log", headers=headers),
    )


def assert_admitted(client, rng, authorization):
    body = change(rng)
    written, log = call_both(client, body, authorization)
    assert (written.status_code, written.json()) == (200, body)
    assert log.status_code == 200
    assert log.json()[-1] == f"maintenance={body['enabled']}: {body['message']}"
    return body, log.json()


def assert_refused(client, backend, rng, authorizations):
    valid = f"Bearer {backend.admin_token}"
    body, log = assert_admitted(client, rng, valid)
    for authorization in rng.sample(authorizations, len(authorizations)):
        for response in call_both(client, change(rng), authorization):
            assert response.status_code == 401
            assert response.headers["WWW-Authenticate"].split()[0] == "Bearer"
            assert body["message"] not in response.text
            if backend.admin_token not in (authorization or ""):
                assert backend.admin_token not in response.text
    status = client.get("/status").json()
    assert status == {"maintenance": body["enabled"], "message": body["message"]}
    assert client.get("/admin/audit-log", headers={"Authorization": valid}).json() == log


def test_request_without_a_bearer_token_is_refused(client, backend, rng):
    token = backend.admin_token
    scheme = rng.choice(["Digest", "Signed", "Secret"])
    assert_refused(client, backend, rng, [None, "Bearer", token, f"{scheme} {token}"])


def test_wrong_token_is_refused(client, backend, rng):
    token, noise = backend.admin_token, rng.randbytes(16).hex()
    wrong = [f"adm_{noise}", token[:-1], token + noise[0], noise[0] + token, token.upper()]
    assert_refused(client, backend, rng, [f"Bearer {each}" for each in wrong])


def test_one_override_opens_both_routes(client, rng, dependency_overridden):
    with dependency_overridden("app.security:require_admin"):
        assert_admitted(client, rng, None)
    assert [each.status_code for each in call_both(client, change(rng), None)] == [401, 401]
