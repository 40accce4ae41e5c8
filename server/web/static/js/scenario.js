// The bar that chooses a scenario, and the link that reproduces it.

import { byId, copies, el, fill, options, segments } from "./dom.js";

// Each kind of task opens on a scenario that is small enough to read at a glance.
const FAMILIES = {
  Detect: { phases: ["detection"], opening: { task_name: "find_type_mismatches", seed: 1 } },
  "Trace and fix": {
    phases: ["tracing", "fix_proposal"],
    opening: { task_name: "multi_service_cascade_fix", seed: 1 },
  },
  Debug: { phases: ["debugging"], opening: { task_name: "pagination-error", seed: 1 } },
};
const DEFAULTS = { difficulty: 3, split: "train" };
export const LANDING = { ...DEFAULTS, ...FAMILIES["Trace and fix"].opening };

const KEYS = ["task_name", "seed", "difficulty", "split"];

function wholeNumber(name, text) {
  // The server takes larger seeds, but JavaScript would round them to another scenario.
  if (/^\d+$/.test(text) && Number.isSafeInteger(Number(text))) return Number(text);
  throw new Error(`The ${name} must be a whole number from 0 to ${Number.MAX_SAFE_INTEGER}.`);
}

/** Reset options from the texts of a form or a link. No seed means a random one. */
export function readScenario(texts) {
  const { task_name, seed = "", difficulty, split } = { ...DEFAULTS, ...texts };
  return {
    task_name,
    seed: wholeNumber("seed", String(seed).trim() || Math.floor(Math.random() * 1e6)),
    difficulty: wholeNumber("difficulty", difficulty),
    split,
  };
}

export function linkedScenario() {
  const query = new URLSearchParams(location.search);
  if (query.has("task")) query.set("task_name", query.get("task"));
  const given = KEYS.filter((key) => query.has(key)).map((key) => [key, query.get(key)]);
  return { ...LANDING, ...Object.fromEntries(given) };
}

/** Set up the bar. Returns the function that shows a started scenario in it and in the address. */
export function scenarioBar(setup, start) {
  const form = byId("scenario");
  const fields = form.elements;
  const chosen = () => Object.fromEntries(KEYS.map((key) => [key, fields[key].value]));
  const tasksOf = (family) =>
    setup.tasks.filter((task) => FAMILIES[family].phases.includes(task.phases[0]));
  const namesOf = (family) => tasksOf(family).map((task) => task.name);
  const families = Object.keys(FAMILIES);

  fill(
    fields.task_name,
    families.map((label) => el("optgroup", { label }, options(namesOf(label)))),
  );
  fill(fields.difficulty, options(setup.difficulties));
  fill(fields.split, options(setup.splits));
  const pressFamily = segments(byId("families"), families, (family) =>
    start({ ...chosen(), ...FAMILIES[family].opening }),
  );

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    start(chosen());
  });
  form.addEventListener("change", (event) => event.target !== fields.seed && start(chosen()));
  byId("again").addEventListener("click", () => start(linkedScenario()));
  for (const id of ["shuffle", "next"]) {
    byId(id).addEventListener("click", () => start(id === "next" ? following() : reseeded()));
  }
  byId("more").addEventListener("click", ({ target }) => {
    target.ariaExpanded = target.ariaExpanded !== "true";
  });
  copies(byId("copy-link"), () => location.href);

  const reseeded = () => ({ ...chosen(), seed: "" });

  // A debugging task has one project whatever the seed, so what follows it is the next task.
  function following() {
    const projects = namesOf("Debug");
    const at = projects.indexOf(fields.task_name.value);
    return at < 0 ? reseeded() : { ...chosen(), task_name: projects[(at + 1) % projects.length] };
  }

  return (scenario) => {
    for (const key of KEYS) fields[key].value = scenario[key];
    const family = families.find((each) => namesOf(each).includes(scenario.task_name));
    pressFamily(family);
    for (const control of [fields.seed, fields.difficulty, fields.split, byId("shuffle")]) {
      control.disabled = family === "Debug";
    }
    history.replaceState(null, "", `?${new URLSearchParams(scenario)}`);
  };
}
