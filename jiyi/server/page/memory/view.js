// The memory view: every fact by its kind, or what a search finds.

import { faultOf, post } from "../api.js";
import { speakerOf } from "../chat/margin.js";
import { byId, h, onSubmit, show } from "../dom.js";
import { iconButton } from "../icons.js";
import { dated, faultText, named, t } from "../language.js";
import { passageOf } from "../passage.js";
import { link } from "../route.js";
import { emit, on, state } from "../state.js";
import { addFact, forgetAbout, forgetMessage } from "./actions.js";
import { storiesOf, storyOf } from "./fact.js";

const KINDS = "identity safety instruction person preference project decision note working lesson".split(" ");
const AT_ONCE = 200;
const HITS = 30;
const EXCERPT = 280;
const PAUSE_MS = 250;

const query = byId("query");

let pause;
let shown = AT_ONCE;
let pointed = null;

export function startMemory() {
  const soon = (event) => {
    clearTimeout(pause);
    if (!event.isComposing) pause = setTimeout(search, PAUSE_MS);
  };
  query.addEventListener("input", soon);
  query.addEventListener("compositionend", soon);
  onSubmit(byId("finder"), search);
  byId("add").addEventListener("click", addFact);
  on("left", () => (query.value = ""));
  on("loaded", () => query.value && state.route.view === "memory" && search());
}

async function search() {
  clearTimeout(pause);
  const { user, changes } = state;
  const text = query.value.trim();
  const asking =
    text && post("page/find", { query: text, k: HITS }).catch((error) => ({ items: [], fault: faultOf(error) }));
  const found = await asking;
  if (text !== query.value.trim() || user !== state.user || changes?.erasures !== state.changes?.erasures) return;
  state.found = text ? { text, ...found, showsRelated: state.found?.text === text && state.found.showsRelated } : null;
  emit("change");
}

export function drawMemory() {
  const { facts, route } = state;
  if (!facts) return show(byId("facts"), []);
  if (route.view !== "memory" && !byId("facts").childElementCount) return;
  const isPointing = route.fact && route !== pointed && facts.some((fact) => fact.id === route.fact);
  if (isPointing) [query.value, state.found] = ["", null];
  const stories = storiesOf(facts);
  show(byId("facts"), state.found ? results(stories, state.found) : everything(stories));
  if (isPointing) point(route);
}

function point(route) {
  pointed = route;
  history.replaceState(null, "", link({ view: "memory" }));
  const node = byId("facts").querySelector(`[data-facts~="${route.fact}"]`);
  byId("facts").querySelector(".pointed")?.classList.remove("pointed");
  node.classList.add("pointed");
  node.focus();
}

const heading = (text, count) => h("h2.label.group", {}, text, h("span", {}, count));
const story = (versions, marks = []) => [`fact ${versions[0].key}`, storyOf, versions, marks];
const group = (name, text, parts) => (parts.length ? [[name, heading, text, parts.length], ...parts] : []);

function everything(stories) {
  if (!stories.length) return [["empty", empty]];
  const isAskedFor = (versions) => versions.some((fact) => fact.id === state.route.fact);
  const some = stories.filter((versions, at) => at < shown || isAskedFor(versions));
  const kinds = Map.groupBy(some, ([fact]) => (fact.until ? "ended" : fact.kind));
  return [
    ...[...KINDS, "ended"].flatMap((kind) =>
      group(
        kind,
        named("kind", kind),
        (kinds.get(kind) ?? []).map((one) => story(one)),
      ),
    ),
    some.length < stories.length && ["more", () => h("button.earlier", { onclick: showMore }, t("more"))],
  ];
}

function showMore() {
  shown += AT_ONCE;
  emit("change");
}

/** What holds the typed words. What is only close to them in meaning is shown on request, since something always is. */
function results(stories, { text, items, fault, showsRelated }) {
  const byFact = new Map(stories.flatMap((versions) => versions.map((fact) => [fact.id, versions])));
  const partOf = ({ hit, marks }) =>
    hit.kind === "message" ? [hit.id, messageOf, hit, marks] : byFact.has(hit.id) && story(byFact.get(hit.id), marks);
  const seen = new Set();
  const parts = (fits) =>
    items
      .filter(fits)
      .map(partOf)
      .filter((part) => part && !seen.has(part[0]) && seen.add(part[0]));
  const [facts, messages] = ["fact", "message"].map((kind) =>
    parts(({ hit, marks }) => hit.kind === kind && marks.length),
  );
  const related = parts(({ marks }) => !marks.length);
  const isHeld = facts.length + messages.length > 0;
  return [
    fault && ["fault", (one) => h("p.notice.failed", { role: "alert" }, faultText(one)), fault],
    ...group("facts", t("memory.facts"), facts.slice(0, AT_ONCE)),
    ...group("messages", t("memory.messages"), messages),
    !fault && !isHeld && ["none", () => h("p.empty.quiet", { role: "status" }, t("memory.nothing"))],
    ...(showsRelated ? group("related", t("memory.related"), related) : [related.length > 0 && ["offer", offer]]),
    isHeld && ["about", about, text],
  ];
}

function offer() {
  const onclick = () => {
    state.found.showsRelated = true;
    emit("change");
  };
  return h("button.plain.earlier", { onclick }, t("memory.related.show"));
}

function messageOf(hit, marks) {
  const { shown, at } = passageOf(hit.text, marks, EXCERPT);
  const erase = iconButton("erase", t("forget.message"), () => forgetMessage(hit));
  return h(
    "article.entry.quoted",
    {},
    h("div.said", {}, shown("p"), h("span.tools", {}, erase)),
    h(
      "div.margin",
      {},
      h("p.quiet", {}, dated(hit.at), " · ", speakerOf(hit)),
      h("a.action", { href: link({ session: hit.session, message: hit.id, at }) }, t("memory.open")),
    ),
  );
}

const about = (text) => h("button.risky.about", { onclick: () => forgetAbout(text) }, t("forget.about", { text }));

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
