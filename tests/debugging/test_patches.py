import re
import shutil
import subprocess

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from api_contract_validator.debugging.patches import (
    MAX_PATCH_BYTES,
    PatchError,
    apply_patch,
    make_patch,
)

SOURCE = "def one():\n    return 1\n\n\ndef two():\n    return 1\n"
FILES = {"app/main.py": SOURCE, "tests/test_public.py": "assert False\n"}
FIXED = FILES | {"app/main.py": "def one():\n    return 1\n\n\ndef two():\n    return 2\n"}
HEADER = "--- a/app/main.py\n+++ b/app/main.py\n"
HUNK = "@@ -3,4 +3,4 @@\n \n \n def two():\n-    return 1\n+    return 2\n"
DIFF = HEADER + HUNK
GIT = "diff --git a/app/main.py b/app/main.py\n"


def creating(path):
    return f"--- /dev/null\n+++ b/{path}\n@@ -0,0 +1 @@\n+x = 1\n"


SPELLINGS = {
    "plain": DIFF,
    "git": f"{GIT}index 1a2b3c4..5d6e7f8 100644\n{DIFF}",
    "git header alone": GIT + HUNK,
    "fenced": f"```diff\n{DIFF}```",
    "fenced in prose": f"The bug:\n- a typo\n\n```\n{DIFF}```\n\n- Done.\n+1 for tests",
    "after another fence": f"```python\nreturn 1\n```\nSo:\n~~~patch\n{DIFF}~~~\n",
    "fence in a list": "1. Apply:\n" + re.sub(r"(?m)^", "   ", f"```diff\n{DIFF}```"),
    "fence never closed": f"```diff\n{DIFF}",
    "bare in prose": f"Here it is:\n\n{DIFF}\nThat fixes it.\n- It was a typo.\n",
    "CRLF": DIFF.replace("\n", "\r\n"),
    "byte order mark": f"\ufeff{DIFF}",
    "wrong counts": DIFF.replace("-3,4 +3,4", "-3,9 +3,1"),
    "wrong line number": DIFF.replace("-3,4 +3,4", "-40,4 +40,4"),
    "bare @@": DIFF.replace("@@ -3,4 +3,4 @@", "@@"),
    "no prefixes": DIFF.replace(" a/", " ").replace(" b/", " "),
    "timestamps": DIFF.replace(".py\n", ".py\t2026-01-01 00:00:00\n"),
    "no final newline": DIFF.rstrip("\n"),
    "no-newline marker": DIFF + "\\ No newline at end of file\n",
    "empty context lines": DIFF.replace("\n \n \n", "\n\n\n"),
    "context without its space": DIFF.replace(" def two", "def two"),
    "trailing spaces": DIFF.replace("two():", "two():  "),
    "trailing empty lines": DIFF + "\n\n",
    "no context, right line": HEADER + "@@ -6 +6 @@\n-    return 1\n+    return 2\n",
}

REFUSALS = {
    "nothing": ("", "empty"),
    "prose": ("I would return 2.", "empty"),
    "headers only": (HEADER, "empty"),
    "no change": (DIFF.replace("return 2", "return 1"), "empty"),
    "too long": (DIFF + "+#\n" * MAX_PATCH_BYTES, "oversized"),
    "too many bytes": (DIFF + "+" + "é" * (MAX_PATCH_BYTES // 2), "oversized"),
    "wrong context": (DIFF.replace("two", "three"), r"does not apply.*'def three\(\):'"),
    "wrong order": (HEADER + "@@\n def two():\n-def one():\n", "does not apply.*order"),
    "no header": (HUNK, "does not apply.*before any"),
    "no hunk line": (HEADER + "-    return 1\n+    return 2\n", "outside any hunk"),
    "broken-off hunk": (DIFF + "...\n+x = 1\n", "outside any hunk"),
    "same hunk twice": (DIFF + HUNK, "overlaps"),
    "missing file": (DIFF.replace("main", "other"), "no file app/other.py"),
    "existing file": (creating("app/main.py"), "already exists"),
    "two places": (HEADER + "@@\n-    return 1\n+    return 2\n", "fits in 2 places"),
    "two places, wrong line": (HEADER + "@@ -4 +4 @@\n-    return 1\n+    return 2\n", "2 places"),
    "insertion with no place": (HEADER + "@@\n+x = 1\n", "ambiguous"),
    "tests": (DIFF.replace("app/main", "tests/test_public"), "outside app/"),
    "conftest": (creating("conftest.py"), "outside app/"),
    "lookalike folder": (creating("apples/x.py"), "outside app/"),
    "dot-dot": (creating("app/../tests/conftest.py"), "outside app/"),
    "absolute": (creating("x").replace("b/x", "/app/x.py"), "outside app/"),
    "not Python": (creating("app/x.pth"), r"only \.py"),
    "symlink": (f"{GIT}new file mode 120000\n{creating('app/x.py')}", "symlink"),
    "mode": (f"{GIT}old mode 100644\nnew mode 100755\n{DIFF}", "mode"),
    "rename header": (f"{GIT}rename from app/main.py\nrename to app/x.py\n", "renames"),
    "rename by names": (DIFF.replace("b/app/main", "b/app/x"), "renames"),
    "binary": (f"{GIT}GIT binary patch\nliteral 0\n", "binary"),
    "NUL": (DIFF + "+\0\n", "binary"),
    "lone surrogate": (DIFF + "+\ud800\n", "not Unicode"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_sloppy_diff_gives_the_same_result(spelling):
    assert apply_patch(FILES, SPELLINGS[spelling]) == FIXED


@pytest.mark.parametrize("case", REFUSALS)
def test_refusal_names_the_cause(case):
    text, cause = REFUSALS[case]
    with pytest.raises(PatchError, match=cause):
        apply_patch(FILES, text)


def test_each_fenced_diff_counts_in_any_order():
    first = HEADER + "@@\n-def one():\n+def uno():\n"
    text = f"```diff\n{DIFF}```\nand\n```diff\n{first}{creating('app/new/x.py')}```"
    assert apply_patch(FILES, text) == FIXED | {
        "app/main.py": FIXED["app/main.py"].replace("one", "uno"),
        "app/new/x.py": "x = 1\n",
    }


def test_fence_inside_a_patched_file_is_text():
    before = {"app/main.py": '"""\n```\nold\n```\n"""\n'}
    after = {"app/main.py": before["app/main.py"].replace("old", "new")}
    patch = make_patch(before, after)
    assert apply_patch(before, patch) == apply_patch(before, f"```diff\n{patch}```") == after


# Few distinct lines, so that most hunks fit in several places.
sources = st.lists(st.sampled_from(["a\n", "    b\n", "\n", "# \x0c\u2028é\n"]), max_size=14)
projects = st.dictionaries(st.sampled_from(["app/a.py", "app/b/c.py"]), sources.map("".join))


@given(projects, projects)
def test_made_patch_applies(before, after):
    assume(before != after)
    assert apply_patch(before, make_patch(before, after)) == after


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
@settings(max_examples=60, deadline=None)
@given(sources.map("".join), sources.map("".join), st.sampled_from([0, 1, 3]))
def test_diff_written_by_git_applies(tmp_path_factory, before, after, context):
    assume(before != after)
    folder = tmp_path_factory.mktemp("diff")
    for side, text in {"a": before, "b": after}.items():
        (folder / side / "app").mkdir(parents=True)
        (folder / side / "app" / "x.py").write_text(text, encoding="utf-8")
    command = ["git", "diff", "--no-index", "--no-prefix", "--no-color", f"-U{context}", "a", "b"]
    diff = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8").stdout
    assert apply_patch({"app/x.py": before}, diff) == {"app/x.py": after}


@given(st.lists(st.sampled_from([*f"{GIT}{DIFF}{creating('app/y.py')}```".split("\n"), "\\", "?"])))
def test_shuffled_diff_is_refused_or_changes_only_the_app(lines):
    try:
        patched = apply_patch(FILES, "\n".join(lines))
    except PatchError:
        return
    assert {path for path in patched if patched[path] != FILES.get(path)} <= {
        "app/main.py",
        "app/y.py",
    }
