// The side bar: the views, the sessions, whose memory it is, and the theme.

import { byId, h, show } from "../dom.js";
import { icon } from "../icons.js";
import { t, words } from "../language.js";
import { link } from "../route.js";
import { load, save } from "../saved.js";
import { emit, state } from "../state.js";
import { drawSessions, startSessions } from "./sessions.js";
import { pickUser } from "./users.js";

const THEMES = ["auto", "light", "dark"];

let theme = THEMES.includes(load("theme")) ? load("theme") : "auto";

export function startSide() {
  startSessions();
  document.documentElement.dataset.theme = theme;
  byId("theme").addEventListener("click", () => {
    document.documentElement.dataset.theme = theme = THEMES[(THEMES.indexOf(theme) + 1) % THEMES.length];
    save("theme", theme, true);
    emit("change");
  });
}

export function drawSide() {
  const { route, facts, user, me } = state;
  const count = facts?.filter((fact) => !fact.until).length;
  show(byId("places"), [
    ["chat", place, "chat", "plus", t(user?.guest ? "chat" : "chat.new"), false],
    ["memory", place, "memory", "memory", t("memory"), route.view === "memory", count],
    ["data", place, "data", "transfer", t("data"), route.view === "data"],
  ]);
  drawSessions();
  show(byId("who"), [me && ["who", who, user, me.admin]]);
  show(byId("theme"), [[theme, icon, theme]]);
  byId("theme").setAttribute("aria-label", (byId("theme").title = t(`theme.${theme}`)));
}

const place = (view, sign, name, isCurrent, count) =>
  h(
    "a.row",
    { href: link({ view }), "aria-current": isCurrent && "page" },
    icon(sign),
    h("span.grow", {}, name),
    count > 0 && h("span.aside", {}, count),
  );

function who(user, isAdmin) {
  const name = [icon("person"), words("span.grow", user.id), user.guest && h("span.tag", {}, t("users.guest"))];
  if (!isAdmin) return h("p.row", {}, name);
  return h(
    "button.row",
    { onclick: pickUser, title: t("users") },
    h("span.unseen", {}, t("users")),
    name,
    icon("switch"),
  );
}
