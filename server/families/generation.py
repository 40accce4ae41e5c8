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

# Of single-turn episodes. More would make the empty answer a safe place for a learner to settle.
FAULTLESS_SHARE = 1 / 20


def generate(
    options: ResetOptions, document: Material | None, draw: Callable[[Material, RandomSource], T]
) -> T:
    """Draw from the user's document or from one of the split's domains, until a draw is fit."""
    rng = options.random()
    material = document or draw_material("eval" if options.split == "eval" else "train", rng)
    return first_fit(lambda: draw(material, rng))


def draw_fault_count(options: ResetOptions, most: int, *, may_be_zero: bool = True) -> int:
    """How many faults, or affected consumers, a single-turn scenario has.

    It has a random source of its own. So a draw that is thrown away does not change it, and
    nothing else that is drawn depends on it.
    """
    rng = RandomSource(f"fault count {options.random().random()}")
    faultless = rng.random() < FAULTLESS_SHARE
    return 0 if faultless and may_be_zero else rng.randint(1, most)


def require_brief(outline: str, prompt_tokens: int) -> None:
    """The rest of a prompt's tokens is for its closing lines, and for less thrifty tokenisers."""
    require(estimate_tokens(outline) <= prompt_tokens * 7 // 10, "its fields take too many words")
