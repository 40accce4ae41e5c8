"""The request bodies that `/docs` offers. Each step's example names the reset that it follows."""

from ...contracts.model import Json
from .. import catalogue
from ..detection import Detection

RESETS: dict[str, dict[str, Json]] = {
    "cascade": {"task_name": "multi_service_cascade_fix", "seed": 1},
    "detection": {"task_name": "find_type_mismatches", "seed": 0},
    "fix": {"task_name": "propose_backward_compat_fix", "seed": 1},
    "debugging": {"task_name": "pagination-error"},
    "defaults": {},
}

_DIFF = """\
--- a/app/paging.py
+++ b/app/paging.py
@@
-    start = page * page_size
+    start = (page - 1) * page_size
@@
-    return total // page_size + 1
+    return (total + page_size - 1) // page_size
--- a/app/catalogue.py
+++ b/app/catalogue.py
@@
-    items = page_of(products, page, page_size)
     if category is not None:
-        items = [product for product in items if product["category"] == category]
+        products = [product for product in products if product["category"] == category]
+    items = page_of(products, page, page_size)
"""

# Name, the reset that it follows, and the action.
ACTIONS: tuple[tuple[str, str, dict[str, Json]], ...] = (
    (
        "trace_impact",
        "cascade",
        {
            "action_type": "trace_impact",
            "affected_services": ["OrdersService", "BillingService", "NotificationsService"],
        },
    ),
    (
        "propose_fix",
        "fix",
        {
            "action_type": "propose_fix",
            "fix_strategy": "field_alias",
            "spec_patch": {"aliases": {"email": "email_address"}},
        },
    ),
    (
        "validate_fix",
        "fix",
        {
            "action_type": "validate_fix",
            "fix_strategy": "version_bump",
            "spec_patch": {"versions": ["v1.0", "v2.0"]},
        },
    ),
    ("HINT", "detection", {"field_path": "HINT"}),
    ("DONE", "detection", {"field_path": "DONE"}),
    ("run_tests", "debugging", {"action_type": "run_tests", "patch": _DIFF}),
    ("submit_patch", "debugging", {"action_type": "submit_patch", "patch": _DIFF}),
)


def reset_examples() -> dict[str, Json]:
    return {name: {"summary": name, "value": options} for name, options in RESETS.items()}


def step_examples() -> dict[str, Json]:
    return {
        name: {
            "summary": f"{name}, after the reset example '{reset}'",
            "value": {"action": action},
        }
        for name, reset, action in (*ACTIONS[:3], _report(), *ACTIONS[3:])
    }


def _report() -> tuple[str, str, dict[str, Json]]:
    """Taken from the scenario itself, so that it stays right when the generator changes."""
    phase = catalogue.start(RESETS["detection"]).phase
    assert isinstance(phase, Detection)
    finding = phase.puzzle.findings[0]
    action = {
        "action_type": "report_violation",
        "field_path": finding.field_path,
        "violation_type": finding.violation_type,
    }
    return "report_violation", "detection", action
