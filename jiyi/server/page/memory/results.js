// What a search of the memory has found.

import { speakerOf } from "../chat/margin.js";
import { h } from "../dom.js";
import { iconButton } from "../icons.js";
import { dated, faultText, t, words } from "../language.js";
import { passageOf } from "../passage.js";
import { link } from "../route.js";
import { emit, state } from "../state.js";
import { forgetAbout, forgetMessage } from "./actions.js";
import { storyPart } from "./fact.js";
import { chosenKind } from "./filters.js";
import { group } from "./groups.js";

const EXCERPT = 280;

/** What holds the typed words. What is only close to them in meaning is shown on request, since something always is. */
export function results(stories, { text, space, items, fault, showsRelated }) {
  const byFact = new Map(stories.flatMap((versions) => versions.map((fact) => [fact.id, versions])));
  const partOf = ({ hit, marks }) =>
    hit.kind === "message"
      ? !chosenKind() && [hit.id, messageOf, { ...hit, space }, marks]
      : byFact.has(hit.id) && storyPart(byFact.get(hit.id), marks);
  const seen = new Set();
  const parts = (fits) =>
    items
      .filter(fits)
      .map(partOf)
      .filter((part) => part && !seen.has(part[0]) && seen.add(part[0]));
  const [facts, messages] = ["fact", "message"].map((kind) =>
    parts(({ hit, marks }) => hit.kind === kind && marks.length),
  );
  const related = parts(({ marks }) => !marks.length);
  const isHeld = facts.length + messages.length > 0;
  return [
    fault && ["fault", (one) => h("p.notice.failed", { role: "alert" }, faultText(one)), fault],
    ...group("facts", t("memory.facts"), facts),
    ...group("messages", t("memory.messages"), messages),
    !fault && !isHeld && ["none", () => h("p.empty.quiet", { role: "status" }, t("memory.nothing"))],
    ...(showsRelated ? group("related", t("memory.related"), related) : [related.length > 0 && ["offer", offer]]),
    isHeld && !space && ["about", about, text],
  ];
}

function offer() {
  const onclick = () => {
    state.found.showsRelated = true;
    emit("change");
  };
  return h("button.plain.earlier", { onclick }, t("memory.related.show"));
}

function messageOf(hit, marks) {
  const { shown, at } = passageOf(hit.text, marks, EXCERPT);
  const erase = iconButton("erase", t("forget.message"), () => forgetMessage(hit));
  return h(
    "article.entry.quoted",
    {},
    h("div.said", {}, shown("p"), !hit.space && h("span.tools", {}, erase)),
    h(
      "div.margin",
      {},
      h("p.quiet", {}, dated(hit.at), " · ", speakerOf(hit)),
      hit.space
        ? words("p.quiet", hit.session)
        : h("a.action", { href: link({ session: hit.session, message: hit.id, at }) }, t("memory.open")),
    ),
  );
}

const about = (text) => h("button.risky.about", { onclick: () => forgetAbout(text) }, t("forget.about", { text }));
