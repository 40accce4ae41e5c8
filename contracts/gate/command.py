"""The commands that judge documents. Each imports what it needs, to keep start-up short."""

import os
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..errors import DocumentError, NoFix

if TYPE_CHECKING:
    from ..fixing.amendment import Amendment
    from ..reporting.report import Report

EXIT_BREAKS = 1
EXIT_UNUSABLE = 2


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    MARKDOWN = "markdown"
    GITHUB = "github"
    JUNIT = "junit"


class FailOn(StrEnum):
    BREAKING = "breaking"
    DEPENDS = "depends"
    CONSUMERS = "consumers"


# Documents are text, because `Path` would turn `main:./api.yaml` into another name.
_Base = Annotated[str, typer.Argument(help="The document as it was: a file, or REVISION:PATH.")]
_Revision = Annotated[str, typer.Argument(help="The document as it will be.")]
_Consumers = Annotated[
    list[str] | None,
    typer.Option(help="Pact files, declarations or folders of them.", metavar="PATH"),
]
# A shell expands `--consumers pacts/*.json` into one option and further arguments.
_More = Annotated[list[str] | None, typer.Argument(hidden=True, metavar="more consumers")]
_Format = Annotated[Format, typer.Option("--format", help="How to print.")]
_Write = Annotated[
    list[str] | None,
    typer.Option(help="Also write a format to a file.", metavar="FORMAT=FILE"),
]
_All = Annotated[bool, typer.Option("--all", help="List safe changes, and cut no list short.")]
_Accept = Annotated[
    str | None, typer.Option(help="A file of the findings that are accepted.", metavar="FILE")
]
_Today = Annotated[
    datetime | None,
    typer.Option(
        help="The day on which to judge dates; by default today, in UTC.", formats=["%Y-%m-%d"]
    ),
]


def check(
    base: _Base,
    revision: _Revision,
    more: _More = None,
    consumers: _Consumers = None,
    fail_on: Annotated[FailOn, typer.Option(help="What fails the check.")] = FailOn.BREAKING,
    accept: _Accept = None,
    allow_sunset: Annotated[
        bool, typer.Option("--allow-sunset", help="Let an operation go after its sunset date.")
    ] = False,
    today: _Today = None,
    output: _Format = Format.TEXT,
    write: _Write = None,
    everything: _All = False,
    amended: Annotated[
        Path | None,
        typer.Option(help="Write the revision here, amended so that it passes.", metavar="FILE"),
    ] = None,
    overlay: Annotated[
        Path | None,
        typer.Option(help="Write those amendments here, as an OpenAPI Overlay.", metavar="FILE"),
    ] = None,
) -> None:
    """List what changed between two Swagger or OpenAPI documents.

    Given consumers, also say who breaks, and which migration strategies keep them working.

    Exits with 0 if the change passes, 1 if it fails, and 2 if it could not be judged.
    """
    sources, files = _sources(consumers, more), _files(write)
    if fail_on is FailOn.CONSUMERS and not sources:
        raise typer.BadParameter("--fail-on consumers needs --consumers")
    with _exiting_on_errors():
        from ..check import amend
        from ..check import check as check_change

        policy: dict[str, Any] = {
            "fail_on": fail_on.value,
            "accept": accept,
            "allow_sunset": allow_sunset,
            "today": today.date() if today else None,
        }
        report = check_change(base, revision, sources, **policy)
        _refuse_overwriting(report, [amended, overlay, *(path for _, path in files)])
        _publish(report, output, files, everything)
        if amended or overlay:
            _write_fix(partial(amend, base, revision, sources, **policy), amended, overlay)
    raise typer.Exit(EXIT_BREAKS if report.breaks else 0)


def verify(
    document: Annotated[str, typer.Argument(help="The provider's document.")],
    more: _More = None,
    consumers: _Consumers = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Also fail what is at risk or unchecked.")
    ] = False,
    accept: _Accept = None,
    today: _Today = None,
    output: _Format = Format.TEXT,
    write: _Write = None,
    everything: _All = False,
) -> None:
    """Say whether consumers work against one document, to gate a consumer's own change.

    Exits with 0 if they pass, 1 if one fails, and 2 if they could not be judged.
    """
    sources, files = _sources(consumers, more), _files(write)
    if not sources:
        raise typer.BadParameter("name the consumers with --consumers")
    with _exiting_on_errors():
        from ..check import verify as verify_consumers

        day = today.date() if today else None
        report = verify_consumers(document, sources, strict=strict, accept=accept, today=day)
        _refuse_overwriting(report, [path for _, path in files])
        _publish(report, output, files, everything)
    raise typer.Exit(EXIT_BREAKS if report.breaks else 0)


def _sources(consumers: list[str] | None, more: list[str] | None) -> list[str]:
    if more and not consumers:
        raise typer.BadParameter("too many documents; any other file goes after --consumers")
    sources = [*(consumers or ()), *(more or ())]
    if "" in sources:  # an unset shell variable, which would mean the working directory
        raise typer.BadParameter("a path after --consumers is empty")
    return sources


def _files(write: list[str] | None) -> list[tuple[Format, Path]]:
    pairs = [value.partition("=")[::2] for value in write or ()]
    if not all(name in list(Format) and path for name, path in pairs):
        raise typer.BadParameter(f"--write takes FORMAT=FILE, with one of {', '.join(Format)}")
    return [(Format(name), Path(path)) for name, path in pairs]


@contextmanager
def _exiting_on_errors() -> Iterator[None]:
    """Python exits with 1 on an exception, which a pipeline would take for a verdict."""
    try:
        yield
    except DocumentError as error:
        _tell(f"error: {error}")
        raise typer.Exit(EXIT_UNUSABLE) from None
    except OSError as error:
        _tell(f"error: {error.filename or 'output'}: {error.strerror}")
        raise typer.Exit(EXIT_UNUSABLE) from None
    except (typer.Exit, KeyboardInterrupt):
        raise
    except BaseException:  # a panic in the validator is not an `Exception`
        for line in traceback.format_exc().splitlines():
            _tell(f"| {line}")
        _tell("error: contract-guardian crashed, so nothing was judged; please report this")
        raise typer.Exit(EXIT_UNUSABLE) from None


def _tell(line: str) -> None:
    from ..reporting.wording import printable

    typer.echo(printable(line), err=True)


def _refuse_overwriting(report: "Report", outputs: Sequence[Path | None]) -> None:
    """An amended document has lost the comments of its source, so it never replaces that."""
    apis = filter(None, (report.base, report.revision))
    inputs = {os.path.realpath(file.path) for api in apis for file in api.files.values()}
    for path in outputs:
        if path and os.path.realpath(path) in inputs:
            raise DocumentError(f"{path}: it is one of the documents, so write to another file")


def _write_fix(
    amend: "Callable[[], Amendment]", amended: Path | None, overlay: Path | None
) -> None:
    from ..fixing.overlay import overlay as as_overlay
    from ..fixing.writing import text_for

    try:
        fix = amend()
    except NoFix as reason:
        _tell(f"no fix was written: {reason}")
        return
    if amended:
        _write(amended, text_for(amended, fix.amended))
        _tell(f"wrote {amended}, which passes this check")
    if overlay:
        _write(overlay, text_for(overlay, as_overlay(fix.revision, fix.amended)))
        _tell(f"wrote {overlay}, with which the revision passes this check")
    for name in fix.restored:
        _tell(f"{name} is as the base had it, without what the revision adds")


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def _publish(
    report: "Report", output: Format, files: Sequence[tuple[Format, Path]], everything: bool
) -> None:
    for form, path in files:
        _write(path, _rendered(report, form, everything) + "\n")
    # UTF-8, whatever a Windows pipe would choose.
    typer.echo(_rendered(report, output, everything).encode())


def _rendered(report: "Report", form: Format, everything: bool) -> str:
    from ..reporting import github_format, json_format, markdown_format, text_format

    match form:
        case Format.TEXT:
            return text_format.to_text(report, everything)
        case Format.JSON:
            return json_format.to_json(report)
        case Format.MARKDOWN:
            return markdown_format.to_markdown(report)
        case Format.GITHUB:
            return github_format.to_github(report, os.getenv("GITHUB_WORKSPACE") or ".", everything)
        case Format.JUNIT:
            from ..reporting.junit_format import to_junit  # the others do not pay for `xml`

            return to_junit(report)
