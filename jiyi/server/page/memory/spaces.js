// The spaces that the key may read. The page shows them, and changes none.

import { get, list } from "../api.js";
import { byId, h, show } from "../dom.js";
import { dated, t, words } from "../language.js";
import { go } from "../route.js";
import { state } from "../state.js";
import { group } from "./groups.js";

const MOST = 500;

const chooser = byId("space");

export const startSpaces = () => chooser.addEventListener("change", () => go({ view: "memory", space: chooser.value }));

/** Their ids, and what the chosen one holds. */
export async function loadSpaces(space) {
  const ids = (await list("spaces", {}, MOST)).items.map((entry) => entry.id);
  if (!ids.includes(space)) return { ids, space };
  const changes = await get("changes", { space });
  const [facts, documents] = await Promise.all([list("facts", { space, history: true }), list("documents", { space })]);
  return { ids, space, changes, facts: facts.items.map((fact) => ({ ...fact, space })), documents: documents.items };
}

/** What the chosen space holds, once that has been loaded. */
export const openSpace = () => (state.spaces?.space === state.route.space ? state.spaces : null);

export async function hasSpaceChanged() {
  const { space, changes } = openSpace() ?? {};
  return Boolean(changes) && (await get("changes", { space })).writes !== changes.writes;
}

export function drawSpaces() {
  const { space = "" } = state.route;
  const ids = new Set(["", ...(state.spaces?.ids ?? []), space]);
  const option = (id) => h("option", { value: id }, id ? t("space.named", { id }) : t("space.own"));
  show(
    chooser,
    [...ids].map((id) => [id, option, id]),
  );
  Object.assign(chooser, { value: space, hidden: ids.size === 1 });
  byId("add").hidden = Boolean(space);
}

export const documentParts = (documents) =>
  group(
    "documents",
    t("space.documents"),
    documents.map((one) => [`document ${one.name}`, documentOf, one]),
  );

const documentOf = ({ name, passages, at }) =>
  h(
    "article.entry",
    {},
    h("div.said", {}, words("p", name)),
    h("div.margin", {}, h("p.quiet", {}, dated(at), " · ", t("space.passages", { n: passages }))),
  );
