// The cards that tracing and fixing share: the change, the graph, and each consumer's traffic.

import { comparison } from "./comparison.js";
import { STANDINGS } from "./debrief.js";
import { breakable, card, el, fill, pointAt } from "./dom.js";
import { serviceGraph } from "./graph.js";
import { traffic } from "./traffic.js";

export const changesOf = ({ violation }) => [violation, ...(violation.others ?? [])];

/** `items[].sku` in `POST /orders.items[].sku`, or nothing if the path is a whole operation. */
export const fieldOf = ({ field_path }) => field_path.match(/^[^.[]*\.?(.*)$/s)[1];

function consumerCard(consumer, changedNames, checkLabel, onToggle) {
  const { name, description, pinned_version: pin, can_redeploy } = consumer;
  const check = el("input", {
    type: "checkbox",
    "aria-label": `${checkLabel} ${name}`,
    onchange: onToggle,
  });
  const status = el("span");
  const reason = el("p.problem", { hidden: true });
  const explanation = el("p.explanation", { hidden: true });
  const element = el(
    "article.consumer",
    {},
    el("header", {}, el("label.check", {}, check, el("h3", {}, name)), status),
    el("p.muted", {}, description),
    reason,
    explanation,
    traffic(consumer.spec_excerpt, changedNames),
    el(
      "p.deployment",
      {},
      `${pin ? `Pins ${pin}` : "Pins no version"} · ${can_redeploy ? "can" : "cannot"} redeploy`,
    ),
  );
  function showState({ picked, locked = false, tone = "", label, why }) {
    Object.assign(check, { checked: picked, disabled: locked });
    Object.assign(reason, { textContent: why ?? "", hidden: !why });
    element.dataset.tone = tone;
    fill(status, label && el(`span.badge.${tone}`, {}, label));
  }
  /** `calls` are the positions of its own calls that the reason speaks of. */
  function explain(text, calls) {
    Object.assign(explanation, { textContent: text, hidden: false });
    const headings = element.querySelectorAll("h4");
    for (const at of calls) headings[at].dataset.cited = "";
  }
  return { element, showState, explain };
}

/** `showStates` takes a function from a name to `{picked, locked, tone, label, why}`. */
export function incidentCards(observation, checkLabel, onToggle) {
  const { service_graph: graph, constraints } = observation;
  const changes = changesOf(graph);
  const lastName = (change) => fieldOf(change).split(".").at(-1).replace("[]", "");
  const changedNames = new Set(
    changes.flatMap((change) => [lastName(change) || change.field_path, change.to]),
  );

  const cards = new Map(
    graph.consumers.map((consumer) => [
      consumer.name,
      consumerCard(consumer, changedNames, checkLabel, () => onToggle(consumer.name)),
    ]),
  );
  const list = el(
    "div.traffic",
    {},
    [...cards.values()].map((each) => each.element),
  );
  const drawing = serviceGraph(graph, (name) => {
    // In a long list, move the clicked consumer's card to the top, where it is near the graph.
    if (cards.size > 6) list.prepend(cards.get(name).element);
    onToggle(name);
  });

  const change = ({ field_path, description }) =>
    el("li", {}, el("code", {}, breakable(field_path)), el("span", {}, description));
  const elements = [
    card(
      `What ${graph.producer} changed`,
      el("span.muted", {}, `${cards.size} consumers`),
      el("ul.changes", {}, changes.map(change)),
      constraints.length > 0 &&
        el(
          "ul.constraints",
          { "aria-label": "Constraints" },
          constraints.map((text) => el("li", {}, text)),
        ),
      drawing.element,
    ),
    card("What each consumer sends and reads", null, list),
    comparison(graph.producer_spec_v1, graph.producer_spec_v2).element,
  ];

  let latestStates;
  function showStates(stateOf) {
    latestStates = stateOf;
    drawing.showStates(stateOf);
    for (const [name, each] of cards) each.showState(stateOf(name));
  }

  /** Put the debrief's entries on the graph and the cards, and give them back. */
  function explain(entries) {
    const consumers = new Map(
      entries.filter(({ kind }) => kind === "consumer").map((each) => [each.name, each]),
    );
    const before = latestStates;
    showStates((name) => {
      const [, tone, label] = STANDINGS[consumers.get(name).standing];
      const state = before(name);
      return tone && (!state.tone || label === "missed") ? { ...state, tone, label } : state;
    });
    const broken = [];
    for (const { name, reason, in_answer, marks } of consumers.values()) {
      const own = marks.calls.filter(({ service }) => service === name).map(({ call }) => call);
      cards
        .get(name)
        .explain(`${in_answer ? "The change breaks it" : "It is safe"}: ${reason}.`, own);
      const chain = [name, ...marks.feeds.map(({ service }) => service)];
      if (in_answer) broken.push(...chain.slice(1).map((from, at) => [from, chain[at]]));
    }
    drawing.showBrokenLinks(broken);
    return entries;
  }

  return {
    elements,
    showStates,
    explain,
    /** At a consumer's card, or with no consumer at the graph. */
    pointAt(entry) {
      drawing.follow(entry?.name);
      pointAt(entry ? cards.get(entry.name).element : drawing.element);
    },
  };
}
