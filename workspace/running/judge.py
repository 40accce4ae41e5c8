"""The trusted judge's three questions. Each is answered by running the systems that it is given."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from random import Random

from ..changes import Edge
from ..scenario import Terms
from ..traffic import Wave
from .excerpts import excerpt
from .goal import unknown_address, why_not_in_new_form
from .local_replica import LocalReplica
from .network import Exchange, Fleet
from .rollout import Incident, play_deploy
from .trial import Difference, Run, Trial
from .verdicts import DeployVerdict, RepairVerdict, ReviewVerdict, WrongOutcome

_SHOWN_OUTCOMES = 3


def review(terms: Terms, systems: Sequence[Fleet], rng: Random) -> ReviewVerdict:
    """Who does the pull request break? `systems` are the one before it and the one after."""
    old, new = systems
    trial = _trial(terms, old, rng)
    broken = _wrong_outcomes(trial, _runs_after_change(trial, new))
    broken.pop(terms.producer, None)
    return ReviewVerdict(broken)


def repair(terms: Terms, systems: Sequence[Fleet], rng: Random) -> RepairVerdict:
    """`systems` are the one before the change, the one that it broke, and the repaired one."""
    old, shipped, repaired = systems
    trial = _trial(terms, old, rng)
    broken = _wrong_outcomes(trial, _runs_after_change(trial, shipped))
    runs = _runs_after_change(trial, repaired)
    wrong = _wrong_outcomes(trial, runs)
    # A service that is still wrong may well send the old form, or nothing. That undoes nothing.
    excused = set(wrong) - {terms.producer}
    problems = [
        *_edge_problems(terms, trial, runs[0], excused).values(),
        _unknown(old, trial, runs[0]),
    ]
    victims = [name for name in sorted(broken) if name != terms.producer]
    return RepairVerdict(
        tuple(victims),
        {name: outcome for name, outcome in wrong.items() if name in broken},
        {name: outcome for name, outcome in wrong.items() if name not in broken},
        next(filter(None, problems), None),
    )


def deploy(terms: Terms, systems: Sequence[Fleet], rng: Random) -> DeployVerdict:
    """`systems` are the old one, and then the one after each deploy. The last deploy is judged."""
    try:
        trial, run = play_deploy(terms, systems, rng)
    except Incident as incident:
        return DeployVerdict(incident.stage, _described(incident.difference))
    problems = _edge_problems(terms, trial, run)
    other_problem = _unknown(systems[0], trial, run)
    if None in problems.values():
        # That run was played before the stages. Code must not take the new form for it alone.
        trial = _trial(terms, systems[0], rng)
        again = _edge_problems(terms, trial, trial.take_over(Wave.LOAD, systems[-1]))
        problems = {edge: problem or again[edge] for edge, problem in problems.items()}
    switched = {edge for edge, problem in problems.items() if problem is None}
    goal_reached = len(switched) == len(problems) and other_problem is None
    share = float(goal_reached)
    if switched and not goal_reached:
        risky = {edge for edge in terms.edges if _breaks_alone(edge, trial, systems[0])}
        share = len(switched & risky) / len(risky) if risky else 0.0
    return DeployVerdict(
        goal_reached=goal_reached,
        share=share,
        edge_problems=tuple((edge.name, problem) for edge, problem in problems.items()),
        other_problem=other_problem,
    )


def _trial(terms: Terms, old: Fleet, rng: Random) -> Trial:
    trial = Trial(terms.traffic, terms.traffic.routes, old, rng)
    for trace in trial.old.traces.values():
        for service, error in trace.errors.items():
            raise RuntimeError(f"In the old system, {service} raised {error}")
    return trial


def _runs_after_change(trial: Trial, fleet: Fleet) -> list[Run]:
    """First with what the fleet stores itself, and then with what the old system had stored."""
    own = trial.take_over(Wave.ACTIVITY, fleet)
    return [own, trial.read_old_records(fleet, own)]


def _wrong_outcomes(trial: Trial, runs: Iterable[Run]) -> dict[str, WrongOutcome]:
    first: dict[str, Difference] = {}
    for run in runs:
        for difference in trial.differences(run):
            first.setdefault(difference.service, difference)
    return {name: _described(first[name]) for name in sorted(first)}


def _edge_problems(
    terms: Terms, trial: Trial, run: Run, excused: Collection[str] = ()
) -> Mapping[Edge, str | None]:
    ids = [request.id for request in trial.requests if request.route.service not in excused]
    old, new = ({id: each.traces[id] for id in ids} for each in (trial.old, run))
    left_out = {*terms.frozen, *excused}
    return {edge: why_not_in_new_form(edge, old, new, left_out) for edge in terms.edges}


def _unknown(old: Fleet, trial: Trial, run: Run) -> str | None:
    seen = {exchange[1:3] for trace in trial.old.traces.values() for exchange in trace.exchanges}
    topics = {topic for (replica,) in old.values() for topic in replica.topics}

    def is_known(exchange: Exchange) -> bool:
        if exchange.status is None:
            return exchange.address in topics
        replicas = old.get(exchange.receiver, ())
        return exchange[1:3] in seen or any(
            isinstance(each, LocalReplica) and each.serves(exchange.address) for each in replicas
        )

    return unknown_address(run.traces, is_known)


def _breaks_alone(edge: Edge, trial: Trial, old: Fleet) -> bool:
    return any(trial.differences(trial.take_over(Wave.ACTIVITY, old, switched=edge)))


def _described(difference: Difference) -> WrongOutcome:
    route, trace = difference.request.route, difference.trace
    expected, got = (
        [f"{each.kind} {each.content}" for each in outcomes[:_SHOWN_OUTCOMES]]
        for outcomes in (difference.expected, difference.got)
    )
    versions = trace.met.get(difference.service) or trace.met.get(route.service, {})
    return WrongOutcome(
        difference.service,
        f"{route.method} {difference.request.path} on {route.service}",
        tuple(excerpt(each, got) for each in expected),
        tuple(excerpt(each, expected) for each in got),
        dict(versions),
        trace.errors,
    )
