// The detection phase: pick a place, name what is wrong with it.

import { comparison } from "./comparison.js";
import { button, card, el, fill, options, removable } from "./dom.js";
import { draftOf } from "./drafts.js";
import { factLabels } from "./fields.js";
import { captioned, doneButton, goal, moveForm, submitButton } from "./moves.js";
import { contractAndPayload } from "./payload.js";

const BREAKING_CHANGE = "breaking_change";
const BROKEN_RULE = "cross_field_constraint";

const COVERS = {
  type_mismatch: "The wrong JSON type, or a null that is not allowed.",
  missing_required: "A required field is absent.",
  invalid_enum: "A value that is not one of those listed.",
  format_error: "A broken format, pattern, range, length or count of items.",
  extra_field: "A field that the contract forbids.",
};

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

const hasSignal = ({ observation }, name) =>
  observation.reward_breakdown.some(({ signal }) => signal === name);

function detectionView({ draw, offersType, instructions }, episode, context) {
  const { setup, task, family, send } = context;
  const tables = draw(episode.observation, pick);
  const types = setup.violation_types.filter(offersType);
  const draft = draftOf(episode, family, "violations");
  let listed = draft.read() ?? []; // in a single turn, the reports that are yet to be sent
  let judged = null;

  const path = el("input.code", {
    name: "field_path",
    required: true,
    placeholder: "Click a field",
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
    oninput: highlight,
  });
  const type = el("select", { name: "violation_type", onchange: highlight }, options(types));
  const covers = el("p.hint.muted", { id: "type-covers" });
  const items = el("div.chosen", { role: "group", "aria-label": "Which item?" });
  const facts = el("div.hint");
  const list = el("div.chosen");
  const remaining = el("span.muted");
  const findings = el("ul.findings");
  const report = submitButton(episode.isSingleTurn ? "Add to the list" : "Report");
  const finish = episode.isSingleTurn
    ? button("", "", () => send({ action_type: "report_violations", violations: listed }))
    : doneButton("Finish", send);
  const price = `Hint (−${Math.abs(setup.hint_price).toFixed(2)})`;
  const hint = !episode.isSingleTurn && button("", price, () => send({ field_path: "HINT" }));

  /** `choices` are the paths that a click may mean: several, for a field of an array's items. */
  function pick(choices, event) {
    path.value = choices.length === 1 ? choices[0] : "";
    const choose = (each) => button(".small.tinted.code", each, (click) => pick([each], click));
    fill(items, choices.length > 1 && [el("p.hint", {}, "In which item?"), choices.map(choose)]);
    highlight();
    // `detail` is 0 for a click made by keyboard. Move to the form, which is many Tab stops away.
    const next = items.querySelector("button") ?? (types.length > 1 ? type : report);
    if (event?.detail === 0) next.focus();
  }

  function falseAlarms() {
    const wrong = episode.steps.filter((step) => hasSignal(step, "false_positive"));
    return wrong.map((step) => step.action.field_path);
  }

  function highlight() {
    const marks = judged ?? [
      ...falseAlarms().map((name) => ({ name, standing: "falseAlarm" })),
      ...listed.map(({ field_path: name }) => ({ name, standing: "listed" })),
      ...episode.observation.violations_found.map(({ field_path: name, description: reason }) => ({
        name,
        reason,
        standing: "found",
      })),
    ];
    tables.highlight({ picked: path.value, marks });
    covers.textContent = COVERS[type.value] ?? "";
    const known = tables.factsAt?.(path.value) ?? [];
    fill(facts, known.length > 0 && factLabels(known));
  }

  function setListed(reports) {
    listed = reports;
    update();
  }

  function keep(reports) {
    draft.write(reports);
    setListed(reports);
  }

  function submit() {
    const entry = { field_path: path.value.trim(), violation_type: type.value };
    if (!episode.isSingleTurn) return send(entry);
    path.value = "";
    keep([...listed.filter((each) => each.field_path !== entry.field_path), entry]);
  }

  function update() {
    const { violations_found: found, violations_remaining: left } = episode.observation;
    const finding = ({ field_path, violation_type, description }) =>
      el(
        "li",
        {},
        el("code", {}, field_path),
        el("span.badge.good", {}, violation_type),
        el("p.muted", {}, description),
      );
    fill(findings, found.map(finding));
    remaining.textContent = `${found.length} of ${found.length + left}`;
    const last = episode.steps.at(-1);
    const isSettled = last && last.action.field_path === path.value && last.reward > 0;
    if (isSettled && !hasSignal(last, "near_miss")) path.value = "";
    const entry = (each) =>
      removable(`${each.field_path} · ${each.violation_type}`, () =>
        keep(listed.filter((other) => other !== each)),
      );
    fill(list, listed.map(entry));
    if (episode.isSingleTurn) {
      finish.textContent = listed.length ? `Send ${listed.length}` : "Nothing is wrong";
    }
    const isFinishing = episode.isSingleTurn ? listed.length > 0 : left === 0;
    report.classList.toggle("primary", !isFinishing);
    finish.classList.toggle("primary", isFinishing);
    highlight();
  }

  function fillForm({ action }) {
    if (action.violations) return setListed(action.violations);
    if (!action.violation_type) return "Nothing is left to find.";
    type.value = action.violation_type;
    pick([action.field_path]);
    tables.pointAt({ name: action.field_path });
  }

  /** The server's own list says what was found, since it takes several spellings of one path. */
  function judge(explanations) {
    const reports = episode.actions
      .flatMap((action) => action.violations ?? [action])
      .filter((each) => each.violation_type);
    const isAt = (name) => (each) => tables.isSamePlace(each.field_path, name);
    const wrong = episode.isSingleTurn ? reports.map((each) => each.field_path) : falseAlarms();
    function standing({ name, in_answer }) {
      if (!in_answer)
        return wrong.some((each) => tables.isSamePlace(each, name)) ? "falseAlarm" : "safe";
      if (episode.observation.violations_found.some(isAt(name))) return "found";
      return reports.some(isAt(name)) && types.length > 1 ? "mistyped" : "missed";
    }
    judged = explanations.map((each) => ({ ...each, standing: standing(each) }));
    const elsewhere = falseAlarms()
      .filter((name) => !explanations.some((each) => tables.isSamePlace(each.name, name)))
      .map((name) => ({ name, standing: "falseAlarm", reason: tables.nothingHere }));
    path.value = "";
    judged.push(...elsewhere);
    highlight();
    return judged;
  }

  return {
    title: episode.isSingleTurn ? "List every violation" : "Report a violation",
    content: [
      goal(episode, task, task.summary, instructions),
      tables.element,
      !episode.isSingleTurn && card("Found", remaining, findings),
    ],
    form: moveForm(
      submit,
      el("div.inputs", {}, captioned("Field path", path), captioned("Violation type", type)),
      types.length > 1 && covers,
      items,
      facts,
      list,
      el("div.buttons", {}, report, hint, finish),
    ),
    update,
    fillForm,
    judge,
    pointAt: tables.pointAt,
  };
}
