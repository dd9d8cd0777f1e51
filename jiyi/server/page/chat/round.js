// One round: what was asked, what was answered, and what the reader can do about it.

import { byId, h } from "../dom.js";
import { icon, iconButton } from "../icons.js";
import { clock, dated, day, faultText, t, words } from "../language.js";
import { forgetMessage } from "../memory/actions.js";
import { toast } from "../shell/dialog.js";
import { argumentsOf } from "./calls.js";
import { isIncognito } from "./composer.js";
import { formatted } from "./formatting.js";
import { marginOf } from "./margin.js";
import { ask, confirm, discard, sendAgain } from "./turns.js";

const HEADLINE = 200;

export const roundOf = (round) =>
  h(
    round.incognito ? "article.round.incognito" : "article.round",
    { "aria-busy": round.isWriting && "true" },
    h(
      "div.said",
      {},
      h(
        "p.when",
        {},
        dated(round.at, `${day(round.at)} ${clock(round.at)}`),
        round.incognito && h("span", {}, icon("hidden"), t("chat.incognito.tag")),
        tools(round),
      ),
      round.questions.map((one) =>
        message(one.text.length > HEADLINE ? "div.question.long" : "div.question", one, words("p", one.text)),
      ),
      round.answers.map((one) => message("div.answer", one, formatted(one.text))),
      round.isWriting && h("p.writing", { role: "img", "aria-label": t("chat.writing") }),
      round.warnings.map((text) => h("p.notice.warning", {}, icon("warning"), words("span", text))),
      ending(round),
      round.pending.length > 0 && consent(round.pending),
    ),
    marginOf(round),
  );

const message = (selector, { id, name }, content) =>
  h(selector, { "data-message": id, tabindex: id && "-1" }, name && words("p.label", name), content);

function tools({ ids, questions, answers, isAnswered }) {
  const copy = () => navigator.clipboard.writeText(answers.at(-1).text).then(() => toast(t("chat.copied")));
  const first = questions[0] ?? answers[0];
  return h(
    "span.tools",
    {},
    isAnswered && answers.length > 0 && navigator.clipboard && iconButton("copy", t("chat.copy"), copy),
    ids.length > 0 && first?.id && iconButton("erase", t("forget.message"), () => forgetMessage(first)),
  );
}

function ending(round) {
  const { isAnswered, isWriting, isUnseen, isUnsent, isLast, fault, stopped, calls } = round;
  if (isUnseen) {
    const names = calls.flatMap((call) => (call.result ? [] : call.name)).join(", ");
    const text = names ? t("chat.running", { names }) : t(stopped ? "chat.stopping" : "chat.underway");
    return h("p.notice", { role: "status" }, text);
  }
  if (isAnswered || isWriting || !(fault || stopped || isLast || isUnsent)) return null;
  const name = calls.some((call) => !call.result) ? "chat.unknown" : stopped ? "chat.stopped" : "chat.unanswered";
  return h(
    fault ? "p.notice.failed" : "p.notice",
    { role: fault && isLast && "alert" },
    fault && icon("warning"),
    h("span", {}, fault ? failureText(fault) : t(name)),
    h("span.actions", {}, remedies(round)),
  );
}

/** Whether the server is still out of reach is for the banner to say. */
const failureText = (fault) => (["unreachable", "timeout"].includes(fault.code) ? t("chat.lost") : faultText(fault));

/** Asking again approves nothing, so that a stored yes cannot reach a call that has come to wait since. */
function remedies({ key, ids, isTyped, isUnsent, isLast, isUnderWay, questions, pending, plan, incognito }) {
  const button = (name, work) => h("button", { onclick: () => act(work) }, t(name));
  if (isUnsent)
    return [!isUnderWay && button("chat.resend", () => sendAgain(key, isIncognito())), button("chat.discard", () => discard(key))];
  if (plan?.status === "paused" && !plan.isPast) return null; // Asking again would repeat the steps that are done.
  const canAsk = isLast && questions.length > 0 && !pending.length && (ids.length > 0 || isTyped);
  return canAsk && button("chat.again", () => ask(questions.at(-1).text, incognito || isIncognito()));
}

const consent = (calls) =>
  h(
    "div.consent",
    { role: "group", "aria-label": t("confirm") },
    h("p.label", {}, t("confirm")),
    calls.map((call) =>
      call.name === "forget_from_memory"
        ? [h("p", {}, t("confirm.erase")), call.args.erase.map((line) => words("blockquote", line))]
        : [h("p", {}, h("code", {}, call.name)), argumentsOf(call.args)],
    ),
    h(
      "div.actions",
      {},
      h("button", { onclick: () => act(() => confirm(false, calls)) }, t("confirm.no")),
      h("button.primary", { onclick: () => act(() => confirm(true, calls)) }, t("confirm.yes")),
    ),
  );

/** The button is about to go, so the focus moves on to where the next thing will be written. */
function act(work) {
  if (document.activeElement.matches(":focus-visible")) byId("draft").focus();
  work();
}
