// Code that replays the episode up to its last step. Each run starts a new episode.

import { baseUrl } from "./api.js";
import { byId, copyOnClick, segments } from "./dom.js";

const shellQuoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

// The shell draws the id on each run, because the server refuses to reset an unfinished episode.
const DRAW_ID = "episode_id=replay-$(od -An -N8 -tx1 /dev/urandom | tr -d ' ')\n";

function curl(scenario, actions) {
  function post(route, body) {
    const beforeId = `${JSON.stringify(body).slice(0, -1)},"episode_id":"`;
    return (
      `curl -s ${shellQuoted(`${baseUrl}/${route}`)} \\\n  -H 'Content-Type: application/json' \\\n` +
      `  -d ${shellQuoted(beforeId)}"$episode_id"'"}'\n`
    );
  }
  const steps = actions.map((action) => post("step", { action }));
  return [DRAW_ID, post("reset", scenario), ...steps].join("\n");
}

// An action typed as JSON may have keys that Python does not take as keyword arguments.
const PYTHON_KEYWORDS = `and as assert async await break class continue def del elif else except
  finally for from global if import in is lambda nonlocal not or pass raise return try while with
  yield`.split(/\s+/);

function argument([name, value]) {
  const isName = /^[a-z][a-z0-9_]*$/.test(name) && !PYTHON_KEYWORDS.includes(name);
  return isName ? `${name}=${literal(value)}` : `**${literal({ [name]: value })}`;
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
  const keywords = (fields) => Object.entries(fields).map((field) => `        ${argument(field)},`);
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
  const code = byId("code");
  code.textContent = WRITERS[language](episode.scenario, episode.actions);
  code.scrollTop = code.scrollHeight;
}

segments(byId("languages"), Object.keys(WRITERS), (chosen) => {
  language = chosen;
  showSnippet(shown);
});
copyOnClick(byId("copy-code"), () => byId("code").textContent);
