// The debugging phase: edit the project, and send the diff that the edits make.

import { button, card, el, fill } from "./dom.js";
import { draftOf } from "./drafts.js";
import { projectEditor } from "./editor.js";
import { doneButton, goal, moveForm, submitButton } from "./moves.js";
import { diffLines, prose } from "./prose.js";

const TYPING_PAUSE_MS = 250;
const LAST_STEP =
  "This is the last step. Running the tests would end the episode with nothing submitted.";

const whyReadOnly = (path) => (/^app\/.*\.py$/.test(path) ? "" : "a diff may change only app/*.py");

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
    output && el("pre.wrapped", {}, output),
  );
}

export function debuggingView(episode, { task, family, send }) {
  const { files, task_description: description } = episode.observation;
  const editor = projectEditor({
    title: "Project",
    original: files,
    first: ["app/routes.py", "app/main.py"].find((path) => path in files),
    whyReadOnly,
    draft: draftOf(episode, family, "files"),
    onEdit: previewSoon,
  });
  const diff = el("pre.scroll.diff", { tabindex: 0 });
  const results = el("div");
  const status = el("p.muted");
  let timer;

  const makePatch = async () =>
    (await episode.ask("diff", { actions: [], files: editor.edits() })).patch;

  function previewSoon() {
    const paths = Object.keys(editor.edits());
    status.textContent = paths.length
      ? `Edited: ${paths.join(", ")}`
      : "Run the tests to see the fault, and then edit a file under app/.";
    clearTimeout(timer);
    const thisTimer = (timer = setTimeout(async () => {
      const shown = await makePatch().then(diffLines, (error) =>
        el("span.muted", {}, error.message),
      );
      if (thisTimer === timer) fill(diff, shown);
    }, TYPING_PAUSE_MS));
  }

  async function* runTests() {
    if (episode.stepsLeft === 1 && !confirm(`${LAST_STEP} Run them anyway?`)) return;
    yield { action_type: "run_tests", patch: await makePatch() };
  }

  async function* submit() {
    const patch = await makePatch();
    if (!patch) throw new Error("There is no diff yet. Edit a file under app/ first.");
    yield { action_type: "submit_patch", patch };
  }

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
      goal(episode, task, title?.replaceAll("`", "") ?? task.summary, instructions),
      card("Bug report", null, prose(report)),
      editor.element,
      results,
      card("Your diff", null, diff),
    ],
    form: moveForm(
      () => send(submit),
      status,
      el(
        "div.buttons",
        {},
        button("", "Run tests", () => send(runTests)),
        submitButton("Submit"),
        doneButton("Give up", send),
      ),
    ),
    update,
    fillForm({ files }) {
      editor.showOracles(files);
      return "This is the project's reference fix.";
    },
  };
}
