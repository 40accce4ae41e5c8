// The service graph. CSS lays the consumers out as buttons, and SVG edges are drawn to match.

import { arrangeChains } from "./chains.js";
import { arrowKeys, breakable, el, fill } from "./dom.js";

const SVG = "http://www.w3.org/2000/svg";
const GUTTER = 12; // pixels between a column of consumers and the vertical line beside it
const BEND = 7;

function svg(tag, attributes = {}) {
  const element = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

function box({ offsetLeft: left, offsetTop: top, offsetWidth: width, offsetHeight: height }) {
  return {
    left,
    top,
    right: left + width,
    bottom: top + height,
    x: left + width / 2,
    y: top + height / 2,
  };
}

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

/** A part of the drawing, which redraws its edges whenever its size changes. */
function diagram(classes, children, edges) {
  const canvas = svg("svg", { "aria-hidden": true });
  const element = el(`div.diagram${classes}`, {}, canvas, children);
  function draw() {
    const paths = edges(element).map(({ d, tone = "", feed = false }) =>
      svg("path", { d, "data-tone": tone, "data-feed": feed }),
    );
    // Edges overlap along a shared vertical line, so the coloured ones are drawn last, on top.
    const rank = (path) => ["", "good", "accent", "bad", "near"].indexOf(path.dataset.tone);
    fill(
      canvas,
      paths.sort((a, b) => rank(a) - rank(b)),
    );
  }
  new ResizeObserver(draw).observe(element);
  return { element, draw };
}

/** `showStates` takes a function from a consumer's name to its `{picked, tone, label}`. */
export function serviceGraph(graph, onPick) {
  const { links, cells } = arrangeChains(graph.consumers);
  const nodes = new Map(
    graph.consumers.map(({ name, description }) => {
      const attributes = {
        type: "button",
        title: description,
        "data-name": name,
        onclick: () => onPick(name),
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
    const feeds = links.map(([from, to]) => {
      const [source, target] = [nodes.get(from), nodes.get(to)];
      const skipsColumn = cells.get(to).column - cells.get(from).column > 1;
      const shared = toneOf(source) === toneOf(target) ? toneOf(target) : "";
      const tone = [source, target].some((node) => node.matches(":hover, :focus-visible"))
        ? "near"
        : shared;
      return { d: feedEdge(box(source), box(target), skipsColumn), tone, feed: true };
    });
    const calls = roots.map((node) => ({
      d: `M${GUTTER / 2} 0${turnInto(box(node))}`,
      tone: toneOf(node),
    }));
    return [...calls, ...feeds];
  });

  // Edges cross, so those of the consumer under the pointer or the focus stand out.
  for (const event of ["pointerover", "pointerleave", "focusin", "focusout"]) {
    chains.element.addEventListener(event, chains.draw);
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
    "An arrow is a feed: fields that one consumer forwards to another, which may also call the producer itself.";
  const element = el(
    "div.graph",
    { role: "group", "aria-label": "Consumers" },
    direct.element,
    cells.size > 0 && [el("div.scroll-x", {}, chains.element), el("p.muted.legend", {}, legend)],
  );
  return { element: arrowKeys(element), showStates };
}
