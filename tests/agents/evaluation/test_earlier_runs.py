"""No run destroys another's files."""

import json
import subprocess
import sys
import threading
from pathlib import Path

RUN = "--tasks find_type_mismatches --no-baselines"
SCRIPT = Path(__file__).parents[3] / "inference.py"
SCORES, TRANSCRIPT = Path("baseline_scores.json"), Path("baseline_scores.transcript.jsonl")


def stored(pattern):
    return [path.read_text() for path in Path().rglob(pattern)]


def test_every_rerun_keeps_the_files_of_all_earlier_runs(infer):
    written = []
    for policy in ("oracle", "sweep", "give-up", "empty"):
        result = infer(f"{RUN} --policy {policy}")
        written += [SCORES.read_text(), TRANSCRIPT.read_text()]
    assert sorted(stored("*.json") + stored("*.jsonl")) == sorted(written)
    assert "earlier scores are kept as .runs/" in result.stderr
    # `openenv push` skips names that start with a dot.
    assert set(Path().glob("[!.]*")) == {SCORES, TRANSCRIPT}


def test_a_failed_run_leaves_the_last_scores(infer, endpoint):
    infer(f"{RUN} --policy oracle")
    scores, transcript = SCORES.read_text(), TRANSCRIPT.read_text()
    endpoint.answer = lambda request: (402, {})
    assert infer(RUN).exit_code == 1
    assert SCORES.read_text() == scores and transcript in stored("*.jsonl")


def test_runs_at_the_same_time_keep_out_of_each_others_files(infer, endpoint, variables):
    variables["MODEL_NAME"] = "slow"
    asked, may_answer = threading.Event(), threading.Event()

    def answer(request):
        asked.set()
        may_answer.wait(60)
        return '{"field_path": "DONE"}'

    endpoint.answer = answer
    with subprocess.Popen([sys.executable, SCRIPT, *RUN.split()]) as first:
        asked.wait(60)
        second, resumed = infer(f"{RUN} --policy oracle"), infer(f"{RUN} --resume")
        may_answer.set()
    assert (first.returncode, second.exit_code, resumed.exit_code) == (0, 0, 1)
    assert "Another run is writing" in resumed.stderr
    assert sorted(json.loads(text)["model"] for text in stored("*.json")) == ["oracle", "slow"]
    transcripts = [text.splitlines() for text in stored("*.jsonl")]
    steps = {json.loads(header)["model"]: len(lines) for header, *lines in transcripts}
    assert steps == {"slow": 1, "oracle": 5}


def test_one_path_for_both_files_is_refused(infer):
    assert "are both" in infer(f"{RUN} --policy oracle --transcript {SCORES}").stderr
