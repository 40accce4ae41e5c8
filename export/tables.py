"""Write rows to one file. The file appears whole, or the earlier one stays."""

import contextlib
import json
import secrets
from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from itertools import chain, islice
from pathlib import Path

from .rows import Row
from .selection import ExportError

# Of a Parquet file. One group is all that is held in memory.
_ROWS_PER_GROUP = 256


def write_jsonl(rows: Iterable[Row], path: Path) -> None:
    with _draft_of(path) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(f"{json.dumps(row)}\n" for row in rows)


def write_parquet(rows: Iterable[Row], path: Path) -> None:
    if find_spec("pyarrow") is None:
        raise ExportError("Parquet needs pyarrow. Install the `parquet` extra, or write jsonl.")
    import pyarrow
    from pyarrow.parquet import ParquetWriter

    left = iter(rows)
    groups = map(pyarrow.Table.from_pylist, iter(lambda: list(islice(left, _ROWS_PER_GROUP)), []))
    with _draft_of(path) as draft:
        first = next(groups)
        with ParquetWriter(draft, first.schema, compression="zstd") as writer:
            for group in chain([first], groups):
                writer.write_table(group)


@contextlib.contextmanager
def _draft_of(path: Path) -> Iterator[Path]:
    real = path.resolve()
    if real.exists() and not real.is_file():
        raise ExportError(f"{path} is not a file, so it cannot be replaced by one.")
    real.parent.mkdir(parents=True, exist_ok=True)
    draft = real.with_name(f".export-{secrets.token_hex(4)}")
    try:
        yield draft
        draft.replace(real)
    finally:
        draft.unlink(missing_ok=True)
