"""What a consumer of one field takes, and what v2 may give it that v1 did not."""

from ....contracts.consumers.declarations import Call, Consumer
from ....contracts.consumers.release import Release
from ....contracts.consumers.replay import operations_of
from ....contracts.consumers.responses import path_of, response_for
from ....contracts.model import Api
from ....contracts.paths import FieldPath
from ....contracts.schema.fields import locate
from ....contracts.schema.schemas import json_schema
from ..outline import read_words, type_words

_ABSENT = "absent"
_ENUM = "one of "


def halves_of(release: Release, consumer: Consumer) -> tuple[str, str] | None:
    """None if anything but the type and presence of one field bears on the consumer."""
    traffic = consumer.spec_excerpt
    if traffic.feeds or len(traffic.calls) != 1:
        return None
    (call,) = traffic.calls
    if call.sends is not None or call.known_fields or len(call.reads) != 1:
        return None
    ((name, read),) = call.reads.items()
    if read.fallback or read.pattern or read.expects:
        return None
    before, after = (
        _given(api, call, path_of(name, read)) for api in (release.base, release.revision)
    )
    if before is None or after is None:
        return None
    takes = [*[_ABSENT] * read.optional, read_words(dict(read)).removeprefix(_ENUM)]
    return "|".join(takes), "|".join(word for word in after if word not in before) or "nothing new"


def _given(api: Api, call: Call, path: FieldPath) -> list[str] | None:
    """The types or values that the field may have. None if the response itself is not there."""
    operation = next((api.operations[n] for n in operations_of(call) if n in api.operations), None)
    if operation is None or (response := response_for(operation, call.status)) is None:
        return None
    found = locate(json_schema(response.content), path, api.definitions, "response")
    listed = (type_words(option).removeprefix(_ENUM).split("|") for option in found.options)
    return [*[_ABSENT] * (not found.always), *(word for words in listed for word in words)]
