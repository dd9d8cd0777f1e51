// Shows the OpenAPI document. FastAPI's own viewers load their scripts from a CDN.

const form = document.querySelector("form");

function element(name, ...children) {
  const made = document.createElement(name);
  made.append(...children);
  return made;
}

function shape(schema, named, indent = "") {
  if (schema.$ref) return shape(named[schema.$ref.split("/").pop()], named, indent);
  if (schema.anyOf) return schema.anyOf.map((one) => shape(one, named, indent)).join(" | ");
  if (schema.enum) return schema.enum.map((value) => JSON.stringify(value)).join(" | ");
  if (schema.items) return `[${shape(schema.items, named, indent)}]`;
  if (!schema.properties) return schema.format ?? schema.type ?? "any";
  const lines = Object.entries(schema.properties).map(([name, one]) =>
    field(name, one, schema.required?.includes(name), named, `${indent}  `),
  );
  return `{\n${lines.join("\n")}\n${indent}}`;
}

function field(name, schema, required, named, indent = "") {
  const usual = "default" in schema ? ` = ${JSON.stringify(schema.default)}` : "";
  const note = schema.description ? `  // ${schema.description}` : "";
  return `${indent}${name}${required ? "" : "?"}: ${shape(schema, named, indent)}${usual}${note}`;
}

function operation(method, path, { summary, description, parameters = [], requestBody, responses }, named) {
  const given = (place) =>
    parameters.filter((one) => one.in === place).map((one) => field(one.name, one.schema, one.required, named));
  const bodies = (part) => Object.values(part?.content ?? {}).flatMap(({ schema }) => (schema ? shape(schema, named) : []));
  const parts = { Query: given("query"), Headers: given("header"), Body: bodies(requestBody), Reply: bodies(responses[200]) };
  return element(
    "details",
    element("summary", element("code", `${method.toUpperCase()} ${path}`), summary),
    element("p", description ?? ""),
    ...Object.entries(parts).flatMap(([title, lines]) =>
      lines.length ? [element("h3", title), element("pre", lines.join("\n"))] : [],
    ),
  );
}

async function show(key) {
  try {
    const response = await fetch("../openapi.json", { headers: { Authorization: `Bearer ${key}` } });
    const api = await response.json();
    if (!response.ok) throw new Error(api.error.message);
    const sections = {};
    for (const [path, methods] of Object.entries(api.paths)) {
      for (const [method, one] of Object.entries(methods)) {
        sections[one.tags[0]] ??= element("section", element("h2", one.tags[0]));
        sections[one.tags[0]].append(operation(method, path, one, api.components.schemas));
      }
    }
    document.querySelector("main").replaceChildren(...Object.values(sections));
    form.hidden = true;
  } catch (error) {
    form.querySelector("[role=alert]").textContent = error.message;
  }
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  show(form.querySelector("input").value.trim());
});

if (location.hash.startsWith("#key=")) {
  show(decodeURIComponent(location.hash.slice("#key=".length)));
  history.replaceState(null, "", location.pathname);
}
