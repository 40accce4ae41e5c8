from pathlib import Path

import pytest

from api_contract_validator.server.app import main
from api_contract_validator.server.web.settings import Settings, read_settings

REDIS = "redis://:secret@127.0.0.1"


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
        ("EPISODE_STORE", f"{REDIS}?socket_timout=5", "the option socket_timout is unknown"),
        ("EPISODE_STORE", f"{REDIS}?socket_timeout=soon", "the option socket_timeout"),
        ("EPISODE_STORE", f"{REDIS}?socket_timeout=-1", "the option socket_timeout"),
        ("EPISODE_STORE", f"{REDIS}?ssl_cert_reqs=none", "the option ssl_cert_reqs"),
        ("EPISODE_STORE", f"{REDIS}?encoding=none", "the option encoding"),
        ("EPISODE_STORE", f"{REDIS}?protocol=9", "the option protocol"),
        ("EPISODE_STORE", f"{REDIS}?decode_responses=1", "the option decode_responses"),
        ("EPISODE_STORE", f"{REDIS}/first", "a database's number"),
        ("EPISODE_STORE", "rediss://:secret@127.0.0.1?ssl_ca_certs=absent.pem", "a certificate"),
        ("EPISODE_STORE", "redis://:[secret]@127.0.0.1", "percent-encode"),
        ("EPISODE_STORE", "redis://:secret#1@127.0.0.1", "percent-encode"),
    ],
)
def test_a_faulty_setting_is_named(monkeypatch, name, value, words):
    monkeypatch.setenv(name, value)
    with pytest.raises(ValueError, match=words) as fault:
        read_settings()
    assert "secret" not in str(fault.value)


@pytest.mark.parametrize(
    "address",
    [
        f"{REDIS}:6380/2?socket_timeout=10&db=1",
        "rediss://127.0.0.1?ssl_cert_reqs=none",
        "unix:///r",
    ],
)
def test_a_sound_address_is_taken_without_connecting(address):
    assert Settings(episode_store=address).shares_episodes


def test_help_is_printed_and_no_server_starts(monkeypatch, capsys):
    monkeypatch.setenv("PORT", "not even sound")
    monkeypatch.setattr("sys.argv", ["server", "--help"])
    monkeypatch.setattr("uvicorn.run", lambda *_, **__: pytest.fail("a server started"))
    with pytest.raises(SystemExit, match="0"):
        main()
    assert "127.0.0.1" in capsys.readouterr().out


def test_an_empty_variable_is_unset_and_a_level_may_be_in_lower_case(monkeypatch):
    monkeypatch.setenv("PORT", "")
    monkeypatch.setenv("LOG_LEVEL", "warning")
    assert (read_settings().port, read_settings().log_level) == (7860, "WARNING")


def test_the_docs_give_every_setting():
    page = (Path(__file__).parents[3] / "docs" / "settings.md").read_text()
    assert [name for name in Settings.model_fields if f"| `{name.upper()}` |" not in page] == []
