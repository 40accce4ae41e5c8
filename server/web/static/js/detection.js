// The detection phase: pick a place, name what is wrong with it.

import { comparison } from "./comparison.js";
import { button, card, el, fill, options } from "./dom.js";
import { chips } from "./fields.js";
import { captioned, doneButton, goal, moveForm, submitButton } from "./moves.js";
import { contractAndPayload } from "./payload.js";

const ONLY_TYPE = {
  detect_breaking_changes: "breaking_change",
  validate_cross_field_constraints: "cross_field_constraint",
};

export function detectionView(episode, { setup, task, send }) {
  const { api_spec: spec, payload } = episode.observation;
  const scene = spec.v1
    ? comparison(spec.v1, spec.v2, pick)
    : contractAndPayload(spec, payload, pick);
  const types = ONLY_TYPE[task.name]
    ? [ONLY_TYPE[task.name]]
    : setup.violation_types.filter((type) => !Object.values(ONLY_TYPE).includes(type));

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
    // A keyboard's next need is the form, and everything else on the page lies in between.
    if (event?.detail === 0) (types.length > 1 ? type : report).focus();
  }

  function highlight() {
    const found = episode.observation.violations_found.map((violation) => violation.field_path);
    scene.highlight({ picked: path.value, found });
    const known = scene.factsAt?.(path.value) ?? [];
    fill(facts, known.length > 0 && chips(known));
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

  function rehearse({ action }) {
    if (!action.violation_type) return;
    type.value = action.violation_type;
    pick(action.field_path);
  }

  const advice = spec.v1
    ? "Not every difference breaks. Click one that can break a v1 client, and report it."
    : "Click a field to see its rule and to report it. For one that is missing, click it in the contract.";
  return {
    title: "Report a violation",
    stage: [
      goal(task, "detection", task.summary, advice),
      scene.element,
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
    rehearse,
  };
}
