"""Which key an endpoint may be sent, and how to show its address without credentials."""

import re
from dataclasses import dataclass, field
from urllib.parse import quote

import httpx

from ..errors import ModelError

# Spaces (`hf.space`) are left out, because they run their owners' code.
_HUGGING_FACE = ("huggingface.co", "hf.co", "endpoints.huggingface.cloud")
_OPENAI = ("api.openai.com",)
# Searched for anywhere in the value, so that a token with quotes around it is recognised too.
_HUGGING_FACE_TOKEN = re.compile(r"\bhf_")
# A shorter value is a placeholder such as "none" or "v1", and hiding it would garble other text.
_MIN_SECRET_LENGTH = 6


@dataclass(frozen=True, slots=True)
class Access:
    """An endpoint's address, and the key that it is sent."""

    url: httpx.URL = field(repr=False)
    key: str | None = field(repr=False)
    explanation: str  # which variable's key is sent and which were withheld, for error messages

    @property
    def is_openai(self) -> bool:
        return _belongs_to(self.url, _OPENAI)

    @property
    def public_url(self) -> str:
        """The address without its user, password and query, which is safe to store or print."""
        url = self.url
        return f"{url.scheme}://{url.netloc.decode()}{self.redact(url.path)}".rstrip("/")

    def redact(self, text: str) -> str:
        """Hide the credentials in text that may repeat them, such as the endpoint's errors."""
        secrets = [self.key or "", self.url.username, self.url.password, *self.url.params.values()]
        for secret in sorted(secrets, key=len, reverse=True):
            if len(secret) >= _MIN_SECRET_LENGTH:
                text = text.replace(secret, "***").replace(quote(secret, safe=""), "***")
        return text


def access_to(
    address: str, *, api_key: str | None, hf_token: str | None, openai_api_key: str | None
) -> Access:
    """Choose the first of the three keys that this endpoint may be sent."""
    url = _parse(address)
    is_hub_token = _HUGGING_FACE_TOKEN.search(hf_token or "")
    keys = (
        ("API_KEY", api_key, ()),
        # Any other value in HF_TOKEN is the endpoint's own key.
        ("HF_TOKEN", hf_token, _HUGGING_FACE if is_hub_token else ()),
        ("OPENAI_API_KEY", openai_api_key, _OPENAI),
    )
    withheld = ""
    for variable, key, domains in keys:
        if not key:
            continue
        if domains and not _belongs_to(url, domains):
            withheld += f" {variable} was withheld: it goes only to {domains[0]}, over https."
        elif key.isascii() and key.isprintable():
            return Access(url, key, f"The key in {variable} was sent.{withheld}")
        else:
            raise ModelError(f"{variable} holds a character that is not plain ASCII.")
    return Access(url, None, f"No key was sent.{withheld} Put this endpoint's key in API_KEY.")


def _parse(address: str) -> httpx.URL:
    """Use the parser that sends the requests, so that both agree on which part is the host."""
    try:
        url = httpx.URL(address)
        has_host = bool(url.host)
    except (httpx.InvalidURL, ValueError):
        has_host = False
    if not has_host:
        # The address is not repeated, because it may hold a password.
        raise ModelError("API_BASE_URL has no valid host and port, as in http://localhost:8000/v1.")
    return url


def _belongs_to(url: httpx.URL, domains: tuple[str, ...]) -> bool:
    """Plain http never counts, because anyone on the network could answer or listen."""
    return url.scheme == "https" and any(f".{url.host}".endswith(f".{name}") for name in domains)
