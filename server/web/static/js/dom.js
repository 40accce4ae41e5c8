// Building elements. Strings only ever become text nodes, so no scenario or visitor can add markup.

export const byId = (id) => document.getElementById(id);

/** `el("p.note", {title}, "text", child)`. Keys that start with `on` are listeners. */
export function el(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, ...children);
}

/** Replace the children. Lists are flattened, and empty values left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

export const button = (classes, label, onclick) =>
  el(`button${classes}`, { type: "button", onclick }, label);

export const card = (title, aside, ...body) =>
  el("section.card", {}, el("header", {}, el("h2", {}, title), aside), body);

export const options = (values) => values.map((value) => el("option", { value }, String(value)));

export const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** One of several chosen things. Once it is removed, the focus goes to the card that held it. */
export function removable(label, onRemove) {
  const remove = button(".small.tinted", `${label} ×`, () => {
    const holder = remove.closest("[tabindex]");
    onRemove();
    holder.focus({ preventScroll: true });
  });
  remove.ariaLabel = `Remove ${label}`;
  return remove;
}

/** A long name with places to wrap: after separators, and between camel-case words. */
export const breakable = (name) =>
  name.split(/(?<=[./_])|(?<=[a-z])(?=[A-Z])/).flatMap((part) => [part, el("wbr")]);

/** Fill the container with a button for each choice. Returns a function that marks one pressed. */
export function segments(container, choices, onChoose, labelOf = String) {
  const buttons = choices.map((choice) =>
    button("", labelOf(choice), () => {
      press(choice);
      onChoose(choice);
    }),
  );
  function press(choice) {
    buttons.forEach((each, at) => each.setAttribute("aria-pressed", choices[at] === choice));
  }
  fill(container, buttons);
  press(choices[0]);
  return press;
}

/** Returns a switch that shows one of the views, which are keyed by label, and hides the rest. */
export function switchable(name, views) {
  const control = el("div.segments.small", { role: "group", "aria-label": name });
  const show = (chosen) => {
    for (const [label, view] of Object.entries(views)) view.hidden = label !== chosen;
  };
  segments(control, Object.keys(views), show);
  show(Object.keys(views)[0]);
  return control;
}

/** Make a long list of buttons one tab stop, with the arrow keys moving inside it. */
export function arrowKeys(container) {
  const items = () => [...container.querySelectorAll("button")];
  const makeStop = (stop) => items().forEach((item) => (item.tabIndex = item === stop ? 0 : -1));
  makeStop(items()[0]);
  container.onkeydown = (event) => {
    const all = items();
    const at = all.indexOf(event.target);
    const moves = { ArrowDown: at + 1, ArrowRight: at + 1, ArrowUp: at - 1, ArrowLeft: at - 1 };
    const next = all[{ ...moves, Home: 0, End: all.length - 1 }[event.key]];
    if (!next) return;
    event.preventDefault();
    makeStop(next);
    next.focus();
  };
  return container;
}

/** Scroll the element's own pane to it, leaving the page where it is. */
export function reveal(element) {
  const pane = element?.closest(".scroll");
  if (!pane) return;
  const [inner, outer] = [element.getBoundingClientRect(), pane.getBoundingClientRect()];
  if (inner.top < outer.top || inner.bottom > outer.bottom) {
    pane.scrollTop += inner.top - outer.top - outer.height / 3;
  }
}

/** Scroll the page to the element too, and draw the eye to it. */
export function pointAt(element) {
  reveal(element);
  element?.scrollIntoView({ block: "nearest" });
  element?.animate({ outline: ["3px solid var(--accent)", "3px solid transparent"] }, 1400);
}

/** `remedy` is the label and the action of a button that goes beside the message. */
export function showProblem(element, message = "", remedy = null) {
  fill(element, message, remedy && [" ", button(".small", ...remedy)]).hidden = !message;
}

export function copyOnClick(control, text) {
  const label = control.textContent;
  control.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(text());
      control.textContent = "Copied";
      setTimeout(() => (control.textContent = label), 1500);
    } catch {
      // Plain HTTP and some frames have no clipboard.
      prompt("Copy this:", text());
    }
  });
}
