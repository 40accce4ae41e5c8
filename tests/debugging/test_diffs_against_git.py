"""Whatever `git apply` takes is taken, with the same result."""

import os
import random
import re
import shutil
import subprocess

import pytest

from api_contract_validator.debugging.diffs import apply_diff, make_patch

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")

PATHS = ["app/x.py", "app/sub/y.py", "top.txt", "app/two words.py", "app/é.py", 'lib/q"t.md']
# Few distinct lines, so that hunks fit in several places, and some that look like a diff's own.
LINES = ["a", "a", "    b", "", "", "c ", "- ", "-- x", "++ y", "@@ z", "```", "\\ n", "\x0c\u2028"]
FORMS = [
    "diff HEAD~2 HEAD",
    "diff -U1 -M -C --find-copies-harder HEAD~2 HEAD",
    "diff -U0 HEAD~2 HEAD",
    "diff --no-prefix HEAD~2 HEAD",
    "diff --src-prefix=before/ --dst-prefix=after/ --stat -p HEAD~2 HEAD",
    "-c diff.mnemonicPrefix=true -c core.quotePath=false diff HEAD~2",
    "format-patch --stdout -2",
    "format-patch --stdout --signature=+1 --base=HEAD~2 -2",
    "log -p --reverse -2",
]
MESSAGE = "Fix it\n\n- a bullet\n+ another\nrename from x\n```\ncode\n```"


def git(folder, *arguments, text=None):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    run = subprocess.run(
        ["git", *identity, *arguments], cwd=folder, env=environment, input=text, capture_output=True
    )
    return None if run.returncode else run.stdout.decode()


def write(folder, files):
    for path in read(folder):
        (folder / path).unlink()
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(text.encode())


def read(folder):
    return {
        path: (folder / path).read_bytes().decode() for path in PATHS if (folder / path).exists()
    }


def text_of(rng):
    ending = rng.choice(["\n", "\n", "\n", "\r\n"])
    text = "".join(line + ending for line in rng.choices(LINES, k=rng.choice([0, 3, 25])))
    return text.removesuffix(ending) if rng.random() < 0.3 else text


def changed(files, rng):
    files = dict(files)
    for path in rng.sample(PATHS, 4):
        kind = rng.random()
        if path not in files:
            other = rng.choice(sorted(files))
            files[path] = text_of(rng) if kind < 0.5 else files[other]
            if kind > 0.7:
                del files[other]
        elif kind < 0.15 and len(files) > 2:
            del files[path]
        else:
            lines = files[path].split("\n")
            ending = "\r" * files[path].count("\r\n", 0, 12)
            for _ in range(rng.randint(1, 3)):
                at = rng.randint(0, len(lines))
                new = [line + ending[:1] for line in rng.choices(LINES, k=rng.randint(0, 2))]
                lines[at : at + rng.randint(0, 2)] = new
            files[path] = "\n".join(lines)
    return files


def seeds(quick, slow):
    return [*range(quick), *(pytest.param(n, marks=pytest.mark.slow) for n in range(quick, slow))]


@pytest.mark.parametrize("seed", seeds(8, 30))
def test_every_form_that_git_writes_gives_the_commit(tmp_path, seed):
    rng = random.Random(seed)
    versions = [{path: text_of(rng) for path in [PATHS[0], *rng.sample(PATHS, 3)]}]
    versions += [middle := changed(versions[0], rng), changed(middle, rng)]
    git(tmp_path, "init")
    for files in versions:
        write(tmp_path, files)
        (tmp_path / rng.choice(sorted(files))).chmod(0o755)
        git(tmp_path, "add", "-A")
        git(tmp_path, "commit", "--allow-empty", "-m", MESSAGE)
    before, _, after = versions
    for form in FORMS:
        diff = git(tmp_path, *form.split())
        assert apply_diff(before, diff) == after, form
        assert apply_diff(before, f"Here:\n````diff\n{diff}````\n- Done.") == after, form

    write(tmp_path, before)
    git(tmp_path, "apply", text=make_patch(before, after).encode())
    assert read(tmp_path) == after


@pytest.mark.parametrize("seed", seeds(3, 13))
def test_a_hunk_with_a_wrong_line_number_lands_where_git_puts_it(tmp_path, seed):
    rng, taken = random.Random(seed), 0
    for _ in range(25):
        lines = rng.choices(["a\n", "a\n", "a\n", "b\n"], k=40)
        before, at = {PATHS[0]: "".join(lines)}, rng.randint(5, 35)
        after = {PATHS[0]: "".join([*lines[:at], "new\n", *lines[at + 1 :]])}
        number = rng.randint(2, 40)
        diff = re.sub(
            r"@@ -\d+(,\d+) \+\d+", rf"@@ -{number}\1 +{number}", make_patch(before, after)
        )
        write(tmp_path, before)
        if diff.count("@@ -") == 1 and git(tmp_path, "apply", text=diff.encode()) is not None:
            assert apply_diff(before, diff) == read(tmp_path)
            taken += 1
    assert taken > 5
