"""What a module adds to the repository, and the pieces that readers and hops share."""

from dataclasses import dataclass, field

from ...traffic import Route
from ..idioms.idiom import Idiom, Style
from ..model import Company, Module, Reading
from .names import Names, company_names, source_names
from .text import fill


@dataclass(slots=True)
class Written:
    files: dict[str, str] = field(default_factory=dict)
    wiring: list[str] = field(default_factory=list)  # statements for the service's app.py
    settings: dict[str, str] = field(default_factory=dict)  # each value as YAML
    routes: list[Route] = field(default_factory=list)  # those that public traffic reaches

    def serve(self, method: str, path: str, function: str) -> None:
        self.wiring.append(f'app.{method.lower()}("{path}")({function})')

    def add_settings(self, idiom: Idiom, names: Names) -> None:
        self.settings |= {fill(key, names): fill(value, names) for key, value in idiom.settings}


def module_names(company: Company, module: Module) -> dict[str, str]:
    return {
        **company_names(company),
        **source_names(company, module.source),
        "service": module.service,
        "feature": module.feature,
        "target": f'"{module.source.service}"',
    }


def path_of(module: Module, suffix: str = "") -> str:
    return f"services/{module.service}/{module.feature}{suffix}.py"


def reading_code(reading: Reading, names: Names) -> tuple[str, str]:
    """The definitions that a reading needs, and its statements."""
    idioms = [reading.parse, *filter(None, [reading.cleanup])]
    statements = [fill(idiom.code, names, alias=reading.alias) for idiom in idioms]
    return fill(reading.parse.top, names), "\n".join(statements)


def receiving(module: Module, names: Names, adapted: bool) -> dict[str, str]:
    """How a handler takes a message or a webhook: `$receives`, `$unpack` and `$version`."""
    record = names["record"]
    if module.source.style is Style.EVENT:
        parameter, body, version = "message: queue.Message", "message.body", "message.version"
    else:
        parameter, body, version = f"{record}: dict", record, "http.request_version()"
    if adapted:
        body = f"compat.old_form({body}) if {version} else {body}"
    unpack = "" if body == record else f"{record} = {body}"
    return {"receives": parameter, "unpack": unpack, "version": version}


def wire_receiver(module: Module, written: Written, topic: str | None = None) -> None:
    source, handler = module.source, f"{module.feature}.receive"
    if source.style is Style.HOOK:
        written.serve("POST", source.address, handler)
    else:
        topic = topic or f'"{source.address}"'
        written.wiring.append(f"worker.subscribe({topic})({handler})")


def compat_import(module: Module, adapted: bool) -> list[str]:
    return [f"from . import {module.feature}_compat as compat"] * adapted
