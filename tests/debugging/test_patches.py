import re

import pytest
from hypothesis import assume, given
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
    "mail signature": f"{DIFF}-- \n2.39.5\n\n",
    "signature after wrong counts": DIFF.replace("-3,4", "-3,9") + "--\n2.39.5 (Apple Git-154)\n",
    "bullets right after": f"{DIFF}\n- It was a typo.\n---\n 1 file changed\n",
    "other prefixes": DIFF.replace(" a/", " i/").replace(" b/", " w/"),
    "one prefix for both": DIFF.replace(" a/", " project/").replace(" b/", " project/"),
    "one side without a prefix": DIFF.replace(" a/", " "),
    "backup name": DIFF.replace("a/app/main.py", "app/main.py.orig").replace(" b/", " "),
    "new name": DIFF.replace("b/app/main.py", "b/app/main.py.new"),
    "subversion": f"Index: app/main.py\n{'=' * 67}\n"
    + DIFF.replace(".py\n", ".py\t(revision 1)\n"),
    "mode": f"{GIT}old mode 100644\nnew mode 100755\n{DIFF}",
    "fence with a title": f'```diff title="app/main.py"\n{DIFF}```',
    "fenced with CRLF": f"```diff\n{DIFF}```\n".replace("\n", "\r\n"),
    "header and hunk in two fences": f"```diff\n{GIT}{HEADER}```\nThen:\n```diff\n{HUNK}```",
    "corrected in a later fence": f"```\n{DIFF.replace('n 2', 'n 3')}```\nNo:\n```\n{DIFF}```",
    "changed twice": DIFF.replace("n 2", "n 3") + HEADER + "@@\n-    return 3\n+    return 2\n",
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
    "dot-dot": (creating("app/../tests/conftest.py"), "outside the project"),
    "absolute": (creating("x").replace("b/x", "/app/x.py"), "outside the project"),
    "not Python": (creating("app/x.pth"), r"only \.py"),
    "symlink": (f"{GIT}new file mode 120000\n{creating('app/x.py')}", "symlink"),
    "rename out": (f"{GIT}rename from app/main.py\nrename to conftest.py\n", "outside app/"),
    "rename in": (f"{GIT}rename from tests/test_public.py\nrename to app/x.py\n", "outside app/"),
    "rename by names": (DIFF.replace("b/app/main", "b/app/x"), "To rename a file"),
    "escaped dot-dot": (creating("x").replace("b/x", r'"b/app/\056\056/x.py"'), "outside"),
    "file as a folder": (creating("app/main.py/x.py"), "a file and a folder"),
    "too many hunks": (HEADER + "@@\n" * 501, "500 hunks"),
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


@pytest.mark.parametrize("start", ["@@", "@@ -0,0 +1,4 @@", "@@ -0,0 +1 @@"])
@pytest.mark.parametrize("blank", ["", " "])
@pytest.mark.parametrize("old_name", ["/dev/null", "a/app/x.py"])
def test_blank_lines_in_a_new_file_are_added(start, blank, old_name):
    diff = f"--- {old_name}\n+++ b/app/x.py\n{start}\n+a\n{blank}\n{blank}\n+b\n\n{DIFF}"
    assert apply_patch(FILES, diff) == FIXED | {"app/x.py": "a\n\n\nb\n"}


@pytest.mark.parametrize(
    ("hunk", "result"),
    [
        ("@@\n def one():\n+    a\n\n+    b\n     return 1\n", "def one():\n    a\n\n    b\n    r"),
        ("@@ -2,0 +3,3 @@\n+a\n\n+b\n", "def one():\n    return 1\na\n\nb\n\n\ndef two"),
        ("@@\n-    return 1\n\n\n-def two():\n", "def one():\n\n\n    return 1\n"),
    ],
)
def test_an_empty_line_is_context_where_that_fits_and_else_like_its_neighbours(hunk, result):
    assert apply_patch(FILES, HEADER + hunk)["app/main.py"].startswith(result)


def test_a_file_keeps_its_line_ends():
    files = {"app/main.py": SOURCE.replace("\n", "\r\n")}
    assert apply_patch(files, DIFF)["app/main.py"] == FIXED["app/main.py"].replace("\n", "\r\n")


def test_the_epoch_stands_for_a_file_that_does_not_exist():
    header = (
        "--- a/app/x.py\t2026-01-01 00:00:00 +0000\n+++ b/app/x.py\t1970-01-01 01:00:00 +0100\n"
    )
    assert apply_patch({"app/x.py": "a\n"}, f"{header}@@ -1 +0,0 @@\n-a\n") == {}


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


def test_the_caller_decides_which_paths_may_change():
    def check_path(path):
        if path.startswith("locked/"):
            raise PatchError(f"{path} is locked.")

    before = {"api/openapi.yaml": "a\n", "old.md": "b\n", "locked/x": "c\n"}
    after = {"api/openapi.yaml": "z\n", "new/deep/file.json": "{}", "locked/x": "c\n"}
    assert apply_patch(before, make_patch(before, after), check_path) == after
    with pytest.raises(PatchError, match="locked/x is locked"):
        apply_patch(before, make_patch(before, {}), check_path)
