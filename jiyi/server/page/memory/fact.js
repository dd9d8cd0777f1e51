// A fact, with the timeline of how it has changed.

import { faultOf, get } from "../api.js";
import { fold, h } from "../dom.js";
import { icon, iconButton } from "../icons.js";
import { dated, dawnOf, day, faultText, t } from "../language.js";
import { passageOf } from "../passage.js";
import { go } from "../route.js";
import { toast } from "../shell/dialog.js";
import { editFact, forgetFact } from "./actions.js";

const UNFOLDED = 3;

/** The versions of each fact, the newest first. The fact that changed last comes first. */
export function storiesOf(facts) {
  const newest = (a, b) => Boolean(a.until) - Boolean(b.until) || new Date(b.since) - new Date(a.since);
  const byId = new Map(facts.map((fact) => [fact.id, fact]));
  const lastIn = new Map(
    facts
      .toSorted(newest)
      .reverse()
      .map((fact) => [fact.key, fact]),
  );
  // A fact can be replaced by one under another key, whose story it then joins.
  const keyOf = (fact, seen = new Set()) => {
    const next = byId.get(lastIn.get(fact.key).replaced_by);
    return next && !seen.has(next.key) ? keyOf(next, seen.add(fact.key)) : fact.key;
  };
  return [...Map.groupBy(facts.toReversed().sort(newest), (fact) => keyOf(fact)).values()];
}

export const storyPart = (versions, marks = []) => [`fact ${versions[0].id}`, storyOf, versions, marks];

function storyOf(versions, marks) {
  const marked = (text) => passageOf(text, marks, Infinity).shown("p");
  const [fact] = versions;
  const moments = versions.flatMap((version, at) => {
    const hasEnded = version.until && version.until !== versions[at - 1]?.since;
    return [
      hasEnded && h("li", {}, dated(version.until), h("span", {}, t("memory.ended"))),
      momentOf(version, versions.length > 1 && marked(version.text)),
    ];
  });
  const line = moments.filter(Boolean);
  const earlier = line.splice(line.length > UNFOLDED + 1 ? UNFOLDED : Infinity);
  return h(
    fact.until ? "article.entry.ended" : "article.entry",
    { "data-facts": versions.map((version) => version.id).join(" "), tabindex: "-1" },
    h(
      "div.said",
      {},
      h("div", {}, marked(fact.text), daysOf(fact)),
      !fact.space &&
        h(
          "span.tools",
          {},
          !fact.until && iconButton("edit", t("memory.edit"), () => editFact(fact)),
          iconButton("erase", t("forget.fact"), () => forgetFact(fact)),
        ),
    ),
    h(
      "div.margin",
      {},
      h("ol.timeline", { "aria-label": t("memory.timeline") }, line),
      earlier.length > 0 && fold("earlier", t("memory.earlier", { n: earlier.length }), h("ol.timeline", {}, earlier)),
    ),
  );
}

/** When it happens, which is not when it was said. */
function daysOf({ starts, ends }) {
  if (!starts && !ends) return null;
  const name = starts === ends ? "on" : !ends ? "from" : starts ? "between" : "until";
  const [first, last] = [starts, ends].map((date) => (date ? day(dawnOf(date)) : ""));
  return h("p.days", {}, icon("day"), t(`days.${name}`, { first, last }));
}

const momentOf = ({ since, until, source, said_at, space }, text) =>
  h(
    until ? "li" : "li.current",
    {},
    dated(since),
    source && !space && h("button.link", { onclick: () => openSource(source) }, t("memory.source")),
    said_at && day(said_at) !== day(since) && h("p", {}, t("memory.again", { day: day(said_at) })),
    text,
  );

async function openSource(id) {
  try {
    go({ session: (await get(`messages/${id}`)).session, message: id });
  } catch (error) {
    toast(error.code === "not_found" ? t("chat.gone") : faultText(faultOf(error)));
  }
}
