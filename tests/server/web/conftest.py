import pytest
from anyio.from_thread import start_blocking_portal
from fastapi.testclient import TestClient

from api_contract_validator.debugging.grader import shared_grader
from api_contract_validator.server.app import create_app
from api_contract_validator.server.environment import ValidatorEnvironment
from api_contract_validator.server.web.settings import Settings


class Worker:
    """The app in this process, which starts far sooner than a server does."""

    def __init__(self, app, portal):
        self.app, self.portal = app, portal
        self.http = self.client()

    def client(self, address="127.0.0.1", **options):
        """It has its own cookies. All share one event loop, and the lifespan does not run."""
        client = TestClient(self.app, client=(address, 50000), **options)
        client.portal = self.portal
        return client

    def reset(self, **options):
        response = self.http.post("/reset", json=options)
        assert response.status_code == 200, response.text
        return response.json()["observation"]["episode_id"]

    def step(self, episode_id, action, **beside):
        return self.http.post("/step", json={"episode_id": episode_id, "action": action, **beside})

    def state(self, episode_id):
        return self.http.get("/state", params={"episode_id": episode_id}).json()


@pytest.fixture
def new_worker():
    with start_blocking_portal() as portal:

        def start(environment=ValidatorEnvironment, **settings):
            return Worker(create_app(Settings(**settings), environment=environment), portal)

        yield start


@pytest.fixture(params=["memory", "redis"])
def two_workers(request, new_worker):
    """Gives two that share Redis, or with the memory store the same one twice."""

    def start(environment=ValidatorEnvironment, **settings):
        if request.param == "memory":
            return [new_worker(environment, **settings)] * 2
        redis = request.getfixturevalue("redis")
        redis.client.flushall()
        return [new_worker(environment, episode_store=redis.url, **settings) for _ in range(2)]

    return start


@pytest.fixture(scope="session")
def sandbox():
    if not (status := shared_grader().status()).available:
        pytest.skip(status.reason)
