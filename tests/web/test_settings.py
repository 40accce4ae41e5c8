from pathlib import Path

import pytest

from api_contract_validator.server.web.settings import Settings, read_settings


@pytest.fixture(autouse=True)
def _no_settings(monkeypatch):
    for name in Settings.model_fields:
        monkeypatch.delenv(name.upper(), raising=False)


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("WORKERS", "2", "WORKERS=2 needs EPISODE_STORE=redis://"),
        ("PORT", "http", "PORT: Input should be a valid integer"),
        ("MAX_CONCURRENT_ENVS", "0", "MAX_CONCURRENT_ENVS: Input should be greater"),
        ("LOG_LEVEL", "loud", "LOG_LEVEL: Input should be 'DEBUG'"),
        ("EPISODE_STORE", "postgres://me:secret@db", "EPISODE_STORE: must be memory, or a redis"),
    ],
)
def test_a_faulty_setting_is_named(monkeypatch, name, value, words):
    monkeypatch.setenv(name, value)
    with pytest.raises(ValueError, match=words) as fault:
        read_settings()
    assert "secret" not in str(fault.value)


def test_an_empty_variable_is_unset_and_a_level_may_be_in_lower_case(monkeypatch):
    monkeypatch.setenv("PORT", "")
    monkeypatch.setenv("LOG_LEVEL", "warning")
    assert (read_settings().port, read_settings().log_level) == (7860, "WARNING")


def test_the_docs_give_every_setting():
    page = (Path(__file__).parents[2] / "docs" / "settings.md").read_text()
    assert [name for name in Settings.model_fields if f"| `{name.upper()}` |" not in page] == []
