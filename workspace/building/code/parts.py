"""What a module adds to the repository, and the pieces that readers and hops share."""

import zlib
from dataclasses import dataclass, field

from ...traffic import Route
from ..idioms.idiom import Idiom, Style
from ..model import Company, Module, Reading
from .addresses import addressing
from .names import Names, company_names, source_names
from .text import fill

# Modules name the same thing differently, so that one search does not find them all.
_LAYOUTS = ("layout", "template", "edition", "revision", "generation")
_HELPERS = ("add_details", "enrich", "fill_in", "annotate", "extend", "decorate")
_FLAGS = ("details", "full", "verbose", "extended", "rich", "itemised", "long_form")


@dataclass(slots=True)
class Written:
    files: dict[str, str] = field(default_factory=dict)
    wiring: list[str] = field(default_factory=list)  # statements for the service's app.py
    settings: dict[str, str] = field(default_factory=dict)  # each value as YAML
    routes: list[Route] = field(default_factory=list)  # those that public traffic reaches

    def serve(self, method: str, path: str, function: str) -> None:
        self.wiring.append(f'app.{method.lower()}("{path}")({function})')

    def add_settings(self, idiom: Idiom, names: Names) -> None:
        """With the statements that put them to use at start-up."""
        self.settings |= {fill(key, names): fill(value, names) for key, value in idiom.settings}
        self.wiring += filter(None, [fill(idiom.wiring, names)])


def _module_names(company: Company, module: Module) -> dict[str, str]:
    habit = zlib.crc32(f"{module.service}/{module.feature}".encode())
    layout, plugin, flag = (words[habit % len(words)] for words in (_LAYOUTS, _HELPERS, _FLAGS))
    return {
        "Layout": layout.upper(),
        "layout": layout,
        "helper": f"_{plugin}",
        "plugin": plugin,
        "flag": flag,
        **company_names(company),
        **source_names(company, module.source),
        "service": module.service,
        "feature": module.feature,
        "target": f'"{module.source.service}"',
        "subscribed": f'"{module.source.address}"',
    }


def begin(company: Company, module: Module) -> tuple[Written, dict[str, str]]:
    """What a module starts from: its names, and the settings that say where its source is."""
    names = _module_names(company, module)
    addresses, settings = addressing(module, names)
    return Written(settings=settings), names | addresses


def path_of(module: Module, suffix: str = "") -> str:
    return f"services/{module.service}/{module.feature}{suffix}.py"


def reading_code(reading: Reading, names: Names) -> tuple[str, str]:
    """The definitions that a reading needs, and its statements."""
    idioms = [reading.parse, *filter(None, [reading.cleanup])]
    statements = [fill(idiom.code, names, alias=reading.alias) for idiom in idioms]
    return fill(reading.parse.top, names, alias=reading.alias), "\n".join(statements)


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


def wire_receiver(
    module: Module, written: Written, names: Names, function: str = "receive"
) -> None:
    handler = f"{module.feature}.{function}"
    if module.source.style is Style.HOOK:
        written.serve("POST", module.source.address, handler)
    else:
        written.wiring.append(f"worker.subscribe({names['subscribed']})({handler})")


def compat_import(module: Module, adapted: bool) -> list[str]:
    return [f"from . import {module.feature}_compat as compat"] * adapted
