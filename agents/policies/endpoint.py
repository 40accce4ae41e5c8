"""A chat model behind an OpenAI-compatible endpoint."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from typing import Any

import openai

from ..errors import ModelError
from ..prompt import Message
from .credentials import Access
from .players import Completion, Ending, Usage

_TIMEOUT_SECONDS = 300
_RETRIES = 5
_MAX_DETAIL_LENGTH = 400
_ADVICE = {
    404: "Check MODEL_NAME, and that API_BASE_URL ends in /v1 if the service needs that.",
    429: "Lower --concurrency, or check the account's quota.",
}
# Values of `finish_reason`, in lower case. Gateways pass on their vendors' own words.
_CUT_OFF = {"length", "max_tokens", "max_output_tokens", "model_length"}
_FILTERED = {
    "content_filter",
    "content_filtered",
    "guardrail_intervened",
    "prohibited_content",
    "recitation",
    "refusal",
    "safety",
    "sensitive",
}
_FAILED = {"error", "abort", "cancelled", "insufficient_system_resource"}


class Endpoint:
    """The `openai` client retries and times out. A failure that outlasts it is a `ModelError`."""

    def __init__(self, access: Access, model: str, *, temperature: float) -> None:
        self._access = access
        self._request: dict[str, Any] = {"model": model, "temperature": temperature}
        with contextlib.nullcontext() if access.is_openai else _without_openai_variables():
            # On a redirect to another host, port or scheme, the client drops the key.
            self._client = openai.OpenAI(
                base_url=str(access.url),
                api_key=access.key or "none",  # the client insists on one
                timeout=_TIMEOUT_SECONDS,
                max_retries=_RETRIES,
            )

    def complete(self, prompts: Sequence[list[Message]], max_tokens: int) -> list[Completion]:
        return [self._complete(prompt, max_tokens) for prompt in prompts]

    def _complete(self, prompt: Any, max_tokens: int) -> Completion:
        try:
            response = self._client.chat.completions.create(
                messages=prompt, max_tokens=max_tokens, **self._request
            )
        except openai.APIStatusError as error:
            status = error.status_code
            advice = self._access.explanation if status in (401, 403) else _ADVICE.get(status, "")
            raise self._failure(f"answered {status}", error.body, advice) from error
        except (openai.OpenAIError, ValueError) as error:
            raise self._failure("gave no answer", error, "Check API_BASE_URL.") from error
        # Gateways send their errors with status 200, and a wrong address may give a web page.
        choice = next(iter(getattr(response, "choices", None) or ()), None)
        reason = str(getattr(choice, "finish_reason", None) or "").lower()
        message = getattr(choice, "message", None)
        usage = _usage(getattr(response, "usage", None))
        if reason in _FILTERED or getattr(message, "refusal", None):
            ending = Ending.FILTERED
        elif reason in _CUT_OFF or (not reason and usage.completion_tokens >= max_tokens):
            ending = Ending.CUT_OFF
        elif message is None or reason in _FAILED:
            raise self._failure("sent no completion", response, "")
        else:
            ending = Ending.FINISHED
        return Completion(getattr(message, "content", None) or "", ending, usage)

    def _failure(self, what: str, detail: object, advice: str) -> ModelError:
        text = self._access.redact(" ".join(str(detail).split()))[:_MAX_DETAIL_LENGTH]
        return ModelError(f"{self._access.public_url} {what}: {text} {advice}".strip())


def _usage(reported: object) -> Usage:
    prompt = getattr(reported, "prompt_tokens", None)
    completion = getattr(reported, "completion_tokens", None)
    if isinstance(prompt, int) and isinstance(completion, int):
        return Usage(requests=1, prompt_tokens=prompt, completion_tokens=completion)
    return Usage(requests=1, uncounted_requests=1)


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
