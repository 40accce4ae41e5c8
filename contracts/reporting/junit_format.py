"""A report as JUnit XML, with a test case for each change that is not safe, and each consumer."""

from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..openapi.lines import Position
from .report import Report
from .wording import details, printable, subject, summary


def to_junit(report: Report) -> str:
    root = Element("testsuites", name="contract-guardian")
    if report.base is not None:
        _add_changes(SubElement(root, "testsuite", name="changes"), report)
    if report.consumers:
        _add_consumers(SubElement(root, "testsuite", name="consumers"), report)
    for holder in (root, *root):
        for key, tag in {"tests": "testcase", "failures": "failure", "errors": "error"}.items():
            holder.set(key, str(len(holder.findall(f".//{tag}"))))
    for suite in root:
        suite.set("skipped", str(len(suite.findall(".//skipped"))))
    indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(root, encoding="unicode")


def _add_changes(suite: Element, report: Report) -> None:
    # This case is always there, because some CI systems fail a file that has none.
    notices = [*(f"{e.position}: {e.id}: {e.why}" for e in report.stale), *report.warnings]
    case = _case(suite, "the documents were compared", None)
    _add(case, "system-out", [summary(report), *notices])
    for change in report.changes:
        if change.verdict == "safe":
            continue
        case = _case(suite, f"{subject(change)} [{change.id}]", report.position(change))
        if report.fails(change):
            _add(case, "failure", details(change), message=change.message, type=change.verdict)
        elif change.id in report.accepted:
            _add(case, "skipped", [], message=f"accepted: {report.accepted[change.id]}")
        else:
            _add(case, "system-out", [change.verdict, *details(change)])


def _add_consumers(suite: Element, report: Report) -> None:
    for consumer in report.consumers:
        failing = next(filter(report.fails, consumer.problems), None)
        case = _case(
            suite, consumer.name, consumer.positions.get(failing.call) if failing else None
        )
        lines = [f"{p.kind}: {p.reason} [{p.id}]" for p in consumer.problems]
        if failing:
            _add(case, "failure", lines, message=failing.reason, type=failing.kind)
        elif lines:  # it does not fail the gate, and it is not known to work either
            _add(case, "skipped", lines, message=consumer.state)


def _case(suite: Element, name: str, position: Position | None) -> Element:
    case = SubElement(suite, "testcase", classname=suite.attrib["name"], name=printable(name))
    if position:
        case.attrib |= {"file": printable(position.file.path), "line": str(position.line)}
    return case


def _add(case: Element, tag: str, lines: Iterable[str], **attributes: str) -> None:
    # XML cannot hold control characters even when they are escaped.
    element = SubElement(case, tag, {key: printable(text) for key, text in attributes.items()})
    element.text = "\n".join(map(printable, lines))
