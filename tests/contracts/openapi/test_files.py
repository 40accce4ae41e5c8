"""Documents in git revisions, and documents that share files."""

import subprocess
from pathlib import Path

import pytest

from api_contract_validator.contracts.check import check
from api_contract_validator.contracts.errors import DocumentError
from api_contract_validator.contracts.openapi.lines import position_of
from api_contract_validator.contracts.openapi.loading import load_api

from ..builders import INTEGER, STRING, document, found, gives, obj

SPLIT = document(gives({"$ref": "../parts/an%20order.json"}))
ORDER = "parts/an order.json"
RETYPED = [("type-changed", "breaking")]


def git(*arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)


def commit():
    git("add", "-A")
    git("commit", "-m", "Change: the API")


@pytest.fixture
def repository(tmp_path, save, monkeypatch):
    """Two commits. The second changes only a file that the main one refers to."""
    monkeypatch.chdir(tmp_path)
    git("init", "-b", "main")
    save("api/main.json", SPLIT)
    for schema in (INTEGER, STRING):
        save(ORDER, obj({"id": schema}))
        commit()
    return tmp_path


def test_references_are_read_from_the_same_revision(repository, monkeypatch):
    git("tag", "-a", "v1", "-m", "One", "HEAD~1")
    for revision in ("HEAD~1", "main^", "v1", "HEAD^{/Change: the}~1"):
        assert found(f"{revision}:api/main.json", "api/main.json") == RETYPED
    assert found(Path("HEAD~1:./api/main.json"), "main:api/main.json") == RETYPED
    assert check("main:api/main.json", "api/main.json").warnings == ()
    monkeypatch.chdir("api")
    for path in ("./main.json", "../api/main.json", "api/main.json"):
        assert found(f"HEAD~1:{path}", "main.json") == RETYPED
    file = position_of(load_api("main:./main.json"), f"../{ORDER}#").file
    assert (file.name, file.path, file.revision) == (f"main:{ORDER}", f"../{ORDER}", "main")
    with pytest.raises(DocumentError, match=r"write \./main\.json"):
        load_api("main:main.json")


def test_a_real_file_wins_over_a_revision(repository, save):
    save("main:api/main.json", document(version="7"))
    assert load_api("main:api/main.json").version == "7"


def test_links_are_followed_within_the_revision(repository, save):
    Path("api/latest.json").symlink_to("main.json")
    Path("parts").rename("moved")
    Path("parts").symlink_to("moved")
    Path("out.json").symlink_to("../elsewhere.json")
    Path("broken.json").symlink_to("gone.json")
    commit()
    save(ORDER, obj({"id": INTEGER}))
    assert found("HEAD:api/latest.json", "api/main.json") == RETYPED
    for name, words in (("out", "out of the repository"), ("broken", "link to nothing")):
        with pytest.raises(DocumentError, match=words):
            load_api(f"HEAD:{name}.json")


def test_a_name_that_cannot_be_read_says_why(repository):
    git("update-ref", "refs/remotes/origin/next", "HEAD")
    git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},vendor/specs")
    git("commit", "-m", "Add a submodule")
    for name, words in {
        "trunk:api/main.json": "git knows no revision 'trunk'",
        "next:api/main.json": "it knows 'origin/next'",
        "main:api/gone.json": "no such file in that revision",
        "main:api": "it is a directory",
        "main:../a.json": "outside the repository",
        "main:vendor/specs/a.json": "in the submodule vendor/specs",
        "--output=written:api/main.json": "no revision '--output=written'",
        "main\nHEAD:api/main.json": "git knows no revision",
        "@{upstream}:api/main.json": "@{upstream}",
        r"C:\api\main.json": "No such file",
        "https://shop.example/a.json": "URLs are never fetched",
    }.items():
        with pytest.raises(DocumentError) as refusal:
            load_api(name)
        assert str(refusal.value).startswith(f"{name}: ")
        assert words in str(refusal.value)
    assert not Path("written").exists()


def test_a_shallow_clone_is_named_as_the_cause(repository, monkeypatch):
    git("clone", "--depth=1", repository.as_uri(), "clone")
    monkeypatch.chdir("clone")
    with pytest.raises(DocumentError, match=r"shallow clone.*fetch-depth: 0"):
        load_api("HEAD~1:api/main.json")


def test_without_a_repository_or_without_git(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    with pytest.raises(DocumentError, match="not in a git repository"):
        load_api("main:a.json")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(DocumentError, match="git is not installed"):
        load_api("main:a.json")


def test_an_old_main_file_beside_the_new_one_never_passes_silently(save):
    save(ORDER, obj({"id": STRING}))
    new = save("api/main.json", SPLIT)
    with pytest.raises(DocumentError, match=r"it is a copy of .* name a git revision"):
        check(save("api/old.json", SPLIT), new)
    (warning,) = check(save("api/old.json", SPLIT | {"info": {"version": "0"}}), new).warnings
    assert "an order.json, so no change there can be seen" in warning
    assert check(new, new).warnings == ()
