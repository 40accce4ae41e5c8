"""Put the modules together as services, and the services as a repository."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files as package_files

from ... import infra
from ...traffic import CLASSES, Traffic
from ..levels import Level
from ..model import Company, Hop, Module, Reader
from ..vocabulary import FieldType
from .addresses import catalog
from .consumers import write_reader, write_writer
from .hops import write_hop
from .parts import Written
from .producer import Form, write_operation, write_records
from .readme import readme
from .service_tests import constant_of, consumer_tests, producer_tests, sample_record
from .text import module

_TEAMS = ("finance", "operations", "growth", "platform", "support", "data")


@dataclass(frozen=True, slots=True)
class Repository:
    files: dict[str, str]
    traffic: Traffic


def write_repository(company: Company, level: Level) -> Repository:
    """The old system."""
    vocabulary, sample = company.vocabulary, sample_record(company)
    parts = {"records": write_records(company)}
    parts |= {each.feature: write_operation(company, each, Form()) for each in company.operations}
    about = f"Owns the {vocabulary.plural.replace('-', ' ')}."
    files = {"README.md": readme(company, level), **_infra_files(), **catalog(company)}
    files |= _service(vocabulary.producer, about, False, parts)
    files[tests_path(vocabulary.producer)] = producer_tests(company, (), sample)
    routes = [route for part in parts.values() for route in part.routes]
    sample_constant = constant_of(company, sample)
    by_service: dict[str, list[Module]] = {service: [] for service in company.services}
    for each in company.modules:
        by_service[each.service].append(each)
    for service, modules in by_service.items():
        parts = {each.feature: write_module(company, each) for each in modules}
        files |= _service(service, vocabulary.consumers[service], service in company.frozen, parts)
        files[tests_path(service)] = consumer_tests(
            company, service, modules, sample, sample_constant
        )
        routes += [route for part in parts.values() for route in part.routes]
    # Every status must be met, set by a person and by the system. Other fields have two classes.
    samples = CLASSES if company.subject.type is FieldType.STATUS else 2
    return Repository(
        dict(sorted(files.items())), Traffic(vocabulary.shape, samples, tuple(routes))
    )


def write_module(
    company: Company, each: Module, *, adapted: bool = False, keeps_version: bool = False
) -> Written:
    if isinstance(each, Hop):
        return write_hop(company, each, adapted, keeps_version or each.keeps_version)
    if isinstance(each, Reader):
        return write_reader(company, each, adapted)
    return write_writer(company, each, adapted)


def tests_path(service: str) -> str:
    return f"services/{service}/tests/test_{service}.py"


@cache
def _infra_files() -> Mapping[str, str]:
    sources = (each for each in package_files(infra).iterdir() if each.name.endswith(".py"))
    return {f"infra/{each.name}": each.read_text("utf-8") for each in sources}


def _service(name: str, about: str, frozen: bool, parts: Mapping[str, Written]) -> dict[str, str]:
    files = {path: text for part in parts.values() for path, text in part.files.items()}
    wiring = [line for part in parts.values() for line in part.wiring]
    modules = [
        path.rpartition("/")[2].removesuffix(".py")
        for path in files
        if path.startswith("services/")
    ]
    files[f"services/{name}/app.py"] = _app(name, about, sorted(modules), wiring)
    settings = {key: value for part in parts.values() for key, value in part.settings.items()}
    lines = [
        f"name: {name}",
        f"owner: {_TEAMS[sum(name.encode()) % len(_TEAMS)]}",
        f"frozen: {str(frozen).lower()}",
        "settings:" if settings else "settings: {}",
        *(f"  {key}: {value}" for key, value in settings.items()),
    ]
    files[f"services/{name}/service.yaml"] = "\n".join(lines) + "\n"
    return files


def _app(name: str, about: str, features: Sequence[str], wiring: Sequence[str]) -> str:
    blocks = [line for line in wiring if not line.startswith(("app.", "worker."))]
    starts = {"app": f'FastAPI(title="{name}", openapi_url=None)', "worker": "queue.Worker()"}
    for variable, value in starts.items():
        if lines := [line for line in wiring if line.startswith(f"{variable}.")]:
            blocks.append("\n".join([f"{variable} = {value}", *lines]))
    return module(about, ["\n\n".join(blocks)], [f"from . import {', '.join(features)}"])
