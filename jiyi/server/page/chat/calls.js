// A tool call, with its arguments and its result.

import { fold, h } from "../dom.js";
import { icon } from "../icons.js";
import { t } from "../language.js";

/** Characters that hide or reorder text are spelled out, so that what is confirmed is what was read. */
const plain = (text) => text.replace(/[\p{Cf}\p{Zl}\p{Zp}]/gu, (mark) => `\\u{${mark.codePointAt(0).toString(16)}}`);

export const written = (value) => plain(typeof value === "string" ? value : JSON.stringify(value));

export const stateSign = (name) =>
  h(`span.state.${name}`, { role: "img", "aria-label": t(`state.${name}`), title: t(`state.${name}`) }, icon(name));

export const argumentsOf = (args) =>
  h(
    "dl.arguments",
    {},
    Object.entries(args).map(([name, value]) => [h("dt", {}, plain(name)), h("dd", {}, written(value))]),
  );

export const resultOf = (value) =>
  h("pre", { tabindex: "0" }, typeof value === "string" ? value : JSON.stringify(value, null, 1));

export function callOf({ name, args, result }, position, isWriting) {
  const [outcome, value] = typeof result === "string" ? read(result) : [isWriting ? "running" : "unknown"];
  const gist = Object.values(args).map(written).join(", ");
  const summary = [stateSign(outcome), h("span.grow", {}, h("code", {}, name), " ", h("span.quiet", {}, gist))];
  if (outcome === "unknown") summary.push(h("span.doubt", {}, t("state.unknown")));
  return fold(`call ${position}`, summary, argumentsOf(args), value !== undefined && resultOf(value));
}

/** The agent's tools share one shape. A client's own, in a stored session, can answer with anything. */
function read(result) {
  try {
    const { ok, data, error } = JSON.parse(result);
    if (ok === true) return ["done", data];
    if (ok === false && error.code === "needs_confirmation") return ["pending", t("confirm.held")];
    if (ok === false) return [error.code === "outcome_unknown" ? "unknown" : "failed", error.message];
  } catch {
    if (result.startsWith('{"ok": false')) return ["failed", result]; // A trace cuts a long one short.
  }
  return ["done", result];
}
