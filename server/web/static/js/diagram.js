// Edges in SVG, drawn to match buttons that CSS has laid out.

import { el, fill } from "./dom.js";

const SVG = "http://www.w3.org/2000/svg";
// Edges overlap, so the ones that matter most are drawn last, on top.
const TONES = ["far", "", "good", "accent", "near", "bad"];

function svg(tag, attributes = {}) {
  const element = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

export function box({
  offsetLeft: left,
  offsetTop: top,
  offsetWidth: width,
  offsetHeight: height,
}) {
  return {
    left,
    top,
    right: left + width,
    bottom: top + height,
    x: left + width / 2,
    y: top + height / 2,
  };
}

/** A part of a drawing, which redraws its edges whenever its size changes. */
export function diagram(classes, children, edges) {
  const canvas = svg("svg", { "aria-hidden": true });
  const element = el(`div.diagram${classes}`, {}, canvas, children);
  function draw() {
    const paths = edges(element).map(({ d, tone = "", feed = false }) =>
      svg("path", { d, "data-tone": tone, "data-feed": feed }),
    );
    const rank = (path) => TONES.indexOf(path.dataset.tone);
    fill(
      canvas,
      paths.sort((a, b) => rank(a) - rank(b)),
    );
  }
  new ResizeObserver(draw).observe(element);
  return { element, draw };
}
