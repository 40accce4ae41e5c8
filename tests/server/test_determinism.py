"""What a seed means. To change it on purpose, raise SCENARIO_VERSION and pin the new digests."""

import json
import os
import subprocess
import sys

from api_contract_validator.server.core.options import SCENARIO_VERSION

SCRIPT = """
import hashlib, json
from api_contract_validator.server import catalogue, referee

digests = {}
for task in catalogue.groups()["contract"]:
    digest = hashlib.sha256()
    for difficulty in range(1, 6):
        for seed, split in ((2, "train"), (3, "eval")):
            options = dict(task=task, seed=seed, difficulty=difficulty, split=split)
            episode = catalogue.start(options)
            digest.update(episode.phase.scene)
            digest.update(referee.play(episode, {"field_path": "HINT"}).feedback.encode())
    digests[task] = digest.hexdigest()[:16]
for task in catalogue.groups()["workspace"]:
    digest = hashlib.sha256()
    for difficulty in range(1, 6):
        episode = catalogue.start(dict(task=task, seed=3, difficulty=difficulty, split="eval"))
        digest.update(json.dumps(episode.setup.scenario()).encode())
    digests[task] = digest.hexdigest()[:16]
print(json.dumps(digests, indent=4))
"""

PINNED = {
    2: {
        "find_type_mismatches": "675df77541f93eed",
        "validate_nested_objects": "74111d6861449ff1",
        "detect_breaking_changes": "10e941e9be9b7888",
        "validate_response_schema": "a0f656816f6ce3b6",
        "validate_cross_field_constraints": "353261f22e141ee4",
        "validate_auth_request": "313e05a323b859b5",
        "trace_downstream_blast_radius": "6f903d1876da7ee1",
        "propose_backward_compat_fix": "f8ff125b7e9536a4",
        "multi_service_cascade_fix": "d0c9a5a260a6282a",
        "review_pull_request": "dfb5b2b48d755b39",
        "repair_incident": "bb6e272cd0ac7010",
        "ship_breaking_change": "e26f29c4c8907822",
    },
}


def test_seeds_mean_the_same_whatever_the_hash_seed():
    runs = [
        subprocess.Popen(
            [sys.executable, "-c", SCRIPT],
            env={**os.environ, "PYTHONHASHSEED": hash_seed},
            stdout=subprocess.PIPE,
        )
        for hash_seed in ("1", "4242")
    ]
    first, second = (json.loads(run.communicate()[0]) for run in runs)
    assert first == second
    assert first == PINNED[SCENARIO_VERSION]
