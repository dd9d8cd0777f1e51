// A session as the page shows it: its rounds, each with all that the server knows of how it was answered.

import { get, list } from "../api.js";
import { on } from "../state.js";

const MESSAGES = 60;

/** Ids rise in the order in which their rows were stored. */
export const numberOf = (id) => Number(id.slice(1));

let reach = {};

on("left", () => (reach = {}));

/** Make the next load go further back. */
export function reachBack() {
  reach = { ...reach, back: true };
}

/** The latest rounds; and as far back as was shown before, and as the message that the address points at. */
export async function loadThread({ session, message }) {
  const before = reach.session === session ? reach : {};
  const wanted = message && (await get(`messages/${encodeURIComponent(message)}`).catch(absent));
  const first = Math.min(before.first ?? Infinity, wanted?.session === session ? wanted.round : Infinity);
  const count = MESSAGES + (before.count ?? 0);
  // The oldest round may have come in part, so one more is fetched and that one is left out.
  const isEnough = (items) => items.at(-1).round < Math.min(first, items[0].round);
  // First, so that a turn which ends in between is taken for running, and looked at again, and not for unanswered.
  const { items: pending, started, answering } = await get("pending", { session });
  const messages = await list("messages", { session, first: "newest" }, count, isEnough);
  const groups = [...Map.groupBy(messages.items.toReversed(), (one) => one.round).values()];
  const whole = groups.slice(messages.more ? 1 : 0);
  const shown = whole.filter(
    ([opening], at) => opening.round >= first || before.back || (!before.count && at >= whole.length - MESSAGES),
  );
  const traces = await tracesOf(session, shown);
  reach = { session, first: shown[0]?.[0].round, count: shown.flat().length };
  const rounds = shown.map((round) => assemble(round, traces));
  for (const plan of await plansOf(session, rounds)) attach(plan, rounds);
  const last = rounds.at(-1);
  if (last && !last.isAnswered)
    Object.assign(last, { isWriting: answering, isUnseen: answering, calls: started.length ? started : last.calls });
  return { session, message, rounds, more: shown.length < groups.length, pending, answering };
}

/** Those made here, and those of other sessions that were taken up here. */
async function plansOf(session, rounds) {
  if (!rounds.length) return [];
  const { items } = await list("plans", { session });
  const ids = new Set(rounds.map((round) => round.plan?.id).filter((id) => id && !items.some((one) => one.id === id)));
  const others = await Promise.all([...ids].map((id) => get(`plans/${encodeURIComponent(id)}`).catch(absent)));
  return [...items, ...others.filter(Boolean)];
}

function absent(error) {
  if (error.code !== "not_found") throw error;
}

/** By the id of the question. One that was asked again has several, of which the newest counts. */
async function tracesOf(session, rounds) {
  if (!rounds.length) return new Map();
  const oldest = numberOf(rounds[0][0].id);
  const { items } = await list(
    "traces",
    { session },
    rounds.length + 1,
    (got) => numberOf(got.at(-1).message) < oldest,
  );
  return new Map(items.toReversed().map((trace) => [trace.message, trace]));
}

function assemble(messages, traces) {
  const trace = messages.map((one) => traces.get(one.id)).findLast(Boolean);
  const last = messages.at(-1);
  const isAnswered = last.role === "assistant" && !last.tool_calls.length;
  return {
    key: messages[0].id,
    at: messages[0].at,
    ids: messages.map((one) => one.id),
    questions: messages.filter((one) => one.role === "user"),
    answers: messages.filter((one) => one.role === "assistant" && one.text),
    isAnswered,
    // A turn that failed has left its calls in its trace alone.
    calls: messages.length > 1 ? callsOf(messages) : (trace?.details.steps ?? []).flatMap((step) => step.calls),
    recalled: trace?.recalled ?? [],
    context: trace?.details.context && { ...trace.details.context, at: trace.at },
    plan: trace?.details.plan && asItWas(trace.details.plan),
    warnings: trace?.details.warnings ?? [],
    fault: !isAnswered && trace?.details.error && { code: "model_failed", message: trace.details.error },
  };
}

/** A trace holds a plan as an outline of how it stood when the turn ended. */
function asItWas({ id, task, status, steps }) {
  const parents = [];
  const placed = steps.map(({ depth, title, state, error }, at) => {
    parents[depth] = at;
    return { id: at, parent: parents[depth - 1] ?? null, title, state, error, result: null };
  });
  return { id, goal: { task }, status, steps: placed, isPast: true };
}

/** The last round to deal with a plan shows it as it is now. One that is running has no trace to name it. */
function attach(plan, rounds) {
  const names = (round) => round.plan?.id === plan.id && round.plan.goal.task === (plan.goal.task || plan.goal.request);
  const last = rounds.findLast(
    (round) => names(round) || (!round.plan && round.ids.some((id) => plan.messages.includes(id))),
  );
  if (last) last.plan = plan;
}

/** Some providers use the same call id in every step, so a result belongs to the nearest call before it. */
function callsOf(messages) {
  const calls = [];
  for (const message of messages) {
    calls.push(...message.tool_calls.map((call) => ({ ...call })));
    const answered = message.role === "tool" && calls.findLast((call) => call.id === message.tool_call_id);
    if (answered) answered.result = message.text;
  }
  return calls;
}

/** Give each round the facts that were learnt from it, and those that stood in its prompt whatever was asked. */
export function withFacts(thread, facts) {
  const spans = facts.map((fact) => ({ fact, from: Date.parse(fact.since), to: Date.parse(fact.until) || Infinity }));
  const bySource = Map.groupBy(facts, (fact) => fact.source);
  const rounds = thread.rounds.map((round) => {
    const then = Date.parse(round.context?.at);
    const held = spans.filter(({ from, to }) => from <= then && then < to).map(({ fact }) => fact);
    // A trace only counts them. Where the count is that of all the facts then held, it is known which they were.
    const standing = held.length === round.context?.facts ? held : [];
    return { ...round, standing, learnt: round.ids.flatMap((id) => bySource.get(id) ?? []) };
  });
  return { ...thread, rounds };
}
