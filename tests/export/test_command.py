import shutil
from pathlib import Path

import pytest

from api_contract_validator.agents.prompt import render_prompt
from api_contract_validator.agents.scoring import score_reply
from api_contract_validator.export import formats, tables
from api_contract_validator.server import catalogue

CONTRACT = catalogue.groups()["contract"]
SMALL = "--tasks find_type_mismatches --difficulties 1"


def test_a_row_has_the_prompt_of_its_episode_and_a_worked_answer_that_earns_1(exported):
    rows = exported("a.jsonl", "--seeds 1 --first-seed 7 --difficulties 2 --split eval --answers")
    assert [row["task_name"] for row in rows] == list(CONTRACT)
    for row in rows:
        options = {"task_name": row["task_name"], "seed": 7, "difficulty": 2, "split": "eval"}
        assert options.items() <= row.items()
        seen = catalogue.start({**options, "mode": "single_turn"}).observation()
        assert row["prompt"] == render_prompt(seen)
        assert score_reply(row["scenario"], row["completion"][0]["content"]) == 1


def test_by_default_rows_are_of_the_train_split_and_hold_no_answer(exported):
    (row,) = exported("a.jsonl", "--tasks find_type_mismatches --seeds 1 --no-instructions")
    assert list(row) == ["task_name", "seed", "difficulty", "split", "prompt", "scenario"]
    assert (row["split"], row["difficulty"]) == ("train", 3)
    assert [message["role"] for message in row["prompt"]] == ["user"]


def test_the_three_formats_hold_the_same_rows(exported, monkeypatch):
    monkeypatch.setattr(tables, "_ROWS_PER_GROUP", 2)
    options = f"{SMALL} --seeds 5 --answers"
    rows = exported("a.jsonl", options)
    assert exported("a.parquet", options) == rows
    for index, (row, verl) in enumerate(
        zip(rows, exported("b.parquet", f"{options} --format verl"), strict=True)
    ):
        assert verl["data_source"] == "contract_guardian/find_type_mismatches"
        assert verl["reward_model"]["ground_truth"] == row["scenario"]
        assert verl["messages"] == verl["prompt"] + row["completion"]
        assert (verl["extra_info"]["index"], verl["extra_info"]["seed"]) == (index, row["seed"])


def test_a_row_from_a_document_is_scored_once_the_document_has_gone(
    exported, monkeypatch, tmp_path
):
    (specs := tmp_path / "specs").mkdir()
    shutil.copy(Path(__file__).parents[1] / "lockers.yaml", specs)
    monkeypatch.setenv("SPECS_DIR", str(specs))
    (row,) = exported("a.jsonl", f"{SMALL} --seeds 1 --spec lockers --answers")
    monkeypatch.delenv("SPECS_DIR")
    assert '"spec":"lockers"' in row["scenario"]
    assert score_reply(row["scenario"], row["completion"][0]["content"]) == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--out a.csv", "names no format"),
        ("--out a.csv --format csv", "Unknown format 'csv'"),
        ("--out a.jsonl --format verl", "end --out in .parquet"),
        ("--out a.jsonl --tasks nothing", "Unknown task 'nothing'"),
        ("--out a.jsonl --tasks pagination-error", "cannot hold pagination-error"),
        ("--out a.jsonl --difficulties 1,6", "Unknown difficulty '6'"),
        ("--out a.jsonl --difficulties ,", "Unknown difficulty ''"),
        ("--out a.jsonl --spec lockers", "SPECS_DIR"),
        (f"--out a.jsonl --spec lockers {SMALL}", "SPECS_DIR"),
    ],
)
def test_an_unusable_option_is_refused_with_its_cause(export, tmp_path, arguments, cause):
    result = export(arguments)
    assert (result.exit_code, cause in result.stderr) == (2, True), result.output
    assert not list(tmp_path.iterdir())


def test_without_pyarrow_the_message_names_the_extra(export, monkeypatch):
    monkeypatch.setattr(tables, "find_spec", lambda name: None)
    assert "`parquet` extra" in export("--out a.parquet").stderr


def test_an_export_that_fails_leaves_the_earlier_file(export, monkeypatch, tmp_path):
    def fails_at_seed_1(options, real=formats.make_row, **how):
        if options["seed"] == 1:
            raise OSError("The disk is full.")
        return real(options, **how)

    (tmp_path / "a.jsonl").write_text("earlier")
    monkeypatch.setattr(formats, "make_row", fails_at_seed_1)
    assert export(f"--out a.jsonl {SMALL}").exit_code == 2
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]
