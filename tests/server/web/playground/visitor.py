"""One person at the playground, in a browser context of their own."""

import json
from urllib.parse import urlencode, urlsplit

import httpx

from api_contract_validator.agents.oracle import oracle_plan
from api_contract_validator.server import catalogue

PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}
LAPTOP = {"viewport": {"width": 1280, "height": 800}}
CLIPPED_EDGES = """paths => paths.filter(path => {
    const {width, height} = path.ownerSVGElement.getBoundingClientRect();
    const nodes = [...path.closest(".diagram").querySelectorAll(".node")].map(node =>
        [node.offsetLeft, node.offsetTop, node.offsetWidth, node.offsetHeight]);
    for (let at = 0, end = path.getTotalLength(); at < end; at += 4) {
        const {x, y} = path.getPointAtLength(at);
        const covers = ([left, top, wide, high]) =>
            x > left + 1 && x < left + wide - 1 && y > top + 1 && y < top + high - 1;
        if (x < 0 || y < 0 || x > width + 1 || y > height + 1 || nodes.some(covers)) return true;
    }
}).map(path => path.getAttribute("d"))"""


def observe(**scenario):
    """The first observation of the scenario, in the page's default split."""
    return catalogue.start({"split": "demo", **scenario}).observation()


def answers(**scenario):
    """The actions that finish the scenario's first phase, worked out without the page."""
    return oracle_plan(observe(**scenario))


class Visitor:
    def __init__(self, context, server):
        self.server = server
        self.faults = []
        self.page = context.new_page()
        self.page.on("console", self._on_console)
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        self.page.on("request", self._on_request)

    def _on_console(self, message):
        if message.type in ("error", "warning"):
            self.faults.append(message.text)

    def _on_request(self, request):
        if urlsplit(request.url).hostname != "127.0.0.1":
            self.faults.append(f"requested {request.url}")

    def expect_failed_request(self, cause):
        """Chromium logs every failed request. Accept those with this cause, and require one."""
        expected = [fault for fault in self.faults if cause in fault]
        assert expected
        self.faults[:] = [fault for fault in self.faults if fault not in expected]

    def open(self, **scenario):
        self.page.goto(f"{self.server}/?{urlencode(scenario)}")
        self.page.locator("#episode").wait_for()
        return self

    def observation(self):
        return json.loads(self.text("#observation"))

    def paid(self):
        """The steps and the return that the server has counted for the episode."""
        episode = {"episode_id": self.observation()["episode_id"]}
        state = httpx.get(f"{self.server}/state", params=episode).json()
        return state["step_count"], state["total_reward"]

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def node(self, name):
        return self.page.locator(f'.node[data-name="{name}"]')

    def text(self, selector):
        return self.page.locator(selector).text_content()

    def step(self, button):
        """Press the button, and wait for its step's reward."""
        taken = self.page.locator("#log > li").count()
        self.button(button).click()
        self.page.locator("#log > li").nth(taken).wait_for()

    def report(self, action):
        """Click the field if the page has a row with that very path, and otherwise type it."""
        rows = self.page.locator(f'[data-path="{action["field_path"]}"]')
        if rows.count():
            rows.last.click()
        else:
            self.page.get_by_label("Field path").fill(action["field_path"])
        self.page.get_by_label("Violation type").select_option(action["violation_type"])
        self.step("Report")

    def open_file(self, path):
        parts = path.split("/")
        for depth in range(1, len(parts)):
            folder = self.button("/".join(parts[:depth]) + "/")
            if folder.get_attribute("aria-expanded") == "false":
                folder.click()
        self.button(path).click()
        return self.page.get_by_role("textbox", name=path)

    def write(self, path, text):
        """Replace a file's text, or make the file."""
        self.page.once("dialog", lambda dialog: dialog.accept(path))
        self.button("New file").click()
        self.page.get_by_role("textbox", name=path).click()
        self.page.keyboard.press("Control+a")
        self.page.keyboard.insert_text(text)

    def reach(self, target, key="Tab"):
        """Move the focus to the element by keyboard alone."""
        for _ in range(80):
            if target.evaluate("element => element.getRootNode().activeElement === element"):
                return
            self.page.keyboard.press(key)
        raise AssertionError(f"{key} never reaches {target}")

    def debrief(self, standing):
        entries = self.page.locator(f'#debrief [data-standing="{standing}"] li')
        self.page.locator("#debrief details").first.wait_for()
        return set(entries.evaluate_all("all => all.map(each => each.dataset.name)"))

    def clipped_edges(self):
        """The edges that leave their drawing, or pass behind a service."""
        edges = self.page.locator(".diagram path")
        assert edges.count()
        return edges.evaluate_all(CLIPPED_EDGES)

    def last_signals(self):
        return self.page.locator("#log > li").first.locator(".signals li").all_text_contents()
