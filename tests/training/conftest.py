"""The real server on loopback, and a tiny model that needs no download."""

import contextlib
import json
import os
import socket
import subprocess
import sys
import time

import httpx
import pytest

from api_contract_validator.actions import VIOLATION_TYPES
from api_contract_validator.agents.oracle import oracle
from api_contract_validator.server import catalogue
from api_contract_validator.training.curriculum import Curriculum
from api_contract_validator.training.settings import Settings
from api_contract_validator.training.states import warm_examples


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture(scope="session")
def server_url(tmp_path_factory):
    port, folder = free_port(), tmp_path_factory.mktemp("server")
    variables = {"HOST": "127.0.0.1", "PORT": str(port), "GRADIO_ANALYTICS_ENABLED": "False"}
    command = [sys.executable, "-m", "api_contract_validator.server.app"]
    url = f"http://127.0.0.1:{port}"
    with subprocess.Popen(
        command, cwd=folder, env=os.environ | variables, stdout=subprocess.DEVNULL
    ) as process:
        try:
            for _ in range(1200):
                assert process.poll() is None, "the server did not start"
                with contextlib.suppress(httpx.TransportError):
                    httpx.get(f"{url}/health")
                    break
                time.sleep(0.1)
            yield url
        finally:
            process.terminate()


@pytest.fixture
def dead_url():
    """A port that is ours, and on which nothing listens."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{holder.getsockname()[1]}"


def first_answers():
    """To the first problems of a single-turn run on tracing."""
    curriculum = Curriculum(["trace_downstream_blast_radius"])
    episodes = [catalogue.start({**curriculum.next(), "mode": "single_turn"}) for _ in range(8)]
    return [oracle(episode.observation()) for episode in episodes]


def whole_replies(as_tool_calls):
    # A group varies only if a reply both holds an action and ends, so actions must be common.
    numbers = range(40 if as_tool_calls else 200)
    reports = [{"field_path": f"f{n}", "violation_type": VIOLATION_TYPES[n % 5]} for n in numbers]
    if not as_tool_calls:
        actions = [*reports, {"field_path": "DONE"}]
        # Many spellings of each answer, which the tokenizer takes for different tokens.
        answers = [
            json.dumps({**one, "reasoning": n}) for one in first_answers() for n in "abcdefgh"
        ]
        return [*map(json.dumps, actions), *answers]
    calls = [{"name": "report_violation", "arguments": report} for report in reports]
    return [f"<tool_call>\n{json.dumps(call)}\n</tool_call>" for call in calls]


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """Makes a random Qwen2. Some of its tokens are whole actions, so its rewards vary."""
    pytest.importorskip("trl", reason="needs the `training` extra")
    import tokenizers
    import transformers
    from trl.chat_template_utils import qwen2_5_chat_template

    def make(as_tool_calls=False):
        pieces = tokenizers.ByteLevelBPETokenizer()
        examples = warm_examples(Settings(instructions=True), 4)
        text = [message["content"] for example in examples for message in example["prompt"]]
        special = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
        pieces.train_from_iterator(text, 500, show_progress=False, special_tokens=special)
        pieces.add_tokens(whole_replies(as_tool_calls))
        tokenizer = transformers.PreTrainedTokenizerFast(
            tokenizer_object=tokenizers.Tokenizer.from_str(pieces.to_str()),
            eos_token="<|im_end|>",
            pad_token="<|endoftext|>",
            chat_template=qwen2_5_chat_template,
        )
        transformers.set_seed(0)
        config = transformers.Qwen2Config(
            vocab_size=len(tokenizer),
            hidden_size=64,
            intermediate_size=64,
            num_hidden_layers=2,
            num_attention_heads=2,
            num_key_value_heads=1,
            initializer_range=0.1,
            eos_token_id=tokenizer.eos_token_id,
            pad_token_id=tokenizer.pad_token_id,
        )
        folder = tmp_path_factory.mktemp("model")
        model = transformers.Qwen2ForCausalLM(config)
        if not as_tool_calls:
            # Every fourth plain token ends a reply, so some replies finish and some are cut off.
            model.generation_config.eos_token_id = [config.eos_token_id, *range(4, 500, 4)]
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        return str(folder)

    return make


@pytest.fixture
def tiny(tiny_model, tmp_path):
    """Settings for two quick steps."""
    return Settings(
        base_model=tiny_model(),
        output_dir=tmp_path / "run",
        dtype="float32",
        train_tasks=("find_type_mismatches", "trace_downstream_blast_radius"),
        train_mode="guided",
        warm_examples=0,
        max_steps=2,
        prompts_per_step=2,
        num_generations=6,
        learning_rate=0.01,
        max_completion_tokens=8,
        save_steps=1,
    )


@pytest.fixture
def tiny_single_turn(tiny):
    changes = {"train_mode": None, "train_tasks": ("trace_downstream_blast_radius",)}
    return tiny.model_copy(update={**changes, "num_generations": 48})
