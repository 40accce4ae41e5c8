"""The built-in task families. The first task of the first one is the default."""

from . import debugging, detection, incidents, workspace

BUILT_IN_FAMILIES = (detection.FAMILY, incidents.FAMILY, debugging.FAMILY, workspace.FAMILY)
