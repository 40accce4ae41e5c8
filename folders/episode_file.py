"""What a folder is graded against. It holds no seed and no answer, and lies outside the folder."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from ..server import catalogue
from ..server.core.episode import Episode
from ..server.core.history import ReplayError, StoredScenario


class FolderError(ValueError):
    """A folder cannot be written or graded, through no fault of the player's work."""


class EpisodeFile(BaseModel, frozen=True):
    format: Literal[1] = 1
    task_name: str
    difficulty: int
    scenario: StoredScenario


def beside(folder: Path) -> Path:
    folder = folder.resolve()
    return folder.parent / f"{folder.name}.episode.json"


def of(episode: Episode) -> EpisodeFile:
    return EpisodeFile(
        task_name=episode.options.task_name,
        difficulty=episode.options.difficulty,
        scenario=StoredScenario.of(episode.setup.scenario()),
    )


def read(path: Path) -> Episode:
    """Raises `FolderError`."""
    try:
        stored = EpisodeFile.model_validate_json(path.read_text("utf-8-sig"))
        options = stored.model_dump(include={"task_name", "difficulty"})
        return catalogue.restore(options, stored.scenario)
    except FileNotFoundError:
        raise FolderError(
            f"There is no {path}. It was written with the folder: give its path with --episode."
        ) from None
    except ValidationError as error:
        fault = error.errors()[0]
        cause = ": ".join([*map(str, fault["loc"][:1]), fault["msg"]])
        raise FolderError(f"{path} is not an episode file of this release ({cause}).") from None
    except (ReplayError, UnicodeDecodeError) as error:
        raise FolderError(f"{path} cannot be used: {error}.") from None
