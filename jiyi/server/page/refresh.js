// Bringing the state up to date with the server, which is the only source of what is stored.

import { faultOf, get, list, probe } from "./api.js";
import { parse } from "./chat/formatting.js";
import { loadThread, withFacts } from "./chat/rounds.js";
import { hasSpaceChanged, loadSpaces } from "./memory/spaces.js";
import { emit, state } from "./state.js";

const SESSIONS = 40;
const WATCH_MS = 5000;
const FOLLOW_MS = { first: 150, longest: 2000 };

let latest = null;
let following = null;
let sessionCount = SESSIONS;

/** It resolves once the newest refresh has ended, to whether that worked. It never throws. */
export async function refresh() {
  const mine = (latest = {});
  mine.ended = attempt(mine);
  let awaited, worked;
  while (awaited !== latest) worked = await (awaited = latest).ended;
  return worked;
}

export function moreSessions() {
  sessionCount += SESSIONS;
  refresh();
}

/** Another tab, the command line or an app may write or erase at any time, and the server may hang or restart. */
export function watch() {
  document.addEventListener("visibilitychange", look);
  setInterval(look, WATCH_MS);
}

async function look() {
  const { key, me: before } = state;
  if (document.hidden || !before) return;
  try {
    const [me, changes, isStale] = await Promise.all([probe(), get("changes"), hasSpaceChanged()]);
    if (key === state.key && state.me) state.me = me;
    if (state.problem || isStale || JSON.stringify([me, changes]) !== JSON.stringify([before, state.changes]))
      refresh();
  } catch (error) {
    if (key === state.key) state.problem = faultOf(error);
    emit("change");
  }
}

/** A turn that this page has no stream of, as after a reload or a stop, is followed to its end. */
function follow() {
  clearTimeout(following?.timer);
  const isUnseen = state.thread?.answering && state.turns.every((turn) => turn.streamed);
  const wait = Math.min(following?.wait * 1.5 || FOLLOW_MS.first, FOLLOW_MS.longest);
  following = isUnseen ? { wait, timer: setTimeout(refresh, wait) } : null;
}

async function attempt(mine) {
  const { user, route } = state;
  if (!state.me) return false;
  const isWanted = () => mine === latest && user === state.user;
  try {
    // First, so that whatever changes during the other calls shows as a change next time.
    const changes = await get("changes");
    if (!isWanted()) return false;
    if (state.changes && changes.erasures !== state.changes.erasures) {
      state.changes = { erasures: changes.erasures };
      emit("erased");
    }
    const isSame = state.facts && changes.writes === state.changes?.writes;
    const [sessions, facts, thread, spaces] = await Promise.all([
      list("sessions", {}, sessionCount),
      isSame ? state.facts : list("facts", { history: true }).then((page) => page.items),
      route.view === "chat" ? loadThread(route) : null,
      route.view === "memory" ? loadSpaces(route.space) : null,
    ]);
    const answers = [...(thread?.rounds ?? []).flatMap((round) => round.answers), ...state.turns];
    await parse(answers.map((one) => one.text));
    if (!isWanted()) return false;
    Object.assign(state, {
      changes,
      sessions,
      facts,
      spaces,
      thread: thread && withFacts(thread, facts),
      problem: null,
    });
    emit("loaded");
    follow();
  } catch (error) {
    if (!isWanted()) return false;
    state.problem = faultOf(error);
  }
  emit("change");
  return !state.problem;
}
