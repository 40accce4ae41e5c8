import re
from pathlib import Path

import pytest

from api_contract_validator.server import catalogue, rubric

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
FAMILY_PAGES = ["detection.md", "incidents.md", "workspace.md", "debugging.md"]


def read(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


@pytest.mark.parametrize("page", FAMILY_PAGES)
def test_each_family_example_prints_what_its_page_shows(page, capsys, request):
    if page == "debugging.md":
        request.getfixturevalue("sandbox")
    examples = re.findall(r"```python\n(.*?)```\s+```text\n(.*?)```", read(page), re.S)
    assert examples
    for code, shown in examples:
        exec(code, {})
        assert capsys.readouterr().out == shown


def test_the_family_pages_have_the_same_headings():
    assert len({tuple(re.findall(r"^## .*", read(page), re.M)) for page in FAMILY_PAGES}) == 1


def test_the_reward_tables_are_the_rubric():
    rows = re.findall(r"^\| `(\w+)` \| ([-+][\d.]+) \|", read("rewards.md"), re.MULTILINE)
    signals = [each for each in vars(rubric).values() if isinstance(each, rubric.Signal)]
    assert {(name, float(value)) for name, value in rows} == {(s.name, s.value) for s in signals}


def test_the_difficulty_table_counts_the_faults():
    rows = re.findall(r"in `(\w+)` \| (.*) \|", read("detection.md"))
    assert len(rows) == 6
    for task, counts in rows:
        starts = (catalogue.start({"task": task, "difficulty": level}) for level in range(1, 6))
        assert counts == " | ".join(str(episode.phase.planted) for episode in starts)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.S)
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
