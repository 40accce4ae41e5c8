// Which view shows a phase.
//
// A view takes `(episode, {setup, task, send})` and gives:
//   title, form       the heading and the form of the card in which a move is made
//   content           the elements that show the scenario
//   update()          shows the last step's result
//   fillForm(answer)  enters the oracle's move in the form

import { debuggingView } from "./debugging.js";
import { payloadView, rulesView, versionsView } from "./detection.js";
import { fixingView } from "./fixing.js";
import { plainView } from "./plain.js";
import { tracingView } from "./tracing.js";

// The keys are a task's `kind` and a phase's name.
const VIEWS = {
  "payload/detection": payloadView,
  "rules/detection": rulesView,
  "versions/detection": versionsView,
  "incident/tracing": tracingView,
  "incident/fix_proposal": fixingView,
  "project/debugging": debuggingView,
};

export const viewFor = (task, phase) => VIEWS[`${task.kind}/${phase}`] ?? plainView;
