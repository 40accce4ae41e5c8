import re
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "debugging.md"


def test_example_prints_what_the_page_shows(grader, capsys):
    example = re.search(r"```python\n(.*?)```\s+```text\n(.*?)```", PAGE.read_text(), re.DOTALL)
    exec(example[1], {})
    assert capsys.readouterr().out == example[2]
