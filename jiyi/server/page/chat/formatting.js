// The little Markdown that makes an answer easier to read: code, bold, headings, lists and tables.
// Links, images and HTML are not among it, and stay as they were written. A Markdown library would hand back HTML.

import { h } from "../dom.js";
import { languageOf, words } from "../language.js";
import { stateSign } from "./calls.js";

const FENCE = /^\s{0,8}```/;
const HEADING = /^#{1,6} +(?=\S)/;
const ITEM = /^( {0,12})([-*•]|\d{1,3}[.)]|\[[ x>!]\]) +(?=\S)/;
const STATES = { "[ ]": "pending", "[>]": "running", "[x]": "done", "[!]": "failed" }; // As the agent writes a plan.
const ROW = /^\|.*\|$/;
const RULE = /^\|[ :|-]+\|$/;
// Not after a letter or a digit, so that 2**3**4 stays a sum.
const INLINE = /(`[^`\n]{1,500}`|(?<![\w)*])\*\*[^\s*](?:[^*\n]{0,500}[^\s*])?\*\*)/;

// Past this, the elements could be so many that the page would stall.
const LONGEST = 30_000;

export function formatted(text) {
  if (text.length > LONGEST) return words("p", text);
  const lines = text.split(/\r?\n/);
  const blocks = [];
  let at = 0;
  const takeWhile = (fits) => {
    const start = at;
    while (at < lines.length && fits(lines[at])) at++;
    return lines.slice(start, at);
  };
  const isTable = () => ROW.test(lines[at].trim()) && RULE.test(lines[at + 1]?.trim() ?? "");
  const isProse = (line) => line.trim() && ![FENCE, HEADING, ITEM].some((start) => start.test(line)) && !isTable();
  while (at < lines.length) {
    if (isProse(lines[at])) blocks.push(h("p", { dir: "auto" }, inline(takeWhile(isProse).join("\n"))));
    else if (ITEM.test(lines[at])) blocks.push(list(takeWhile((line) => ITEM.test(line))));
    else if (isTable()) blocks.push(table(takeWhile((line) => ROW.test(line.trim()))));
    else if (HEADING.test(lines[at])) blocks.push(h("h3", {}, inline(lines[at++].replace(HEADING, ""))));
    else if (FENCE.test(lines[at++])) {
      blocks.push(h("pre", { tabindex: "0" }, takeWhile((line) => !FENCE.test(line)).join("\n")));
      at++;
    }
  }
  return h("div.words.prose", { lang: languageOf(text) }, blocks);
}

const inline = (text) =>
  text.split(INLINE).map((part, at) => {
    if (at % 2 === 0) return part;
    return part.startsWith("`") ? h("code", {}, part.slice(1, -1)) : h("strong", {}, inline(part.slice(2, -2)));
  });

/** Each item keeps the number that it was written with. */
function list(lines) {
  const items = lines.map((line) => {
    const [start, indent, mark] = ITEM.exec(line);
    const content = h("span", {}, inline(line.slice(start.length)));
    const sign = STATES[mark] ? stateSign(STATES[mark]) : h("span.mark", {}, mark.length > 1 ? mark : "•");
    return h(indent.length > 1 ? "li.inner" : "li", {}, sign, content);
  });
  return h("ul", {}, items);
}

function table([head, , ...body]) {
  const cells = (line) => line.trim().slice(1, -1).split("|");
  const row = (line, tag) =>
    h(
      "tr",
      {},
      cells(line).map((cell) => h(tag, {}, inline(cell.trim()))),
    );
  return h(
    "div.wide",
    { tabindex: "0" },
    h(
      "table",
      {},
      row(head, "th"),
      body.map((line) => row(line, "td")),
    ),
  );
}
