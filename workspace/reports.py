"""Put a verdict into words."""

from collections.abc import Collection, Iterator

from .running.verdicts import DeployVerdict, RepairVerdict, ReviewVerdict, Stage, WrongOutcome

_STAGES = {
    Stage.ROLLOUT: "while old and new replicas served side by side",
    Stage.BACKLOG: "when messages that had waited since before this deploy were delivered",
    Stage.OLDER_RECORDS: "when records that an earlier version had stored were read",
    Stage.ROLLBACK: "during the rollback, when the previous version met what the new one wrote",
    Stage.COMPLETE: "once only the new replicas were serving",
}


def review_report(verdict: ReviewVerdict, named: Collection[str]) -> Iterator[str]:
    if not verdict.broken:
        yield "The pull request breaks no service."
    if wrongly := sorted(set(named) - set(verdict.broken)):
        yield f"Named, and not broken: {', '.join(wrongly)}."
    for name, outcome in verdict.broken.items():
        yield f"{name} breaks, and was {'named' if name in named else 'missed'}."
        yield from _evidence(outcome)


def repair_report(verdict: RepairVerdict) -> Iterator[str]:
    yield f"Mended: {', '.join(verdict.mended) or 'none'}."
    if verdict.goal_problem:
        yield f"The change has been undone: {verdict.goal_problem}"
    for label, wrong in (("still", verdict.still_broken), ("newly", verdict.newly_broken)):
        for name, outcome in wrong.items():
            yield f"{name} is {label} broken."
            yield from _evidence(outcome)


def deploy_report(verdict: DeployVerdict) -> Iterator[str]:
    if verdict.incident and verdict.stage:
        service, when = verdict.incident.service, _STAGES[verdict.stage]
        yield f"Incident: {service} had a wrong outcome {when}."
        yield f"  Stage: {verdict.stage}"
        yield from _evidence(verdict.incident)
        return
    yield f"No incident. The goal is {'reached' if verdict.goal_reached else 'not reached yet'}."
    for edge, problem in verdict.edge_problems:
        yield f"{edge}: {problem or 'in the new form.'}"
    if verdict.other_problem:
        yield verdict.other_problem


def _evidence(outcome: WrongOutcome) -> Iterator[str]:
    yield f"  Request: {outcome.request}"
    versions = (f"{service} ({version})" for service, version in outcome.versions.items())
    yield f"  Versions: {', '.join(versions)}"
    yield f"  Expected: {'; '.join(outcome.expected) or 'nothing more'}"
    yield f"  Got: {'; '.join(outcome.got) or 'nothing'}"
    for service, error in outcome.errors.items():
        if service in outcome.versions:
            yield f"  {service} raised {' '.join(error.split())[:300]}"
