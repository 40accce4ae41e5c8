"""What changed between two versions of an API, and whether it breaks consumers.

Finding a difference (`operations`, `nodes`) is separate from judging it (`table`) and from
proving it (`witness`).
"""

from .changes import Change, Verdict
from .operations import compare
from .table import RULES, Rule

__all__ = ["RULES", "Change", "Rule", "Verdict", "compare"]
