"""Which key goes where. Vendors' addresses are only parsed: nothing is sent to them."""

from pathlib import Path

import pytest

from api_contract_validator.agents.errors import ModelError
from api_contract_validator.agents.policies.credentials import access_to

RUN = "--tasks find_type_mismatches --no-baselines"
DONE = '{"field_path": "DONE"}'
HUB, OPENAI = "hf_private", "sk-private"


def key_for(url, api_key=None, hf_token=HUB, openai_api_key=OPENAI):
    return access_to(url, api_key=api_key, hf_token=hf_token, openai_api_key=openai_api_key).key


@pytest.mark.parametrize(
    ("url", "key"),
    [
        ("https://router.huggingface.co/v1", HUB),
        ("https://Router.HuggingFace.co:443/together/v1/", HUB),
        ("https://abc.us-east-1.aws.endpoints.huggingface.cloud/v1", HUB),
        ("https://api.openai.com/v1", OPENAI),
        ("https://eu.api.openai.com/v1", OPENAI),
        ("http://router.huggingface.co/v1", None),
        ("http://api.openai.com/v1", None),
        ("https://someone-model.hf.space/v1", None),
        ("https://router.huggingface.co.example.test/v1", None),
        ("https://nothuggingface.co/v1", None),
        ("https://myapi.openai.com/v1", None),
        ("https://api.openai.com@example.test/v1", None),
        ("https://example.test/api.openai.com/v1?to=.huggingface.co", None),
        ("https://example.test#.huggingface.co", None),
    ],
)
def test_a_vendors_key_goes_to_that_vendor_alone(url, key):
    assert key_for(url) == key
    assert key_for(url, api_key="mine") == "mine"


@pytest.mark.parametrize(
    ("value", "key"), [("judges-key", "judges-key"), (f'"{HUB}"', None), (f"Bearer {HUB}", None)]
)
def test_only_another_value_in_hf_token_is_the_endpoints_own(value, key):
    assert key_for("https://example.test/v1", hf_token=value) == key


@pytest.mark.parametrize("url", ["http://me:private@:80/v1", "http://me:private@host:port/v1"])
def test_a_bad_address_is_refused_without_its_password(url):
    with pytest.raises(ModelError, match="API_BASE_URL") as refusal:
        key_for(url)
    assert "private" not in str(refusal.value)


@pytest.mark.parametrize(("api_key", "sent"), [("", "Bearer none"), ("mine", "Bearer mine")])
def test_another_endpoint_gets_nothing_of_a_vendors(infer, endpoint, variables, api_key, sent):
    variables.update(API_KEY=api_key, HF_TOKEN=HUB, OPENAI_API_KEY=OPENAI)
    variables.update(OPENAI_ORG_ID="org-private", OPENAI_PROJECT_ID="proj-private")
    variables["OPENAI_ADMIN_KEY"] = "admin-private"
    variables["OPENAI_CUSTOM_HEADERS"] = "X-Team: private\nAuthorization: Bearer private"
    endpoint.answer = lambda request: DONE
    assert infer(RUN).exit_code == 0
    assert endpoint.tokens == {sent}
    assert "private" not in "".join(endpoint.headers)
    assert variables["OPENAI_ORG_ID"] == "org-private"


def test_a_refusal_says_which_key_was_withheld(infer, endpoint, variables):
    variables["HF_TOKEN"] = HUB
    endpoint.answer = lambda request: (401, {})
    stderr = infer(RUN).stderr
    assert "HF_TOKEN was withheld" in stderr and "API_KEY" in stderr


def test_a_redirect_to_another_server_carries_no_key(infer, endpoint, other_endpoint, variables):
    variables["API_KEY"] = "private"
    endpoint.answer = lambda request: (307, f"{other_endpoint.url}/chat/completions")
    other_endpoint.answer = lambda request: DONE
    infer(RUN)
    assert (endpoint.tokens, other_endpoint.tokens) == ({"Bearer private"}, {None})


@pytest.mark.parametrize("answer", [DONE, (400, {"error": "private-word and private-key"})])
def test_credentials_in_the_address_are_not_stored_or_shown(infer, endpoint, variables, answer):
    address = endpoint.url.replace("//", "//me:private-word@")
    variables["API_BASE_URL"] = f"{address}/?key=private-key"
    endpoint.answer = lambda request: answer
    result = infer(RUN)
    stored = "".join(path.read_text() for path in Path().rglob("*.json*"))
    assert f'"{endpoint.url}"' in stored
    assert "private" not in stored + result.stdout + result.stderr
