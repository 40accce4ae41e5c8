"""`/metadata`, `/schema` and `/tasks`: what this server is, and what it can play."""

import asyncio
from functools import cache

from fastapi import APIRouter
from openenv.core.env_server.types import EnvironmentMetadata, SchemaResponse
from pydantic import BaseModel, Field

from ...debugging.grader import SandboxStatus, shared_grader
from .. import catalogue
from ..core.options import DEFAULT_DIFFICULTY, SCENARIO_VERSION
from ..domains.library import Library
from ..environment import ValidatorEnvironment
from . import api_docs
from .sockets import Sessions


class Metadata(EnvironmentMetadata):
    scenario_version: int = Field(description="Scores of different versions are not comparable")
    sandbox: SandboxStatus = Field(description="The debugging grader's self-test")
    open_sessions: int = Field(description="WebSocket sessions on the worker that answered")


class TaskEntry(BaseModel):
    name: str
    description: str
    family: str
    phases: tuple[str, ...]
    max_steps: int = Field(description="Of a guided episode at the default difficulty")
    modes: tuple[str, ...] = Field(description="The values that the reset key `mode` may have")


class DocumentEntry(BaseModel):
    name: str = Field(description="The value of the reset key `spec`")
    supports: dict[str, list[int]] = Field(description="Task to difficulties")


class Catalogue(BaseModel):
    tasks: list[TaskEntry]
    specs: list[DocumentEntry] = Field(description="The documents in SPECS_DIR")
    skipped_specs: dict[str, str] = Field(description="File name to reason")


def info_routes(environment: ValidatorEnvironment, sessions: Sessions) -> APIRouter:
    router = APIRouter(tags=["About"])
    about = environment.get_metadata().model_dump()

    @cache
    def survey() -> asyncio.Task[Catalogue]:
        """Every document is tried on every task. That is slow, so all callers share one run."""
        return asyncio.create_task(asyncio.to_thread(_catalogue, environment.library))

    @router.get("/metadata")
    async def metadata() -> Metadata:
        """Name, versions, and whether this machine can grade the debugging tasks."""
        return Metadata(
            **about,
            scenario_version=SCENARIO_VERSION,
            sandbox=await asyncio.to_thread(shared_grader().status),
            open_sessions=sessions.open,
        )

    schemas = api_docs.schemas()

    @router.get("/schema")
    async def schema() -> SchemaResponse:
        """The JSON Schemas of the action, the observation and the state."""
        return schemas

    @router.get("/tasks")
    async def tasks() -> Catalogue:
        """Every task, and the documents that the reset key `spec` may name."""
        return await asyncio.shield(survey())

    return router


def _catalogue(library: Library) -> Catalogue:
    tasks = [
        TaskEntry(
            name=task.name,
            description=task.summary,
            family=catalogue.family_of(task.name).name,
            phases=task.phase_names,
            max_steps=task.max_steps(DEFAULT_DIFFICULTY),
            modes=task.modes,
        )
        for task in catalogue.tasks().values()
    ]
    specs = [
        DocumentEntry(name=name, supports=catalogue.supported_difficulties(document))
        for name, document in library.documents.items()
    ]
    return Catalogue(tasks=tasks, specs=specs, skipped_specs=dict(library.skipped))
