// The bar that chooses a scenario. Its tabs and tasks are the server's task families.

import { byId, copyOnClick, el, fill, options, segments } from "./dom.js";
import { defaultScenario, familyOf, KEYS, taskOf } from "./scenario.js";

/** Set up the bar. Returns the function that shows a started scenario in it and in the address. */
export function scenarioBar(setup, startAsGiven) {
  const form = byId("scenario");
  const fields = form.elements;
  const chosen = () => Object.fromEntries(KEYS.map((key) => [key, fields[key].value]));
  let current;
  let starts = 0;
  // The keys that the visitor has set, here or in a link. A tab's opening leaves them as they are.
  const own = new Set();
  let wantedMode = "guided"; // it outlasts a task that has no such mode
  let typedSeed = null; // until a scenario is asked for with it

  async function start(asked) {
    const mode = taskOf(setup, asked).modes.includes(wantedMode) ? wantedMode : "guided";
    if (asked.seed === typedSeed || asked.seed === "") typedSeed = null;
    if (asked.seed === "") own.add("seed");
    const attempt = ++starts;
    const started = await startAsGiven({ ...asked, mode });
    if (!started && attempt === starts && current) pressTab(familyOf(setup, current));
  }

  function openTab(family) {
    if (current && family === familyOf(setup, current)) return;
    const kept = Object.entries(chosen()).filter(([key]) => own.has(key));
    start({ ...chosen(), ...family.opening, ...Object.fromEntries(kept) });
  }

  const withNewSeed = () => ({ ...chosen(), seed: "" });
  const taskNames = (family) =>
    setup.tasks.filter((task) => task.family === family.name).map((task) => task.name);

  // Where a task is one fixed problem, a new seed would change nothing, so the next task follows.
  function nextScenario() {
    const family = familyOf(setup, chosen());
    if (family.generated) return withNewSeed();
    const names = taskNames(family);
    const next = (names.indexOf(fields.task_name.value) + 1) % names.length;
    return { ...chosen(), task_name: names[next] };
  }

  fill(
    fields.task_name,
    setup.families.map((each) => el("optgroup", { label: each.title }, options(taskNames(each)))),
  );
  fill(fields.difficulty, options(setup.difficulties));
  fill(fields.split, options(setup.splits));
  const pressTab = segments(byId("families"), setup.families, openTab, (family) => family.title);

  form.addEventListener("input", ({ target }) => {
    if (target !== fields.task_name) own.add(target.name);
    if (target === fields.mode) wantedMode = target.value;
    if (target === fields.seed) typedSeed = target.value;
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    start(chosen());
  });
  form.addEventListener("change", (event) => event.target !== fields.seed && start(chosen()));
  byId("again").addEventListener("click", () => start(current));
  byId("shuffle").addEventListener("click", () => start(withNewSeed()));
  byId("next").addEventListener("click", () => start(nextScenario()));
  byId("more").addEventListener("click", ({ target }) => {
    target.ariaExpanded = target.ariaExpanded !== "true";
  });
  copyOnClick(byId("copy-link"), () => location.href);

  return (scenario) => {
    const family = familyOf(setup, scenario);
    const usual = { ...defaultScenario(setup), ...family.opening };
    for (const key of ["seed", "difficulty"]) {
      if (!current && scenario[key] !== usual[key]) own.add(key);
    }
    if (!current) wantedMode = scenario.mode ?? wantedMode;
    current = scenario;
    for (const key of KEYS) fields[key].value = { mode: "guided", ...scenario }[key];
    fields.seed.value = typedSeed ?? scenario.seed;
    fields.mode.disabled = taskOf(setup, scenario).modes.length < 2;
    pressTab(family);
    for (const control of [fields.seed, fields.difficulty, fields.split, byId("shuffle")]) {
      control.disabled = !family.generated;
    }
    history.replaceState(null, "", `?${new URLSearchParams(scenario)}`);
  };
}
