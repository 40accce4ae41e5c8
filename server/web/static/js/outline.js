// An OpenAPI document as a flat list of places, each with the facts that constrain it.
// It follows references and merges `allOf`. It validates nothing, and shows a keyword that it does
// not know as it is written.

const METHODS = ["get", "put", "post", "delete", "options", "head", "patch", "trace"];
const UNIONS = ["oneOf", "anyOf"];
const STRUCTURE = ["$ref", "allOf", "properties", "required", "items", "x-rules", ...UNIONS];
const COMPARISONS = { minimum: "≥", maximum: "≤", exclusiveMinimum: ">", exclusiveMaximum: "<" };
const MAX_DEPTH = 12; // where a schema that refers to itself is cut off

const json = JSON.stringify;
const unique = (items) => [...new Set(items)];

export const childPath = (path, name) => (path ? `${path}.${name}` : name);

function fact(keyword, value) {
  if (keyword === "type") return [value].flat().join(" | ");
  if (keyword === "enum") return `enum ${value.map((item) => json(item)).join(", ")}`;
  if (keyword === "discriminator") return `discriminator ${value.propertyName}`;
  if (keyword in COMPARISONS) return `${COMPARISONS[keyword]} ${value}`;
  if (value === true) return keyword;
  return `${keyword} ${typeof value === "string" && keyword !== "const" ? value : json(value)}`;
}

const factsOf = (object, skipped) =>
  Object.entries(object)
    .filter(([keyword]) => !skipped.includes(keyword))
    .map(([keyword, value]) => fact(keyword, value));

/** Every schema that holds at a place: the given ones, what they refer to, and their `allOf`. */
function parts(spec, schemas) {
  return schemas.filter(Boolean).flatMap((schema) => {
    const steps = schema.$ref?.split("/").slice(1);
    const target = steps?.reduce((node, step) => node?.[step], spec);
    return [schema, ...parts(spec, [target, ...(schema.allOf ?? [])])];
  });
}

function branchName(branch, discriminator, index) {
  const tag = branch.map((part) => part.properties?.[discriminator]).find(Boolean);
  const value = tag?.const ?? tag?.enum?.join(", ");
  return value === undefined ? `option ${index + 1}` : `${discriminator} = ${value}`;
}

/** The unions at a place, as facts about it and as the branches that have fields of their own. */
function unions(spec, held) {
  const discriminator = held.find((part) => part.discriminator)?.discriminator.propertyName;
  const facts = [];
  const branches = [];
  for (const keyword of UNIONS) {
    for (const part of held.filter((each) => each[keyword])) {
      const all = part[keyword].map((schema) => parts(spec, [schema]));
      const nested = all.filter((branch) => branch.some((each) => each.properties || each.items));
      const described = all.map((branch, index) => {
        const named = nested.includes(branch) && (discriminator || nested.length > 1);
        const when = named ? branchName(branch, discriminator, index) : "";
        if (nested.includes(branch)) branches.push({ held: branch, when });
        const own = branch.flatMap((each) => factsOf(each, STRUCTURE));
        return `(${unique([when, ...own].filter(Boolean)).join(", ")})`;
      });
      facts.push(`${keyword} ${described.join(" ")}`);
    }
  }
  return { facts, branches };
}

function schemaRows(spec, schemas, place) {
  const held = parts(spec, schemas);
  const union = unions(spec, held);
  const own = held.flatMap((part) => factsOf(part, STRUCTURE));
  const row = {
    ...place,
    facts: unique([...own, ...union.facts, ...(place.facts ?? [])]),
    values: held.flatMap((part) => part.enum ?? []),
    rules: held.flatMap((part) => part["x-rules"] ?? []),
  };
  if (place.depth >= MAX_DEPTH) return [row];
  const below = [{ held, when: "" }, ...union.branches].flatMap((branch) => {
    const when = [place.when, branch.when].filter(Boolean).join(", ");
    return memberRows(spec, branch.held, place.path, { when, depth: place.depth + 1 });
  });
  return [row, ...below];
}

function memberRows(spec, held, path, shared) {
  const required = held.flatMap((part) => part.required ?? []);
  const declared = held.flatMap((part) => Object.keys(part.properties ?? {}));
  const rows = unique([...declared, ...required]).flatMap((name) => {
    const schemas = held.map((part) => part.properties?.[name]);
    const place = { ...shared, name, path: childPath(path, name) };
    return schemaRows(spec, schemas, {
      ...place,
      facts: required.includes(name) ? ["required"] : [],
    });
  });
  const items = held.map((part) => part.items).filter(Boolean);
  const place = { ...shared, name: "[]", path: `${path}[]` };
  return items.length ? [...rows, ...schemaRows(spec, items, place)] : rows;
}

/** A parameter or a header: its own keywords are facts beside those of its schema. */
function namedRows(spec, name, holder, section) {
  const facts = factsOf(holder, ["name", "in", "schema", "required"]);
  if (holder.required) facts.push("required");
  const rows = schemaRows(spec, [holder.schema], { name, path: name, facts, when: "", depth: 1 });
  return rows.map((row) => ({ ...row, section }));
}

function bodyRows(spec, holder, section) {
  const content = holder?.content ?? {};
  const types = Object.keys(content);
  if (!types.length) return [];
  const facts = [...types, ...(holder.required ? ["required"] : [])];
  const { schema } = content["application/json"] ?? content[types[0]];
  const rows = schemaRows(spec, [schema], { name: "(body)", path: "", facts, when: "", depth: 0 });
  return rows.map((row) => ({ ...row, section }));
}

function operationRows(spec, operation, shared) {
  const responses = Object.entries(operation.responses ?? {});
  const security = (operation.security ?? spec.security ?? []).map(
    (way) => `security ${json(way)}`,
  );
  const facts = [
    ...responses.map(([status]) => `answers ${status}`),
    ...security,
    ...factsOf(operation, ["parameters", "requestBody", "responses", "security"]),
  ];
  return [
    {
      section: "operation",
      name: "(itself)",
      path: "",
      when: "",
      depth: 0,
      facts,
      values: [],
      rules: [],
    },
    ...[...shared, ...(operation.parameters ?? [])].flatMap((parameter) =>
      namedRows(spec, parameter.name, parameter, parameter.in),
    ),
    ...bodyRows(spec, operation.requestBody, "request"),
    ...responses.flatMap(([status, response]) => {
      // All 2xx responses share a name, so that v1's 200 body is compared with v2's 201 body.
      const section = status.startsWith("2") ? "response" : `response ${status}`;
      const headers = Object.entries(response.headers ?? {});
      return [
        ...headers.flatMap(([name, header]) => namedRows(spec, name, header, `${section} header`)),
        ...bodyRows(spec, response, section),
      ];
    }),
  ];
}

/** `[{name: "GET /users/{id}", rows: [{section, name, path, when, depth, facts, values, rules}]}]` */
export function outline(spec) {
  return Object.entries(spec.paths ?? {}).flatMap(([route, item]) =>
    METHODS.filter((method) => item[method]).map((method) => ({
      name: `${method.toUpperCase()} ${route}`,
      rows: operationRows(spec, item[method], item.parameters ?? []),
    })),
  );
}

/** `[old, new]` pairs in the order of the old list, each addition after its neighbour. */
function pair(before, after, keyOf) {
  const pairs = before.map((item) => [item, undefined]);
  let next = 0;
  for (const item of after) {
    const at = pairs.findIndex(([old, taken]) => old && !taken && keyOf(old) === keyOf(item));
    if (at < 0) pairs.splice(next, 0, [undefined, item]);
    else pairs[at][1] = item;
    next = (at < 0 ? next : at) + 1;
  }
  return pairs;
}

/** Two documents, place by place. `report` is the place's path as the grader spells it. */
export function sideBySide(v1, v2) {
  const withoutParameterNames = ({ name }) => name.replace(/\{[^}]*\}/g, "{}");
  const rowKey = ({ section, when, path }) => json([section, when, path]);
  const sorted = (row) => json(row?.facts.toSorted());
  return pair(outline(v1), outline(v2), withoutParameterNames).map(([was, is]) => {
    const { name } = was ?? is;
    const rows = pair(was?.rows ?? [], is?.rows ?? [], rowKey).map(([before, after]) => {
      const { path } = before ?? after;
      const report = name + (path && !path.startsWith("[") ? "." : "") + path;
      // An added or removed operation is marked on its own row, not on each of its fields.
      const differs = was && is ? sorted(before) !== sorted(after) : !path;
      return { ...(before ?? after), before, after, report, differs };
    });
    return { name, rows: was && is ? rows : rows.slice(0, 1) };
  });
}
