// A plan, as a tree of steps with their states.

import { faultOf, post } from "../api.js";
import { fold, h } from "../dom.js";
import { faultText, named, t, words } from "../language.js";
import { refresh } from "../refresh.js";
import { toast } from "../shell/dialog.js";
import { argumentsOf, resultOf, stateSign } from "./calls.js";
import { resume, running, settled } from "./turns.js";

const OPEN = ["asking", "confirming", "running", "paused"];
const RESUMABLE = ["paused", "failed"];

export function planOf(plan) {
  const { goal, status, steps } = plan;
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
    plan.id && !plan.isPast && actionsOf(plan),
  ];
}

function actionsOf(plan) {
  const goOn = () => settled().then(() => running() || resume(plan));
  const cancel = () => post(`plans/${plan.id}/cancel`).then(refresh, (error) => toast(faultText(faultOf(error))));
  return h(
    "p.steer",
    {},
    RESUMABLE.includes(plan.status) && h("button.link", { onclick: goOn }, t("plan.resume")),
    OPEN.includes(plan.status) && h("button.link", { onclick: cancel }, t("plan.cancel")),
  );
}

function stepOf({ id, title, state, tool, args, result }) {
  const line = [stateSign(state), words("span", title)];
  if (!tool && result === null) return h("p.step", {}, line);
  return fold(
    `step ${id}`,
    line,
    tool && [h("code", {}, tool), argumentsOf(args)],
    result !== null && resultOf(result),
  );
}
