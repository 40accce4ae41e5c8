import pytest
from fastapi.testclient import TestClient

from app.main import app


@pytest.fixture(scope="session")
def client():
    with TestClient(app, raise_server_exceptions=False, follow_redirects=False) as client:
        yield client
