// The workspace tasks: read a repository, and name what breaks or deploy edits.
// A person browses and searches for free. Edits reach the server as one diff, when they are needed.

import { arrowKeys, button, card, el, fill, plural, removable } from "./dom.js";
import { draftOf } from "./drafts.js";
import { projectEditor } from "./editor.js";
import { doneButton, goal, moveForm, submitButton } from "./moves.js";
import { prose } from "./prose.js";
import { serviceMap } from "./rollout.js";
import { judgedServices, verdictReport } from "./verdicts.js";

const ROLLBACK_FROM_LEVEL = 4;
const INSTRUCTIONS = {
  review:
    "A service breaks if its effects, or its answers to public requests, change. Calls between services do not count. Search for who uses what changed, then choose those that break.",
  repair:
    "Find every service whose effects or public answers have changed, mend its code, and deploy once. The README has the rules.",
  shipping:
    "Old and new replicas serve side by side in each deploy, so teach the receivers both forms before the sender switches. The README has the rules.",
};

const serviceOf = (path) => path.match(/^services\/(\w+)\//)?.[1];

export function workspaceView(episode, { task, family, send }) {
  const { repository: original, observation, scenario } = episode;
  const isReview = observation.phase === "review";
  const names = [...new Set(Object.keys(original).map(serviceOf).filter(Boolean))];
  const isFrozen = (name) => /^frozen: true/m.test(original[`services/${name}/service.yaml`]);
  const choice = draftOf(episode, family, "services");
  let picked = new Set(choice.read());
  let editedBefore = {};
  let shownStep = null;
  let stageLabel = null; // of the services that are being deployed, while the stages play out

  function whyReadOnly(path) {
    const service = serviceOf(path);
    if (isReview) return "a review changes nothing";
    if (service && isFrozen(service)) return `${service} is frozen`;
    return names.includes(service) || path.startsWith("libs/")
      ? ""
      : "only services/ and libs/ can change";
  }

  const editor = projectEditor({
    title: "Repository",
    original,
    first: "README.md",
    whyReadOnly,
    draft: draftOf(episode, family, "files"),
    onEdit: pickEdited,
  });
  editedBefore = { ...editor.edits() };
  const map = serviceMap(names, (name) => (episode.done ? openService(name) : toggle(name)));
  const report = el("div", { id: "report" });
  const tests = el("div");
  const chosen = el("div.chosen");
  // The map lies below the ticket and the editor, so the form lists the services too.
  const choices = new Map(
    names
      .filter((name) => isReview || !isFrozen(name))
      .map((name) => [name, button(".small", name, () => toggle(name))]),
  );
  const chooser = el(
    "details.chooser",
    { open: isReview && matchMedia("(min-width: 961px)").matches },
    el("summary", {}, `Choose from ${plural(choices.size, "service")}`),
    arrowKeys(el("div.scroll", { role: "group", "aria-label": "Choices" }, [...choices.values()])),
  );
  const libraryNote = el("p.hint", { id: "library-note" });
  const submit = submitButton("");
  const runTests = button("", "Run tests", () => send(testPicked));
  const openService = (name) => editor.open(`services/${name}/app.py`);

  function setPicked(chosenNames) {
    picked = new Set(chosenNames);
    choice.write([...picked]);
    showStates();
  }

  function toggle(name) {
    if (picked.has(name)) setPicked([...picked].filter((each) => each !== name));
    else if (isReview || !isFrozen(name)) setPicked([...picked, name]);
  }

  /** A service that has just been edited is almost always one to deploy. */
  function pickEdited() {
    const edits = editor.edits();
    const changed = Object.keys(edits).filter((path) => edits[path] !== editedBefore[path]);
    editedBefore = { ...edits };
    const fresh = changed.map(serviceOf).filter((name) => name && !picked.has(name));
    setPicked([...picked, ...fresh]);
  }

  /** The services that import an edited library, and are not in the deploy. */
  function leftBehind() {
    const files = { ...original, ...editor.edits() };
    const libraries = Object.keys(editor.edits()).map((path) => path.match(/^libs\/(\w+)/)?.[1]);
    const imports = libraries
      .filter(Boolean)
      .map((name) => RegExp(`^(from|import) .*\\b${name}\\b`, "m"));
    const users = Object.keys(files).filter((path) =>
      imports.some((each) => each.test(files[path])),
    );
    return [...new Set(users.map(serviceOf))].filter((name) => name && !picked.has(name));
  }

  function showStates() {
    const judged = shownStep && !stageLabel ? judgedServices(shownStep) : [];
    const deployed = shownStep?.action.services ?? [];
    function stateOf(name) {
      const [, tone, label] = judged.find(([each]) => each === name) ?? [];
      const plain = deployed.includes(name)
        ? (stageLabel ?? "deployed")
        : isFrozen(name) && "frozen";
      const shown = { tone, label: label ?? (plain || "") };
      if (stageLabel && deployed.includes(name)) shown.tone = "warn";
      return { ...shown, picked: picked.has(name) && !episode.done };
    }
    const paths = judged.map(([, , , outcome]) => Object.keys(outcome?.versions ?? {}));
    map.showStates(stateOf, paths);
    for (const [name, each] of choices) each.ariaPressed = picked.has(name);
    const prompt = isReview ? "None is chosen yet." : "Edit a service, or choose it, to deploy it.";
    fill(
      chosen,
      picked.size
        ? [...picked].map((name) => removable(name, () => toggle(name)))
        : el("p.muted", {}, prompt),
    );
    const behind = leftBehind();
    libraryNote.hidden = !behind.length;
    libraryNote.textContent = `A service takes an edited library only when it is deployed. This deploy leaves out: ${behind.join(", ")}.`;
    const count = plural(picked.size, "service");
    submit.textContent = !isReview
      ? `Deploy ${count}`
      : picked.size
        ? `Flag ${count}`
        : "Nothing breaks";
    submit.disabled = !isReview && !picked.size;
    runTests.disabled = !picked.size;
  }

  /** Bring the server's files up to date, then play the actions, and stop at a tool's error. */
  async function* withEdits(actions, isDeploy) {
    const { patch } = await episode.ask("diff", { files: editor.edits() });
    const all = [...(patch ? [{ action_type: "apply_patch", patch }] : []), ...actions];
    const warning = "That would use the last step, and end the episode before a deploy. Go on?";
    if (all.length + !isDeploy > episode.stepsLeft && !confirm(warning)) return;
    for (const action of all) {
      yield action;
      const { tool_output } = episode.observation;
      if (tool_output.startsWith("Error: ")) throw new Error(tool_output.slice("Error: ".length));
    }
  }

  /** It stops at the first failure, so that the latest message never hides one. */
  async function* testPicked() {
    fill(tests);
    const runs = [...picked].map((service) => ({ action_type: "run_tests", service }));
    for await (const action of withEdits(runs)) {
      yield action;
      if (action.service && !episode.observation.verdict.passed) return;
    }
  }

  const answer = () =>
    isReview
      ? [{ action_type: "trace_impact", affected_services: [...picked] }]
      : withEdits([{ action_type: "deploy", services: [...picked] }], true);

  function update() {
    const last = episode.steps.at(-1);
    if (last?.action.action_type === "run_tests" && "passed" in last.observation.verdict) {
      const { passed, output } = last.observation.verdict;
      const badge = el(`span.badge.${passed ? "good" : "bad"}`, {}, passed ? "passed" : "failed");
      tests.append(card(`Tests of ${last.action.service}`, badge, el("pre.wrapped", {}, output)));
      tests.scrollIntoView({ block: "nearest" });
    }
    const hasVerdict = ({ action, observation: { verdict } }) =>
      action.action_type !== "run_tests" && Object.keys(verdict).length > 0;
    const step = episode.steps.findLast(hasVerdict);
    if (step && step !== shownStep) showVerdict(step);
    showStates();
  }

  function showVerdict(step) {
    shownStep = step;
    const title = episode.done ? "Debrief" : "The last deploy";
    fill(report, card(title, null, verdictReport(step, openService)));
    services.scrollIntoView({ block: "start" });
    if (observation.phase !== "shipping") return;
    if (step === episode.steps.at(-1) && !episode.done) setPicked([]);
    map.playOut(step.observation.verdict, scenario.difficulty >= ROLLBACK_FROM_LEVEL, (label) => {
      stageLabel = label;
      showStates();
    });
  }

  function fillForm({ action, files }) {
    picked = new Set(action.affected_services ?? action.services);
    showStates();
    if (action.patch) {
      editor.showOracles(files);
      return "Each edit lets a service take or send the new form, and marks that form as version 1.";
    }
    services.scrollIntoView({ block: "nearest" });
    return isReview
      ? "These are the services whose outcomes change. The debrief will show a request for each."
      : "It deploys what it has just edited, and nothing else.";
  }

  const services = card(
    "Services",
    el("span.muted", {}, plural(names.length, "service")),
    map.element,
  );
  return {
    title: isReview ? "Name the services that break" : "Deploy your edits",
    content: [
      goal(episode, task, task.summary, INSTRUCTIONS[observation.phase]),
      card(isReview ? "Pull request" : "Ticket", null, prose(observation.ticket)),
      editor.element,
      tests,
      services,
      report,
    ],
    form: moveForm(
      () => send(answer),
      chooser,
      chosen,
      libraryNote,
      el("div.buttons", {}, !isReview && runTests, submit, doneButton("Give up", send)),
    ),
    update,
    fillForm,
    // The reference solution is a fixed series of diffs, so it cannot follow other moves.
    oracleCanGoOn: () => episode.steps.every((step) => step.byOracle),
  };
}
