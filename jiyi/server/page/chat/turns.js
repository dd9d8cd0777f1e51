// Turns made on this page. Each is drawn from its stream until the store has it, and from the store after that.

import { Failure, events, faultOf, post } from "../api.js";
import { byId } from "../dom.js";
import { t } from "../language.js";
import { refresh } from "../refresh.js";
import { emit, on, state } from "../state.js";
import { keep, noteBegun, typed } from "../typed.js";
import { follow } from "./formatting.js";
import { numberOf } from "./rounds.js";

const INTERRUPTED = { code: "interrupted", message: "" };

let made = 0;

const here = () => state.turns.filter((turn) => turn.session === state.route.session);

const asks = (round, text) => round.questions.at(-1)?.text === text;

export const running = () => here().find((turn) => !turn.ended);

/** The calls that the page asks a yes for. The server still lists a cancelled plan's, though it would not run them. */
export function shownCalls() {
  const { thread } = state;
  const isOver = thread?.rounds.at(-1)?.plan?.status === "cancelled";
  return !thread || thread.answering || running() || isOver ? [] : thread.pending;
}

/** Wait until the stored rounds are known, which a new turn must take its place after. */
export async function settled() {
  await running()?.settling;
  if (!state.thread) await refresh();
}

export const stop = () => running()?.stopper?.abort();

/** `approves` are the ids of the calls on screen as it was typed. If it is a yes, it is a yes to no others. */
export function ask(text, incognito, approves = []) {
  // The server takes a question that has had no answer up again, in its old place.
  const rounds = shownRounds();
  const again = rounds
    .slice(rounds.findLastIndex((round) => round.isAnswered) + 1)
    .findLast((round) => asks(round, text));
  state.turns = state.turns.filter((turn) => turn.key !== again?.key);
  const turn = begin(text, { incognito, approves, stopper: new AbortController() });
  if (again?.ids.length && !incognito) turn.after = numberOf(again.key) - 1;
  return run(turn, "chat", { text, incognito, stoppable: true, calls: approves });
}

export function discard(key) {
  state.turns = state.turns.filter((turn) => turn.key !== key);
  emit("change");
}

export function sendAgain(key, isIncognitoNow) {
  const { question, incognito, approves } = state.turns.find((turn) => turn.key === key);
  discard(key);
  return ask(question, incognito || isIncognitoNow, approves);
}

/** A typed message that, for all the page knows, exists nowhere else. */
const isUnsent = (turn) =>
  Boolean(turn.approves && turn.question) && !turn.reply && !turn.round && !(turn.stopped && turn.isReceived);

on("change", () => {
  const kept = ({ session, after, isBlind, at, question, incognito, approves, isReceived }) => ({
    session,
    after,
    isBlind,
    at,
    question,
    incognito,
    approves,
    isReceived,
  });
  keep({ unsent: state.turns.filter(isUnsent).map(kept) });
});

on("left", () => {
  const ended = { text: "", calls: [], fault: INTERRUPTED, streamed: true, ended: true };
  state.turns = typed().unsent.map((kept) => ({ ...kept, ...ended, key: `turn ${++made}` }));
});

/** It cannot be stopped: a call that is cut off midway has no known outcome. */
export const confirm = (approve, calls) =>
  run(begin(t(approve ? "confirm.yes" : "confirm.no")), "confirm", { approve, calls: calls.map((call) => call.id) });

/** The stream would tell of it only when the running step ends. */
export async function cancel({ id }) {
  const plan = await post(`plans/${id}/cancel`);
  for (const turn of state.turns) if (turn.plan?.id === id) turn.plan = plan;
  await refresh();
}

export const resume = (plan) =>
  run(begin(t("plan.resume"), { stopper: new AbortController() }), `plans/${plan.id}/resume`, { stoppable: true });

function begin(question, fields = {}) {
  const after = Math.max(0, ...(state.thread?.rounds ?? []).map((round) => numberOf(round.key)));
  const at = new Date().toISOString();
  // What a button said can be said by that button again, so its failure is not kept past the next turn.
  state.turns = state.turns.filter((turn) => turn.approves || turn.reply || turn.round || !turn.ended);
  const turn = {
    key: `turn ${++made}`,
    session: state.route.session,
    after,
    isBlind: !state.thread,
    at,
    question,
    text: "",
    calls: [],
    ...fields,
  };
  state.turns.push(turn);
  return turn;
}

async function run(turn, path, body) {
  emit("change");
  byId("spoken").textContent = "";
  follow(turn);
  try {
    for await (const [name, data] of events(path, { ...body, session: turn.session }, turn.stopper?.signal)) {
      take(turn, name, data);
      drawSoon();
    }
    if (!turn.reply) throw new Failure("unreachable");
    byId("spoken").textContent = t("chat.answered");
  } catch (error) {
    if (error.name === "AbortError") turn.stopped = true;
    else turn.fault = faultOf(error);
  }
  turn.streamed = true;
  emit("change");
  turn.settling = refresh().then(() => {
    turn.ended = true;
    emit("change");
  });
}

function take(turn, name, data) {
  if (name === "open") {
    turn.isReceived = true;
    if (!turn.incognito) noteBegun(turn.session, true);
    emit("change");
  }
  if (name === "text") turn.text += data.text;
  if (name === "plan") turn.plan = data;
  if (name === "tool") {
    const started = data.result !== null && turn.calls.findLast((call) => call.id === data.id && call.result === null);
    turn.calls = started ? turn.calls.map((call) => (call === started ? data : call)) : [...turn.calls, data];
  }
  if (name === "reply") Object.assign(turn, { reply: data, text: data.text, calls: data.tool_calls, plan: data.plan });
  if (name === "error") throw new Failure(data.error.code, data.error.message);
}

let frame = null;

function drawSoon() {
  frame ??= requestAnimationFrame(() => {
    frame = null;
    emit("stream");
  });
}

// Nobody can tell which of these words were erased, so they all go, but for messages that were never stored. One answer is
// spared: that of a turn which has only just ended and drew on nothing, since that is how memory answers a request to
// forget.
on("erased", () => {
  state.turns = state.turns.filter((turn) => !turn.ended || isUnsent(turn));
  for (const turn of state.turns.filter((one) => one.ended)) Object.assign(turn, { text: "", calls: [], plan: null });
  for (const turn of state.turns.filter((one) => !one.ended && one.isReceived)) {
    turn.question = "";
    turn.overtaken ||= !turn.reply || turn.calls.length > 0 || turn.reply.recalled.length > 0 || Boolean(turn.plan);
  }
});

// Which stored round a turn has become. One that was not saved has none, and stays on the page alone.
on("loaded", () => {
  const unplaced = here().filter((turn) => turn.streamed && !turn.incognito && !turn.round && state.thread);
  for (const turn of unplaced.toReversed()) {
    if (turn.isBlind && !turn.isReceived) continue; // Any old round with the same words would pass for it.
    const taken = new Set(here().map((other) => other.round));
    const later = state.thread.rounds.filter((round) => numberOf(round.key) > turn.after && !taken.has(round.key));
    // A question that was masked or blanked can be known only by its place.
    const fits = (round) => turn.stopped || turn.fault === INTERRUPTED || round.isAnswered === Boolean(turn.reply);
    const byPlace = turn.isReceived && !turn.isPlaced ? later.findLast(fits) : undefined;
    const round = later.findLast((one) => asks(one, turn.question)) ?? byPlace;
    Object.assign(turn, { isPlaced: true, round: round?.key, key: round?.key ?? turn.key });
  }
});

/** The stored rounds and this page's turns, in order and in one shape. */
export function shownRounds() {
  const turns = here();
  const writing = turns.find((turn) => !turn.ended && !turn.isPlaced && !turn.incognito);
  const stored = (state.thread?.rounds ?? []).filter((round) => !writing || numberOf(round.key) <= writing.after);
  const turnOf = (round) => turns.find((turn) => turn.round === round.key);
  const rounds = stored.map((round) => withTurn(round, turnOf(round)));
  for (const turn of turns.filter((one) => !one.round)) {
    const next = rounds.findIndex((round) => round.ids.length && numberOf(round.key) > turn.after);
    rounds.splice(next < 0 ? rounds.length : next, 0, asRound(turn));
  }
  return rounds;
}

/** What only the stream told: how the turn ended, and warnings that are not stored. */
function withTurn(round, turn) {
  if (!turn || turn.fault === INTERRUPTED) return round;
  if (round.isAnswered) {
    // The reply to a request to forget goes on to name what went, which the store does not keep.
    const told = (answer) => !turn.overtaken && turn.reply?.text.startsWith(`${answer.text}\n- `);
    const answers = round.answers.map((answer) => (told(answer) ? { ...answer, text: turn.reply.text } : answer));
    return { ...round, answers, warnings: turn.reply?.warnings ?? round.warnings };
  }
  const { answers, calls, stopped, fault } = asRound(turn);
  const ending = { stopped, fault: !round.isWriting && (fault || round.fault) };
  return { ...round, ...ending, answers, calls: calls.length ? calls : round.calls, plan: round.plan ?? turn.plan };
}

function asRound(turn) {
  const { key, at, question, reply, fault, stopped, incognito, streamed, overtaken } = turn;
  const { text, calls = [], plan } = overtaken ? {} : turn;
  const isLost = fault && plan?.status === "running"; // Only the store can say how its running steps ended.
  return {
    plan: isLost ? { ...plan, status: "paused", isPast: true } : plan,
    ...{ key, at, calls, fault, stopped, incognito },
    ids: [],
    questions: question ? [{ text: question }] : [],
    answers: text ? [{ text }] : [],
    isAnswered: Boolean(reply),
    isWriting: !streamed,
    isUnsent: streamed && isUnsent(turn),
    isTyped: Boolean(turn.approves),
    recalled: overtaken ? [] : (reply?.recalled ?? []),
    warnings: overtaken ? [t("chat.overtaken")] : (reply?.warnings ?? []),
  };
}
