import json
import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def corpus():
    folder = os.environ.get("CORPUS_DIR")
    if not folder or not Path(folder).is_dir():
        pytest.skip("CORPUS_DIR does not name the folder of public documents")
    return Path(folder)


@pytest.fixture
def save(tmp_path):
    """Write bytes, text or JSON data to a file, and return its path."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    return write
