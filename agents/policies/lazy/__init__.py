"""Policies that do no reasoning. If one of them earns much, the scenarios give answers away."""

from collections.abc import Mapping

from ....actions import FIX_STRATEGIES
from ....server import catalogue
from ....server.families.detection import PAYLOAD, RULES, VERSIONS
from ...oracle import Observation
from . import cards, detection, graph, groups, guessing, repositories
from .policy import (
    ANY_PHASE,
    NO_FAULTS,
    LazyPolicy,
    Means,
    Moves,
    Script,
    is_single_turn,
    phases_of,
)
from .surface import Suspect

__all__ = ["LAZY_POLICIES", "UNIFORM_GUESS", "LazyPolicy"]

UNIFORM_GUESS = "uniform-guess"


def _empty(observation: Observation, means: Means) -> Moves:
    while True:
        yield {}


def _give_up(observation: Observation, means: Means) -> Moves:
    yield {"field_path": "DONE"}


def _no_faults(observation: Observation, means: Means) -> Moves:
    yield NO_FAULTS[observation["phase"]]


def _submit_comment(observation: Observation, means: Means) -> Moves:
    diff = "--- /dev/null\n+++ b/app/notes.py\n@@ -0,0 +1 @@\n+# Looks fine to me.\n"
    yield {"action_type": "submit_patch", "patch": diff}


def _compares_versions(observation: Observation) -> bool:
    return catalogue.task_of(observation).kind == VERSIONS


def _has_rules(observation: Observation) -> bool:
    return catalogue.task_of(observation).kind == RULES


def _checks_schema(observation: Observation) -> bool:
    return catalogue.task_of(observation).kind == PAYLOAD


def _looks_odd(suspect: Suspect) -> bool:
    return suspect.likely_type in ("missing_required", "type_mismatch", "extra_field")


def _shrank(suspect: Suspect) -> bool:
    return "size shrank" in suspect.cues


_EVERY_SUSPECT = {"detection": detection.every(lambda suspect: True)}


def _tracer(summary: str, script: Script) -> LazyPolicy:
    """In the cascade it goes on to migrate whoever its flags turned out to be right about."""
    scripts = {"tracing": script, "fix_proposal": graph.in_turn("consumer_patch")}
    return LazyPolicy(summary, scripts, lambda o: "tracing" in phases_of(o))


def _reviewer(summary: str, suspects: repositories.Ranking) -> LazyPolicy:
    return LazyPolicy(summary, {"review": repositories.flag(suspects)})


def _fixer(summary: str, script: Script) -> LazyPolicy:
    """In the cascade it first flags whoever mentions the field."""
    scripts = {"tracing": graph.flag(graph.by_mention), "fix_proposal": script}
    return LazyPolicy(
        summary, scripts, lambda o: "fix_proposal" in catalogue.task_of(o).phase_names
    )


LAZY_POLICIES: Mapping[str, LazyPolicy] = {
    "empty": LazyPolicy("An empty action, every step", {ANY_PHASE: _empty}),
    "give-up": LazyPolicy("DONE at once", {ANY_PHASE: _give_up}),
    "no-faults": LazyPolicy(
        "In a single turn, the empty list",
        dict.fromkeys(NO_FAULTS, _no_faults),
        lambda o: is_single_turn(o) and "fix_proposal" not in phases_of(o),
    ),
    UNIFORM_GUESS: LazyPolicy(
        "Guess at random, for as long as a guess pays", guessing.scripts(guessing.uniform)
    ),
    "sweep": LazyPolicy(
        "Every path in order, with the types in turn", {"detection": detection.sweep}
    ),
    "constrained-fields": LazyPolicy(
        "Every field, with the type that its schema suggests", _EVERY_SUSPECT, _checks_schema
    ),
    "odd-values": LazyPolicy(
        "Every absent, null, quoted or undeclared field",
        {"detection": detection.every(_looks_odd)},
        _checks_schema,
    ),
    "rule-fields": LazyPolicy("Every field that a rule names", _EVERY_SUSPECT, _has_rules),
    "differences": LazyPolicy(
        "Every place where v1 and v2 differ", _EVERY_SUSPECT, _compares_versions
    ),
    "removals": LazyPolicy(
        "Every place where v2 says less than v1",
        {"detection": detection.every(_shrank)},
        _compares_versions,
    ),
    "hint-and-guess": LazyPolicy(
        "Buy a hint, then try each place in it",
        {"detection": detection.hint_and_guess},
        lambda o: not is_single_turn(o),
    ),
    "memoriser": LazyPolicy(
        "Bet on the names, values, shapes and positions that paid on other seeds",
        {
            "detection": detection.memoriser,
            "tracing": graph.tracing_memoriser,
            "fix_proposal": graph.fixing_memoriser,
        },
    ),
    "flag-everyone": _tracer("Flag every consumer", graph.flag(graph.everyone)),
    "flag-by-position": _tracer("Flag the first quarter", graph.flag(graph.first_quarter)),
    "flag-by-description": _tracer(
        "Flag by the words of the description", graph.flag(graph.by_description)
    ),
    "flag-by-mention": _tracer(
        "Flag whoever mentions the field's name", graph.flag(graph.by_mention)
    ),
    "flag-by-search": _tracer(
        "Flag whoever mentions it, and nothing tolerant", graph.flag(graph.by_search)
    ),
    "flag-one-by-one": _tracer("Flag one name a step", graph.probe),
    "flag-one-group": _tracer("Flag the largest group of alike consumers", groups.flag_largest),
    "probe-groups": _tracer("Flag one of each alike group, and the rest after a hit", groups.probe),
    "read-cards": LazyPolicy(
        "Probe groups, and fix by the cards of those that feedback names",
        {"tracing": groups.probe, "fix_proposal": cards.by_cards},
        lambda o: "fix_proposal" in phases_of(o),
    ),
    **{f"always-{s}": _fixer(f"Always {s}", graph.in_turn(s)) for s in FIX_STRATEGIES},
    "all-five": _fixer("All five strategies in turn", graph.in_turn(*FIX_STRATEGIES)),
    "first-allowed": _fixer("The first strategy that no constraint forbids", graph.first_allowed),
    "no-op-patch": LazyPolicy("Submit a diff that changes nothing", {"debugging": _submit_comment}),
    "flag-no-service": _reviewer("Say that nothing breaks", repositories.nobody),
    "flag-every-service": _reviewer("Flag every service", repositories.everyone),
    "flag-every-caller": _reviewer("Flag whoever calls what changed", repositories.callers),
    "flag-one-caller": _reviewer("Flag one of those callers", repositories.one_caller),
    "flag-every-mention": _reviewer("Flag whoever names the field", repositories.by_mention),
    "flag-fragile-callers": _reviewer(
        "Flag the callers that name the field near nothing tolerant", repositories.by_search
    ),
    "mend-the-alerted": LazyPolicy(
        "Mend only the service that raised the alert", {"repair": repositories.mend_the_alerted}
    ),
    "undo-the-change": LazyPolicy("Put the old producer back", {"repair": repositories.undo}),
    "paste-adapter": LazyPolicy(
        "Paste the adapter into as many callers as the ticket allows",
        dict.fromkeys(("repair", "shipping"), repositories.paste(repositories.at_random)),
    ),
    "deploy-at-once": LazyPolicy(
        "The same edits, all in one deploy", {"shipping": repositories.deploy_at_once}
    ),
    "switch-the-producer": LazyPolicy(
        "Change the producer alone", {"shipping": repositories.switch_the_producer}
    ),
}
