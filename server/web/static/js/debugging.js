// The debugging phase: edit the project, and send the diff that the edits make.

import { call } from "./api.js";
import { button, card, el, fill } from "./dom.js";
import { projectEditor } from "./editor.js";
import { doneButton, goal, moveForm, submitButton } from "./moves.js";
import { prose } from "./prose.js";

const TYPING_PAUSE_MS = 250;

function diffLine(line) {
  const isHeader = /^(diff |--- |\+\+\+ |@@)/.test(line);
  return el(
    isHeader ? "span.muted" : ({ "+": "ins", "-": "del" }[line[0]] ?? "span"),
    {},
    `${line}\n`,
  );
}

function testResults({ output, confined, ...counts }) {
  const tally = (kind) => {
    const [passed, total] = [counts[`${kind}_passed`], counts[`${kind}_total`]];
    return (
      total > 0 &&
      el(`span.badge.${passed === total ? "good" : "bad"}`, {}, `${passed} of ${total} ${kind}`)
    );
  };
  return card(
    "Tests",
    el(
      "div.buttons",
      {},
      tally("public"),
      tally("hidden"),
      !confined && el("span.badge.warn", {}, "unconfined"),
    ),
    output && el("pre.scroll.output", { tabindex: 0 }, output),
  );
}

export function debuggingView(episode, { task, send }) {
  const { files, task_description: description } = episode.observation;
  const editor = projectEditor(files, previewSoon);
  const diff = el("pre.scroll.diff", { tabindex: 0 });
  const results = el("div");
  const status = el("p.muted");
  let timer;

  async function makePatch() {
    return (await call("playground/diff", { task_name: task.name, files: editor.edits() })).patch;
  }

  function previewSoon() {
    const paths = Object.keys(editor.edits());
    status.textContent = paths.length
      ? `Edited: ${paths.join(", ")}`
      : "Edit a file under app/ first.";
    clearTimeout(timer);
    const thisTimer = (timer = setTimeout(async () => {
      const shown = await makePatch().then(
        (patch) => patch && patch.trimEnd().split("\n").map(diffLine),
        (error) => el("span.muted", {}, error.message),
      );
      if (thisTimer === timer) fill(diff, shown);
    }, TYPING_PAUSE_MS));
  }

  const sendDiff = (action_type) =>
    send(async () => {
      const patch = await makePatch();
      if (!patch) throw new Error("There is no diff yet. Edit a file under app/ first.");
      return { action_type, patch };
    });

  function update() {
    const { test_results } = episode.observation;
    fill(results, "passed" in test_results && testResults(test_results));
    if (results.hasChildNodes()) results.scrollIntoView({ block: "nearest" });
  }

  previewSoon();
  // The description has a title, the bug report, and ground rules, which only a model needs.
  const [, title, report] = description.match(/^(?:# (.*)\n)?([^]*?)(?:\n## Ground rules[^]*)?$/);
  const instructions =
    "Edit the project until it does what the report asks. Hidden tests decide the reward: all or nothing.";
  return {
    title: "Repair the project",
    content: [
      goal(task, "debugging", title?.replaceAll("`", "") ?? task.summary, instructions),
      card("Bug report", null, prose(report)),
      card("Project", editor.tools, editor.element),
      results,
      card("Your diff", null, diff),
    ],
    form: moveForm(
      () => sendDiff("submit_patch"),
      status,
      el(
        "div.buttons",
        {},
        button("", "Run tests", () => sendDiff("run_tests")),
        submitButton("Submit"),
        doneButton("Give up", send),
      ),
    ),
    update,
    fillForm({ files }) {
      editor.load(files);
      editor.element.scrollIntoView({ block: "nearest" });
    },
  };
}
