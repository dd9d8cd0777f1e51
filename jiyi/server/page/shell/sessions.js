// The side bar's list of conversations: finding one, and giving it a title.

import { faultOf, get, patch, post } from "../api.js";
import { byId, h, isComposing, onSubmit, show } from "../dom.js";
import { iconButton } from "../icons.js";
import { dated, faultText, t, words } from "../language.js";
import { moreSessions, refresh } from "../refresh.js";
import { link } from "../route.js";
import { emit, on, state } from "../state.js";
import { keepSearch, noteErasedChats, setSearch } from "../typed.js";
import { openDialog, reopenWith } from "./dialog.js";

const PAUSE_MS = 200;
const AT_ONCE = 30;
const MOST_FOUND = 500;
const TITLE_CHARACTERS = 200;

const [form, query, toggle] = ["sessions-finder", "sessions-query", "find-sessions"].map(byId);

let found = null;
let unlisted = null;
let asking = null;
let pause;

export function startSessions() {
  const soon = (event) => {
    clearTimeout(pause);
    if (!event.isComposing) pause = setTimeout(search, PAUSE_MS);
  };
  query.addEventListener("input", soon);
  query.addEventListener("compositionend", soon);
  query.addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || isComposing(event)) return;
    event.stopPropagation(); // Or it would also stop an answer.
    toggle.click();
  });
  onSubmit(form, search);
  toggle.addEventListener("click", () => {
    setFinder(form.hidden);
    (form.hidden ? toggle : query).focus();
    drawSessions();
  });
  keepSearch(query);
  on("erased", () => ([unlisted, found, asking] = [null, null, null]));
  on("left", () => setFinder(Boolean(query.value)));
  on("loaded", () => {
    if (query.value) search(found?.items.length);
    loadUnlisted();
    noteErasedChats(isStored);
  });
}

/** When in doubt, it is. */
async function isStored(session) {
  if (state.sessions?.items.some((entry) => entry.id === session)) return true;
  const page = await get("sessions", { session }).catch(() => null);
  return !page || page.items.length > 0;
}

/** The open conversation's entry, even if it is too old for the list. */
export const entryOf = (id) =>
  [...(state.sessions?.items ?? []), unlisted, ...(found?.items ?? [])].find((entry) => entry?.id === id);

async function loadUnlisted() {
  const { route, sessions, changes } = state;
  if (!route.session || !sessions.more || sessions.items.some((entry) => entry.id === route.session)) return;
  const page = await get("sessions", { session: route.session }).catch(() => null);
  if (!page || changes !== state.changes) return;
  [unlisted] = page.items;
  emit("change");
}

function setFinder(open) {
  [form.hidden, toggle.ariaExpanded, found, asking] = [!open, open, null, null];
  if (!open) setSearch(query, "");
}

async function search(count = 0) {
  clearTimeout(pause);
  const mine = (asking = {});
  const text = query.value.trim();
  const limit = Math.min(Math.max(count, AT_ONCE), MOST_FOUND);
  const failed = (error) => ({ items: [], fault: faultOf(error) });
  const page = text && (await post("sessions/search", { query: text }, { limit }).catch(failed));
  if (mine !== asking) return;
  found = page ? { ...page, more: Boolean(page.next) && limit < MOST_FOUND } : null;
  drawSessions();
}

export function drawSessions() {
  const { items, more, fault } = found ?? state.sessions ?? {};
  const remark = fault ? faultText(fault) : items?.length === 0 && t(found ? "sessions.nothing" : "sessions.none");
  const showMore = () => (found ? search(found.items.length + AT_ONCE) : moreSessions());
  show(byId("sessions"), [
    ...(items ?? []).map((entry) => [`session ${entry.id}`, session, entry, entry.id === state.route.session]),
    remark && ["none", (text) => h("li.quiet.small", { role: found && "status" }, text), remark],
    more && ["more", () => h("li", {}, h("button.plain", { onclick: showMore }, t("more")))],
  ]);
}

const session = ({ id, title, at, message, passage }, isCurrent) =>
  h(
    "li.session",
    {},
    h(
      "a.row",
      { href: link({ session: id, message }), "aria-current": isCurrent && "page" },
      words("span.grow", title || id),
      at && h("span.aside", {}, dated(at)),
      passage && !title.startsWith(passage.slice(0, 40)) ? words("span.passage", passage) : null,
    ),
    iconButton("edit", t("sessions.rename"), () => rename(id, title)),
  );

reopenWith("rename", ({ id, text }) => rename(id, entryOf(id)?.title ?? "", text));

function rename(id, title, text) {
  const input = h("input", { maxlength: TITLE_CHARACTERS, autocomplete: "off", "aria-label": t("sessions.title") });
  const shown = title.replace(/\s+/g, " ");
  input.value = text ?? shown;
  const dialog = openDialog({
    title: t("sessions.rename"),
    content: [input, h("p.quiet", {}, t("sessions.rename.help"))],
    action: t("save"),
    submit: async () => {
      if (input.value !== shown) await patch("sessions", { session: id, title: input.value });
      await refresh();
    },
    kept: { name: "rename", id, text },
    listeners: { loaded: () => input.value === shown && entryOf(id)?.title !== title && dialog.close() },
  });
  input.select();
}
