// The part of a long text that a hit is about: finding it, marking it, and opening a message there.

import { h } from "./dom.js";
import { languageOf } from "./language.js";

const MOST_PLACES = 500;

/** Where the words stand in the text, each as `[start, end]`. A Latin word counts only from its beginning. */
function placesOf(text, marks) {
  const pattern = (mark) =>
    (/^[a-z0-9]/i.test(mark) ? "(?<![a-z0-9])" : "") + mark.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  const any = marks.toSorted((a, b) => b.length - a.length).map(pattern);
  const found = any.length ? [...text.matchAll(new RegExp(any.join("|"), "giu"))] : [];
  return found.slice(0, MOST_PLACES).map(({ 0: word, index }) => [index, index + word.length]);
}

/** About `size` characters, from where most of the words are. `at` names that place for a link. */
export function passageOf(text, marks, size) {
  const places = placesOf(text, marks);
  const within = (from, to) => places.filter(([start, end]) => from <= start && end <= to);
  const weight = ([start]) =>
    [...new Set(within(start, start + size / 2).map((place) => text.slice(...place).toLowerCase()))].join("").length;
  const weights = places.map(weight);
  const best = places[weights.indexOf(Math.max(...weights))];
  const from = best && text.length > size ? startBefore(text, best[0], size / 5) : 0;
  const to = Math.max(from + size, best?.[1] ?? 0);
  const parts = [from > 0 && "…"];
  let at = from;
  for (const [start, end] of within(from, to)) {
    parts.push(text.slice(at, start), h("mark", {}, text.slice(start, end)));
    at = end;
  }
  parts.push(text.slice(at, to).replace(/[\ud800-\udbff]$/, ""), to < text.length && "…");
  const shown = (selector) => h(`${selector}.words`, { lang: languageOf(text), dir: "auto" }, parts);
  return { shown, at: best?.join("-") };
}

/** The start of a sentence, or else of a word, a little before that place. */
function startBefore(text, place, lead) {
  const from = Math.max(0, Math.floor(place - lead));
  if (from === 0) return 0;
  const before = text.slice(from, place);
  const [skipped] = /^.*(?:[.!?]\s+|[。！？\n])/s.exec(before) ?? /^\S*\s+|^[\udc00-\udfff]?/.exec(before);
  return from + skipped.length;
}

/** The words of a question that are long enough to say what it is about. */
export const keywordsOf = (text) =>
  [...new Intl.Segmenter("zh", { granularity: "word" }).segment(text.slice(0, 500))]
    .filter(({ segment, isWordLike }) => isWordLike && segment.length >= (/\p{Script=Han}/u.test(segment) ? 2 : 4))
    .map(({ segment }) => segment);

/** Mark the part `at` of a message's `text` in its node. Formatting has moved it, so it is found by its words. */
export function markIn(node, text, at = "") {
  const [start, end] = at.split("-").map(Number);
  const word = end > start && text.slice(start, end);
  if (!word) return null;
  const earlier = placesOf(text.slice(0, start), [word]).length;
  const walker = document.createTreeWalker(node.lastChild, NodeFilter.SHOW_TEXT);
  const found = [];
  for (let piece; (piece = walker.nextNode());)
    found.push(...placesOf(piece.data, [word]).map((place) => [piece, ...place]));
  if (!found.length) return null;
  const [piece, from, to] = found[earlier] ?? found.at(-1);
  const range = new Range();
  range.setStart(piece, from);
  range.setEnd(piece, to);
  const mark = h("mark");
  range.surroundContents(mark);
  return mark;
}
