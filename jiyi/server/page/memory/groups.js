// Long lists under headings. Each shows its first few, so that none can bury those below it.

import { h } from "../dom.js";
import { t } from "../language.js";
import { emit, on, state } from "../state.js";

const AT_FIRST = 10;
const MORE = 200;

let unfolded = new Map();

on("left", () => (unfolded = new Map()));

/** The parts, as `show` takes them, of one list. `isNeeded` tells one that is shown wherever it stands. */
export function group(name, title, parts, { isOpen = Boolean(state.found), isNeeded = () => false } = {}) {
  if (!parts.length) return [];
  const count = Math.max(unfolded.get(name) ?? 0, isOpen ? MORE : AT_FIRST);
  const some = parts.filter((part, at) => at < count || isNeeded(part));
  const unfold = () => {
    unfolded.set(name, count + MORE);
    emit("change");
  };
  const more = (n) => h("button.plain.earlier", { onclick: unfold }, t("margin.more", { n }));
  return [
    [name, heading, title, parts.length],
    ...some,
    some.length < parts.length && [`more ${name}`, more, parts.length - some.length],
  ];
}

const heading = (title, count) => h("h2.label.group", {}, title, h("span", {}, count));
