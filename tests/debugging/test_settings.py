import os

import pytest

from api_contract_validator.debugging.grader import Grader
from api_contract_validator.debugging.settings import default_workers, read_settings


@pytest.mark.parametrize(
    ("name", "value"),
    [("GRADER_WORKERS", "0"), *(("GRADER_QUEUE", text) for text in ("many", "-1", "2.0", "1_0"))],
)
def test_bad_setting_is_named(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(ValueError, match=f"^{name} must be a whole number .* not '{value}'.$"):
        Grader()


def test_blank_is_the_default_and_spaces_are_ignored(monkeypatch):
    monkeypatch.setenv("GRADER_WORKERS", " ")
    monkeypatch.setenv("GRADER_QUEUE", " 3\r")
    settings = read_settings(None, None, None)
    assert (settings.workers, settings.queue) == (default_workers(), 3)


def test_arguments_win_over_variables(monkeypatch):
    monkeypatch.setenv("GRADER_QUEUE", "many")
    monkeypatch.setenv("ALLOW_UNCONFINED_GRADING", "1")
    settings = read_settings(3, 0, False)
    assert (settings.workers, settings.queue, settings.allow_unconfined) == (3, 0, False)


@pytest.mark.parametrize("value", ["1", "0", "", "true", "yes"])
def test_only_1_turns_the_sandbox_off(monkeypatch, value):
    monkeypatch.setenv("ALLOW_UNCONFINED_GRADING", value)
    assert read_settings(None, None, None).allow_unconfined == (value == "1")


@pytest.mark.parametrize(("cores", "workers"), [(None, 1), (1, 1), (2, 1), (3, 2), (64, 2)])
def test_default_leaves_the_server_a_core(monkeypatch, cores, workers):
    monkeypatch.setattr(os, "cpu_count", lambda: cores)
    assert default_workers() == workers
