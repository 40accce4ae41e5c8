import shutil
import subprocess
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def project_files():
    """Every file that is in git or could be added to it."""
    if not (CHECKOUT / ".git").exists():
        pytest.skip("this is not a git checkout")
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(listing, cwd=CHECKOUT, text=True).split("\0")
    return {name for name in names if (CHECKOUT / name).is_file()}


@pytest.fixture(scope="session")
def clean_copy(project_files, tmp_path_factory):
    """Makes copies with nothing left over from a build, which could hide a missing file."""

    def copy():
        folder = tmp_path_factory.mktemp("source")
        for name in project_files:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, folder / name)
        return folder

    return copy
