"""Enterprise Contract Guardian: an OpenEnv environment for API contract reasoning."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .client import ServerRefusal, SessionClosed, ValidatorEnv
    from .models import ValidatorAction, ValidatorObservation, ValidatorState
    from .server.environment import ValidatorEnvironment

__all__ = [
    "ServerRefusal",
    "SessionClosed",
    "ValidatorAction",
    "ValidatorEnv",
    "ValidatorEnvironment",
    "ValidatorObservation",
    "ValidatorState",
]

# Loaded on first use: importing OpenEnv takes seconds, which the engine must not pay.
_MODULES = {
    "ServerRefusal": ".client",
    "SessionClosed": ".client",
    "ValidatorAction": ".models",
    "ValidatorEnv": ".client",
    "ValidatorEnvironment": ".server.environment",
    "ValidatorObservation": ".models",
    "ValidatorState": ".models",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)
