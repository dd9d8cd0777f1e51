// What an erasure would take, what it would blank in part, and what it would leave.

import { h } from "../dom.js";
import { languageOf, t, words } from "../language.js";

const SHOWN = 50;
const EXCERPT = 160;
const AROUND = 40;

/** `report` is a dry run's. It counts every message, and lists the first thousand. */
export function reachOf({ facts, messages, items, kept }, what) {
  const said = items.filter((item) => item.kind === "message");
  const blanked = said.filter((item) => item.left !== null);
  const whole = said.filter((item) => item.left === null && item.text);
  const chats = new Set(said.map((item) => item.session)).size;
  const isAll = said.length === messages;
  return [
    !facts && !messages && h("p", {}, t("reach.nothing")),
    section(t("reach.facts", { n: facts }), items.filter((item) => item.kind === "fact").map(excerpt)),
    section(t("reach.messages", { n: messages - blanked.length }), whole.map(excerpt)),
    section(t("reach.blanked", { n: blanked.length }), blanked.map(struck)),
    isAll && chats > 1 && h("p", {}, t("reach.chats", { n: chats })),
    h("div.stays", {}, section(t("reach.stays"), kept.map(excerpt)), h("p.quiet", {}, t(restOf(what)))),
  ].filter(Boolean);
}

const restOf = (what) => ({ everything: "reach.rest.everything", import: "import.undo.help" })[what] ?? "reach.rest";

const section = (title, lines) =>
  lines.length > 0 &&
  h(
    "section",
    {},
    h("h3.label", {}, title),
    h("ul", {}, lines.slice(0, SHOWN)),
    lines.length > SHOWN && h("p.quiet", {}, t("reach.cut", { n: SHOWN })),
  );

const cut = (text, size) => (text.length > size ? `${text.slice(0, size).toWellFormed()}…` : text);

const excerpt = ({ text }) => words("li", cut(text, EXCERPT));

/** The text with a line through each part that `left` has a mark for. */
function struck({ text, left }) {
  const parts = [];
  const pieces = left.split(/\[forgotten\]|\[已忘记\]/);
  let at = 0;
  pieces.forEach((piece, place) => {
    const isLast = place === pieces.length - 1;
    const found = place === 0 ? 0 : isLast ? text.length - piece.length : text.indexOf(piece, at);
    const start = Math.max(found, at);
    if (start > at) parts.push(h("del", {}, cut(text.slice(at, start), EXCERPT)));
    parts.push(shortened(piece, place > 0, !isLast));
    at = start + piece.length;
  });
  return h("li.words", { lang: languageOf(text), dir: "auto" }, parts.slice(0, SHOWN));
}

/** Of what stays, only the words next to what goes. */
function shortened(text, keepsStart, keepsEnd) {
  if (text.length <= 2 * AROUND) return text;
  return `${keepsStart || !keepsEnd ? text.slice(0, AROUND) : ""}…${keepsEnd ? text.slice(-AROUND) : ""}`.toWellFormed();
}
