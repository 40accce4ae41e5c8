// Code that replays the episode up to its last step. It starts its own, so it runs as pasted.

import { baseUrl } from "./api.js";
import { byId, copies, segments } from "./dom.js";

const shellQuoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

function curl(scenario, actions) {
  const post = (route, body) =>
    `curl -s ${shellQuoted(`${baseUrl}/${route}`)} \\\n  -H 'Content-Type: application/json' \\\n` +
    `  -d ${shellQuoted(JSON.stringify(body))}\n`;
  const [random] = crypto.getRandomValues(new BigUint64Array(1));
  const episode_id = `replay-${random.toString(36)}`;
  const steps = actions.map((action) => post("step", { action, episode_id }));
  return [post("reset", { ...scenario, episode_id }), ...steps].join("\n");
}

function literal(value) {
  if (value === null) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (Array.isArray(value)) return `[${value.map(literal).join(", ")}]`;
  if (typeof value !== "object") return JSON.stringify(value);
  const pairs = Object.entries(value).map(([key, item]) => `${literal(key)}: ${literal(item)}`);
  return `{${pairs.join(", ")}}`;
}

function python(scenario, actions) {
  const keywords = (fields) =>
    Object.entries(fields).map(([name, value]) => `        ${name}=${literal(value)},`);
  return [
    "from api_contract_validator import ValidatorAction, ValidatorEnv",
    "",
    `with ValidatorEnv(base_url=${literal(baseUrl)}).sync() as env:`,
    ["    result = env.reset(", keywords(scenario), "    )"],
    actions.map((action) => ["    result = env.step(ValidatorAction(", keywords(action), "    ))"]),
    "    print(result.reward, result.observation.feedback)",
    "",
  ]
    .flat(Infinity)
    .join("\n");
}

const WRITERS = { curl, Python: python };
let language = "curl";
let shown;

export function showSnippet(episode) {
  shown = episode;
  const actions = episode.steps.map((step) => step.action);
  const code = byId("code");
  code.textContent = WRITERS[language](episode.scenario, actions);
  code.scrollTop = code.scrollHeight;
}

segments(byId("languages"), Object.keys(WRITERS), (chosen) => {
  language = chosen;
  showSnippet(shown);
});
copies(byId("copy-code"), () => byId("code").textContent);
