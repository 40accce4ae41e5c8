"""Policies that play a workspace task with no diagnosis.

They are given the whole repository, the list of who calls what has changed, and the reference
solution's adapter. So they earn at least as much as a player who had to find those could.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from ....server.families.workspace.oracle import plan_actions
from ....server.families.workspace.scenarios import built_from
from ....workspace.building.generator import Built
from ....workspace.building.model import Consumer, Hop, Module
from ....workspace.building.plans import Stage, site_of
from ...oracle import Action, Observation
from .policy import Means, Moves, Script
from .scene import Scene

# Puts services in the order in which they are suspected.
Ranking = Callable[[Built, Means], Sequence[str]]

_TOLERANT = re.compile(r"\bexcept\b|\w\.get\(\"|\bif\b")


def built_of(scene: Scene) -> Built | None:
    return built_from(scene.observation)


def code_of(built: Built, service: str) -> str:
    """Its modules and settings, with the libraries that they import."""
    files = built.scenario.before
    own = [
        text
        for path, text in files.items()
        if path.startswith(f"services/{service}/") and "/tests/" not in path
    ]
    libraries = re.findall(r"from libs import (\w+)", "".join(own))
    return "".join([*own, *(files[f"libs/{name}/__init__.py"] for name in libraries)])


def _reached(built: Built) -> list[Module]:
    changed = built.change.operations
    return [module for module in built.company.modules if module.source.operation in changed]


def everyone(built: Built, means: Means) -> Sequence[str]:
    return built.company.services


def nobody(built: Built, means: Means) -> Sequence[str]:
    return []


def at_random(built: Built, means: Means) -> Sequence[str]:
    return means.rng.sample(built.company.services, len(built.company.services))


def callers(built: Built, means: Means) -> Sequence[str]:
    return [module.service for module in _reached(built) if not module.source.hops]


def one_caller(built: Built, means: Means) -> Sequence[str]:
    return [means.rng.choice(callers(built, means))]


def by_mention(built: Built, means: Means) -> Sequence[str]:
    name = built.company.subject.name
    return [service for service in built.company.services if name in code_of(built, service)]


def by_search(built: Built, means: Means) -> Sequence[str]:
    """The callers whose calling module names the field, and has nothing that looks tolerant."""
    files, name = built.scenario.before, built.company.subject.name

    def looks_fragile(module: Module) -> bool:
        text = files[f"services/{module.service}/{module.feature}.py"]
        near = re.findall(rf"(?:.*\n){{0,2}}.*{name}.*\n.*", text)
        return bool(near) and not _TOLERANT.search("".join(near))

    direct = (module for module in _reached(built) if not module.source.hops)
    return [module.service for module in direct if looks_fragile(module)]


def flag(rank: Ranking) -> Script:
    def script(observation: Observation, means: Means) -> Moves:
        if built := means.scene.read(built_of):
            names = list(dict.fromkeys(rank(built, means)))
            yield {"action_type": "trace_impact", "affected_services": names}

    return script


def _playing(stages: Callable[[Built, Means], Sequence[Stage]]) -> Script:
    def script(observation: Observation, means: Means) -> Moves:
        actions: list[Action] = []
        if built := means.scene.read(built_of):
            actions = plan_actions(built.scenario.files, stages(built, means))
        for action in actions:  # noqa: UP028 (a list cannot be sent the observations)
            yield action

    return script


def _plan_for(built: Built, suspects: Sequence[Consumer]) -> tuple[Stage, ...]:
    return replace(built, change=replace(built.change, victims=tuple(suspects))).plan()


def _pasted(built: Built, order: Sequence[str]) -> tuple[Stage, ...]:
    """Frozen callers keep the old form, and as many others as the limit allows get the adapter."""
    consumers = [module for module in _reached(built) if not isinstance(module, Hop)]
    frozen = built.company.frozen
    suspects = [each for each in consumers if each.service in frozen and not each.source.hops]
    limit = built.scenario.limits.services or len(order) + 1
    for consumer in _in_order(built, consumers, order):
        plan = _plan_for(built, [*suspects, consumer])
        if len({service for stage in plan for service in stage.services}) > limit:
            break
        suspects.append(consumer)
    return _plan_for(built, suspects)


def _in_order(built: Built, consumers: list[Consumer], order: Sequence[str]) -> Iterator[Consumer]:
    """For each service that the changed data enters, one consumer that its adapter would serve."""
    deployable = (each for each in consumers if each.service not in built.company.frozen)
    by_site = {site_of(each, built.level).service: each for each in deployable}
    alerted = [built.alerted.service] if built.alerted else []
    return (by_site[name] for name in dict.fromkeys([*alerted, *order]) if name in by_site)


def paste(rank: Ranking) -> Script:
    return _playing(lambda built, means: _pasted(built, rank(built, means)))


def _all_at_once(built: Built, means: Means) -> list[Stage]:
    stages = _pasted(built, at_random(built, means))
    files = {path: text for stage in stages for path, text in stage.files.items()}
    return [Stage(files, tuple({name: None for stage in stages for name in stage.services}))]


def _undone(built: Built, means: Means) -> list[Stage]:
    scenario = built.scenario
    files = {path: scenario.before[path] for path in scenario.changed}
    return [Stage(files, (scenario.terms.producer,))]


deploy_at_once = _playing(_all_at_once)
undo = _playing(_undone)
mend_the_alerted = _playing(
    lambda built, means: _plan_for(built, [built.alerted] if built.alerted else [])
)
switch_the_producer = _playing(lambda built, means: _plan_for(built, []))
