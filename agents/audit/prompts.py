"""How long a task's prompts are, and how much its contracts vary."""

import hashlib
import json
from collections.abc import Callable
from functools import cache

from ...contracts.model import Json
from ...server import catalogue
from ...server.families.outline import estimate_tokens
from ..oracle import Observation
from ..prompt import render_prompt

_PROSE = ("description", "title", "version", "example", "examples", "default")


def prompt_tokens(observation: Observation, count: Callable[[str], int]) -> tuple[int, int]:
    """The whole prompt's tokens, and those of the prompt without its instructions."""
    tokens = [count(message["content"]) for message in render_prompt(observation)]
    return sum(tokens), tokens[-1]


def contract_digest(observation: Observation) -> str:
    """Equal for two scenarios whose documents differ only in prose, examples and order of keys."""
    rules = catalogue.rules_of(observation)
    bare = _without_prose((rules.contract or rules.render)(observation))
    return hashlib.sha256(json.dumps(bare, sort_keys=True).encode()).hexdigest()


def _without_prose(value: Json, *, names: bool = False) -> Json:
    if isinstance(value, list):
        return sorted((_without_prose(item) for item in value), key=repr)
    if not isinstance(value, dict):
        return value
    return {
        key: _without_prose(item, names=key == "properties" and not names)
        for key, item in value.items()
        if names or key not in _PROSE
    }


@cache
def token_counter(name: str | None) -> Callable[[str], int]:
    if name is None:
        return estimate_tokens
    try:
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_pretrained(name)
    except Exception as error:  # the library raises no narrower type
        raise ValueError(f"The tokenizer {name} cannot be loaded: {error}") from None
    return lambda text: len(tokenizer.encode(text))
