"""What a seed means. To change it on purpose, raise SCENARIO_VERSION and pin the new digests."""

import json
import os
import subprocess
import sys

from api_contract_validator.server.options import SCENARIO_VERSION

SCRIPT = """
import hashlib, json
from api_contract_validator.server import catalogue, referee

digests = {}
for task in catalogue.CONTRACT_TASKS:
    digest = hashlib.sha256()
    for difficulty in range(1, 6):
        for seed, split in ((2, "train"), (3, "eval")):
            options = dict(task=task, seed=seed, difficulty=difficulty, split=split)
            episode = catalogue.start(options)
            digest.update(episode.phase.scene)
            digest.update(referee.play(episode, {"field_path": "HINT"}).feedback.encode())
    digests[task] = digest.hexdigest()[:16]
print(json.dumps(digests, indent=4))
"""

PINNED = {
    1: {
        "find_type_mismatches": "b1c9fb579ffcb027",
        "validate_nested_objects": "4556cfffe891fcec",
        "detect_breaking_changes": "68d4696906c154f0",
        "validate_response_schema": "75e54b35c818f1e7",
        "validate_cross_field_constraints": "20bda9b9b8c63e52",
        "validate_auth_request": "b6ec5722f187b49c",
        "trace_downstream_blast_radius": "e9af7963484734bc",
        "propose_backward_compat_fix": "50280c92e491f545",
        "multi_service_cascade_fix": "818ea906428b1c65",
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
