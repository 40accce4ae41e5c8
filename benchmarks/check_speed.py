"""Time `contract-guardian check` on a large document and a changed copy, beside api-smart-diff.

    npm install --prefix /tmp/rival api-smart-diff@1.0.6
    python benchmarks/check_speed.py DOCUMENT.json --rival /tmp/rival

Each run is a whole process, and the tools take turns. The figure is CPU time, which other work on
the machine disturbs less than elapsed time. Exits with 1 if a target is missed.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random
from statistics import median
from typing import Any

SPEED_UP = 3
MEMORY_MB = 500
COPIES, GROWTH = 10, 12
EDITED_SHARE = 0.25  # of the document's object schemas
METHODS = ("get", "put", "post", "delete", "patch")

RIVAL = """
const { apiCompare } = require("api-smart-diff");
const read = (path) => JSON.parse(require("fs").readFileSync(path, "utf8"));
const { diffs } = apiCompare(read(process.argv[1]), read(process.argv[2]));
console.log(JSON.stringify({ changes: diffs.map(({ path, type }) => ({ path, type })) }));
"""
# A child's peak memory starts at its parent's, so a small process starts each one.
METER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:])
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss, file=sys.stderr)
"""


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    changes: int


def objects_in(node: Any) -> Iterator[dict[str, Any]]:
    if isinstance(node, dict) and node.get("type") == "object" and node.get("properties"):
        yield node
    if isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from objects_in(child)


def changed(document: Any) -> Any:
    """A copy with properties removed, retyped, required and added, and a path removed."""
    copy, rng = json.loads(json.dumps(document)), Random(0)
    objects = list(objects_in(copy))
    for index, schema in enumerate(rng.sample(objects, round(EDITED_SHARE * len(objects)))):
        name = rng.choice(list(schema["properties"]))
        match index % 4:
            case 0:
                del schema["properties"][name]
            case 1:
                schema["properties"][name] = {"type": "array", "items": {"type": "integer"}}
            case 2:
                schema["required"] = sorted({*schema.get("required", ()), name})
            case 3:
                schema["properties"]["tenant"] = {"type": "string"}
    del copy["paths"][rng.choice(list(copy["paths"]))]
    return copy


def multiplied(document: Any) -> Any:
    """Each operation several times. Each copy has its own schemas, so that no work is shared."""
    paths, schemas, text = {}, {}, json.dumps(document)
    for n in range(COPIES):
        copy = json.loads(text.replace("#/components/schemas/", f"#/components/schemas/c{n}."))
        paths |= {f"/c{n}{path}": item for path, item in copy["paths"].items()}
        schemas |= {f"c{n}.{name}": s for name, s in copy["components"]["schemas"].items()}
    return copy | {"paths": paths, "components": copy["components"] | {"schemas": schemas}}


def measure(command: list[str], rival: Path) -> Run:
    result = subprocess.run(
        [sys.executable, "-c", METER, *command],
        env=os.environ | {"NODE_PATH": str(rival / "node_modules")},
        capture_output=True,
        text=True,
        check=True,
    )
    if not result.stdout:
        sys.exit(f"{command[0]} failed:\n{result.stderr}")
    seconds, peak = map(float, result.stderr.split()[-2:])
    peak *= 1 if sys.platform == "darwin" else 1024
    return Run(seconds, peak / 1e6, len(json.loads(result.stdout)["changes"]))


def save_pair(folder: str, name: str, pair: list[Any]) -> list[str]:
    paths = [Path(folder, f"{name}-{version}.json") for version in ("base", "revision")]
    for path, document in zip(paths, pair, strict=True):
        path.write_text(json.dumps(document, indent=2), encoding="utf-8")
    return [*map(str, paths)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("document", type=Path, help="an OpenAPI 3 document in JSON")
    parser.add_argument("--rival", type=Path, required=True, help="where api-smart-diff is")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    base = json.loads(options.document.read_bytes())
    pair = [base, changed(base)]
    ours = [sys.executable, "-m", "api_contract_validator.cli", "check", "--format", "json"]
    with tempfile.TemporaryDirectory() as folder:
        once = save_pair(folder, "once", pair)
        commands = {
            "api-smart-diff": ["node", "-e", RIVAL, *once],
            "check": [*ours, *once],
            f"check, {COPIES} copies": [
                *ours,
                *save_pair(folder, "many", [*map(multiplied, pair)]),
            ],
        }
        rounds = [
            [measure(command, options.rival) for command in commands.values()]
            for _ in range(options.rounds)
        ]
    rival, single, many = results = [
        Run(median(r.seconds for r in runs), max(r.megabytes for r in runs), runs[0].changes)
        for runs in zip(*rounds, strict=True)
    ]
    operations = sum(method in item for item in base["paths"].values() for method in METHODS)
    print(f"{options.document.name}: {operations} operations, median of {options.rounds} rounds")
    for name, run in zip(commands, results, strict=True):
        print(f"{name:20}{run.seconds:7.2f} s CPU{run.megabytes:7.0f} MB{run.changes:7} changes")
    speed_up, growth = rival.seconds / single.seconds, many.seconds / single.seconds
    targets = {
        f"{speed_up:.1f} times faster; the target is {SPEED_UP}": speed_up >= SPEED_UP,
        f"{single.megabytes:.0f} MB; the limit is {MEMORY_MB}": single.megabytes < MEMORY_MB,
        f"{growth:.1f} times the time for {COPIES} copies; the limit is {GROWTH}": growth <= GROWTH,
    }
    for line, met in targets.items():
        print("met   " if met else "MISSED", line)
    sys.exit(not all(targets.values()))


if __name__ == "__main__":
    main()
