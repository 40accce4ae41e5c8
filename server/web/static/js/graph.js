// The service graph. CSS lays the consumers out as buttons, and SVG edges are drawn to match.

import { arrangeChains, linksThrough } from "./chains.js";
import { box, diagram } from "./diagram.js";
import { arrowKeys, breakable, el } from "./dom.js";

const GUTTER = 12; // pixels between a column of consumers and the vertical line beside it
const BEND = 7;

function curveDown(x1, y1, x2, y2) {
  const middle = (y1 + y2) / 2;
  return `M${x1} ${y1}C${x1} ${middle} ${x2} ${middle} ${x2} ${y2}`;
}

const turnInto = ({ left, y }) => `V${y - BEND}q0 ${BEND} ${BEND} ${BEND}H${left}`;

function feedEdge(from, to, skipsColumn) {
  const bend = (x1, y1, x2, y2) => `C${(x1 + x2) / 2} ${y1} ${(x1 + x2) / 2} ${y2} ${x2} ${y2}`;
  // An edge that skips a column runs between two rows, so that it passes behind no consumer.
  const gapY = to.top - 4;
  const [out, back] = [from.right + 26, to.left - 26];
  const route = skipsColumn
    ? `${bend(from.right, from.y, out, gapY)}H${back}${bend(back, gapY, to.left - 5, to.y)}`
    : bend(from.right, from.y, to.left - 5, to.y);
  return `M${from.right} ${from.y}${route}H${to.left}m-5 -4l5 4l-5 4`;
}

/** `showStates` takes a function from a consumer's name to its `{picked, tone, label}`. */
export function serviceGraph(graph, onPick) {
  const { links, cells } = arrangeChains(graph.consumers);
  let followed = null; // the consumer that was last clicked
  let brokenLinks = null; // once the debrief has said which feeds carried a break
  const nodes = new Map(
    graph.consumers.map(({ name, description }) => {
      const attributes = {
        type: "button",
        title: description,
        "data-name": name,
        onclick() {
          follow(name);
          onPick(name);
        },
      };
      return [name, el("button.node", attributes, el("span", {}, breakable(name)), el("small"))];
    }),
  );
  const versions = `${graph.producer_spec_v1.info.version} → ${graph.producer_spec_v2.info.version}`;
  const producer = el(
    "div.producer",
    {},
    el("span", {}, graph.producer),
    el("small", {}, versions),
  );
  const unchained = [...nodes].filter(([name]) => !cells.has(name)).map(([, node]) => node);
  const roots = [...cells].filter(([, cell]) => cell.column === 0).map(([name]) => nodes.get(name));
  const toneOf = (node) => node.dataset.tone || (node.ariaPressed === "true" ? "accent" : "");

  const direct = diagram("", [producer, el("div.consumers", {}, unchained)], (element) => {
    const source = box(producer);
    const curveToColumn = (x) => curveDown(source.x, source.bottom, x, source.bottom + 38);
    const inOneRow =
      !cells.size && unchained.every((node) => node.offsetTop === unchained[0].offsetTop);
    const edges = unchained.map((node) => {
      const target = box(node);
      const d = inOneRow
        ? curveDown(source.x, source.bottom, target.x, target.top)
        : curveToColumn(target.left - GUTTER) + turnInto(target);
      return { d, tone: toneOf(node) };
    });
    const edgeToChains = (node) => ({
      d: `${curveToColumn(GUTTER / 2)}V${element.offsetHeight}`,
      tone: toneOf(node),
    });
    return [...edges, ...roots.map(edgeToChains)];
  });

  const linked = [...cells].map(([name, { row, column }]) => {
    nodes.get(name).style.gridArea = `${row + 1} / ${column + 1}`;
    return nodes.get(name);
  });
  const chains = diagram(".chains", linked, () => {
    const pointed = linked.find((node) => node.matches(":hover, :focus-visible"))?.dataset.name;
    const onPath = linksThrough(links, pointed ?? followed);
    const feeds = links.map((link) => {
      const [from, to] = link;
      const [source, target] = [nodes.get(from), nodes.get(to)];
      const skipsColumn = cells.get(to).column - cells.get(from).column > 1;
      const shared = toneOf(source) === toneOf(target) ? toneOf(target) : "";
      const own = brokenLinks ? (brokenLinks.has(link.join(" ")) ? "bad" : "") : shared;
      const tone = !onPath.size ? own : !onPath.has(link) ? "far" : own === "bad" ? own : "near";
      return { d: feedEdge(box(source), box(target), skipsColumn), tone, feed: true };
    });
    const calls = roots.map((node) => ({
      d: `M${GUTTER / 2} 0${turnInto(box(node))}`,
      tone: toneOf(node),
    }));
    return [...calls, ...feeds];
  });

  // Edges cross, so all fade but those on the paths through one consumer.
  for (const event of ["pointerover", "pointerleave", "focusin", "focusout"]) {
    chains.element.addEventListener(event, chains.draw);
  }

  function follow(name) {
    followed = name;
    chains.draw();
  }

  function showStates(stateOf) {
    for (const [name, node] of nodes) {
      const { picked, tone = "", label = "" } = stateOf(name);
      node.ariaPressed = picked;
      node.dataset.tone = tone;
      node.querySelector("small").textContent = label;
    }
    direct.draw();
    chains.draw();
  }

  const legend =
    "An arrow is a feed: fields that one consumer forwards to another. Point at a consumer, or tap it, to follow its feeds.";
  const element = el(
    "div.graph",
    { role: "group", "aria-label": "Consumers" },
    direct.element,
    cells.size > 0 && [el("div.scroll-x", {}, chains.element), el("p.muted.legend", {}, legend)],
  );
  return {
    element: arrowKeys(element),
    showStates,
    follow,
    /** Each is `[from, to]`. */
    showBrokenLinks(broken) {
      brokenLinks = new Set(broken.map((link) => link.join(" ")));
      follow(null);
    },
  };
}
