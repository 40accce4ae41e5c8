// The detection phase: pick a place, name what is wrong with it.

import { comparison } from "./comparison.js";
import { button, card, el, fill, options } from "./dom.js";
import { factLabels } from "./fields.js";
import { captioned, doneButton, goal, moveForm, submitButton } from "./moves.js";
import { contractAndPayload } from "./payload.js";

const BREAKING_CHANGE = "breaking_change";
const BROKEN_RULE = "cross_field_constraint";

const PAYLOAD = {
  draw: ({ api_spec, payload }, onPick) => contractAndPayload(api_spec, payload, onPick),
  offersType: (type) => type !== BREAKING_CHANGE && type !== BROKEN_RULE,
  instructions:
    "Click a field to see its rule and to report it. For one that is missing, click it in the contract.",
};
const RULES = { ...PAYLOAD, offersType: (type) => type === BROKEN_RULE };
const VERSIONS = {
  draw: ({ api_spec }, onPick) => comparison(api_spec.v1, api_spec.v2, onPick),
  offersType: (type) => type === BREAKING_CHANGE,
  instructions: "Not every difference breaks. Click one that can break a v1 client, and report it.",
};

export const payloadView = (episode, context) => detectionView(PAYLOAD, episode, context);
export const rulesView = (episode, context) => detectionView(RULES, episode, context);
export const versionsView = (episode, context) => detectionView(VERSIONS, episode, context);

function detectionView({ draw, offersType, instructions }, episode, { setup, task, send }) {
  const tables = draw(episode.observation, pick);
  const types = setup.violation_types.filter(offersType);

  const path = el("input.code", {
    name: "field_path",
    required: true,
    placeholder: "Click a field",
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
    oninput: highlight,
  });
  const type = el("select", { name: "violation_type" }, options(types));
  const facts = el("div.hint");
  const remaining = el("span.muted");
  const findings = el("ul.findings");
  const finish = doneButton("Finish", send);
  const report = submitButton("Report");

  function pick(chosen, event) {
    path.value = chosen;
    highlight();
    // `detail` is 0 for a click made by keyboard. Move to the form, which is many Tab stops away.
    if (event?.detail === 0) (types.length > 1 ? type : report).focus();
  }

  function highlight() {
    const found = episode.observation.violations_found.map((violation) => violation.field_path);
    tables.highlight({ picked: path.value, found });
    const known = tables.factsAt?.(path.value) ?? [];
    fill(facts, known.length > 0 && factLabels(known));
  }

  function update() {
    const { violations_found: found, violations_remaining: left } = episode.observation;
    const finding = ({ field_path, violation_type, description }) =>
      el(
        "li",
        {},
        el("code", {}, field_path),
        el("span.badge.bad", {}, violation_type),
        el("p.muted", {}, description),
      );
    fill(findings, found.map(finding));
    remaining.textContent = `${found.length} of ${found.length + left}`;
    report.classList.toggle("primary", left > 0);
    finish.classList.toggle("primary", left === 0);
    if (found.some((violation) => violation.field_path === path.value)) path.value = "";
    highlight();
  }

  function fillForm({ action }) {
    if (!action.violation_type) return;
    type.value = action.violation_type;
    pick(action.field_path);
  }

  return {
    title: "Report a violation",
    content: [
      goal(task, "detection", task.summary, instructions),
      tables.element,
      card("Found", remaining, findings),
    ],
    form: moveForm(
      () => send({ field_path: path.value, violation_type: type.value }),
      el("div.inputs", {}, captioned("Field path", path), captioned("Violation type", type)),
      facts,
      el(
        "div.buttons",
        {},
        report,
        button("", "Hint", () => send({ field_path: "HINT" })),
        finish,
      ),
    ),
    update,
    fillForm,
  };
}
