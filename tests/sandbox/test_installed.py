"""The escape tests again, on an installed wheel, as root and as an unprivileged user.

The wheel goes into a copy of this Python with no virtual environment, as in a container image.
That is the hardest layout: site-packages lies inside the standard library, which the app may
read. The copy also lets `nobody` run an interpreter that lives in root's home.
"""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement

pytestmark = pytest.mark.slow

CHECKOUT = Path(__file__).parents[2]
NOBODY = 65534
NOT_SOURCE = shutil.ignore_patterns(
    ".*", "__pycache__", "*.egg-info", "build", "dist", "logs", "outputs", "node_modules"
)


def copy_distribution(name, target, copied):
    distribution = metadata.distribution(name)
    if distribution.name not in copied:
        copied.add(distribution.name)
        for file in distribution.files:
            if ".." not in file.parts and file.locate().is_file():
                (target / file).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(file.locate(), target / file)
        for requirement in map(Requirement, distribution.requires or ()):
            if not requirement.marker or requirement.marker.evaluate({"extra": ""}):
                copy_distribution(requirement.name, target, copied)


def copy_python(root):
    """Return the copy's site-packages."""
    (root / "bin").mkdir()
    shutil.copy(Path(sys.executable).resolve(), root / "bin" / "python")
    source = Path(sysconfig.get_path("stdlib"))
    library = root / source.parent.name / source.name
    unneeded = shutil.ignore_patterns("site-packages", "test", "config-*", "*.opt-?.pyc")
    shutil.copytree(source, library, ignore=unneeded, ignore_dangling_symlinks=True)
    for shared in source.parent.glob("libpython*.so*"):
        shutil.copy(shared, library.parent)
    copied = set()
    needed = "fastapi httpx pydantic-settings pytest py-landlock pyseccomp tzdata"
    for name in needed.split():
        copy_distribution(name, library / "site-packages", copied)
    return library / "site-packages"


@pytest.fixture(scope="module")
def installation(grader):
    if not shutil.which("uv"):
        pytest.skip("building the wheel needs uv")
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        packages = copy_python(root)
        shutil.copytree(CHECKOUT, root / "source", ignore=NOT_SOURCE)
        build = ["uv", "build", "--quiet", "--wheel", "--python", sys.executable, "-o", root]
        subprocess.run(build, cwd=root / "source", check=True)
        with zipfile.ZipFile(next(root.glob("*.whl"))) as wheel:
            wheel.extractall(packages)
        for name in ("sandbox", "debugging"):
            shutil.copytree(root / "source" / "tests" / name, root / "tests" / name)
        shutil.rmtree(root / "source")
        subprocess.run(["chmod", "-R", "a+rX", root], check=True)
        yield root, packages


def test_wheel_holds_every_task_file(installation):
    def listing(tasks):
        return {
            path.relative_to(tasks)
            for path in tasks.rglob("*")
            if path.is_file() and not {"__pycache__", ".pytest_cache"} & set(path.parts)
        }

    _, packages = installation
    assert listing(packages / "api_contract_validator" / "tasks") == listing(CHECKOUT / "tasks")


@pytest.mark.parametrize("user", ["root", "unprivileged"])
def test_no_escape_works(installation, user):
    root, packages = installation
    is_root = os.geteuid() == 0
    if user == "root" and not is_root:
        pytest.skip("not running as root")
    switch = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch).chmod(0o777)
        run = subprocess.run(
            [
                root / "bin" / "python",
                "-m",
                "pytest",
                "-q",
                "-pno:cacheprovider",
                "test_escapes.py",
            ],
            cwd=root / "tests" / "sandbox",
            env={
                "PYTHONPATH": str(packages),
                "LD_LIBRARY_PATH": str(packages.parents[1]),
                "TMPDIR": scratch,
            },
            capture_output=True,
            text=True,
            **(switch if user == "unprivileged" and is_root else {}),
        )
    assert run.returncode == 0, run.stdout + run.stderr
    assert "skipped" not in run.stdout
