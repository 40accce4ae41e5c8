"""A document as the text of a JSON or YAML file."""

import json
import re
from pathlib import Path

import yaml

from .nodes import Node


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True

    def analyze_scalar(self, scalar: str) -> yaml.emitter.ScalarAnalysis:
        # Only YAML 1.1 breaks lines at these, so they are written as escapes, which both read.
        analysis = super().analyze_scalar(scalar)
        if re.search("[\x85\u2028\u2029]", scalar):
            analysis.allow_single_quoted = False
        return analysis


# PyYAML quotes the text that YAML 1.1 takes for a number. YAML 1.2 also takes 1e3, 09 and 0o7.
_Dumper.add_implicit_resolver(
    "tag:yaml.org,2002:float",
    re.compile(r"(?:[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?|0o[0-7]+)$"),
    list("-+.0123456789"),
)


def text_for(path: Path, document: Node) -> str:
    """JSON if the file's name says so, and otherwise YAML."""
    if path.suffix.lower() == ".json":
        return json.dumps(document, indent=2, ensure_ascii=False) + "\n"
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)
