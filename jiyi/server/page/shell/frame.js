// What surrounds the views: moving between them, the bar on top, and the menu on a narrow screen.

import { byId, forgetDrawn, h, show } from "../dom.js";
import { icon } from "../icons.js";
import { faultText, languageOf, t } from "../language.js";
import { forgetSession } from "../memory/actions.js";
import { refresh } from "../refresh.js";
import { link, readRoute, readUser } from "../route.js";
import { load, save } from "../saved.js";
import { blank, emit, on, state } from "../state.js";
import { toast } from "./dialog.js";
import { entryOf } from "./sessions.js";

const STARTS = { chat: "draft", memory: "query", data: "choose" };
const TITLE_CHARACTERS = 80;
const narrow = matchMedia("(max-width: 760px), (max-height: 480px)");
const touch = matchMedia("(pointer: coarse)");

export function startFrame() {
  byId("open-menu").addEventListener("click", () => setMenu(true));
  for (const id of ["close-menu", "shade"]) byId(id).addEventListener("click", () => setMenu(false));
  byId("side").addEventListener("click", (event) => event.target.closest("a") && setMenu(false));
  narrow.addEventListener("change", () => setMenu(false));
  byId("skip").addEventListener("click", focusView);
  byId("forget-session").addEventListener("click", () => forgetSession(state.route.session));
  on("erased", () => Object.assign(state, { sessions: null, facts: null, thread: null, found: null }));
}

/** Leave nothing of the user before. A turn of theirs that is running goes on, unseen. */
export function become(user) {
  Object.assign(state, blank(), { user, route: {} });
  forgetDrawn();
  emit("erased");
  emit("left");
  setMenu(false);
}

/** Go where the address says. */
export function arrive() {
  let user = readUser();
  if (!state.me.admin && (user.id !== state.me.user || user.guest)) {
    toast(t("users.other", { named: user.id, user: state.me.user }));
    history.replaceState(null, "", "#");
    user = readUser();
  }
  if (user.id !== state.user?.id || user.guest !== state.user.guest) become(user);
  state.route = readRoute();
  save("place", { holder: holder(), link: link({ view: state.route.view, session: state.route.session }) });
  if (state.thread?.session !== state.route.session) state.thread = null;
  setMenu(false);
  emit("change");
  // On a phone that would bring up the keyboard; and what a link points at may have just taken the focus.
  if (!touch.matches && !document.activeElement.matches(`#${state.route.view} .pointed`)) focusView();
  refresh();
}

const holder = () => state.me.admin || state.me.user;

/** A link with a key names no place, so whoever signs in again by one goes back to where this tab was. */
export function returnToPlace() {
  if (!location.hash && load("place")?.holder === holder()) history.replaceState(null, "", load("place").link);
}

export const focusView = () => byId(STARTS[state.route.view])?.focus({ preventScroll: true });

export const isMenuOpen = () => byId("main").inert;

export function setMenu(open) {
  if (open === isMenuOpen()) return;
  byId("app").classList.toggle("menu-open", open);
  byId("main").inert = open;
  byId(open ? "close-menu" : "open-menu").focus();
}

export function drawFrame() {
  const { view } = state.route;
  for (const name of Object.keys(STARTS)) byId(name).hidden = name !== view;
  Object.assign(byId("title"), { textContent: title(), lang: languageOf(title()) });
  byId("forget-session").hidden = view !== "chat" || !state.thread?.rounds.length;
  Object.assign(byId("model"), {
    hidden: view !== "chat",
    textContent: state.me?.offline ? t("offline") : (state.me?.model ?? ""),
    title: state.me?.offline ? t("offline.help") : "",
  });
  show(byId("problem"), [state.problem && ["problem", problem, state.problem]]);
}

function title() {
  const { view, session } = state.route;
  if (view !== "chat") return view ? t(view) : "";
  if (!state.thread) return "";
  const listed = entryOf(session);
  if (listed?.title) return [...listed.title].length < TITLE_CHARACTERS ? listed.title : `${listed.title}…`;
  return state.thread.rounds.length ? session : t("chat.new");
}

const problem = (fault) =>
  h("p", {}, icon("warning"), h("span", {}, faultText(fault)), h("button", { onclick: refresh }, t("retry")));
