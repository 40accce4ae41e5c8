"""The scores file."""

import json
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel

from ...server import catalogue
from ...server.core.options import SCENARIO_VERSION
from ..errors import RunError
from ..policies.players import Usage
from .details import Detail, by_task
from .files import replace_keeping_copy
from .summary import BaselineSummary, Summary, summaries

BENCHMARK = "api_contract_validator"


class Scores(BaseModel, frozen=True):
    """What format 1 called `score` is `progress` here, and a file of that format has no score."""

    format_version: Literal[1, 2] = 2
    scenario_version: int
    model: str
    endpoint: str | None = None
    benchmark: str = BENCHMARK
    date: str
    settings: dict[str, Any]
    usage: Usage = Usage()
    scores: dict[str, float]
    summary: dict[str, Summary]
    baselines: dict[str, BaselineSummary] = {}
    details: list[Detail]

    @classmethod
    def of(
        cls,
        model: str,
        settings: Mapping[str, Any],
        details: Sequence[Detail],
        *,
        endpoint: str | None = None,
        baselines: Mapping[str, BaselineSummary] | None = None,
    ) -> Self:
        summary = summaries(details)
        return cls(
            scenario_version=SCENARIO_VERSION,
            model=model,
            endpoint=endpoint,
            date=datetime.now(UTC).isoformat(timespec="seconds"),
            settings=dict(settings),
            usage=sum((detail.usage for detail in details), Usage()),
            scores={
                task: round(score.mean, 4)
                for task in by_task(details)
                if (score := summary[task].score)
            },
            summary=summary,
            baselines=dict(baselines or {}),
            details=list(details),
        )

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            fields = json.loads(path.read_text(encoding="utf-8-sig"))
            if fields["format_version"] == 1:
                details = [_format_1_detail(detail) for detail in fields["details"]]
                fields |= {"details": details, "scores": {}, "summary": summaries(details)}
            return cls.model_validate(fields)
        except KeyError as error:
            raise RunError(f"{path} is not a scores file: {error} is missing or unknown.") from None
        except (OSError, ValueError, TypeError, RecursionError) as error:
            raise RunError(f"{path} is not a scores file that can be read: {error}") from error

    def write(self, path: Path) -> Path | None:
        """Gives the path at which the file's earlier content is kept, if it had any.

        Each summary and each episode takes one line, so that `diff` can compare two files.
        """
        if self.format_version == 1:
            raise ValueError("Scores that were read from a format-1 file cannot be written.")
        fields = self.model_dump(mode="json", by_alias=True)
        lines = [f"  {_json(key)}: {_one_member_a_line(value)}" for key, value in fields.items()]
        return replace_keeping_copy(path, "{\n" + ",\n".join(lines) + "\n}\n")


def _format_1_detail(fields: Mapping[str, Any]) -> Detail:
    """Its `success` is dropped too, because that was judged by the old measure."""
    family = catalogue.family_of(fields["task"])
    renamed = {"progress": fields["score"], "score": None, "success": None}
    return Detail(**{**fields, **renamed}, family=family.name, generated=family.generated)


def _one_member_a_line(value: object) -> str:
    if isinstance(value, dict) and value:
        members, brackets = [f"{_json(key)}: {_json(one)}" for key, one in value.items()], "{}"
    elif isinstance(value, list) and value:
        members, brackets = [_json(one) for one in value], "[]"
    else:
        return _json(value)
    return f"{brackets[0]}\n    " + ",\n    ".join(members) + f"\n  {brackets[1]}"


def _json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))
