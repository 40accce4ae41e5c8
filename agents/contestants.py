"""From the command's options and variables to whoever plays."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel, Field, PositiveInt

from ..contracts.model import Json
from .baselines import policy_player
from .errors import ModelError
from .players import ModelPlayer, Player

DEFAULT_URL = "https://router.huggingface.co/v1"


class Variables(BaseModel, frozen=True):
    """Each is read from the environment variable of its name in capitals."""

    api_base_url: str = Field(default=DEFAULT_URL, pattern=r"^https?://[!-~]+$")
    model_name: str = "Qwen/Qwen2.5-72B-Instruct"
    hf_token: str | None = None
    api_key: str | None = None
    openai_api_key: str | None = None
    env_base_url: str | None = None
    local_image_name: str | None = None
    temperature: float = Field(default=0.2, ge=0, le=2)
    max_tokens: PositiveInt = 1024
    success_score_threshold: float = Field(default=0.3, ge=0, le=1)
    scores_out_path: Path = Path("baseline_scores.json")
    dtype: str = Field(default="auto", pattern="^(auto|float32|bfloat16|float16)$")
    load_in_4bit: bool = False


@dataclass(frozen=True, slots=True)
class Contestant:
    name: str
    player: Player
    # Whatever bears on its actions. A run is resumed only under the same.
    settings: Mapping[str, Json] = field(default_factory=dict)
    batches: bool = False  # concurrent episodes share one call, instead of having a thread each


def python_policy(name: str, seeds: int) -> Contestant:
    return Contestant(name, policy_player(name, seeds))


def endpoint_model(variables: Variables, *, instructions: bool) -> Contestant:
    token = variables.hf_token or variables.api_key or variables.openai_api_key
    if not token and variables.api_base_url.rstrip("/") == DEFAULT_URL:
        raise ModelError(
            f"{DEFAULT_URL} needs a token. Set HF_TOKEN in the environment or in .env, or point "
            "API_BASE_URL at another endpoint. `--policy oracle` needs no model."
        )
    if token and not (token.isascii() and token.isprintable()):
        raise ModelError("The token holds a character that is not plain ASCII, such as a quote.")
    from .endpoint import Endpoint

    sampling = _sampling(variables)
    model = Endpoint(variables.api_base_url, variables.model_name, token, **sampling)
    settings = {**sampling, "instructions": instructions}
    return Contestant(variables.model_name, ModelPlayer(model, instructions), settings)


def local_model(
    variables: Variables, name: str | None, adapter: str | None, *, instructions: bool
) -> Contestant:
    """An adapter knows its base model, so either of the two is enough."""
    try:
        from .local_model import LocalModel, base_model_of, choose_dtype
    except ModuleNotFoundError as error:
        raise ModelError(
            f"A local model needs {error.name}. Install the `training` extra: see docs/training.md."
        ) from None
    name = name or base_model_of(str(adapter))
    sampling = _sampling(variables)
    model = LocalModel(name, adapter, variables.dtype, variables.load_in_4bit, **sampling)
    settings = {
        **sampling,
        "instructions": instructions,
        "dtype": str(choose_dtype(variables.dtype)).removeprefix("torch."),
        "load_in_4bit": variables.load_in_4bit,
        "adapter_sha256": adapter and _digest(Path(adapter) / "adapter_model.safetensors"),
    }
    label = f"{name}+{adapter}" if adapter else name
    return Contestant(label, ModelPlayer(model, instructions), settings, batches=True)


def _sampling(variables: Variables) -> dict[str, Json]:
    return {"temperature": variables.temperature, "max_tokens": variables.max_tokens}


def _digest(weights: Path) -> str | None:
    return hashlib.sha256(weights.read_bytes()).hexdigest() if weights.is_file() else None
