"""What changed between two versions of an API, and whether it breaks consumers.

Finding a difference (`operations`, `nodes`) is separate from judging it (`table`) and from
proving it (`witness`). `find_edits` lists each edit once, with all that it reaches, which is what
a person reads. `compare` lists a change at each operation and field path, which is what a patch
or an answer key needs.
"""

from .changes import Change, Comparison, Edit, Place, Reach, Verdict
from .edits import find_edits
from .operations import compare
from .table import RULES, Rule

__all__ = [
    "RULES",
    "Change",
    "Comparison",
    "Edit",
    "Place",
    "Reach",
    "Rule",
    "Verdict",
    "compare",
    "find_edits",
]
