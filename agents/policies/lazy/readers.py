"""The candidates of a detection scenario, in the form that `Scene.read` remembers."""

from ....server.families.detection import differences as differing
from ....server.families.detection import places
from .scene import Scene


def fields(scene: Scene) -> list[places.Field]:
    return places.fields(scene.observation)


def targets(scene: Scene) -> list[places.RuleTarget]:
    return places.targets(scene.observation)


def differences(scene: Scene) -> list[differing.Difference]:
    return differing.differences(scene.observation)
