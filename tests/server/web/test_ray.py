import contextlib
import tempfile
from importlib.util import find_spec
from pathlib import Path

import httpx
import psutil
import pytest
import yaml

from api_contract_validator import ValidatorEnv

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not find_spec("ray"), reason="the ray extra is not installed"),
]

MANIFEST = Path(__file__).parents[3] / "integrations" / "ray_serve" / "rayservice.yaml"
# `serve run`, less the dashboard, whose processes take longer to start than the rest.
SERVE = """
import ray, ray.serve.scripts
ray.init("local", num_cpus=2, include_dashboard=False, namespace="serve")
ray.serve.scripts.cli()
"""
HINT = {"field_path": "HINT"}


@pytest.fixture(scope="module")
def cluster(launcher, redis, new_port, until):
    """A local Ray that runs the KubeRay manifest's own Serve config, on a loopback port."""
    config = yaml.safe_load(yaml.safe_load(MANIFEST.read_text())["spec"]["serveConfigV2"])
    config["http_options"] = {"host": "127.0.0.1", "port": (port := new_port())}
    with tempfile.TemporaryDirectory() as home, launcher() as start:
        Path(home, "serve.yaml").write_text(yaml.safe_dump(config))
        # Without this file Ray asks the clouds' metadata services where it is running, even with
        # its usage statistics off.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        server = start(
            "-c",
            SERVE,
            "run",
            f"{home}/serve.yaml",
            PORT=port,
            EPISODE_STORE=redis.url,
            HOME=home,
            RAY_TMPDIR=home,
            RAY_USAGE_STATS_ENABLED=0,
            RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER=0,  # Ray's switch for loopback only, on any system
        )
        try:
            until(lambda: len(replicas(server.ready())) == 2)
            yield server
        finally:
            started = server.descendants("") if server.process.poll() is None else []
            for process in (server.process, *started):
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()
            psutil.wait_procs(started, timeout=2)


def replicas(server):
    """Those that have started, and so have fork servers."""
    found = server.descendants("ServeReplica")
    return [process for process in found if process.children()]


def test_replicas_serve_sessions_grades_and_logs(cluster, cascade, fix, until):
    options, *actions = cascade
    with ValidatorEnv(base_url=cluster.with_sandbox().url).sync() as env:
        episode_id = env.reset(**options).observation.episode_id
        assert [env.step(action).reward for action in actions] == [2.4, 2.0]
        env.reset(task_name="pagination-error")
        assert env.step(fix()).reward == 1.0
    log = cluster.folder / "logs" / "episodes.jsonl"
    until(lambda: log.exists() and episode_id in log.read_text(), seconds=10)
    assert cluster.http.post("/reset", content=" " * 2**21).status_code == 413


def test_more_sessions_than_ray_s_default_limit_are_served_at_once(cluster):
    with contextlib.ExitStack() as stack:
        sessions = [stack.enter_context(cluster.session()) for _ in range(30)]
        seeds = [s.ask("reset", seed=n)["observation"]["seed"] for n, s in enumerate(sessions)]
    assert seeds == list(range(30))


def test_acknowledged_steps_survive_the_death_of_every_replica(cluster, until):
    episode_id = cluster.reset(task_name="validate_response_schema")
    for count in range(1, 9):
        assert cluster.step(episode_id, HINT).json()["observation"]["step_count"] == count
    for replica in replicas(cluster):
        replica.kill()

    def recovered_state():
        with contextlib.suppress(httpx.TransportError):
            response = cluster.http.get("/state", params={"episode_id": episode_id})
            return response.is_success and response.json()

    assert until(recovered_state)["total_reward"] == -4.0
    assert cluster.step(episode_id, HINT).json()["observation"]["step_count"] == 9


def test_a_replica_without_a_shared_store_is_refused_with_the_reason(launch):
    replica = launch(
        "-c", "import api_contract_validator.server.web.ray_serve as s; s._build_app()"
    )
    assert replica.process.wait(timeout=120) == 1
    assert "Ray Serve needs EPISODE_STORE=redis://" in replica.output("stderr")
