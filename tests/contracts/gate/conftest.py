import subprocess

import pytest


@pytest.fixture
def git(tmp_path, monkeypatch):
    """Run git in a new repository, which is the working directory."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        done = subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)
        return done.stdout.decode().strip()

    run("init", "-b", "main")
    return run


@pytest.fixture
def commit(git, save):
    def run(name, content):
        save(name, content)
        git("add", name)
        git("commit", "-m", f"Change {name}")
        return git("rev-parse", "HEAD")

    return run
