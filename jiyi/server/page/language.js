// The page's own words, and dates, in the reader's language.

import { h } from "./dom.js";
import { load, save } from "./saved.js";
import { emit } from "./state.js";
import en from "./words/en.js";
import zh from "./words/zh.js";

const WORDS = { en, zh };
const TAGS = { en: "en", zh: "zh-Hans" };

const asked = [load("language"), ...navigator.languages].map((tag) => String(tag).split("-")[0]);
let language = asked.find((name) => Object.hasOwn(WORDS, name)) ?? "en";

/** So that a British browser gets British dates. */
const locale = () =>
  navigator.languages.find((tag) => language === "en" && /^en-[A-Z]{2}$/.test(tag)) ?? TAGS[language];

export const knows = (name) => Object.hasOwn(WORDS[language], name);

/** An entry that is a pair is the singular and the plural of `n`. */
export function t(name, values = {}) {
  const entry = WORDS[language][name];
  const text = Array.isArray(entry) ? entry[values.n === 1 ? 0 : 1] : entry;
  return text.replace(/\{(\w+)\}/g, (_, slot) => values[slot].toLocaleString(locale()));
}

/** For a name that the server gives, which a newer one may have added. */
export const named = (group, name) => (knows(`${group}.${name}`) ? t(`${group}.${name}`) : name);

/** What went wrong in our words, then in the server's, which say what to do. */
export const faultText = ({ code, message }) =>
  `${t(knows(`fault.${code}`) ? `fault.${code}` : "fault.other")} ${message}`.trim();

export function day(at) {
  const date = new Date(at);
  const year = date.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  return date.toLocaleDateString(locale(), { year, month: "short", day: "numeric" });
}

/** The start of a day such as "2025-03-01", here. `Date` alone would take it for one in UTC. */
export const dawnOf = (date) => new Date(`${date}T00:00`);

export const clock = (at) => new Date(at).toLocaleTimeString(locale(), { timeStyle: "short" });

export function dated(at, text = day(at)) {
  const title = new Date(at).toLocaleString(locale(), { dateStyle: "full", timeStyle: "short" });
  return h("time", { datetime: at, title }, text);
}

/** Chinese needs its own shapes of characters and of quotation marks, whichever language the page is in. */
export const languageOf = (text) => (/\p{Script=Han}/u.test(text) ? TAGS.zh : TAGS.en);

/** An element that holds someone's words. */
export const words = (selector, text) => h(`${selector}.words`, { lang: languageOf(text), dir: "auto" }, text);

export function startLanguage() {
  for (const node of document.querySelectorAll("[data-text]")) node.append(h("span"));
  for (const button of document.querySelectorAll("[data-language]")) {
    button.addEventListener("click", () => {
      language = other();
      save("language", language, true);
      translate();
      emit("change");
    });
  }
  translate();
}

const other = () => (language === "en" ? "zh" : "en");

function translate() {
  document.documentElement.lang = TAGS[language];
  const each = (mark, apply) =>
    document.querySelectorAll(`[data-${mark}]`).forEach((node) => apply(node, node.dataset[mark]));
  each("text", (node, name) => (node.lastChild.textContent = t(name)));
  each("hint", (node, name) => (node.placeholder = t(name)));
  each("name", (node, name) => node.setAttribute("aria-label", t(name)));
  each("label", (node, name) => node.setAttribute("aria-label", (node.title = t(name))));
  each("language", (node) => Object.assign(node, { lang: TAGS[other()], textContent: WORDS[other()].language }));
}
