// An answer's Markdown. The server parses it into a tree, and only the elements named here are made of that.

import { post } from "../api.js";
import { h } from "../dom.js";
import { languageOf } from "../language.js";
import { emit, on, state } from "../state.js";
import { stateSign } from "./calls.js";

const PLAIN = new Set(["p", "em", "strong", "s", "code", "blockquote", "hr", "ul", "li", "thead", "tbody", "tr"]);
const STEP = /^( *)\[([ x>!])\] /;
const STATES = { " ": "pending", ">": "running", x: "done", "!": "failed" }; // As the agent writes a plan.

const LONGEST = 30_000; // Past this, the elements could be so many that the page would stall.
const BATCH = { texts: 200, characters: 200_000 };
const PAUSE_MS = 300;

let trees = new Map();

on("erased", () => (trees = new Map()));

/** It never throws: a text that could not be parsed is shown as it was written. */
export async function parse(wanted) {
  const known = trees;
  const missing = [...new Set(wanted)].filter((text) => text && text.length <= LONGEST && !known.has(text));
  while (missing.length) {
    let size = 0;
    const end = missing.findIndex((text, at) => at === BATCH.texts || (size += text.length) > BATCH.characters);
    const texts = missing.splice(0, end < 0 ? Infinity : end);
    const parsed = await post("page/markdown", { texts }).catch(() => []);
    parsed.forEach((tree, at) => known.set(texts[at], tree));
  }
}

/** Parse an answer now and then as it comes, with at most a third of the requests that the user may make. */
export async function follow(turn) {
  const pause = Math.max(PAUSE_MS, (3 * 60_000) / (state.me.limits.requests_a_minute || Infinity));
  for (let last; !turn.streamed && state.turns.includes(turn); await new Promise((go) => setTimeout(go, pause))) {
    const { text } = turn;
    if (!text || trees.has(text)) continue;
    await parse([text]);
    if (!trees.has(text)) continue;
    trees.delete(last);
    last = text;
    emit("stream");
  }
}

/** The part of a text that has been parsed. */
export const parsedPart = (text) =>
  trees.has(text) ? text : ([...trees.keys()].findLast((known) => text.startsWith(known)) ?? "");

export function formatted(text) {
  const parsed = parsedPart(text);
  const prose = h("div.words.prose", { lang: languageOf(text) }, nodesOf(trees.get(parsed) ?? []));
  if (parsed !== text) {
    const last =
      [...prose.querySelectorAll("p, li, pre, td, h3, h4")].at(-1) ?? prose.appendChild(h("p", { dir: "auto" }));
    last.append(text.slice(parsed.trimEnd().length));
  }
  return prose;
}

const nodesOf = (tree, parent) =>
  tree.map((node, at) => {
    if (typeof node !== "string") return elementOf(node);
    const isLineStart = ["p", "li"].includes(parent) && (at === 0 || tree[at - 1] === "\n");
    const [start, indent, mark] = (isLineStart && STEP.exec(node)) || [];
    return start ? [indent, stateSign(STATES[mark]), node.slice(start.length)] : node;
  });

function elementOf([tag, { href, start, style }, ...children]) {
  const content = nodesOf(children, tag);
  if (PLAIN.has(tag)) return h(tag, { dir: tag === "p" && "auto" }, content);
  if (/^h[1-6]$/.test(tag)) return h(tag <= "h2" ? "h3" : "h4", {}, content);
  if (tag === "ol") return h(tag, { start }, content);
  if (tag === "pre") return h(tag, { tabindex: "0" }, content);
  if (tag === "table") return h("div.wide", { tabindex: "0" }, h(tag, {}, content));
  if (tag === "th" || tag === "td") return h(tag, { "data-align": style?.split(":")[1] }, content);
  if (tag === "a" && /^(https?:\/\/|mailto:)/i.test(href))
    return h(tag, { href, title: href, target: "_blank", rel: "noreferrer" }, content);
  return content;
}
