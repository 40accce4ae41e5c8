import pytest
from backend import Backend
from fastapi.testclient import TestClient

from infra import link


@pytest.fixture(scope="session")
def backend():
    backend = Backend()
    link.attach(backend.handle)
    return backend


@pytest.fixture(scope="session")
def client(backend):
    from app.main import app

    with TestClient(app, raise_server_exceptions=False, follow_redirects=False) as client:
        yield client
