"""The link to services outside this process. The deployment, or a test, attaches it."""

import json

_transport = None


class ServiceError(Exception):
    """The service refused the call or could not be reached."""


def attach(transport):
    global _transport
    _transport = transport


def call(operation, *arguments):
    try:
        return _as_json(_transport(operation, _as_json(arguments)))
    except Exception as error:
        raise ServiceError(str(error)) from None


def _as_json(value):
    return json.loads(json.dumps(value))
