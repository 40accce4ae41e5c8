// The bar that chooses a scenario. Its tabs and tasks are the server's task families.

import { byId, copyOnClick, el, fill, options, segments } from "./dom.js";
import { familyOf, KEYS, taskOf } from "./scenario.js";

/** Set up the bar. Returns the function that shows a started scenario in it and in the address. */
export function scenarioBar(setup, startAsGiven) {
  const form = byId("scenario");
  const fields = form.elements;
  const chosen = () => Object.fromEntries(KEYS.map((key) => [key, fields[key].value]));
  let current;
  const start = (texts) =>
    startAsGiven(
      taskOf(setup, texts).modes.includes(texts.mode) ? texts : { ...texts, mode: "guided" },
    );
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
  const pressTab = segments(
    byId("families"),
    setup.families,
    (family) =>
      (current && family === familyOf(setup, current)) || start({ ...chosen(), ...family.opening }),
    (family) => family.title,
  );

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
    current = scenario;
    for (const key of KEYS) fields[key].value = { mode: "guided", ...scenario }[key];
    fields.mode.disabled = taskOf(setup, scenario).modes.length < 2;
    const family = familyOf(setup, scenario);
    pressTab(family);
    for (const control of [fields.seed, fields.difficulty, fields.split, byId("shuffle")]) {
      control.disabled = !family.generated;
    }
    history.replaceState(null, "", `?${new URLSearchParams(scenario)}`);
  };
}
