// What running a workspace's services found, in words.

import { button, el } from "./dom.js";

/** `[name, tone, label, wrong outcome]` for each service that a verdict speaks of. */
export function judgedServices({ action, observation: { verdict } }) {
  const each = (outcomes, tone, label) =>
    Object.entries(outcomes ?? {}).map(([name, outcome]) => [name, tone, label, outcome]);
  if (verdict.incident) return [[verdict.incident.service, "bad", "incident", verdict.incident]];
  if (verdict.still_broken) {
    const mended = verdict.broken.filter((name) => !(name in verdict.still_broken));
    return [
      ...each(verdict.still_broken, "bad", "still broken"),
      ...each(verdict.newly_broken, "bad", "newly broken"),
      ...mended.map((name) => [name, "good", "mended"]),
    ];
  }
  const named = action.affected_services ?? [];
  const broken = each(verdict.broken).map(([name, , , outcome]) =>
    named.includes(name) ? [name, "good", "found", outcome] : [name, "bad", "missed", outcome],
  );
  const wrong = named.filter((name) => !(name in verdict.broken));
  return [...broken, ...wrong.map((name) => [name, "warn", "false alarm"])];
}

function evidence({ request, versions, expected, got, errors }) {
  const fact = (term, text) => [el("dt", {}, term), el("dd", {}, el("code", {}, text))];
  const met = Object.entries(versions).map(([name, version]) => `${name} (${version})`);
  return el(
    "dl.evidence",
    {},
    fact("Request", request),
    fact("Versions", met.join(" → ")),
    fact("Expected", expected.join("\n") || "nothing more"),
    fact("Got", got.join("\n") || "nothing"),
    Object.entries(errors)
      .filter(([name]) => name in versions)
      .map(([name, error]) => fact("Raised", `${name}: ${error}`)),
  );
}

const UNEXPLAINED = {
  mended: "Its outcomes are as they were before the change.",
  "false alarm": "On the same traffic, every one of its outcomes stayed the same.",
};

export function verdictReport(step, onOpen) {
  const { verdict, feedback } = step.observation;
  const service = ([name, tone, label, outcome]) =>
    el(
      "li",
      { "data-name": name },
      button(".link.code", name, () => onOpen(name)),
      el(`span.badge.${tone}`, {}, label),
      outcome ? evidence(outcome) : el("p", {}, UNEXPLAINED[label]),
    );
  const operation = ([edge, problem]) =>
    el(
      "li",
      {},
      el("code", {}, edge),
      el(`span.badge.${problem ? "warn" : "good"}`, {}, problem ? "not yet" : "in the new form"),
      problem && el("p", {}, problem),
    );
  const other = verdict.goal_problem ?? verdict.other_problem;
  return [
    el("p", {}, feedback),
    other && el("p.problem", {}, other),
    el("ul.findings", {}, judgedServices(step).map(service), verdict.edge_problems?.map(operation)),
  ];
}
