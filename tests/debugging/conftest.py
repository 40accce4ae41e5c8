import dataclasses
import os
from pathlib import Path

import pytest

from api_contract_validator.debugging.grader import Grader
from api_contract_validator.debugging.patches import apply_patch, make_patch
from api_contract_validator.debugging.projects import load_project


@pytest.fixture(scope="session")
def grader():
    with Grader(workers=2, queue=16, allow_unconfined=False) as grader:
        status = grader.status()
        # A missing kernel feature or library is a reason to skip. Anything else is a bug.
        if not status.available and "cannot be set up" in status.reason:
            pytest.skip(status.reason)
        if os.name != "posix":
            pytest.skip(status.reason)
        assert status.available, status.reason
        yield grader


@pytest.fixture(scope="session")
def project():
    return load_project("incorrect-status-code")


@pytest.fixture
def with_code(project):
    """A diff that runs `code` at the end of app/main.py, on top of the correct fix or not."""

    def make(code, *, fixed=True):
        files = dict(project.files)
        if fixed:
            files = apply_patch(files, project.reference_patch)
        files["app/main.py"] += f"\n{code}\n"
        return make_patch(project.files, files)

    return make


@pytest.fixture
def limited(project):
    def make(**limits):
        return dataclasses.replace(project, limits=dataclasses.replace(project.limits, **limits))

    return make


@pytest.fixture(scope="session")
def children_of():
    def find(pid):
        found = set()
        for listing in Path(f"/proc/{pid}/task").glob("*/children"):
            try:
                found.update(map(int, listing.read_text().split()))
            except OSError:
                continue  # The thread has just ended.
        return found

    return find
