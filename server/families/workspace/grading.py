"""The moves that have the judge run the system, and what its verdicts earn."""

from dataclasses import replace
from functools import partial

from pydantic import TypeAdapter

from ....actions import DeployServices, RunOwnTests, TraceImpact
from ....contracts.model import Json
from ....workspace import grader, reports
from ....workspace.deploys import check_services, checked_deploy, deployed_services
from ....workspace.running.runner import Question
from ....workspace.running.verdicts import DeployVerdict, OwnTests, RepairVerdict, ReviewVerdict
from ... import rubric
from ...core.jobs import Job, wait_for
from ...core.phase import Turn
from .phase import Workspace, tool

_TESTS = TypeAdapter(OwnTests)
_REVIEW = TypeAdapter(ReviewVerdict)
_REPAIR = TypeAdapter(RepairVerdict)
_DEPLOY = TypeAdapter(DeployVerdict)


@tool
def run_tests(workspace: Workspace, move: RunOwnTests) -> Job:
    check_services(workspace.files, [move.service])
    return Job(
        lambda: wait_for(grader.submit_tests(workspace.files, move.service)),
        partial(_show_tests, workspace),
    )


@tool
def review(workspace: Workspace, move: TraceImpact) -> Job:
    check_services(workspace.files, move.affected_services)
    named = set(move.affected_services)
    return Job(partial(_ask, "review", workspace), partial(_pay_review, workspace, named))


@tool
def repair(workspace: Workspace, move: DeployServices) -> Job:
    deployed = _with_deploy(workspace, move)
    return Job(partial(_ask, "repair", deployed), partial(_pay_repair, deployed))


@tool
def ship(workspace: Workspace, move: DeployServices) -> Job:
    deployed = _with_deploy(workspace, move)
    return Job(partial(_ask, "deploy", deployed), partial(_pay_deploy, deployed))


def _with_deploy(workspace: Workspace, move: DeployServices) -> Workspace:
    deploy = checked_deploy(workspace.scenario, workspace.deploys, move.services, workspace.files)
    return replace(workspace, deploys=(*workspace.deploys, deploy))


def _ask(question: Question, workspace: Workspace) -> Json:
    return wait_for(grader.submit(question, workspace.scenario, workspace.deploys))


def _show_tests(workspace: Workspace, result: Json) -> Turn:
    tests = _TESTS.validate_python(result)
    feedback = "The tests passed." if tests.passed else "The tests did not pass."
    return workspace.report(result, tests.output.splitlines(), feedback, ends=False)


def _pay_review(workspace: Workspace, named: set[str], result: Json) -> Turn:
    verdict = _REVIEW.validate_python(result)
    right, broken = len(named & set(verdict.broken)), len(verdict.broken)
    after = replace(workspace, earned=rubric.net_share(right, len(named) - right, broken))
    feedback = f"{right} of {broken} broken services were named. Wrong names: {len(named) - right}."
    return after.report(result, reports.review_report(verdict, named), feedback, ends=True)


def _pay_repair(workspace: Workspace, result: Json) -> Turn:
    verdict = _REPAIR.validate_python(result)
    mended, newly_broken, broken = map(len, (verdict.mended, verdict.newly_broken, verdict.broken))
    if verdict.goal_problem:
        earned, feedback = 0.0, "The change has been undone."
    elif verdict.still_broken or verdict.newly_broken:
        earned = rubric.partial_credit(rubric.net_share(mended, newly_broken, broken))
        feedback = f"{mended} of {broken} services are mended, and {newly_broken} newly broken."
    else:
        earned, feedback = 1.0, "Every outcome is right again."
    after = replace(workspace, earned=earned)
    return after.report(result, reports.repair_report(verdict), feedback, ends=True)


def _pay_deploy(workspace: Workspace, result: Json) -> Turn:
    verdict, limits = _DEPLOY.validate_python(result), workspace.scenario.limits
    deploys_left = limits.deploys - len(workspace.deploys)
    if verdict.incident:
        earned, feedback = 0.0, "The deploy caused an incident."
    elif verdict.goal_reached:
        earned, feedback = 1.0, "The change has shipped."
    else:
        earned, feedback = rubric.partial_credit(verdict.share), f"Deploys left: {deploys_left}."
        if limits.services:
            count = len(deployed_services(workspace.deploys))
            feedback += f" Services deployed: {count} of {limits.services}."
    ends = bool(verdict.incident) or verdict.goal_reached or not deploys_left
    after = replace(workspace, earned=earned)
    return after.report(result, reports.deploy_report(verdict), feedback, ends)
