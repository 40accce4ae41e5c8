"""Why a run stopped. None of these ever becomes a score or a reward."""


class RunError(RuntimeError):
    """The message names the cause, and what to do about it."""


class ModelError(RunError):
    """The model could not be loaded, or gave no finished reply."""


class RequestRefused(ModelError):
    """The endpoint found fault with the request itself, such as with its size."""


class EnvironmentFailure(RunError):
    """The environment could not be reached, or gave no observation."""
