// The notes beside an answer: what it drew on, what it did, and what was learnt.

import { fold, h } from "../dom.js";
import { dated, named, t, words } from "../language.js";
import { keywordsOf, passageOf } from "../passage.js";
import { link } from "../route.js";
import { callOf } from "./calls.js";
import { planOf } from "./plan.js";

const UNFOLDED = 3;
const EXCERPT = 140;

export function marginOf(round) {
  const { recalled, learnt = [], standing = [], context, plan, calls, isWriting } = round;
  const isOlder = (one) => !learnt.some((fact) => fact.id === one.id); // The prompt also holds what was only just said.
  const hits = recalled.filter(isOlder).map((hit) => hitOf(hit, round));
  const known = standing.filter(isOlder);
  const count = standing.length ? known.length : (context?.facts ?? 0);
  const inMind = t("margin.standing", { n: count });
  const sizes = {
    recalled: hits.length + count + Boolean(context?.summary),
    calls: calls.length,
    learnt: learnt.length,
  };
  const gist = Object.entries(sizes).flatMap(([name, size]) => (size ? `${t(`margin.${name}`)} ${size}` : []));
  const made = calls.map((call, at) => callOf(call, at, isWriting));
  const rest = hits.splice(hits.length > UNFOLDED + 1 ? UNFOLDED : Infinity);
  return h(
    "div.margin",
    {},
    gist.length > 0 && h("details.gist", { "data-fold": "gist" }, h("summary", {}, gist.join(" · "))),
    sizes.recalled > 0 &&
      section(
        "recalled",
        hits.length > 0 && h("ul", {}, hits),
        rest.length > 0 && fold("recalled", t("margin.more", { n: rest.length }), h("ul", {}, rest)),
        known.length > 0 && fold("standing", inMind, h("ul", {}, known.map(factOf))),
        !known.length && count > 0 && h("p.quiet", {}, inMind),
        context?.summary && h("p.quiet", {}, t("margin.summary")),
      ),
    plan && section("plan", planOf(plan, round.isUnderWay)),
    // A plan's steps already tell most of this.
    made.length > 0 && section("calls", plan ? fold("calls", t("margin.made", { n: made.length }), made) : made),
    learnt.length > 0 && section("learnt", h("ul", {}, learnt.map(factOf))),
  );
}

/** Beside a chat that has not begun. */
export const openingMargin = (facts) =>
  h(
    "div.margin",
    {},
    facts.length ? section("lately", h("ul", {}, facts.map(factOf))) : h("p.quiet", {}, t("margin.empty")),
  );

const section = (name, ...content) => h(`div.${name}`, {}, h("h2.label", {}, t(`margin.${name}`)), content);

const note = (place, text, at, origin) =>
  h("li", {}, h("a.note", { href: link(place) }, text, h("small", {}, dated(at), " · ", origin)));

const factOf = (fact) =>
  note({ view: "memory", fact: fact.id }, words("span", fact.text), fact.since, named("kind", fact.kind));

/** A short hit is its own passage. Only a stored round's hits are whole, so only they can say where in a message. */
function hitOf(hit, { questions, ids }) {
  // A trace keeps no word of a space's.
  const inSpace = { view: "memory", space: hit.space, fact: hit.kind === "fact" && hit.id };
  if (hit.space) return note(inSpace, words("span", t("space.named", { id: hit.space })), hit.at, t("space.recalled"));
  const marks = hit.text.length > EXCERPT ? keywordsOf(questions.at(-1)?.text ?? "") : [];
  const { shown, at } = passageOf(hit.text, marks, EXCERPT);
  const message = hit.kind === "fact" ? { message: hit.source } : { message: hit.id, at: ids.length > 0 && at };
  const place = message.message ? { session: hit.session, ...message } : { view: "memory", fact: hit.id };
  return note(place, shown("span"), hit.at, speakerOf(hit));
}

export const speakerOf = (hit) => (hit.name ? h("bdi", {}, hit.name) : named("from", hit.role ?? "fact"));
