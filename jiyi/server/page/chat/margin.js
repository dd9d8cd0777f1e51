// The notes beside an answer: what it drew on, what it did, and what was learnt.

import { fold, h } from "../dom.js";
import { dated, named, t, words } from "../language.js";
import { link } from "../route.js";
import { state } from "../state.js";
import { callOf } from "./calls.js";
import { planOf } from "./plan.js";

const UNFOLDED = 3;
const EXCERPT = 400;

/** The round, with the facts that were learnt from it and those that stood in its prompt whatever was asked. */
export function withFacts(round) {
  const facts = state.facts ?? [];
  const learnt = facts.filter((fact) => round.ids.includes(fact.source));
  if (!round.context?.facts) return { ...round, learnt, standing: [] };
  const then = new Date(round.context.at);
  const held = facts.filter((fact) => new Date(fact.since) <= then && !(fact.until && new Date(fact.until) <= then));
  // A trace only counts them. Where the count is that of all the facts then held, it is known which they were.
  return { ...round, learnt, standing: held.length === round.context.facts ? held : [] };
}

export function marginOf({ recalled, learnt, standing, context, plan, calls, isWriting }) {
  const hits = recalled.map(hitOf);
  const rest = hits.splice(hits.length > UNFOLDED + 1 ? UNFOLDED : Infinity);
  const known = standing.filter((fact) => !learnt.includes(fact));
  const count = standing.length ? known.length : (context?.facts ?? 0);
  const inView = t("margin.standing", { n: count });
  return h(
    "div.margin",
    {},
    (hits.length > 0 || count > 0 || context?.summary) &&
      section(
        "recalled",
        hits.length > 0 && h("ul", {}, hits),
        rest.length > 0 && fold("recalled", t("margin.more", { n: rest.length }), h("ul", {}, rest)),
        known.length > 0 && fold("standing", inView, h("ul", {}, known.map(factOf))),
        !known.length && count > 0 && h("p.quiet", {}, inView),
        context?.summary && h("p.quiet", {}, t("margin.summary")),
      ),
    plan && section("plan", planOf(plan)),
    calls.length > 0 && section("calls", ...calls.map((call, at) => callOf(call, at, isWriting))),
    learnt.length > 0 && section("learnt", h("ul", {}, learnt.map(factOf))),
  );
}

const section = (name, ...content) => h(`div.${name}`, {}, h("h2.label", {}, t(`margin.${name}`)), content);

const note = (place, text, at, origin) =>
  h("li", {}, h("a.note", { href: link(place) }, words("span", text.slice(0, EXCERPT)), h("small", {}, dated(at), " · ", origin)));

const factOf = (fact) => note({ view: "memory", fact: fact.id }, fact.text, fact.since, named("kind", fact.kind));

function hitOf(hit) {
  const message = hit.kind === "fact" ? hit.source : hit.id;
  const place = message ? { session: hit.session, message } : { view: "memory", fact: hit.id };
  return note(place, hit.text, hit.at, speakerOf(hit));
}

export const speakerOf = (hit) => (hit.name ? h("bdi", {}, hit.name) : named("from", hit.role ?? "fact"));
