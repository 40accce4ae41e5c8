"""Build the agent that is scored: a policy, a model behind an endpoint, or a local model."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import httpx

from ...contracts.model import Json
from ..errors import ModelError
from ..policies.credentials import access_to
from ..policies.players import CutOffRule, ModelPlayer, Player
from ..prompt import PromptForm
from .baselines import policy_player
from .config import DEFAULT_URL, Variables


@dataclass(frozen=True, slots=True)
class Agent:
    name: str
    player: Player
    # Every setting that can change its actions. `--resume` compares them with the saved ones.
    settings: Mapping[str, Json] = field(default_factory=dict)
    endpoint: str | None = None  # without credentials
    batches: bool = False  # concurrent episodes share one call, instead of having a thread each


def policy_agent(name: str, seeds: int) -> Agent:
    return Agent(name, policy_player(name, seeds))


def endpoint_agent(
    variables: Variables, *, instructions: bool, cut_off: CutOffRule, form: PromptForm
) -> Agent:
    access = access_to(
        variables.api_base_url,
        api_key=variables.api_key,
        hf_token=variables.hf_token,
        openai_api_key=variables.openai_api_key,
    )
    if access.key is None and access.url.host == httpx.URL(DEFAULT_URL).host:
        raise ModelError(
            f"{DEFAULT_URL} needs a Hugging Face token, and is reached over https. Set HF_TOKEN "
            "in the environment or in .env, or point API_BASE_URL at another endpoint. "
            "`--policy oracle` needs no model."
        )
    from ..policies.endpoint import Endpoint

    model = Endpoint(access, variables.model_name, temperature=variables.temperature)
    player = ModelPlayer(model, variables.max_tokens, instructions, cut_off, form)
    return Agent(variables.model_name, player, _settings(player, variables), access.public_url)


def local_agent(
    variables: Variables,
    name: str | None,
    adapter: str | None,
    *,
    instructions: bool,
    cut_off: CutOffRule,
    form: PromptForm,
) -> Agent:
    """An adapter names its base model, so either `name` or `adapter` is enough."""
    if form == "tools":
        raise ModelError(
            "`--prompt tools` needs an endpoint, which reads the model's tool calls. Serve the "
            "model and set API_BASE_URL, or use `--prompt conversation`."
        )
    try:
        from ..policies.local_model import LocalModel, base_model_of, choose_dtype
    except ModuleNotFoundError as error:
        raise ModelError(
            f"A local model needs {error.name}. Install the `training` extra: see docs/training.md."
        ) from None
    name = name or base_model_of(str(adapter))
    model = LocalModel(
        name, adapter, variables.dtype, variables.load_in_4bit, temperature=variables.temperature
    )
    player = ModelPlayer(model, variables.max_tokens, instructions, cut_off, form)
    settings = {
        **_settings(player, variables),
        "dtype": str(choose_dtype(variables.dtype)).removeprefix("torch."),
        "load_in_4bit": variables.load_in_4bit,
        "adapter_sha256": adapter and _digest(Path(adapter) / "adapter_model.safetensors"),
    }
    return Agent(f"{name}+{adapter}" if adapter else name, player, settings, batches=True)


def _settings(player: ModelPlayer, variables: Variables) -> dict[str, Json]:
    return {
        "temperature": variables.temperature,
        "max_tokens": player.max_tokens,
        "cut_off": player.cut_off,
        "instructions": player.instructions,
        "prompt": player.form,
    }


def _digest(weights: Path) -> str | None:
    return hashlib.sha256(weights.read_bytes()).hexdigest() if weights.is_file() else None
