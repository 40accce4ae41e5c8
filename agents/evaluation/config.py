"""Settings from environment variables and `.env`."""

import io
import os
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from dotenv import load_dotenv
from dotenv.parser import parse_stream
from pydantic import BeforeValidator, Field, PositiveInt, ValidationError
from pydantic_settings import (
    BaseSettings,
    EnvSettingsSource,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
)

from ...server import catalogue
from ..errors import RunError

DEFAULT_URL = "https://router.huggingface.co/v1"


class EnvironmentSettings(BaseSettings):
    """Each field is set by the variable of its name in capitals. A blank variable is not set."""

    model_config = SettingsConfigDict(frozen=True, enable_decoding=False)

    @classmethod
    def read(cls, **defaults: Any) -> Self:
        """Variables win over `defaults`. A bad value is a `RunError` that names its variable."""
        try:
            return cls(**defaults)
        except ValidationError as error:
            fault = error.errors()[0]
            where = "".join(f"{str(name).upper()}: " for name in fault["loc"][:1])
            raise RunError(where + fault["msg"].removeprefix("Value error, ")) from None

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        # Left alone, the library would keep stray spaces, and would take a shell script's own
        # lower-case `api_key` for ours.
        source = EnvSettingsSource(settings_cls)
        source.env_vars = {
            name.lower(): value.strip()
            for name, value in os.environ.items()
            if name.isupper() and value.strip()
        }
        return source, init_settings


class Variables(EnvironmentSettings):
    """The variables of `inference.py`."""

    api_base_url: str = Field(default=DEFAULT_URL, pattern=r"^https?://[!-~]+$", repr=False)
    model_name: str = "Qwen/Qwen2.5-72B-Instruct"
    hf_token: str | None = Field(default=None, repr=False)
    api_key: str | None = Field(default=None, repr=False)
    openai_api_key: str | None = Field(default=None, repr=False)
    env_base_url: str | None = None
    local_image_name: str | None = None
    temperature: float = Field(default=0.2, ge=0, le=2)
    max_tokens: PositiveInt = 1024
    success_score_threshold: float = Field(default=0.3, ge=0, le=1)
    scores_out_path: Path = Path("baseline_scores.json")
    dtype: Literal["auto", "float32", "bfloat16", "float16"] = "auto"
    load_in_4bit: bool = False


def task_names(text: str) -> tuple[str, ...]:
    """The tasks that a comma-separated list of tasks and groups names, each once."""
    choices = {**catalogue.groups(), **{name: (name,) for name in catalogue.tasks()}}
    names: list[str] = []
    for name in map(str.strip, text.strip(", ").split(",")):
        if name not in choices:
            valid = ", ".join(dict.fromkeys([*catalogue.tasks(), *catalogue.groups()]))
            raise ValueError(f"Unknown task {name!r}. Valid choices: {valid}.")
        names += choices[name]
    return tuple(dict.fromkeys(names))


TaskNames = Annotated[
    tuple[str, ...], BeforeValidator(lambda v: task_names(v) if isinstance(v, str) else v)
]


def load_env_file(path: Path = Path(".env")) -> None:
    """Add the file's variables to those that are set already, for the Hub's client to see too.

    A line that cannot be read stops the run: skipping it might send a key to the wrong endpoint.
    """
    if not path.is_file():  # it may be a virtual environment's folder
        return
    try:
        text = path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise RunError(f"{path} cannot be read as UTF-8 text: {error}") from None
    for binding in parse_stream(io.StringIO(text)):
        is_set = binding.key and binding.value is not None and "\0" not in binding.original.string
        if binding.error or (binding.key and not is_set):
            # The parser counts the blank lines before a binding as part of it.
            blank = binding.original.string.removesuffix(binding.original.string.lstrip())
            line = binding.original.line + blank.count("\n")
            raise RunError(f"{path}, line {line}: expected NAME=value, in UTF-8.")
    load_dotenv(stream=io.StringIO(text))
