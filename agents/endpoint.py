"""A chat model behind an OpenAI-compatible endpoint."""

from collections.abc import Sequence
from typing import Any

import openai

from .errors import ModelError
from .players import Completion
from .prompt import Message

_TIMEOUT_SECONDS = 300
_RETRIES = 5
_MAX_DETAIL_LENGTH = 400
_CHECK_TOKEN = "Check the token: the first one set of HF_TOKEN, API_KEY and OPENAI_API_KEY."
_ADVICE = {
    401: _CHECK_TOKEN,
    403: _CHECK_TOKEN,
    404: "Check MODEL_NAME, and that API_BASE_URL ends in /v1 if the service needs that.",
    429: "Lower --concurrency, or check the account's quota.",
}


class Endpoint:
    """Retries and time-outs are the `openai` client's. What outlasts them is a `ModelError`."""

    def __init__(
        self, url: str, model: str, token: str | None, *, temperature: float, max_tokens: int
    ) -> None:
        self._url, self._token = url, token
        self._request: dict[str, Any] = {
            "model": model,
            "temperature": temperature,
            "max_tokens": max_tokens,
        }
        # The client insists on a key. A local server ignores it.
        self._client = openai.OpenAI(
            base_url=url, api_key=token or "none", timeout=_TIMEOUT_SECONDS, max_retries=_RETRIES
        )

    def complete(self, prompts: Sequence[list[Message]]) -> list[Completion]:
        return [self._complete(prompt) for prompt in prompts]

    def _complete(self, prompt: Any) -> Completion:
        try:
            response = self._client.chat.completions.create(messages=prompt, **self._request)
        except openai.APIStatusError as error:
            advice = _ADVICE.get(error.status_code, "")
            raise self._failure(f"answered {error.status_code}", error.body, advice) from error
        except (openai.OpenAIError, ValueError) as error:
            raise self._failure("gave no answer", error, "Check API_BASE_URL.") from error
        # Gateways send their errors with status 200, and a wrong address may give a web page.
        choice = next(iter(getattr(response, "choices", None) or ()), None)
        if choice is None or choice.message is None or choice.finish_reason == "error":
            raise self._failure("sent no completion", response, "")
        return Completion(choice.message.content or "", choice.finish_reason == "length")

    def _failure(self, what: str, detail: object, advice: str) -> ModelError:
        text = " ".join(str(detail).split())
        if self._token:
            text = text.replace(self._token, "***")
        return ModelError(f"{self._url} {what}: {text[:_MAX_DETAIL_LENGTH]} {advice}".strip())
