// A scenario is the reset options that the page can choose. They come from its form or its link.

export const KEYS = ["task_name", "seed", "difficulty", "split", "mode"];
const DEFAULTS = { difficulty: 3, split: "demo" };

export const taskOf = (setup, { task_name }) => setup.tasks.find(({ name }) => name === task_name);

export const familyOf = (setup, scenario) =>
  setup.families.find(({ name }) => name === taskOf(setup, scenario).family);

/** What the page opens on. An incident shows the most of the environment on one screen. */
export function defaultScenario(setup) {
  const openings = setup.families.map((family) => family.opening);
  const incident = openings.find((opening) => taskOf(setup, opening).kind === "incident");
  return { ...DEFAULTS, ...(incident ?? openings[0]) };
}

function wholeNumber(name, text) {
  // The server takes larger seeds, but JavaScript would round them to another scenario.
  if (/^\d+$/.test(text) && Number.isSafeInteger(Number(text))) return Number(text);
  throw new Error(`The ${name} must be a whole number from 0 to ${Number.MAX_SAFE_INTEGER}.`);
}

/** Reset options from the texts of a form or a link. No seed means a random one. */
export function readScenario(texts) {
  const { task_name, seed = "", difficulty, split, mode = "guided" } = { ...DEFAULTS, ...texts };
  return {
    task_name,
    seed: wholeNumber("seed", String(seed).trim() || Math.floor(Math.random() * 1e6)),
    difficulty: wholeNumber("difficulty", difficulty),
    split,
    ...(mode !== "guided" && { mode }),
  };
}

export function linkedScenario(setup) {
  const query = new URLSearchParams(location.search);
  if (query.has("task")) query.set("task_name", query.get("task"));
  // A Space adds keys of its own to the address of its frame.
  const isKnown = (key) => [...KEYS, "task", "logs"].includes(key) || /^(__|utm_)/.test(key);
  const unknown = [...query.keys()].find((key) => !isKnown(key));
  if (unknown) throw new Error(`It has the key "${unknown}". Valid keys: ${KEYS.join(", ")}.`);
  const given = KEYS.filter((key) => query.has(key)).map((key) => [key, query.get(key)]);
  return { ...defaultScenario(setup), ...Object.fromEntries(given) };
}
