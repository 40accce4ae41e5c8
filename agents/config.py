"""Settings from environment variables and `.env`."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, TypeVar

from dotenv import load_dotenv
from dotenv.parser import parse_stream
from pydantic import BaseModel, BeforeValidator, ValidationError

from ..server.catalogue import CONTRACT_TASKS, DEBUGGING_TASKS, TASKS
from .errors import RunError

Model = TypeVar("Model", bound=BaseModel)

_TASK_GROUPS = {"contract": CONTRACT_TASKS, "debugging": DEBUGGING_TASKS, "all": tuple(TASKS)}


def task_names(text: str) -> tuple[str, ...]:
    """The tasks that a comma-separated list of tasks and groups names, each once."""
    names: list[str] = []
    for name in map(str.strip, text.strip(", ").split(",")):
        if name not in TASKS and name not in _TASK_GROUPS:
            choices = ", ".join([*TASKS, *_TASK_GROUPS])
            raise ValueError(f"Unknown task {name!r}. Valid choices: {choices}.")
        names += _TASK_GROUPS.get(name, (name,))
    return tuple(dict.fromkeys(names))


TaskNames = Annotated[
    tuple[str, ...], BeforeValidator(lambda v: task_names(v) if isinstance(v, str) else v)
]


def load_env_file(path: Path = Path(".env")) -> None:
    """Add the file's variables to those that are set already.

    A line that cannot be read stops the run: skipping it might send a token to the wrong endpoint.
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
            blank = binding.original.string.removesuffix(binding.original.string.lstrip())
            line = binding.original.line + blank.count("\n")
            raise RunError(f"{path}, line {line}: expected NAME=value, in UTF-8.")
    load_dotenv(stream=io.StringIO(text))


def read_variables(defaults: Model, variables: Mapping[str, str]) -> Model:
    """Override each field by the variable of its name in capitals. An empty one is not set."""
    model = type(defaults)
    given = {name: variables.get(name.upper(), "").strip() for name in model.model_fields}
    try:
        return model.model_validate({**dict(defaults), **{k: v for k, v in given.items() if v}})
    except ValidationError as error:
        fault = error.errors()[0]
        where = "".join(f"{str(name).upper()}: " for name in fault["loc"][:1])
        raise RunError(where + fault["msg"].removeprefix("Value error, ")) from None
