// The memory view: every fact by its kind, or what a search finds.

import { faultOf, post } from "../api.js";
import { byId, h, onSubmit, show } from "../dom.js";
import { named, t } from "../language.js";
import { link } from "../route.js";
import { emit, on, state } from "../state.js";
import { keepSearch, setSearch } from "../typed.js";
import { addFact } from "./actions.js";
import { storiesOf, storyPart } from "./fact.js";
import {
  KINDS,
  chosenKind,
  chosenPeriod,
  clearFilters,
  drawFilters,
  groupOf,
  isInPeriod,
  passes,
  startFilters,
} from "./filters.js";
import { group } from "./groups.js";
import { results } from "./results.js";
import { documentParts, drawSpaces, openSpace, startSpaces } from "./spaces.js";

const HITS = 50;
const PAUSE_MS = 250;

const query = byId("query");

let pause;
let asking = null;
let pointed = null;

export function startMemory() {
  const soon = (event) => {
    clearTimeout(pause);
    if (!event.isComposing) pause = setTimeout(search, PAUSE_MS);
  };
  query.addEventListener("input", soon);
  query.addEventListener("compositionend", soon);
  onSubmit(byId("finder"), search);
  startFilters(search);
  startSpaces();
  byId("add").addEventListener("click", addFact);
  on("erased", () => (asking = null));
  on("left", clearFilters);
  keepSearch(query);
  on("loaded", () => query.value && state.route.view === "memory" && search());
}

function showAll() {
  [state.found, asking] = [null, null];
  setSearch(query, "");
  clearFilters();
}

async function search() {
  clearTimeout(pause);
  const mine = (asking = {});
  const text = query.value.trim();
  const { space } = state.route;
  const failed = (error) => ({ items: [], fault: faultOf(error) });
  const found = text && (await post("page/find", { query: text, k: HITS, ...chosenPeriod() }, { space }).catch(failed));
  if (mine !== asking) return;
  const showsRelated = state.found?.text === text && state.found.showsRelated;
  state.found = text ? { text, space, ...found, showsRelated } : null;
  emit("change");
}

export function drawMemory() {
  const { route } = state;
  const { facts, documents = [] } = (route.space ? openSpace() : state) ?? {};
  const isPointing = route.fact && route !== pointed && facts?.some((fact) => fact.id === route.fact);
  if (isPointing) showAll();
  drawFilters();
  drawSpaces();
  if (!facts) return show(byId("facts"), [route.space && openSpace() && remark("space.closed")]);
  if (route.view !== "memory" && !byId("facts").childElementCount) return;
  const stories = storiesOf(facts).filter(passes);
  if (state.found) show(byId("facts"), state.found.space === route.space ? results(stories, state.found) : []);
  else if (facts.length + documents.length) show(byId("facts"), everything(stories, documents));
  else show(byId("facts"), [route.space ? remark("space.empty") : ["empty", empty]]);
  if (isPointing) point(route);
}

function point(route) {
  pointed = route;
  history.replaceState(null, "", link({ view: "memory", space: route.space }));
  const node = byId("facts").querySelector(`[data-facts~="${route.fact}"]`);
  byId("facts").querySelector(".pointed")?.classList.remove("pointed");
  node.classList.add("pointed");
  node.focus();
}

const remark = (name) => [name, () => h("p.empty.quiet", { role: "status" }, t(name))];

function everything(stories, documents) {
  const parts = [
    ...factParts(stories),
    ...documentParts(chosenKind() ? [] : documents.filter((one) => isInPeriod(one.at))),
  ];
  return parts.length ? parts : [remark("filter.nothing")];
}

function factParts(stories) {
  const groups = Map.groupBy(stories, ([fact]) => groupOf(fact));
  groups.get("upcoming")?.sort(([a], [b]) => nextDayOf(a).localeCompare(nextDayOf(b)));
  const isNeeded = ([, , versions]) => versions.some((fact) => fact.id === state.route.fact);
  return [...new Set([...KINDS, ...groups.keys()])].flatMap((kind) => {
    const parts = (groups.get(kind) ?? []).map((versions) => storyPart(versions));
    return group(kind, named("kind", kind), parts, { isOpen: kind === "safety" || Boolean(chosenKind()), isNeeded });
  });
}

/** Of something that has begun, it is its end that is coming up. */
const nextDayOf = ({ starts, ends }) => (ends && !(starts > new Date().toISOString()) ? ends : starts);

const empty = () =>
  h(
    "div.empty",
    {},
    h("h2", {}, t("memory.empty")),
    h("p.quiet", {}, t("memory.empty.help")),
    h(
      "p",
      {},
      h("a", { href: link({ view: "chat" }) }, t("chat.new")),
      " · ",
      h("a", { href: link({ view: "data" }) }, t("import")),
    ),
  );
