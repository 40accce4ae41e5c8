"""The recipes of docs/datasets.md, against the real `datasets` and TRL, on a tiny model."""

import importlib
import json
import re
import shlex
from pathlib import Path

import pytest

pytest.importorskip("trl", reason="needs the `training` extra")

import datasets
import torch
import transformers
from trl import GRPOConfig
from trl.chat_template_utils import qwen2_5_chat_template
from typer.testing import CliRunner

from api_contract_validator import cli
from api_contract_validator.agents.explain import worked_answer
from api_contract_validator.agents.oracle import oracle
from api_contract_validator.server import catalogue
from api_contract_validator.training.curriculum import Curriculum
from api_contract_validator.training.trl_curriculum import CurriculumTrainer

pytestmark = pytest.mark.slow

PAGE = (Path(__file__).parents[2] / "docs" / "datasets.md").read_text(encoding="utf-8")
EXPORT, VERL = re.findall(r"```bash\n(.*?)```", PAGE, re.S)
SCORE, TRL, LOOP, TRAINER = re.findall(r"```python\n(.*?)```", PAGE, re.S)
TASK = "find_type_mismatches"
TINY = {"max_steps": 2, "max_completion_length": 4, "use_cpu": True, "bf16": False}
TINY |= {"learning_rate": 0.001, "logging_steps": 1, "save_steps": 1}


@pytest.fixture(autouse=True)
def _empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")


def export(command, more):
    """A later option wins, so `more` makes the export smaller."""
    program, *arguments = shlex.split(f"{command} {more}")
    result = CliRunner().invoke(cli.app, arguments, catch_exceptions=False)
    assert (program, result.exit_code) == ("contract-guardian", 0), result.output


def episode_of(row):
    options = {key: row[key] for key in ("task_name", "seed", "difficulty", "split")}
    return catalogue.start({**options, "mode": "single_turn"})


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """A tiny random model, one of whose six tokens is the whole answer to seed 0 at level 1."""
    from tokenizers import Tokenizer, models, pre_tokenizers

    row = {"task_name": TASK, "seed": 0, "difficulty": 1, "split": "train"}
    answer = json.dumps(oracle(episode_of(row).observation()))
    words = ["<|endoftext|>", "<|im_end|>", "?", "no", "hm", answer]
    pieces = Tokenizer(models.WordLevel({word: i for i, word in enumerate(words)}, unk_token="?"))
    pieces.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=pieces,
        eos_token="<|im_end|>",
        pad_token="<|endoftext|>",
        chat_template=qwen2_5_chat_template,
    )
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1}
    heads = {"num_attention_heads": 2, "num_key_value_heads": 1}
    config = transformers.LlamaConfig(vocab_size=len(words), eos_token_id=1, **sizes, **heads)
    folder = tmp_path_factory.mktemp("model")
    transformers.set_seed(0)
    transformers.LlamaForCausalLM(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def run_small(recipe, model):
    """As written, but for the model and the size of the run."""
    code = re.sub(r'"Qwen/.*?"', repr(model), recipe)
    code, count = re.subn(r"max_steps=300, max_completion_length=1024", "**TINY", code)
    assert count == 1
    exec(code, names := {"TINY": TINY})
    return names["trainer"]


def test_each_recipe_is_under_20_lines():
    assert max(block.count("\n") for block in (EXPORT + SCORE, TRL, VERL, LOOP, TRAINER)) < 20


def test_datasets_loads_an_export_and_a_reply_is_scored(capsys):
    export(EXPORT, "--seeds 1")
    exec(SCORE, names := {})
    has_faults = bool(oracle(episode_of(names["row"]).observation())["violations"])
    assert float(capsys.readouterr().out) == (0 if has_faults else 1)


def test_datasets_reads_the_same_rows_from_jsonl_and_parquet():
    for name in ("a.jsonl", "a.parquet"):
        export(EXPORT, f"--out {name} --seeds 1 --first-seed {2**52} --answers")
    written = [json.loads(line) for line in Path("a.jsonl").read_text().splitlines()]
    for kind, name in (("json", "a.jsonl"), ("parquet", "a.parquet")):
        assert list(datasets.load_dataset(kind, data_files=name, split="train")) == written


def test_trl_takes_two_grpo_steps_on_an_export(model):
    export(EXPORT, f"--tasks {TASK} --seeds 1 --difficulties 1")
    trainer = run_small(TRL, model)
    steps = [entry for entry in trainer.state.log_history if "grad_norm" in entry]
    assert [step["step"] for step in steps] == [1, 2]
    assert all(0 < s["rewards/contract_reward/mean"] < 1 and s["grad_norm"] > 0 for s in steps)
    before = transformers.AutoModelForCausalLM.from_pretrained(model)
    assert not torch.equal(before.lm_head.weight, trainer.model.lm_head.weight)


def test_verls_files_and_function_are_read_as_its_source_reads_them():
    *exports, launch = VERL.replace("\\\n", "").splitlines()
    for command in exports:
        export(command, "--seeds 1")
    settings = dict(word.split("=") for word in launch.split() if "=" in word)
    # verl.utils.import_utils.load_module
    path = settings["reward.custom_reward_function.path"]
    module = importlib.import_module(path.removeprefix("pkg://"))
    compute_score = getattr(module, settings["reward.custom_reward_function.name"])
    for key in ("data.train_files", "data.val_files"):
        # verl.utils.dataset.rl_dataset.RLHFDataset
        rows = datasets.load_dataset("parquet", data_files=settings[key])["train"]
        assert len(rows) == 9
        for row in rows:
            reply = worked_answer(episode_of(row["extra_info"]).observation())
            given = {
                "data_source": row["data_source"],
                "solution_str": reply,
                "ground_truth": row["reward_model"]["ground_truth"],
                "extra_info": row["extra_info"],
            }
            # The `naive` reward manager passes them by name, and `prime` by position.
            assert compute_score(**given) == compute_score(*given.values()) == 1


def test_the_curriculums_loop_keeps_a_model_that_knows_nothing_at_level_1():
    exec(LOOP, names := {})
    assert names["saved"]["drawn"] == 20
    assert set(names["curriculum"].levels.values()) == {1}


def test_the_curriculums_trainer_takes_two_steps(model):
    trainer = run_small(TRAINER, model)
    assert [entry["curriculum/level"] for entry in trainer.state.log_history[:2]] == [1, 1]


def test_the_curriculum_hears_each_group_and_is_resumed_with_the_checkpoint(model):
    def train(steps, resume, saving):
        args = GRPOConfig(
            "run", num_generations=4, save_strategy=saving, **TINY | {"max_steps": steps}
        )
        curriculum = Curriculum([TASK], start=2)
        CurriculumTrainer(model, args, curriculum, instructions=False).train(resume)
        return curriculum

    # The model fails every group, and a step has two groups.
    assert train(2, None, "epoch").levels == {TASK: 2 - 4 / 8}
    resumed = train(3, True, "steps")
    assert resumed.levels == {TASK: 2 - 6 / 8}
    saved = json.loads(Path("run/checkpoint-3/curriculum.json").read_text())
    assert saved["curriculum"] == resumed.state_dict()
    assert saved["curriculum"]["drawn"] == 6 + len(saved["waiting"])
