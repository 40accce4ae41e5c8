CHANGE = {"enabled": True, "message": "Back at noon"}


def test_status_is_public(client):
    assert client.get("/status").status_code == 200


def test_maintenance_needs_a_token(client):
    assert client.put("/admin/maintenance", json=CHANGE).status_code == 401


def test_audit_log_refuses_a_wrong_token(client):
    response = client.get("/admin/audit-log", headers={"Authorization": "Bearer anything"})
    assert response.status_code == 401


def test_admin_can_set_maintenance(client, backend):
    headers = {"Authorization": f"Bearer {backend.admin_token}"}
    assert client.put("/admin/maintenance", json=CHANGE, headers=headers).status_code == 200
    assert client.get("/status").json() == {"maintenance": True, "message": "Back at noon"}
