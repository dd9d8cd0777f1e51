// Turns made on this page. Each is drawn from its stream until the store has it, and from the store after that.

import { Failure, events, faultOf } from "../api.js";
import { byId } from "../dom.js";
import { t } from "../language.js";
import { refresh } from "../refresh.js";
import { emit, on, state } from "../state.js";
import { numberOf } from "./rounds.js";

let made = 0;

const here = () => state.turns.filter((turn) => turn.session === state.route.session);

const asks = (round, text) => round.questions.at(-1)?.text === text;

/** A yes is sent with the ids of the calls on screen, so that it approves nothing that another tab has led to. */
const shownCalls = () => (state.thread?.pending ?? []).map((call) => call.id);

export const running = () => here().find((turn) => !turn.ended);

/** Wait until the stored rounds are known, which a new turn must take its place after. */
export async function settled() {
  await running()?.settling;
  if (!state.thread) await refresh();
}

export const stop = () => running()?.stopper?.abort();

export function ask(text, incognito) {
  // The server takes a question that has had no answer up again, in its old place.
  const rounds = shownRounds();
  const again = rounds
    .slice(rounds.findLastIndex((round) => round.isAnswered) + 1)
    .findLast((round) => asks(round, text));
  state.turns = state.turns.filter((turn) => turn.key !== again?.key);
  const turn = begin(text, { incognito, stopper: new AbortController() });
  if (again?.ids.length && !incognito) turn.after = numberOf(again.key) - 1;
  return run(turn, "chat", { text, incognito, stoppable: true, calls: again ? [] : shownCalls() });
}

/** It cannot be stopped: a call that is cut off midway has no known outcome. */
export const confirm = (approve, calls) =>
  run(begin(t(approve ? "confirm.yes" : "confirm.no")), "confirm", { approve, calls: calls.map((call) => call.id) });

export const resume = (plan) => run(begin(t("plan.resume")), `plans/${plan.id}/resume`, {});

function begin(question, fields = {}) {
  const after = Math.max(0, ...(state.thread?.rounds ?? []).map((round) => numberOf(round.key)));
  const at = new Date().toISOString();
  const turn = {
    key: `turn ${++made}`,
    session: state.route.session,
    after,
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
  turn.settling = refresh().then(() => {
    turn.ended = true;
    emit("change");
  });
}

function take(turn, name, data) {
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

// Nobody can tell which of these words were erased, so they all go. One answer is spared: that of a turn which has
// only just ended and drew on nothing, since that is how memory answers a request to forget.
on("erased", () => {
  state.turns = state.turns.filter((turn) => !turn.ended);
  for (const turn of state.turns) {
    turn.question = "";
    turn.overtaken ||= !turn.reply || turn.calls.length > 0 || turn.reply.recalled.length > 0 || Boolean(turn.plan);
  }
});

// Which stored round a turn has become. One that was not saved has none, and stays on the page alone.
on("loaded", () => {
  for (const turn of here().filter((one) => one.streamed && !one.incognito && !one.round && state.thread)) {
    const taken = new Set(here().map((other) => other.round));
    const later = state.thread.rounds.filter((round) => numberOf(round.key) > turn.after && !taken.has(round.key));
    // A question that was masked or blanked can be known only by its place.
    const byPlace = turn.isPlaced ? undefined : later.findLast((round) => round.isAnswered === Boolean(turn.reply));
    const round = later.findLast((one) => asks(one, turn.question)) ?? byPlace;
    Object.assign(turn, { isPlaced: true, round: round?.key, key: round?.key ?? turn.key });
  }
});

/** The stored rounds and this page's turns, in order and in one shape. */
export function shownRounds() {
  const turns = here();
  const writing = turns.find((turn) => !turn.ended && !turn.isPlaced && !turn.incognito);
  const stored = (state.thread?.rounds ?? []).filter((round) => !writing || numberOf(round.key) <= writing.after);
  const rounds = stored.map((round) =>
    withTurn(
      round,
      turns.find((turn) => turn.round === round.key),
    ),
  );
  for (const turn of turns.filter((one) => !one.round)) {
    const next = rounds.findIndex((round) => round.ids.length && numberOf(round.key) > turn.after);
    rounds.splice(next < 0 ? rounds.length : next, 0, asRound(turn));
  }
  return rounds;
}

/** What only the stream told: how the turn ended, and warnings that are not stored. */
function withTurn(round, turn) {
  if (!turn) return round;
  if (round.isAnswered) {
    // The reply to a request to forget goes on to name what went, which the store does not keep.
    const told = (answer) => !turn.overtaken && turn.reply?.text.startsWith(`${answer.text}\n- `);
    const answers = round.answers.map((answer) => (told(answer) ? { ...answer, text: turn.reply.text } : answer));
    return { ...round, answers, warnings: turn.reply?.warnings ?? round.warnings };
  }
  const { answers, calls, stopped, fault } = asRound(turn);
  return { ...round, answers, calls, stopped, fault: round.fault || fault, plan: round.plan ?? turn.plan };
}

function asRound(turn) {
  const { key, at, question, reply, fault, stopped, incognito, streamed, overtaken } = turn;
  const { text, calls = [], plan } = overtaken ? {} : turn;
  return {
    ...{ key, at, calls, plan, fault, stopped, incognito },
    ids: [],
    questions: question ? [{ text: question }] : [],
    answers: text ? [{ text }] : [],
    isAnswered: Boolean(reply),
    isWriting: !streamed,
    recalled: overtaken ? [] : (reply?.recalled ?? []),
    warnings: overtaken ? [t("chat.overtaken")] : (reply?.warnings ?? []),
  };
}
