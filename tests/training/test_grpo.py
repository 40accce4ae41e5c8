"""Real training steps, on a tiny model."""

import json

import pytest

pytest.importorskip("trl", reason="needs the `training` extra")

import torch
from safetensors.torch import load_file
from transformers.utils import get_json_schema
from trl import GRPOTrainer

from api_contract_validator.agents.errors import EnvironmentFailure
from api_contract_validator.agents.oracle import oracle
from api_contract_validator.agents.policies import decoding
from api_contract_validator.agents.policies.decoding import decode
from api_contract_validator.server import catalogue, tools
from api_contract_validator.training import grpo
from api_contract_validator.training.policy import load_policy, trainer_arguments
from api_contract_validator.training.settings import read_settings
from api_contract_validator.training.tool_environment import ContractTools, tools_class

pytestmark = pytest.mark.slow


def weights(folder):
    tensors = load_file(folder / "adapter_model.safetensors")
    return torch.cat(
        [t.flatten().float() for name, t in sorted(tensors.items()) if "lora_B" in name]
    )


def log(settings):
    return [json.loads(line) for line in (settings.grpo_dir / grpo.LOG_NAME).open()]


def test_two_steps_against_the_real_server_change_the_adapter(tiny, server_url):
    settings = tiny.model_copy(update={"env_url": server_url})
    grpo.train_grpo(settings)
    # A new adapter's B matrices are zero, and nothing but a gradient moves them.
    assert weights(settings.grpo_dir).abs().max() > 0
    steps = log(settings)
    assert [step["step"] for step in steps] == [1, 2]
    assert all(step["grad_norm"] > 0 and step["share/no_variance"] < 1 for step in steps)
    for step in steps:
        signals = [value for key, value in step.items() if key.startswith("signals/")]
        assert sum(signals) == pytest.approx(step["return"], abs=1e-5)


@pytest.mark.parametrize(
    ("fixture", "reward"), [("tiny", "guided_reward"), ("tiny_single_turn", "single_turn_reward")]
)
def test_a_run_that_is_stopped_resumes_to_the_same_weights(request, fixture, reward, monkeypatch):
    tiny = request.getfixturevalue(fixture)
    whole = tiny.model_copy(update={"max_steps": 4, "output_dir": tiny.output_dir / "whole"})
    parts = whole.model_copy(update={"output_dir": tiny.output_dir / "parts"})
    grpo.train_grpo(whole)
    assert weights(whole.grpo_dir).abs().max() > 0
    real = getattr(grpo, reward)

    def fails_in_step_three(session, ends):
        def environment(trainer_state, **columns):
            if trainer_state.global_step == 2:
                raise EnvironmentFailure("lost")
            return real(session, ends)(**columns)

        return environment

    with monkeypatch.context() as patch, pytest.raises(EnvironmentFailure):
        patch.setattr(grpo, reward, fails_in_step_three)
        grpo.train_grpo(parts)
    before = log(parts)
    # As if it had been killed while it saved the next checkpoint.
    (parts.grpo_dir / "checkpoint-3").mkdir()
    (parts.grpo_dir / "checkpoint-3" / "trainer_state.json").write_text('{"global_st')
    for _ in range(2):  # The second time, as if killed just before the adapter was saved.
        grpo.train_grpo(parts)
        assert log(parts)[:2] == before  # with their timings, so they were not played again
        assert [step["return"] for step in log(parts)] == [step["return"] for step in log(whole)]
        torch.testing.assert_close(weights(parts.grpo_dir), weights(whole.grpo_dir))


def test_training_goes_on_from_an_initial_adapter(tiny):
    grpo.train_grpo(tiny)
    changes = {"initial_adapter": tiny.grpo_dir, "output_dir": tiny.output_dir / "further"}
    further = tiny.model_copy(update={**changes, "learning_rate": 1e-5})
    grpo.train_grpo(further)
    moved = (weights(further.grpo_dir) - weights(tiny.grpo_dir)).abs().max()
    assert 0 < moved < 1e-3 < weights(tiny.grpo_dir).abs().max()


def test_the_cpus_attention_gives_transformers_own_logits(tiny):
    model, _ = load_policy(tiny)
    assert model.config._attn_implementation == "stacked_queries"
    batch = {
        "input_ids": torch.tensor([[5, 6, 7, 8], [0, 9, 6, 5]]),
        "attention_mask": torch.tensor([[1, 1, 1, 1], [0, 1, 1, 1]]),
    }
    ours = model(**batch).logits[:, 1:]
    model.set_attn_implementation("eager")
    torch.testing.assert_close(ours, model(**batch).logits[:, 1:], atol=1e-5, rtol=1e-4)


def test_sharing_prompts_gives_the_stock_trainers_gradient(tiny):
    def gradient(trainer, batch):
        model = trainer.model.train()
        model.zero_grad()
        trainer.current_gradient_accumulation_steps = 1
        trainer.compute_loss(model, batch).backward()
        return torch.cat([p.grad.flatten() for p in model.parameters() if p.requires_grad])

    tiny = tiny.model_copy(update={"rollout_temperature": 0.7})
    with grpo.grpo_trainer(tiny) as shared, grpo.grpo_trainer(tiny) as stock:
        stock.__class__ = GRPOTrainer
        shared.model.train()
        batch = shared._generate_and_score_completions(next(iter(shared.get_train_dataloader())))
        batch["advantages"][1] = 0
        for key in ("completion_ids", "completion_mask"):
            batch[key][2] = batch[key][3]
        batch["completion_mask"][4, 3:] = 0
        expected = gradient(stock, batch)
        assert expected.abs().max() > 1e-3
        torch.testing.assert_close(gradient(shared, batch), expected, atol=1e-6, rtol=1e-3)


def test_decoding_samples_from_the_models_own_distribution(tiny):
    model, _ = load_policy(tiny)
    model.get_output_embeddings().weight.data *= 4  # so that a few completions are likely
    prompts = [[5, 6, 7, 8], [5, 6, 9]]
    drawn = decode(model, prompts * 1000, max_tokens=2, endings=[], temperature=0.5)
    for index, prompt in enumerate(prompts):
        own = drawn[index::2]
        commonest = max(own, key=own.count)
        logits = model(torch.tensor([prompt + commonest])).logits[0, -3:-1]
        chance = (logits / 0.5).softmax(-1)[[0, 1], commonest].prod().item()
        assert chance > 0.1
        assert own.count(commonest) / 1000 == pytest.approx(chance, abs=0.05)


@pytest.mark.parametrize("temperature", [0, 1])
def test_replies_that_part_and_end_each_keep_their_own_past(tiny, monkeypatch, temperature):
    model, _ = load_policy(tiny)
    prompts, endings = [[5], [7, 6, 9], list(range(10, 40))] * 4, range(0, 900, 9)
    seen, draw = [], decoding._draw
    monkeypatch.setattr(
        decoding, "_draw", lambda logits, *rest: seen.append(logits) or draw(logits, *rest)
    )
    replies = decode(model, prompts, max_tokens=12, endings=endings, temperature=temperature)
    assert len(set(map(len, replies))) > 1
    for prompt, reply in zip(prompts, replies, strict=True):
        assert not set(reply[:-1]) & set(endings) and (reply[-1] in endings or len(reply) == 12)
        alone = model(torch.tensor([prompt + reply])).logits[0, len(prompt) - 1 : -1]
        assert torch.cdist(alone, torch.stack(seen), p=torch.inf).min(1).values.max() < 1e-4
        assert temperature or alone.argmax(-1).tolist() == reply


def test_a_tool_calling_model_trains_on_whole_episodes(tiny, tiny_model, server_url):
    changes = {"base_model": tiny_model(as_tool_calls=True), "tool_calls": True}
    changes |= {"env_url": server_url, "prompts_per_step": 1, "max_rollout_tokens": 24}
    settings = tiny.model_copy(update=changes)
    grpo.train_grpo(settings)
    assert any(step["tools/call_frequency"] > 0 for step in log(settings))
    assert any(step["signals/false_positive"] < 0 for step in log(settings))
    assert all(step["share/cut_off"] > 0 for step in log(settings))
    assert weights(settings.grpo_dir).abs().max() > 0


def test_trl_plays_the_oracle_to_the_end_within_the_sized_budget(tiny, tiny_model):
    """Only the model's sampling is scripted. TRL parses, calls the tools and counts tokens."""
    tasks = ("multi_service_cascade_fix", "validate_nested_objects")
    changes = {"base_model": tiny_model(as_tool_calls=True), "tool_calls": True}
    changes |= {"train_tasks": tasks, "train_difficulty": 3, "num_generations": 2}
    settings = tiny.model_copy(update=changes)
    with grpo.grpo_trainer(settings) as trainer:
        tokenizer = trainer.processing_class

        def oracle_turn(prompt_ids, *_, **__):
            replies = []
            for ids in prompt_ids:
                text = tokenizer.decode(ids)
                (seen,) = {
                    json.dumps({**each._rollout.observation, "episode_id": ""})
                    for each in trainer.environments
                    if tools.briefing(each._rollout.seen[0]) in text
                }
                reply = "Finished."
                if not json.loads(seen)["done"]:
                    name, arguments = tools.as_call(oracle(json.loads(seen)))
                    call = json.dumps({"name": name, "arguments": arguments})
                    reply = f"<tool_call>\n{call}\n</tool_call>"
                replies.append(tokenizer.encode(reply + tokenizer.eos_token))
            return replies, None, None

        trainer._generate_single_turn = oracle_turn
        rows = list(trainer.train_dataset)
        batch = [next(row for row in rows if row["task_name"] == task) for task in tasks]
        trainer.model.train()
        trainer._generate_and_score_completions([row for row in batch for _ in range(2)])
        logged = trainer._metrics["train"]
    assert logged["share/cut_off"] == [0]
    assert 384 < logged["completions/max_length"][0] < trainer.max_completion_length
    assert all(each._rollout.observation["perfect"] for each in trainer.environments)


def test_transformers_reads_each_method_as_the_tool_that_mcp_lists():
    for task in catalogue.tasks().values():
        for mode in task.modes:
            environment = tools_class(task.name, mode)()
            for tool in tools.tools_of(task.in_mode(mode)):
                read = get_json_schema(getattr(environment, tool.name))["function"]["parameters"]
                listed = tool.input_schema
                assert set(read.get("required", ())) == set(listed["required"])
                assert {key: field.get("type") for key, field in read["properties"].items()} == {
                    key: field.get("type") for key, field in listed["properties"].items()
                }
                assert get_json_schema(getattr(ContractTools(), tool.name))


def test_the_gpu_preset_steps_in_four_bits_on_a_tiny_model(tiny, monkeypatch):
    pytest.importorskip("bitsandbytes", reason="needs the `gpu` extra")
    variables = {"BASE_MODEL": tiny.base_model, "OUTPUT_DIR": str(tiny.output_dir)}
    variables |= {"MAX_STEPS": "2", "MAX_COMPLETION_TOKENS": "8", "TRAIN_DIFFICULTY": "1"}
    variables |= {"TRAIN_TASKS": "trace_downstream_blast_radius", "NUM_GENERATIONS": "48"}
    for name, value in (variables | {"DTYPE": "float32"}).items():
        monkeypatch.setenv(name, value)
    settings = read_settings("gpu")
    grpo.train_grpo(settings)
    assert weights(settings.grpo_dir).abs().max() > 0


def test_weights_and_biases_is_on_only_with_a_key(tiny, monkeypatch):
    for key, expected in (("", "none"), ("key", "wandb")):
        monkeypatch.setenv("WANDB_API_KEY", key)
        assert trainer_arguments(tiny, tiny.grpo_dir)["report_to"] == expected


def test_a_collapse_to_done_is_reported(tiny, monkeypatch, caplog):
    done = [{"role": "assistant", "content": '{"field_path": "DONE"}'}]

    def gives_up(session, ends, real=grpo.guided_reward):
        return lambda completions, completion_ids, **rest: real(session, ends)(
            [done] * len(completions), [ends] * len(completions), **rest
        )

    monkeypatch.setattr(grpo, "guided_reward", gives_up)
    settings = tiny.model_copy(update={"max_steps": 10, "prompts_per_step": 1, "save_steps": 10})
    grpo.train_grpo(settings)
    assert "of recent replies gave up" in caplog.text
    assert {step["share/no_variance"] for step in log(settings)} == {1}
    assert weights(settings.grpo_dir).abs().max() == 0
