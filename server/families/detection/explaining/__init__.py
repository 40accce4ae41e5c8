"""Each candidate's verdict, which is the answer key's, and the comparison behind it."""

from .differences import explain_differences
from .fields import explain_fields
from .rules import explain_rules

__all__ = ["explain_differences", "explain_fields", "explain_rules"]
