"""Limits, the queue, clean-up, and what happens when the grader itself is in trouble."""

import contextlib
import dataclasses
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from pathlib import Path

import pytest

from api_contract_validator.debugging.grader import Grader, shared_grader
from api_contract_validator.debugging.patches import PatchError
from api_contract_validator.debugging.projects import PROJECT_NAMES, load_project
from api_contract_validator.debugging.runner import MAX_OUTPUT_CHARACTERS
from api_contract_validator.sandbox.errors import GraderBusy, GraderFault, GraderUnavailable

SLEEP = "import time; time.sleep(600)"
TO_THE_JUDGE = """
import os, stat, struct, time
def send(data):
    for descriptor in range(3, 64):
        try:
            if stat.S_ISSOCK(os.fstat(descriptor).st_mode):
                os.write(descriptor, data)
        except OSError:
            pass
"""


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@contextlib.contextmanager
def small_grader(children_of):
    """One worker and one place in its queue. Also gives a function that finds its fork servers."""

    def servers():
        found = {
            Path(f"/proc/{pid}/cmdline").read_text().rstrip("\0").rpartition(".")[2]: pid
            for pid in children_of(os.getpid()) - others
        }
        assert set(found) == {"app_host", "judge"}
        return found

    others = children_of(os.getpid())
    with Grader(workers=1, queue=1) as own:
        own.status()
        yield own, servers


@pytest.fixture(scope="module")
def _small_grader(grader, children_of):
    with small_grader(children_of) as started:
        yield started


@pytest.fixture
def own_grader(_small_grader):
    """A small grader and its fork servers by module. Each test leaves it idle, and in order."""
    own, servers = _small_grader
    return own, servers()


@pytest.fixture
def grader_to_close(grader, children_of):
    with small_grader(children_of) as (own, servers):
        yield own, servers()


def test_status_reports_every_layer(grader):
    assert json.loads(json.dumps(dataclasses.asdict(grader.status()))) == {
        "available": True,
        "layers": ["landlock", "seccomp", "rlimits"],
        "reason": None,
        "confined": True,
    }


def test_public_run_explains_a_failure_and_counts_no_hidden_test(grader, project, with_code):
    verdict = grader.grade(project, with_code("print('hello')", fixed=False), hidden=False)
    assert (verdict.passed, verdict.public_passed, verdict.public_total) == (False, 2, 4)
    assert (verdict.hidden_passed, verdict.hidden_total) == (0, 0)
    assert "assert response.status_code == 201" in verdict.output
    assert "last response: 200 {" in verdict.output
    assert verdict.output.endswith("The app printed:\nhello")


def test_syntax_error_is_shown_with_its_line(grader, project, with_code):
    output = grader.grade(project, with_code("def broken(:"), hidden=True).output
    assert "SyntaxError" in output
    assert "def broken(:" in output


def test_unusable_diff_is_an_error_not_a_verdict(grader, project):
    with pytest.raises(PatchError, match="empty"):
        grader.grade(project, "", hidden=True)


def test_ordinary_python_works_in_the_sandbox(grader, project, with_code):
    code = """
import asyncio, concurrent.futures, csv, datetime, decimal, hmac, logging, secrets, sqlite3, uuid
import fastapi.middleware.cors, fastapi.security, fractions, pydantic.functional_validators
with concurrent.futures.ThreadPoolExecutor(8) as pool:
    assert list(pool.map(lambda n: asyncio.run(asyncio.sleep(0.01, n)), range(8))) == [*range(8)]
assert sqlite3.connect(":memory:").execute("SELECT 1").fetchone() == (1,)
logging.warning("%s %s é", datetime.datetime.now(), uuid.uuid4())
"""
    verdict = grader.grade(project, with_code(code), hidden=True)
    assert verdict.passed, verdict.output


@pytest.mark.parametrize(
    ("code", "limits", "cause"),
    [
        ("while True: pass", {"cpu_seconds": 1}, "1 s of processor time"),
        (SLEEP, {"wall_seconds": 0.5}, "time limit of 0.5 s"),
        ("hoard = []\nwhile True: hoard.append(bytes(1 << 24))", {}, "MemoryError"),
        ("while True: print('x' * 999)", {}, "1024 KiB of output"),
        (
            "import threading, time\nthreading.stack_size(1 << 16)\n"
            "while True: threading.Thread(target=time.sleep, args=[600]).start()",
            {"memory_mb": 4096},
            "64 threads",
        ),
        (
            TO_THE_JUDGE + "while True: send(b'\\0\\1'); time.sleep(0.05)",
            {"wall_seconds": 0.5},
            "time limit",
        ),
        (TO_THE_JUDGE + "send(b'\\xff' * 4)", {}, "over 512 KiB"),
        (TO_THE_JUDGE + "send(struct.pack('!I', 99999) + b'[' * 99999)", {}, "nested too deeply"),
    ],
    ids=["loops", "sleeps", "allocates", "writes", "threads", "drips", "huge", "nested"],
)
def test_runaway_app_is_stopped_and_scores_zero(grader, limited, with_code, code, limits, cause):
    verdict = grader.grade(limited(**limits), with_code(code), hidden=True)
    assert (verdict.passed, verdict.public_passed, verdict.hidden_passed) == (False, 0, 0)
    assert cause in verdict.output
    assert len(verdict.output) <= MAX_OUTPUT_CHARACTERS


def test_reply_that_keeps_a_test_busy_scores_zero(grader, limited, tmp_path):
    stuck = dataclasses.replace(limited(wall_seconds=0.5), folder=tmp_path, public_total=1)
    stuck.public_tests.parent.mkdir(parents=True)
    stuck.public_tests.write_text("def test_it(client):\n    while True: pass\n")
    verdict = grader.grade(stuck, stuck.reference_patch, hidden=False)
    assert (verdict.passed, "time limit" in verdict.output) == (False, True)


def test_output_is_plain_text(grader, project, with_code):
    patch = with_code("import os; os.write(1, b'\\x1b[2J\\x00\\xff done')")
    assert grader.grade(project, patch, hidden=True).output.endswith("\ufffd[2J\ufffd\ufffd done")


def test_concurrent_grades_do_not_mix(grader):
    def grade(name):
        project = load_project(name)
        return grader.grade(project, project.reference_patch, hidden=True).passed

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(grade, PROJECT_NAMES))


def test_full_queue_is_busy_until_a_place_is_freed(own_grader, limited, project, with_code):
    own, _ = own_grader
    running = own.submit(limited(wall_seconds=1), with_code(SLEEP), hidden=True)
    queued = own.submit(project, project.reference_patch, hidden=True)
    with pytest.raises(GraderBusy, match="busy"):
        own.submit(project, project.reference_patch, hidden=True)
    assert queued.cancel()
    assert own.grade(project, project.reference_patch, hidden=True).passed
    assert not running.result().passed


def test_cancelled_grade_leaves_nothing(
    own_grader, limited, with_code, children_of, tmp_path, monkeypatch
):
    own, servers = own_grader
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    descriptors = set(Path("/proc/self/fd").iterdir())
    future = own.submit(limited(wall_seconds=600), with_code(SLEEP), hidden=True)
    (app,) = wait_for(lambda: children_of(servers["app_host"]))
    assert os.getpriority(os.PRIO_PROCESS, app) == min(19, os.getpriority(os.PRIO_PROCESS, 0) + 5)
    wait_for(lambda: children_of(servers["judge"]))
    assert future.cancel()
    assert wait([future], timeout=0).done == {future}
    with pytest.raises(CancelledError):
        future.result(timeout=0)
    wait_for(lambda: not any(map(children_of, servers.values())))
    wait_for(lambda: set(Path("/proc/self/fd").iterdir()) <= descriptors)
    assert not list(tmp_path.iterdir())


def test_cancelling_at_any_moment_frees_the_worker(own_grader, limited, project, with_code):
    own, _ = own_grader
    for milliseconds in range(30):
        future = own.submit(limited(wall_seconds=600), with_code(SLEEP), hidden=True)
        time.sleep(milliseconds / 1000)
        assert future.cancel()
    finished = own.submit(project, project.reference_patch, hidden=True)
    assert finished.result(timeout=30).passed
    assert not finished.cancel()


def test_closing_cancels_what_is_queued_and_ends_the_fork_servers(
    grader_to_close, limited, with_code, children_of
):
    own, servers = grader_to_close
    running, queued = (
        own.submit(limited(wall_seconds=0.5), with_code(SLEEP), hidden=True) for _ in range(2)
    )
    wait_for(lambda: children_of(servers["judge"]))
    own.close()
    assert (running.result(timeout=0).passed, queued.cancelled()) == (False, True)
    assert not any(map(is_running, servers.values()))


@pytest.mark.parametrize("victim", ["app_host", "judge", "the judge's child"])
def test_killed_grader_process_is_a_fault_and_recovers(
    own_grader, project, with_code, children_of, victim
):
    own, servers = own_grader
    future = own.submit(project, with_code(SLEEP), hidden=True)
    (judge,) = wait_for(lambda: children_of(servers["judge"]))
    (app,) = children_of(servers["app_host"])
    os.kill(servers.get(victim, judge), signal.SIGKILL)
    with pytest.raises(GraderFault):
        future.result()
    wait_for(lambda: not is_running(app) and not is_running(judge))
    assert own.grade(project, project.reference_patch, hidden=True).passed


def test_sandbox_processes_die_with_their_owner(grader, with_code, children_of):
    script = (
        "import sys\n"
        "from api_contract_validator.debugging import grader, projects\n"
        "shared = grader.shared_grader()\n"
        "print(shared.status().available, flush=True)\n"
        "shared.grade(projects.load_project('incorrect-status-code'), sys.argv[1], hidden=True)"
    )
    command = [sys.executable, "-c", script, with_code(SLEEP)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as owner:
        assert owner.stdout.readline() == "True\n"
        servers = children_of(owner.pid)
        wait_for(lambda: all(map(children_of, servers)))
        family = servers.union(*map(children_of, servers))
        owner.kill()
    assert len(family) == 4
    wait_for(lambda: not any(map(is_running, family)))


def test_wrong_number_of_tests_is_a_fault(grader, project):
    miscounted = dataclasses.replace(project, hidden_total=project.hidden_total + 1)
    with pytest.raises(GraderFault, match="instead of"):
        grader.grade(miscounted, project.reference_patch, hidden=True)


@pytest.fixture
def replace_seccomp(grader, tmp_path, monkeypatch):
    def replace(source):
        (tmp_path / "pyseccomp.py").write_text(source)
        monkeypatch.syspath_prepend(tmp_path)

    return replace


def test_missing_library_is_refused_with_the_reason(replace_seccomp, project, monkeypatch):
    replace_seccomp("raise RuntimeError('Unable to find libseccomp')")
    monkeypatch.delenv("ALLOW_UNCONFINED_GRADING", raising=False)
    with Grader() as own, pytest.raises(GraderUnavailable, match="libseccomp"):
        own.grade(project, project.reference_patch, hidden=True)


def test_self_test_notices_a_layer_that_silently_does_nothing(replace_seccomp):
    replace_seccomp(
        "from unittest.mock import Mock\n"
        "def resolve_syscall(*arguments): return 0\n"
        "def __getattr__(name): return Mock()"
    )
    with Grader(allow_unconfined=False) as own:
        status = own.status()
    assert (status.available, status.layers) == (False, ("landlock", "rlimits"))
    assert "forbidden call through (seccomp)" in status.reason


def test_unsafe_setting_grades_and_marks_the_verdict(replace_seccomp, project, monkeypatch):
    replace_seccomp("raise RuntimeError('Unable to find libseccomp')")
    monkeypatch.setenv("ALLOW_UNCONFINED_GRADING", "1")
    with Grader() as own:
        verdict = own.grade(project, project.reference_patch, hidden=True)
        assert (own.status().available, own.status().confined) == (True, False)
    assert (verdict.passed, verdict.confined) == (True, False)


def test_closed_grader_refuses_work(project):
    own = Grader()
    own.close()
    with pytest.raises(GraderUnavailable, match="closed"):
        own.submit(project, project.reference_patch, hidden=True)


def test_shared_grader_is_one_instance():
    assert shared_grader() is shared_grader()
