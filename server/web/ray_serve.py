"""The same app as Ray Serve replicas. Needs the `ray` extra; docs/deployment.md shows it."""

from fastapi import FastAPI
from ray import serve

from .serving import SHUTDOWN_GRACE_SECONDS
from .settings import needs_shared_store, read_settings


def _build_app() -> FastAPI:
    """Runs in each replica, with that replica's environment variables."""
    from ..environment import ValidatorEnvironment
    from .application import build_app

    settings = read_settings()
    # Even one replica needs it, because Ray replaces replicas and adds to them.
    if not settings.shares_episodes:
        raise ValueError(needs_shared_store("Ray Serve"))
    return build_app(settings, ValidatorEnvironment)


application = serve.deployment(
    serve.ingress(_build_app)(),
    name="ContractGuardian",
    num_replicas=2,
    # An open WebSocket is one ongoing request. Keep this above MAX_CONCURRENT_ENVS, so that a
    # client past that cap is refused rather than left waiting.
    max_ongoing_requests=2048,
    max_constructor_retry_count=3,
    graceful_shutdown_timeout_s=SHUTDOWN_GRACE_SECONDS,
    logging_config={"enable_access_log": False},
).bind()
