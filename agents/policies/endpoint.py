"""A chat model behind an OpenAI-compatible endpoint."""

import contextlib
import json
import os
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from time import sleep

import httpx
import openai

from ...contracts.model import Json
from ..errors import ModelError, RequestRefused
from ..prompt import Prompt
from .credentials import Access
from .parameters import refused_part, request_for
from .players import Completion
from .responses import read_completion

_TIMEOUT_SECONDS = 300
_SLOWEST_TOKENS_PER_SECOND = 20  # a reply with a high limit is given longer, at this rate
_RETRIES = 5
# The client's own retries end within about 15 s, and most rate limits last a minute.
_RATE_LIMIT_PAUSES = (20, 30, 60, 60, 60, 60)
_LASTING_LIMIT = re.compile(
    r"insufficient.(quota|balance|credit)|per.?(day|month)|daily|monthly|request too large",
    re.IGNORECASE,
)
_BAD_REQUEST = (400, 413, 422)
_MAX_DETAIL_LENGTH = 400
_ADVICE = {
    404: "Check MODEL_NAME, and that API_BASE_URL ends in /v1 if the service needs that.",
    429: "Lower --concurrency, or check the account's quota.",
}


class Endpoint:
    """The `openai` client retries and times out. A failure that outlasts it is a `ModelError`."""

    def __init__(self, access: Access, model: str, *, temperature: float) -> None:
        self._access, self._model, self._temperature = access, model, temperature
        # The threads share these two. A lost update only costs a request or a pause.
        self._refused = frozenset[str]()
        self._answers = 0
        with contextlib.nullcontext() if access.is_openai else _without_openai_variables():
            # On a redirect to another host, port or scheme, the client drops the key.
            self._client = openai.OpenAI(
                base_url=str(access.url),
                api_key=access.key or "none",  # the client insists on one
                max_retries=_RETRIES,
            )

    def complete(self, prompts: Sequence[Prompt], max_tokens: int) -> list[Completion]:
        return [self._complete(prompt, max_tokens) for prompt in prompts]

    def _complete(self, prompt: Prompt, max_tokens: int) -> Completion:
        refused = self._refused
        timeout = max(_TIMEOUT_SECONDS, max_tokens / _SLOWEST_TOKENS_PER_SECOND)
        while True:
            request = request_for(prompt, max_tokens, self._temperature, refused)
            try:
                body = self._send_within_rate_limit(request, timeout)
                break
            except openai.APIStatusError as error:
                part = error.status_code in _BAD_REQUEST and refused_part(request, error.body)
                if not part:
                    raise self._status_failure(error) from error
                refused |= {part}
            except (openai.OpenAIError, ValueError) as error:
                raise self._failure("gave no answer", error, "Check API_BASE_URL.") from error
        completion = read_completion(body, max_tokens, f"call_{len(prompt.messages)}")
        if completion is None:
            raise self._failure("sent no completion", body, "")
        self._refused |= refused  # Only now is it known that leaving them out helps.
        self._answers += 1
        return replace(completion, refused=tuple(sorted(refused)))

    def _send_within_rate_limit(self, request: Mapping[str, Json], timeout: float) -> Json:
        pauses, answers = iter(_RATE_LIMIT_PAUSES), self._answers
        while True:
            try:
                return self._send(request, timeout)
            except openai.APIStatusError as error:
                if answers != self._answers:  # Other requests get through, so this one will too.
                    pauses, answers = iter(_RATE_LIMIT_PAUSES), self._answers
                pause = next(pauses, None)
                if pause is None or not _is_worth_waiting(error):
                    raise
            print(f"The endpoint's rate limit is reached. Waiting {pause} s.", file=sys.stderr)
            sleep(pause)

    def _send(self, request: Mapping[str, Json], timeout: float) -> Json:
        # A conversation repeats the model's replies, and half a surrogate pair cannot be sent.
        fields = json.loads(json.dumps(request, ensure_ascii=False).encode(errors="replace"))
        create = self._client.chat.completions.with_raw_response.create
        response: httpx.Response = create(
            model=self._model, timeout=timeout, **fields
        ).http_response
        try:
            body = response.json()
        except (ValueError, RecursionError):  # A wrong address may give a web page.
            return response.text
        # Gateways send their vendors' errors with status 200.
        error = body.get("error") if isinstance(body, dict) else None
        if isinstance(error, dict) and error.get("code") in (*_BAD_REQUEST, 429):
            response.status_code = error["code"]
            raise openai.APIStatusError(str(error), response=response, body=error)
        return body

    def _status_failure(self, error: openai.APIStatusError) -> ModelError:
        status = error.status_code
        advice = self._access.explanation if status in (401, 403) else _ADVICE.get(status, "")
        failure = self._failure(f"answered {status}", error.body, advice)
        return RequestRefused(*failure.args) if status in _BAD_REQUEST else failure

    def _failure(self, what: str, detail: object, advice: str) -> ModelError:
        text = self._access.redact(" ".join(str(detail).split()))[:_MAX_DETAIL_LENGTH]
        return ModelError(f"{self._access.public_url} {what}: {text} {advice}".strip())


def _is_worth_waiting(error: openai.APIStatusError) -> bool:
    """Where the endpoint names a time, the client has waited for it several times already."""
    names_a_time = any(name in error.response.headers for name in ("retry-after", "retry-after-ms"))
    return error.status_code == 429 and not (names_a_time or _LASTING_LIMIT.search(str(error.body)))


@contextlib.contextmanager
def _without_openai_variables() -> Iterator[None]:
    """Hide the `OPENAI_*` variables while a client is made for another vendor.

    The client reads an organisation, a project, an admin key and extra headers from them, and
    would send those to any address. It has no option that turns this off.
    """
    hidden = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("OPENAI_")}
    try:
        yield
    finally:
        os.environ.update(hidden)
