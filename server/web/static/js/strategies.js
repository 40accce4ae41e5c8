// The five fix strategies: what each does, and a first draft of its patch.
// A draft only copies names from the change. The player has to judge whether it works.

import { changesOf, fieldOf } from "./incident.js";
import { sideBySide } from "./outline.js";

const nameOf = (change) => fieldOf(change) || change.field_path;
const unique = (items) => [...new Set(items.filter(Boolean))];

function removedValues(graph, change) {
  return sideBySide(graph.producer_spec_v1, graph.producer_spec_v2)
    .flatMap((operation) => operation.rows)
    .filter((row) => row.report === change.field_path && row.section === "request")
    .flatMap(({ before, after }) =>
      before && after?.values.length
        ? before.values.filter((value) => !after.values.includes(value))
        : [],
    );
}

function deprecations(graph) {
  const values = changesOf(graph).map((change) => removedValues(graph, change));
  const fields = changesOf(graph).filter((_, at) => !values[at].length);
  const lists = {
    deprecated_fields: unique(fields.map(nameOf)),
    deprecated_enum_values: values.flat(),
  };
  return Object.fromEntries(Object.entries(lists).filter(([, list]) => list.length));
}

export const STRATEGIES = {
  field_alias: {
    summary: "The gateway translates a renamed field's name, both ways. The value stays v2's.",
    draft(graph) {
      const renames = changesOf(graph).filter((change) => change.to);
      return { aliases: Object.fromEntries(renames.map((change) => [change.from, change.to])) };
    },
  },
  dual_write: {
    summary: "Responses carry the old field beside the new one. Requests are unchanged.",
    draft: (graph) => ({
      emit_fields: unique(changesOf(graph).flatMap((change) => [fieldOf(change), change.to])),
    }),
  },
  deprecation_window: {
    summary: "v2 gets back what you list, marked deprecated. New requirements stay.",
    draft: deprecations,
  },
  version_bump: {
    summary: "Both versions are served. Only a consumer that pins v1 stays on it.",
    draft: (graph) => ({
      versions: [graph.producer_spec_v1.info.version, graph.producer_spec_v2.info.version],
    }),
  },
  consumer_patch: {
    summary: "The consumers that you click move to v2, if they can redeploy.",
    draft: (graph, flagged = []) => ({ consumers_to_migrate: flagged }),
  },
};
