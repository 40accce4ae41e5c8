// Which view shows a phase.
//
// A view takes `(episode, {setup, task, family, hasAnswers, send})` and gives:
//   title, form       the heading and the form of the card in which a move is made
//   content           the elements that show the scenario
//   update()          shows the last step's result
//   fillForm(answer)  enters the oracle's move in the form, and may give a line on why it is made
// It may also give:
//   details           an element that goes under the last step's feedback
//   judge, pointAt    its part in the debrief: see debrief.js
//   oracleCanGoOn()   false if the oracle needs a new episode

import { debuggingView } from "./debugging.js";
import { payloadView, rulesView, versionsView } from "./detection.js";
import { fixingView } from "./fixing.js";
import { plainView } from "./plain.js";
import { tracingView } from "./tracing.js";
import { workspaceView } from "./workspace.js";

// The keys are a task's `kind` and a phase's name.
const VIEWS = {
  "payload/detection": payloadView,
  "rules/detection": rulesView,
  "versions/detection": versionsView,
  "incident/tracing": tracingView,
  "incident/fix_proposal": fixingView,
  "project/debugging": debuggingView,
  "repository/review": workspaceView,
  "repository/repair": workspaceView,
  "repository/shipping": workspaceView,
};

export const viewFor = (task, phase) => VIEWS[`${task.kind}/${phase}`] ?? plainView;
