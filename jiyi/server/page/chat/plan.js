// A plan, as a tree of steps with their states.

import { fold, h } from "../dom.js";
import { named, t, words } from "../language.js";
import { argumentsOf, resultOf, stateSign } from "./calls.js";

export function planOf({ goal, status, steps }) {
  const under = Map.groupBy(steps, (step) => step.parent);
  const work = steps.filter((step) => !under.has(step.id) && !step.replaced);
  const done = work.filter((step) => step.state === "done").length;
  const branch = (parent) =>
    under.has(parent) &&
    h(
      "ol.tree",
      {},
      under.get(parent).map((step) => h(step.replaced ? "li.replaced" : "li", {}, stepOf(step), branch(step.id))),
    );
  return [
    words("p", goal.task || goal.request),
    h("p.quiet", {}, named("plan", status), work.length > 0 && ` · ${t("plan.progress", { done, n: work.length })}`),
    branch(null),
  ];
}

function stepOf({ id, title, state, tool, args, result }) {
  const line = [stateSign(state), words("span", title)];
  if (!tool && result === null) return h("p.step", {}, line);
  return fold(`step ${id}`, line, tool && [h("code", {}, tool), argumentsOf(args)], result !== null && resultOf(result));
}
