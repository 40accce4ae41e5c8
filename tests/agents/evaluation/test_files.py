"""The files that a run reads: .env, and the transcript that it resumes from."""

import json
from pathlib import Path

import pytest

from api_contract_validator.agents.errors import RunError
from api_contract_validator.agents.evaluation.config import Variables, load_env_file

EXAMPLE = Path(__file__).parents[3] / ".env.example"
TRANSCRIPT = Path("baseline_scores.transcript.jsonl")
# This policy remembers how far it has come.
RUN = "--policy sweep --tasks find_type_mismatches --seeds 2 --concurrency 1 --no-baselines"


def read_env(content):
    Path(".env").write_bytes(content)
    load_env_file()
    return Variables.read()


def test_the_example_holds_the_defaults(variables):
    del variables["API_BASE_URL"]
    assert dict(read_env(EXAMPLE.read_bytes())) == dict(Variables.model_construct())


@pytest.mark.parametrize(
    "text",
    [
        "MODEL_NAME=a/b\nMAX_TOKENS=9",
        "\ufeffMODEL_NAME=a/b\r\nMAX_TOKENS=9\r\n",
        "export MODEL_NAME = 'a/b'  # mine\n\nMAX_TOKENS=\"9\"\nTEMPERATURE=\n",
    ],
)
def test_env_files_as_people_save_them(text, variables, endpoint):
    read = read_env(f"{text}\nAPI_BASE_URL=http://127.0.0.1:1".encode())
    wanted = Variables.model_construct(model_name="a/b", max_tokens=9, api_base_url=endpoint.url)
    assert dict(read) == dict(wanted)


def test_stray_spaces_blank_values_and_lower_case_names_are_ignored(variables):
    variables.update(DTYPE=" float32\r", ENV_BASE_URL=" ", api_key="a script's own")
    read = Variables.read()
    assert (read.dtype, read.env_base_url, read.api_key) == ("float32", None, None)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("MAX_TOKENS=9".encode("utf-16"), "UTF-8"),
        ("MAX_TOKENS=9".encode("utf-16-le"), "UTF-8"),
        (b"MAX_TOKENS=9\n\nMODEL_NAME: a/b\n", "line 3"),
        (b"hf_token_pasted_alone\n", "line 1"),
        (b"TEMPERATURE=0,2", "TEMPERATURE"),
        (b"TEMPERATURE=nan", "TEMPERATURE"),
        (b"MAX_TOKENS=0", "MAX_TOKENS"),
    ],
)
def test_a_faulty_env_file_names_the_cause(content, message, variables):
    with pytest.raises(RunError, match=message):
        read_env(content)


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:-25],
        lambda text: text.rstrip(),
        lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n"),
    ],
    ids=["torn last line", "no final newline", "saved on Windows"],
)
def test_resuming_in_mid_episode_gives_the_whole_run(infer, damage):
    whole, lines = infer(RUN).stdout, TRANSCRIPT.read_text().splitlines(keepends=True)
    TRANSCRIPT.write_bytes(damage("".join(lines[:4])).encode())
    assert infer(f"{RUN} --resume").stdout == whole
    assert TRANSCRIPT.read_text() == "".join(lines)


def changed(line, **fields):
    return json.dumps(json.loads(line) | fields) + "\n"


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda lines: [changed(lines[0], model="other"), *lines[1:]], "its model is 'other'"),
        (lambda lines: [changed(lines[0], scenario_version=9)], "scenario version 9"),
        (lambda lines: [changed(lines[0], format_version=3)], "not a transcript of format 1 or 2"),
        (lambda lines: [lines[0], "{\n", *lines[1:]], "line 2: expected one JSON object"),
        (lambda lines: [*lines[:2], *lines[1:]], "line 3: a step is missing or repeated"),
        (lambda lines: [lines[0], changed(lines[1], reward="much")], "line 2: reward"),
        (lambda lines: [lines[0], changed(lines[1], reward=float("nan"))], "a finite number"),
        (lambda lines: [lines[0], changed(lines[1], scenario=None)], "scenario is missing"),
        (lambda lines: [lines[0], lines[1].replace("3.1.0", "3.0.0")], "not match its digest"),
    ],
)
def test_a_transcript_that_does_not_fit_is_refused_and_kept(infer, damage, message):
    infer(RUN)
    text = "".join(damage(TRANSCRIPT.read_text().splitlines(keepends=True)))
    TRANSCRIPT.write_text(text)
    result = infer(f"{RUN} --resume")
    assert result.exit_code == 1
    assert message in result.stderr
    assert TRANSCRIPT.read_text().count("\n") == text.count("\n")
