"""A deploy, and whether a ticket's limits allow it."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..actions import quote
from .builds import SettingsError, build
from .errors import ToolError
from .scenario import Files, Scenario, service_names


@dataclass(frozen=True, slots=True)
class Deploy:
    services: tuple[str, ...]
    files: Files  # the repository as it was then


def check_services(files: Files, names: Sequence[str]) -> None:
    """Raises `ToolError` for a name that no service has."""
    known = service_names(files)
    for name in names:
        if name not in known:
            raise ToolError(f"There is no service {quote(name)}. Give its folder's name.")


def checked_deploy(
    scenario: Scenario, earlier: Sequence[Deploy], services: Sequence[str], files: Files
) -> Deploy:
    """Raises `ToolError`."""
    limits = scenario.limits
    check_services(scenario.before, services)
    for name in services:
        if name in scenario.terms.frozen:
            raise ToolError(f"{name} is frozen, and cannot be deployed.")
    if len(earlier) >= limits.deploys:
        raise ToolError(f"The ticket allows {limits.deploys} deploys, and all are used.")
    deploy = Deploy(tuple(sorted(set(services))), files)
    count = len(deployed_services([*earlier, deploy]))
    if limits.services is not None and count > limits.services:
        raise ToolError(
            f"That would make {count} different services, and the ticket allows {limits.services}."
        )
    for name in deploy.services:
        try:
            build(files, name)
        except SettingsError as error:
            raise ToolError(str(error)) from None
    return deploy


def deployed_services(deploys: Sequence[Deploy]) -> set[str]:
    return {name for deploy in deploys for name in deploy.services}
