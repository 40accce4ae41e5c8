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
print(json.dumps(digests, indent=4))
"""

PINNED = {
    2: {
        "find_type_mismatches": "cf10d430475bb402",
        "validate_nested_objects": "ca48b8f699c80b6d",
        "detect_breaking_changes": "69c774cbd9cad5e6",
        "validate_response_schema": "0b95714c34779f87",
        "validate_cross_field_constraints": "dadbeaa6e07165f6",
        "validate_auth_request": "a88700cb263879ef",
        "trace_downstream_blast_radius": "eb15951629625faa",
        "propose_backward_compat_fix": "ec6a3ff115d53a46",
        "multi_service_cascade_fix": "50cb2654d32afcce",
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
