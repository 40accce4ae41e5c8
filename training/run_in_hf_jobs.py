# /// script
# requires-python = ">=3.11"
# dependencies = ["huggingface-hub>=2.8,<3", "uv"]
#
# [tool.hf-jobs]
# flavor = "l4x1"
# timeout = "24h"
# secrets = ["HF_TOKEN"]
# ///
"""Train and evaluate the GPU preset on Hugging Face Jobs.

    hf jobs uv run --env SOURCE=you/your-space --env HUB_MODEL_ID=you/contract-guardian \
        training/run_in_hf_jobs.py

Only this file travels to the job. It installs the project from SOURCE, which is the Space that the
project was deployed to, or a folder. Every variable of `training/train.py` works here too.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from huggingface_hub import snapshot_download

UV = (sys.executable, "-m", "uv")


def is_on(name: str) -> bool:
    return os.environ.get(name, "").strip().lower() in ("1", "true", "yes", "on")


def install(source: Path, folder: Path) -> Path:
    """Make a virtual environment that holds the project, and give its interpreter."""
    if is_on("USE_UNSLOTH"):
        requirements = [str(source), "-r", str(source / "training" / "requirements-unsloth.txt")]
    else:
        requirements = [f"{source}[gpu]"]
    subprocess.run([*UV, "venv", "--python", sys.executable, folder], check=True)
    subprocess.run([*UV, "pip", "install", "--python", folder, *requirements], check=True)
    return folder / "bin" / "python"


def main() -> None:
    # The job's disk is lost when it ends, so the adapter and results are pushed by default.
    os.environ.setdefault("PUSH_TO_HUB", "true")
    if not (source := os.environ.get("SOURCE")):
        sys.exit("Set SOURCE to the project's Space, as in --env SOURCE=you/your-space.")
    if is_on("PUSH_TO_HUB") and not os.environ.get("HUB_MODEL_ID"):
        sys.exit("Set HUB_MODEL_ID, as in --env HUB_MODEL_ID=you/contract-guardian.")

    with tempfile.TemporaryDirectory() as scratch:
        project = Path(source).resolve()
        if not project.is_dir():
            project = Path(scratch) / "source"
            snapshot_download(source, repo_type="space", local_dir=project)
        python = install(project, Path(scratch) / "venv")
        options = ["--preset", os.environ.get("PRESET", "gpu"), "--evaluate"]
        sys.exit(subprocess.call([python, "-m", "api_contract_validator.training.train", *options]))


if __name__ == "__main__":
    main()
