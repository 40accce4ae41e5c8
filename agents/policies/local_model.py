"""A Transformers model or a LoRA adapter in this process. Needs the `training` extra."""

from collections.abc import Sequence
from typing import Any

import torch
from peft import PeftConfig, PeftModel
from transformers import AutoModelForCausalLM, AutoTokenizer, BitsAndBytesConfig

from ..errors import ModelError
from ..prompt import Prompt
from .attention import is_plain
from .decoding import decode
from .players import Completion, Ending, Usage

_LOAD_ERRORS = (OSError, ValueError, RuntimeError, ImportError)


class LocalModel:
    """Generates for a whole batch at once; greedily at temperature 0."""

    def __init__(
        self,
        name: str,
        adapter: str | None,
        dtype: str,
        in_4bit: bool,
        *,
        temperature: float,
    ) -> None:
        self._tokenizer = load_tokenizer(name)
        self._model = load_model(name, dtype, in_4bit=in_4bit)
        if adapter is not None:
            self._model = _with_adapter(self._model, adapter)
        self._end_tokens = end_tokens(self._model, self._tokenizer)
        self._is_greedy = not temperature
        sampling = {"do_sample": True, "temperature": temperature, "top_k": 0, "top_p": 1.0}
        self._generation = {
            "eos_token_id": self._end_tokens,
            "pad_token_id": self._tokenizer.pad_token_id,
            # Some models default to a penalty, which would discourage copying a field's name.
            "repetition_penalty": 1.0,
            **(sampling if temperature else {"do_sample": False}),
        }

    def complete(self, prompts: Sequence[Prompt], max_tokens: int) -> list[Completion]:
        if self._is_greedy and self._model.device.type == "cpu" and is_plain(self._model):
            return self._complete_on_cpu(prompts, max_tokens)
        batch = self._tokenizer.apply_chat_template(
            [prompt.messages for prompt in prompts],
            add_generation_prompt=True,
            padding=True,
            return_tensors="pt",
        ).to(self._model.device)
        with torch.inference_mode():
            output = self._model.generate(**batch, **self._generation, max_new_tokens=max_tokens)
        replies = output[:, batch["input_ids"].shape[1] :].tolist()
        prompt_lengths = batch["attention_mask"].sum(dim=1).tolist()
        return list(map(self._completion, replies, prompt_lengths))

    def _complete_on_cpu(self, prompts: Sequence[Prompt], max_tokens: int) -> list[Completion]:
        ids = self._tokenizer.apply_chat_template(
            [prompt.messages for prompt in prompts], add_generation_prompt=True, return_dict=False
        )
        replies = decode(
            self._model, ids, max_tokens=max_tokens, endings=self._end_tokens, temperature=0
        )
        return list(map(self._completion, replies, map(len, ids)))

    def _completion(self, tokens: list[int], prompt_length: int) -> Completion:
        """Whatever follows the first end token is padding."""
        end = next((n for n, token in enumerate(tokens, 1) if token in self._end_tokens), None)
        reply = tokens[:end]
        return Completion(
            self._tokenizer.decode(reply, skip_special_tokens=True),
            Ending.FINISHED if end else Ending.CUT_OFF,
            Usage(requests=1, prompt_tokens=prompt_length, completion_tokens=len(reply)),
        )


def end_tokens(model: Any, tokenizer: Any) -> list[int]:
    """The tokens that end a reply. Training teaches the tokenizer's, which a model may omit."""
    listed = model.generation_config.eos_token_id
    tokens = [*(listed if isinstance(listed, list) else [listed]), tokenizer.eos_token_id]
    return [token for token in tokens if token is not None]


def _with_adapter(model: Any, adapter: str) -> Any:
    """The adapter is not merged into the model: in 16 bits that would round small updates away."""
    try:
        return PeftModel.from_pretrained(model, adapter, autocast_adapter_dtype=False)
    except _LOAD_ERRORS as error:
        raise ModelError(f"{adapter} could not be loaded as a LoRA adapter: {error}") from error


def base_model_of(adapter: str) -> str:
    try:
        return str(PeftConfig.from_pretrained(adapter).base_model_name_or_path)
    except _LOAD_ERRORS as error:
        raise ModelError(f"{adapter} is not a LoRA adapter: {error}") from error


def choose_dtype(name: str) -> torch.dtype:
    """`auto` is bfloat16 only where the hardware has it: emulated, it is many times slower."""
    if name != "auto":
        dtype: torch.dtype = getattr(torch, name)
        return dtype
    if torch.cuda.is_available():
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if native else torch.float16
    return torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32


def load_tokenizer(name: str) -> Any:
    try:
        tokenizer: Any = AutoTokenizer.from_pretrained(name, padding_side="left")
    except _LOAD_ERRORS as error:
        raise ModelError(f"{name} could not be loaded: {error}") from error
    if tokenizer.chat_template is None:
        raise ModelError(f"{name} has no chat template. Use an instruction-tuned model.")
    if tokenizer.pad_token is None:
        tokenizer.pad_token = tokenizer.eos_token
    return tokenizer


def load_model(name: str, dtype: str, *, in_4bit: bool = False) -> Any:
    options: dict[str, Any] = {"dtype": choose_dtype(dtype)}
    if torch.accelerator.is_available():
        options["device_map"] = "auto"
    try:
        if in_4bit:
            options["quantization_config"] = BitsAndBytesConfig(
                load_in_4bit=True,
                bnb_4bit_quant_type="nf4",
                bnb_4bit_use_double_quant=True,
                bnb_4bit_compute_dtype=options["dtype"],
            )
        model: Any = AutoModelForCausalLM.from_pretrained(name, **options)
    except _LOAD_ERRORS as error:
        raise ModelError(f"{name} could not be loaded: {error}") from error
    # Given a slice of the hidden states, PyTorch on a CPU copies the output layer's weights once
    # for each row of the batch, which takes about as long as all the other layers.
    model.get_output_embeddings().register_forward_pre_hook(
        lambda _, inputs: inputs[0].clone(memory_format=torch.contiguous_format)
    )
    return model
