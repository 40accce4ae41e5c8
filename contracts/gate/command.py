"""The commands that judge documents. Each imports what it needs, to keep start-up short.

They read their arguments with `argparse`, because Typer takes longer to start than most checks
take to run. Each ends by raising `SystemExit`.
"""

import os
import sys
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, HelpFormatter, Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from ..errors import DocumentError, NoFix

if TYPE_CHECKING:
    from ..fixing.amendment import Amendment
    from ..reporting.report import Report

EXIT_BREAKS = 1
EXIT_UNUSABLE = 2
EXIT_INTERRUPTED = 130

FORMATS = ("text", "json", "markdown", "github", "junit")


def check(arguments: Sequence[str]) -> NoReturn:
    """List what changed between two Swagger or OpenAPI documents.

    Given consumers, also say who breaks, and which migration strategies keep them working.

    Exits with 0 if the change passes, 1 if it fails, and 2 if it could not be judged.
    """
    parser = _parser(
        check,
        base="The document as it was: a file, or REVISION:PATH.",
        revision="The document as it will be.",
    )
    add = parser.add_argument
    add(
        "--fail-on",
        choices=("breaking", "depends", "consumers"),
        default="breaking",
        help="What fails the check; by default, breaking.",
    )
    add("--allow-sunset", action="store_true", help="Let an operation go after its sunset date.")
    for name, text in (
        ("--amended", "Write the revision here, amended so that it passes."),
        ("--overlay", "Write those amendments here, as an OpenAPI Overlay."),
    ):
        add(name, type=Path, metavar="FILE", help=text)
    options = _options(parser, arguments)
    if options.fail_on == "consumers" and not options.consumers:
        parser.error("--fail-on consumers needs --consumers")
    with _exiting_on_errors():
        from ..check import amend
        from ..check import check as check_change

        inputs = options.base, options.revision, options.consumers
        policy: dict[str, Any] = {
            "fail_on": options.fail_on,
            "accept": options.accept,
            "allow_sunset": options.allow_sunset,
            "today": options.today,
        }
        report = check_change(*inputs, **policy)
        fixes = options.amended, options.overlay
        _refuse_overwriting(report, [*fixes, *(path for _, path in options.write)])
        _publish(report, options.format, options.write, options.all)
        if any(fixes):
            _write_fix(partial(amend, *inputs, **policy), *fixes)
    sys.exit(EXIT_BREAKS if report.breaks else 0)


def verify(arguments: Sequence[str]) -> NoReturn:
    """Say whether consumers work against one document, to gate a consumer's own change.

    Exits with 0 if they pass, 1 if one fails, and 2 if they could not be judged.
    """
    parser = _parser(verify, document="The provider's document.")
    parser.add_argument(
        "--strict", action="store_true", help="Also fail what is at risk or unchecked."
    )
    options = _options(parser, arguments)
    if not options.consumers:
        parser.error("name the consumers with --consumers")
    with _exiting_on_errors():
        from ..check import verify as verify_consumers

        report = verify_consumers(
            options.document,
            options.consumers,
            strict=options.strict,
            accept=options.accept,
            today=options.today,
        )
        _refuse_overwriting(report, [path for _, path in options.write])
        _publish(report, options.format, options.write, options.all)
    sys.exit(EXIT_BREAKS if report.breaks else 0)


COMMANDS = {"check": check, "verify": verify}


def _parser(command: Callable[..., NoReturn], **documents: str) -> ArgumentParser:
    """With the options that both commands take. `documents` has the help for each argument."""
    parser = ArgumentParser(
        f"contract-guardian {command.__name__}",
        f"%(prog)s [options] {' '.join(documents).upper()}",
        command.__doc__,
        allow_abbrev=False,
        # Adding an option makes a formatter, which would import `shutil` to measure the terminal.
        formatter_class=partial(HelpFormatter, width=80),
    )
    add = parser.add_argument
    # Documents are text, because `Path` would turn `main:./api.yaml` into another name.
    for name, text in documents.items():
        add(name, metavar=name.upper(), help=text)
    # A shell expands `--consumers pacts/*.json` into one option and further arguments.
    add("more", nargs="*", default=[], help=SUPPRESS)
    add(
        "--consumers",
        action="append",
        default=[],
        metavar="PATH",
        help="Pact files, declarations or folders of them.",
    )
    add("--accept", metavar="FILE", help="A file of the findings that are accepted.")
    add(
        "--today",
        type=_day,
        metavar="YYYY-MM-DD",
        help="The day on which to judge dates; by default today, in UTC.",
    )
    add("--format", choices=FORMATS, default="text", help="How to print; by default, as text.")
    add(
        "--write",
        action="append",
        default=[],
        type=_format_and_file,
        metavar="FORMAT=FILE",
        help="Also write a format to a file.",
    )
    add("--all", action="store_true", help="List safe changes, and cut no list short.")
    return parser


def _options(parser: ArgumentParser, arguments: Sequence[str]) -> Namespace:
    parser.formatter_class = HelpFormatter  # now only made if there is help to print
    options = parser.parse_intermixed_args(arguments)
    if options.more and not options.consumers:
        parser.error("too many documents; any other file goes after --consumers")
    options.consumers += options.more
    if "" in options.consumers:  # an unset shell variable, which would mean the working directory
        parser.error("a path after --consumers is empty")
    return options


def _day(text: str) -> date:
    try:
        return datetime.strptime(text, "%Y-%m-%d").date()
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not a date such as 2030-12-31") from None


def _format_and_file(text: str) -> tuple[str, Path]:
    name, _, path = text.partition("=")
    if name not in FORMATS or not path:
        raise ArgumentTypeError(f"it takes FORMAT=FILE, with one of {', '.join(FORMATS)}")
    return name, Path(path)


@contextmanager
def _exiting_on_errors() -> Iterator[None]:
    """Python exits with 1 on an exception, which a pipeline would take for a verdict."""
    try:
        yield
    except DocumentError as error:
        _tell(f"error: {error}")
        sys.exit(EXIT_UNUSABLE)
    except OSError as error:
        _tell(f"error: {error.filename or 'output'}: {error.strerror}")
        sys.exit(EXIT_UNUSABLE)
    except KeyboardInterrupt:
        sys.exit(EXIT_INTERRUPTED)
    except BaseException:  # a panic in the validator is not an `Exception`
        import traceback

        for line in traceback.format_exc().splitlines():
            _tell(f"| {line}")
        _tell("error: contract-guardian crashed, so nothing was judged; please report this")
        sys.exit(EXIT_UNUSABLE)


def _tell(line: str) -> None:
    from ..reporting.wording import printable

    print(printable(line), file=sys.stderr, flush=True)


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
    report: "Report", output: str, files: Sequence[tuple[str, Path]], everything: bool
) -> None:
    for form, path in files:
        _write(path, _rendered(report, form, everything) + "\n")
    # UTF-8, whatever a Windows pipe would choose.
    sys.stdout.buffer.write(f"{_rendered(report, output, everything)}\n".encode())
    sys.stdout.buffer.flush()


def _rendered(report: "Report", form: str, everything: bool) -> str:
    match form:
        case "json":
            from ..reporting.json_format import to_json

            return to_json(report)
        case "markdown":
            from ..reporting.markdown_format import to_markdown

            return to_markdown(report)
        case "github":
            from ..reporting.github_format import to_github

            return to_github(report, os.getenv("GITHUB_WORKSPACE") or ".", everything)
        case "junit":
            from ..reporting.junit_format import to_junit

            return to_junit(report)
        case _:
            from ..reporting.text_format import to_text

            return to_text(report, everything)
