// What a chat shows before it has begun.

import { h } from "../dom.js";
import { t } from "../language.js";
import { link } from "../route.js";
import { state } from "../state.js";
import { suggest } from "./composer.js";
import { openingMargin } from "./margin.js";

const LATELY = 5;

export function welcomePart() {
  const current = state.facts.filter((fact) => !fact.until);
  const lately = current.toSorted((a, b) => Date.parse(b.since) - Date.parse(a.since)).slice(0, LATELY);
  return ["welcome", opening, current.length, lately, state.me.offline];
}

const starter = (name) => h("button", { onclick: () => suggest(t(name)) }, t(name));

const opening = (n, lately, isOffline) =>
  h(
    "div.opening",
    {},
    h(
      "div.welcome",
      {},
      h("h2", {}, t(n ? "welcome.back" : "welcome")),
      h("p.quiet", {}, n ? h("a", { href: link({ view: "memory" }) }, t("welcome.facts", { n })) : t("welcome.help")),
      h("div.starters", {}, [n ? "starter.recall" : "starter.tell", "starter.prefer", "starter.tool"].map(starter)),
      isOffline && h("p.quiet.small", {}, t("offline.help")),
    ),
    openingMargin(lately),
  );
