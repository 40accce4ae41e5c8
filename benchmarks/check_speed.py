"""Time `contract-guardian check` on the largest real releases, and on ever wider changes.

    npm install --prefix /tmp/rival api-smart-diff@1.0.6 js-yaml@4
    python benchmarks/check_speed.py "$CORPUS_DIR/large" --rival /tmp/rival

Each folder of the first argument holds a gzipped `base.*` and `revision.*`. Each run on a release
is a whole process, and both tools are given the files as they were published. api-smart-diff reads
no files itself, so js-yaml reads YAML for it. The figure is CPU time, which other work on the
machine disturbs less than elapsed time. Exits with 1 if a target is missed.
"""

import argparse
import gc
import gzip
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from harness import print_table, verdict

from api_contract_validator.contracts.check import check

OVER_ITSELF, MEMORY_MB, SPEED_UP, GROWTH = 3, 1500, 10, 12

RIVAL = """
const { apiCompare } = require("api-smart-diff");
const read = (path) => {
  const text = require("fs").readFileSync(path, "utf8");
  return path.endsWith(".json") ? JSON.parse(text) : require("js-yaml").load(text);
};
console.log(apiCompare(read(process.argv[1]), read(process.argv[2])).diffs.length);
"""
# A child's peak memory starts at its parent's, so a small process starts each one.
METER = """
import resource, subprocess, sys
limit = int(sys.argv[1])
subprocess.run(
    sys.argv[2:], preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (limit, limit))
)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss, file=sys.stderr)
"""


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    finished: bool


def measure(command: list[object], rival: Path, limit: int) -> Run:
    result = subprocess.run(
        [sys.executable, "-c", METER, *map(str, (limit, *command))],
        env=os.environ | {"NODE_PATH": str(rival / "node_modules")},
        capture_output=True,
        text=True,
        check=True,
    )
    seconds, peak = map(float, result.stderr.split()[-2:])
    peak *= 1 if sys.platform == "darwin" else 1024
    return Run(seconds, peak / 1e6, bool(result.stdout))


def unpack(packed: Path, folder: Path) -> Path:
    path = folder / packed.stem
    path.write_bytes(gzip.decompress(packed.read_bytes()))
    return path


def time_release(release: Path, options: argparse.Namespace) -> list[str]:
    ours = [sys.executable, "-m", "api_contract_validator.cli", "check", "--format", "json"]
    with tempfile.TemporaryDirectory() as folder:
        base, revision = (
            unpack(next(release.glob(f"{name}.*")), Path(folder)) for name in ("base", "revision")
        )

        def run(*command: object) -> Run:
            return measure(list(command), options.rival, options.limit)

        rounds = [
            (run(*ours, base, revision), run(*ours, base, base)) for _ in range(options.rounds)
        ]
        rival = run("node", "-e", RIVAL, base, revision)
    if not all(each.finished for pair in rounds for each in pair):
        sys.exit(f"check failed on {release.name}.")
    changed, same = (median(each.seconds for each in runs) for runs in zip(*rounds, strict=True))
    memory, speed_up = max(pair[0].megabytes for pair in rounds), rival.seconds / changed
    met = changed <= OVER_ITSELF * same and memory < MEMORY_MB
    return [
        release.name,
        f"{changed:.2f}",
        f"{changed / same:.2f}",
        f"{memory:.0f}",
        f"{rival.seconds:.1f}" if rival.finished else f"unfinished after {rival.seconds:.0f}",
        f"{speed_up:.1f}" if rival.finished else "-",
        verdict(met and (speed_up >= SPEED_UP or not rival.finished)),
    ]


def record(properties: dict[str, object]) -> dict[str, object]:
    return {"type": "object", "properties": properties, "required": list(properties)}


def retyped(count: int, is_new: bool) -> object:
    return record({f"field_{n}": {"type": "integer" if is_new else "string"} for n in range(count)})


def renamed(count: int, is_new: bool) -> object:
    return record({f"field_{n}{'_code' * is_new}": {"type": "string"} for n in range(count)})


def branches(count: int, is_new: bool) -> object:
    size = {"type": "string", "maxLength": 5 if is_new else 9}
    return {"oneOf": [record({"kind": {"const": f"k{n}"}, "size": size}) for n in range(count)]}


def unions(count: int, is_new: bool) -> object:
    value = {"type": "integer" if is_new else "string"}
    sides = ("left", "right")
    return {
        "allOf": [{"oneOf": [record({f"{s}_{n}": value}) for s in sides]} for n in range(count)]
    }


def time_growth(name: str, schema: Callable[[int, bool], object], count: int) -> list[str]:
    def seconds(size: int) -> float:
        pair = []
        for is_new in (False, True):
            body = {"content": {"application/json": {"schema": schema(size, is_new)}}}
            post = {"requestBody": body, "responses": {"200": {"description": "OK", **body}}}
            pair.append({"openapi": "3.1.0", "paths": {"/things": {"post": post}}})
        gc.collect()
        start = time.process_time()
        if len(check(*pair).changes) < size:
            sys.exit(f"check missed some of {size} {name}.")
        return time.process_time() - start

    small, large = map(
        median, zip(*[(seconds(count), seconds(10 * count)) for _ in range(3)], strict=True)
    )
    figures = f"{small:.3f}", f"{large:.3f}", f"{large / small:.1f}"
    return [f"{count} {name}", *figures, verdict(large <= GROWTH * small)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("releases", type=Path, nargs="?", help="without it, only growth is timed")
    parser.add_argument("--rival", type=Path, default=Path(), help="where api-smart-diff is")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--limit", type=int, default=120, help="CPU seconds for one run")
    options = parser.parse_args()
    for package in ("api-smart-diff", "js-yaml") if options.releases else ():
        if not (options.rival / "node_modules" / package).is_dir():
            parser.error(f"{package} is not installed in {options.rival}")

    gc.disable()  # as the command does
    rows = [
        time_growth("retyped fields", retyped, 200),
        time_growth("renamed fields", renamed, 50),
        time_growth("edited branches", branches, 50),
        time_growth("two-way unions in an allOf", unions, 8),
    ]
    print_table(["Change", "CPU s", "Ten times as many", "Ratio", f"At most {GROWTH}"], rows)
    if options.releases:
        timed = [time_release(each, options) for each in sorted(options.releases.iterdir())]
        heading = ["Release", "CPU s", "Over itself", "MB", "api-smart-diff, CPU s", "Speed-up", ""]
        print_table(heading, timed)
        rows += timed
    sys.exit(any(row[-1] != verdict(True) for row in rows))


if __name__ == "__main__":
    main()
