"""Retake the manual's screenshot: `python -m tests.server.web.playground.screenshots`."""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from .serving import running_server
from .visitor import Visitor, answers

IMAGE = Path(__file__).parents[4] / "docs" / "images" / "playground.png"
TRACE = {"task_name": "trace_downstream_blast_radius", "seed": 3, "difficulty": 2}


def end_a_trace_with_one_miss(person):
    _, *found = answers(**TRACE)[0]["affected_services"]
    person.open(**TRACE)
    for name in found:
        person.node(name).click()
    person.step(person.text("#form .primary"))
    person.step("Give up")
    assert len(person.debrief("missed")) == 1


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        running_server(Path(folder)) as server,
        sync_playwright() as driver,
    ):
        chromium = shutil.which("chromium") or shutil.which("chromium-browser")
        browser = driver.chromium.launch(executable_path=chromium)
        person = Visitor(browser.new_context(viewport={"width": 1280, "height": 1000}), server)
        end_a_trace_with_one_miss(person)
        person.page.mouse.move(0, 0)
        person.page.evaluate("scrollTo(0, 0)")
        assert not person.faults, person.faults
        person.page.screenshot(path=IMAGE, animations="disabled")
    print(IMAGE)


if __name__ == "__main__":
    main()
