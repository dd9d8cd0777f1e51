// A plan, as a tree of steps with their states.

import { faultOf } from "../api.js";
import { fold, h } from "../dom.js";
import { faultText, named, t, words } from "../language.js";
import { toast } from "../shell/dialog.js";
import { argumentsOf, resultOf, stateSign } from "./calls.js";
import { cancel, resume, running, settled } from "./turns.js";

const OVER = ["done", "cancelled"];
const RESUMABLE = ["paused", "failed"];

/** Unless a turn is under way, a step that is written down as running was cut off, as by a crash. */
export function planOf(plan, isUnderWay) {
  const { goal, status } = plan;
  const isCutOff = (step) => step.state === "running" && status !== "running" && !isUnderWay;
  const steps = plan.steps.map((step) =>
    isCutOff(step) || step.error === "outcome_unknown" ? { ...step, state: "unknown" } : step,
  );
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
    RESUMABLE.includes(status) && !plan.isPast && plan.steps.some(isCutOff) && h("p.quiet", {}, t("plan.cut")),
    plan.id && !plan.isPast && !OVER.includes(status) && actionsOf(plan, isUnderWay),
  ];
}

function actionsOf(plan, isUnderWay) {
  const goOn = () => settled().then(() => running() || resume(plan));
  const giveUp = () => cancel(plan).catch((error) => toast(faultText(faultOf(error))));
  return h(
    "p.steer",
    {},
    RESUMABLE.includes(plan.status) && !isUnderWay && h("button.link", { onclick: goOn }, t("plan.resume")),
    h("button.link", { onclick: giveUp }, t("plan.cancel")),
  );
}

function stepOf({ id, title, state, tool, args, result }) {
  const line = [stateSign(state), words("span", title), state === "unknown" && h("span.doubt", {}, t("state.unknown"))];
  if (!tool && result === null) return h("p.step", {}, line);
  return fold(
    `step ${id}`,
    line,
    tool && [h("code", {}, tool), argumentsOf(args)],
    result !== null && resultOf(result),
  );
}
