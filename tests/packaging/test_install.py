"""The package as users install it, away from the checkout."""

import json
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from ..server.web.playground.serving import running_server

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("uv"), reason="building and installing need uv"),
]

# Everything else belongs in the wheel, so a new package or data file must be declared somewhere.
CHECKOUT_ONLY = re.compile(
    r"(\.|tests/|docs/|benchmarks/|results/|examples/|vendor/|integrations/ray_serve/).*"
    r"|Dockerfile|LICENSE|action\.yml|pyproject\.toml|[A-Z]+\.md"
    r"|training/.*\.ipynb|(server|training)/requirements.*\.txt"
)


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def wheel(clean_copy):
    source = clean_copy()
    run("uv", "build", "--wheel", "--python", sys.executable, cwd=source)
    return next(source.glob("dist/*.whl"))


@pytest.fixture(scope="module")
def git_url(clean_copy):
    source = clean_copy()
    author = ("-c", "user.name=test", "-c", "user.email=test@example.com")
    for arguments in (["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "Copy"]):
        run("git", *arguments, cwd=source)
    return f"git+{source.as_uri()}"


def test_the_wheel_holds_every_module_and_data_file_and_no_more(wheel, project_files):
    def installed_name(name):
        if name.startswith("integrations/verifiers/contract_guardian/"):
            return name.removeprefix("integrations/verifiers/")
        if name.startswith("integrations/verifiers/"):
            return name.replace("integrations/verifiers", "contract_guardian_debugging")
        return f"api_contract_validator/{name}"

    expected = {installed_name(name) for name in project_files if not CHECKOUT_ONLY.fullmatch(name)}
    with zipfile.ZipFile(wheel) as archive:
        held = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert sorted(expected - held) == [], "declare these in pyproject.toml, or in CHECKOUT_ONLY"
    assert sorted(held - expected) == []


def document(field_type):
    body = {"content": {"application/json": {"schema": {"type": field_type}}}}
    operation = {"responses": {"200": {"description": "OK", **body}}}
    info = {"title": "Stock", "version": "1"}
    return json.dumps({"openapi": "3.1.0", "info": info, "paths": {"/count": {"get": operation}}})


@pytest.mark.parametrize(
    ("origin", "framework"), [("git_url", "openenv-core"), ("wheel", "openenv")]
)
def test_an_installation_serves_plays_and_checks(origin, framework, request, tmp_path):
    programs = tmp_path / ".venv" / "bin"
    run("uv", "venv", "--python", sys.executable, cwd=tmp_path)
    install = ["uv", "pip", "install", "--python", programs / "python"]
    if framework == "openenv":
        (tmp_path / "excluded.txt").write_text("openenv-core\n")
        install += ["--excludes", "excluded.txt", "openenv"]
    run(*install, request.getfixturevalue(origin), cwd=tmp_path)
    found = tmp_path.glob(".venv/lib/*/site-packages/openenv*.dist-info")
    assert [path.name.split("-")[0] for path in found] == [framework.replace("-", "_")]

    with running_server(tmp_path, [programs / "server"]) as url:
        script = shutil.copy(Path(__file__).with_name("try_server.py"), tmp_path)
        assert run(programs / "python", script, url, cwd=tmp_path).count(": perfect") == 3

    (tmp_path / "v1.json").write_text(document("integer"))
    (tmp_path / "v2.json").write_text(document("string"))
    check = [programs / "contract-guardian", "check", "v1.json", "v2.json", "--format", "json"]
    result = subprocess.run(check, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 1, result.stderr
    assert [change["verdict"] for change in json.loads(result.stdout)["changes"]] == ["breaking"]
