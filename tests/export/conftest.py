import json

import pytest
from typer.testing import CliRunner

from api_contract_validator import cli


@pytest.fixture
def export(tmp_path, monkeypatch):
    """Runs the command in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(arguments):
        return CliRunner().invoke(cli.app, ["export", *arguments.split()], catch_exceptions=False)

    return run


@pytest.fixture
def exported(export, tmp_path):
    """Gives the rows of an export, as read from its file."""

    def rows(name, arguments):
        is_parquet = name.endswith(".parquet")
        parquet = pytest.importorskip("pyarrow.parquet") if is_parquet else None
        result = export(f"--out {name} {arguments}")
        assert result.exit_code == 0, result.output
        if parquet:
            return parquet.read_table(tmp_path / name).to_pylist()
        return [json.loads(line) for line in (tmp_path / name).read_text().splitlines()]

    return rows
