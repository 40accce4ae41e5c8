"""What the two families of generated contract tasks have in common."""

from collections.abc import Callable
from typing import TypeVar

from ..core.options import ResetOptions
from ..domains.attempts import first_fit, require
from ..domains.business import draw_material
from ..domains.templates import Material
from ..randomness import RandomSource
from .outline import estimate_tokens

T = TypeVar("T")

CONTRACT_GROUP = "contract"


def generate(
    options: ResetOptions, document: Material | None, draw: Callable[[Material, RandomSource], T]
) -> T:
    """Draw from the user's document or from one of the split's domains, until a draw is fit."""
    rng = options.random()
    material = document or draw_material("eval" if options.split == "eval" else "train", rng)
    return first_fit(lambda: draw(material, rng))


def require_brief(outline: str, prompt_tokens: int) -> None:
    """The rest of a prompt's tokens is for its closing lines, and for less thrifty tokenisers."""
    require(estimate_tokens(outline) <= prompt_tokens * 7 // 10, "its fields take too many words")
