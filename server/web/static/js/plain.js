// The view of a phase that has none of its own: the observation, and a box for an action as JSON.

import { card, el } from "./dom.js";
import { captioned, doneButton, goal, moveForm, submitButton } from "./moves.js";

const isEmpty = (value) =>
  value === null || value === "" || (typeof value === "object" && !Object.keys(value).length);

function readAction(text) {
  let action;
  try {
    action = JSON.parse(text);
  } catch (error) {
    throw new Error(`The action is not valid JSON: ${error.message}`);
  }
  if (action === null || typeof action !== "object" || Array.isArray(action)) {
    throw new Error("The action must be a JSON object.");
  }
  return action;
}

export function plainView(episode, { task, send }) {
  const description = el("pre.wrapped");
  const fields = el("pre.scroll", { tabindex: 0 });
  const input = el("textarea.code", {
    name: "action",
    rows: 4,
    required: true,
    placeholder: '{"action_type": "..."}',
    spellcheck: "false",
    autocapitalize: "off",
  });

  function update() {
    const { task_description, ...rest } = episode.observation;
    const filled = Object.entries(rest).filter(([, value]) => !isEmpty(value));
    description.textContent = task_description;
    fields.textContent = JSON.stringify(Object.fromEntries(filled), null, 2);
  }

  const instructions = "Write an action as a JSON object, in the form that the task describes.";
  return {
    title: "Send an action",
    content: [
      goal(episode, task, task.summary, instructions),
      card("Task", null, description),
      card("Observation", el("span.muted", {}, "Empty fields are left out"), fields),
    ],
    form: moveForm(
      () =>
        send(function* () {
          yield readAction(input.value);
        }),
      captioned("Action as JSON", input),
      el("div.buttons", {}, submitButton("Send"), doneButton("Finish", send)),
    ),
    update,
    fillForm({ action }) {
      input.value = JSON.stringify(action);
    },
  };
}
