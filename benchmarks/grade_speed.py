"""Compare a grade with a cold `python -m pytest`, on each project with its reference fix.

    python benchmarks/grade_speed.py [--rounds N]

The two take turns, so that both meet the same load. The comparison favours the cold run: it
runs only the public tests, unconfined, on files that are already patched and compiled, while a
grade applies the diff, confines the app and runs the hidden tests too.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from api_contract_validator.debugging.grader import Grader
from api_contract_validator.debugging.patches import apply_patch
from api_contract_validator.debugging.projects import PROJECT_NAMES, Project, load_project

TARGET = 5
# Plugins that happen to be installed, or a ban on bytecode, would slow the cold run down.
FAST_PYTEST = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONDONTWRITEBYTECODE": ""}


def measure(grader: Grader, project: Project, rounds: int) -> tuple[float, float]:
    """Median seconds of a cold pytest run and of a grade, after one unmeasured round."""
    cold, graded = [], []
    with tempfile.TemporaryDirectory() as folder:
        for name, text in apply_patch(project.files, project.reference_patch).items():
            path = Path(folder, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        for _ in range(rounds + 1):
            start = time.perf_counter()
            subprocess.run(
                [sys.executable, "-m", "pytest", "-q"],
                cwd=folder,
                env=os.environ | FAST_PYTEST,
                check=True,
                capture_output=True,
            )
            middle = time.perf_counter()
            verdict = grader.grade(project, project.reference_patch, hidden=True)
            graded.append(time.perf_counter() - middle)
            cold.append(middle - start)
            if not verdict.passed:
                sys.exit(f"The reference fix of {project.name} failed:\n{verdict.output}")
    return median(cold[1:]), median(graded[1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=7)
    rounds = parser.parse_args().rounds
    ratios = []
    with Grader() as grader:
        start = time.perf_counter()
        status = grader.status()
        if not status.confined:
            sys.exit(status.reason)
        print(f"Start-up and self-test, once a process: {time.perf_counter() - start:.2f} s")
        print(f"{'project':24}{'cold pytest':>14}{'grade':>10}{'ratio':>8}")
        for name in PROJECT_NAMES:
            cold, graded = measure(grader, load_project(name), rounds)
            ratios.append(cold / graded)
            print(f"{name:24}{cold * 1000:11.0f} ms{graded * 1000:7.0f} ms{ratios[-1]:7.1f}x")
    print(f"Median {median(ratios):.1f}x, lowest {min(ratios):.1f}x; the target is {TARGET}x.")


if __name__ == "__main__":
    main()
