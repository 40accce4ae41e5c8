from dataclasses import replace

import pytest

from api_contract_validator.debugging.grader import shared_grader
from api_contract_validator.sandbox.errors import GraderUnavailable
from api_contract_validator.server.environment import ValidatorEnvironment
from api_contract_validator.workspace.browsing import MAX_OUTPUT_BYTES

REVIEW, REPAIR, SHIP = "review_pull_request", "repair_incident", "ship_breaking_change"


@pytest.fixture
def played(work):
    return work(SHIP, 0, 4)


def test_files_are_listed_read_and_searched(played):
    app = f"services/{played.producer}/app.py"
    assert app in played.do("list_files", path=f"./services/{played.producer}/").split("\n")
    assert played.do("read_file", path=app) + "\n" == played.files[app]
    lines = played.files[app].split("\n")
    assert played.do("read_file", path=app, start_line=3, end_line=3) == lines[2]
    assert played.do("search", pattern=r"^from fastapi\b", path=app) == f"{app}:3: {lines[2]}"
    assert played.do("search", pattern="no such text") == "No line matches."
    assert (played.episode.dense_return, played.episode.step_count) == (0, 5)


def test_a_long_answer_is_cut_with_a_note_of_how_to_get_the_rest(played):
    answer = played.do("search", pattern=".")
    assert len(answer.encode()) <= MAX_OUTPUT_BYTES and "Narrow the pattern" in answer[-100:]
    played.write({"libs/long.py": "".join(f"line_{n:05} = 'é'\n" for n in range(1, 1501))})
    *kept, note = played.do("read_file", path="libs/long.py").split("\n")
    assert f"start_line {len(kept) + 1}." in note
    rest = played.do("read_file", path="libs/long.py", start_line=len(kept) + 1)
    assert "\n".join([*kept, rest, ""]) == played.files["libs/long.py"]


def edit(path, old_text="", new_text="x"):
    return {"action_type": "edit_file", "path": path, "old_text": old_text, "new_text": new_text}


def new_file(path):
    return {
        "action_type": "apply_patch",
        "patch": f"--- /dev/null\n+++ b/{path}\n@@ -0,0 +1 @@\n+x\n",
    }


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        ({"action_type": "read_file", "path": "../../etc/passwd"}, "outside the repository"),
        ({"action_type": "read_file", "path": "/etc/passwd"}, "outside the repository"),
        ({"action_type": "list_files", "path": "libs/../.."}, "outside the repository"),
        ({"action_type": "read_file", "path": "services"}, "is a folder"),
        ({"action_type": "read_file", "path": "nothing.py"}, "no file or folder"),
        ({"action_type": "read_file", "path": "README.md", "start_line": 0}, "start_line must"),
        ({"action_type": "search", "pattern": r"(a+)\1"}, "backtrack"),
        ({"action_type": "search", "pattern": "a(?=b)"}, "backtrack"),
        ({"action_type": "search", "pattern": "a" * 501}, "longer than 500"),
        (edit("infra/http.py", "import"), "read-only"),
        (edit("services/$producer/../../infra/http.py", "import"), "read-only"),
        (new_file("infra/extra.py"), "read-only"),
        (new_file("../outside.py"), "not applied"),
        (edit("README.md", "Outcomes"), "cannot be edited"),
        (edit("services/$producer/app.py", "app"), "more than once"),
        (edit("services/$producer/app.py", "absent text"), "is not in"),
        (edit("services/$producer/app.py"), "exists"),
        (edit("services/$producer/app.py/inner.py"), "not a folder"),
        (edit("services/invented/app.py"), "none can be added"),
        (edit("services/$frozen/extra.py"), "frozen"),
        (edit("libs/large.py", "", "x" * 64_001), "larger than 64 kB"),
        ({"action_type": "run_tests", "service": "nobody"}, "no service"),
        ({"action_type": "deploy", "services": ["nobody"]}, "no service"),
        ({"action_type": "deploy", "services": ["$frozen"]}, "frozen"),
    ],
)
def test_a_refusal_says_why_and_costs_only_a_step(played, action, cause):
    def filled(value):
        if isinstance(value, list):
            return list(map(filled, value))
        if not isinstance(value, str):
            return value
        frozen = played.built.company.frozen[0]
        return value.replace("$producer", played.producer).replace("$frozen", frozen)

    before = played.episode.phase
    answer = played.do(**{key: filled(value) for key, value in action.items()})
    assert answer.startswith("Error: ") and cause in answer
    assert played.episode.phase.without_answer() == before
    assert (played.episode.reward, played.episode.step_count, played.episode.done) == (0, 1, False)


def test_a_pattern_that_backtracks_elsewhere_is_answered(played):
    played.write({"libs/letters.py": "a" * 50_000 + "!\n"})
    assert played.do("search", pattern="^(a+)+$") == "No line matches."


def test_a_deploy_past_the_limit_or_with_a_broken_manifest_changes_nothing(played):
    company = played.built.company
    deployable = [name for name in company.services if name not in company.frozen]
    assert "the ticket allows" in played.deploy(*deployable)
    played.write({f"services/{deployable[0]}/service.yaml": "settings: [unclosed"})
    assert "service.yaml cannot be read" in played.deploy(deployable[0])
    assert played.episode.phase.deploys == ()


def test_a_review_offers_no_edit_and_a_malformed_action_is_free(work):
    played = work(REVIEW)
    played.do("read_file", path="README.md")
    assert played.do(**edit("libs/new.py")) == ""
    assert "Wrong phase" in played.episode.error and played.episode.reward == 0
    assert "no service" in played.do("trace_impact", affected_services=["nobody"])
    assert not played.episode.done


def test_own_tests_run_with_new_ones_and_earn_nothing(work, sandbox):
    played = work(REPAIR)
    service = played.built.victims[0]
    assert "passed" in played.do("run_tests", service=service)
    test = f"""\
import pytest

@pytest.mark.parametrize("path", ["{__file__}", "services/{played.producer}/app.py"])
def test_nothing_else_can_be_read(path):
    with pytest.raises(OSError):
        open(path)

def test_a_sum():
    assert 1 + 1 == 3
"""
    played.write({f"services/{service}/tests/test_new.py": test})
    answer = played.do("run_tests", service=service)
    assert "assert (1 + 1) == 3" in answer and "1 failed" in answer
    assert (played.seen["verdict"]["passed"], played.episode.dense_return) == (False, 0)


def test_tests_that_flood_are_stopped(work, sandbox):
    played = work(REPAIR)
    flood = "import os\nwhile True:\n    os.write(2, b'x' * 999 + b'\\n')\n"
    played.write({f"services/{played.producer}/tests/test_flood.py": flood})
    played.do("run_tests", service=played.producer)
    assert "The tests were stopped" in played.seen["verdict"]["output"]


def test_without_confinement_only_a_review_can_be_reset(monkeypatch):
    status = replace(shared_grader().status(), available=False, reason="No Landlock.")
    monkeypatch.setattr(shared_grader(), "status", lambda: status)
    environment = ValidatorEnvironment()
    for task in (REPAIR, SHIP):
        with pytest.raises(GraderUnavailable, match="No Landlock"):
            environment.reset(task_name=task)
    assert environment.reset(task_name=REVIEW, difficulty=1).ticket


def test_a_service_with_an_init_file_is_imported_under_its_deployed_name(work, sandbox):
    played = work(REPAIR)
    code = "from infra import config\n\nsettings = config.load(__package__)\n"
    played.write({f"services/{played.producer}/__init__.py": code})
    answer = played.do("run_tests", service=played.producer)
    assert "passed" in answer
    assert "error" not in answer
