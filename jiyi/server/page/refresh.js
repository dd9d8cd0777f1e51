// Bringing the state up to date with the server, which is the only source of what is stored.

import { faultOf, get, list } from "./api.js";
import { loadThread, withFacts } from "./chat/rounds.js";
import { emit, state } from "./state.js";

const SESSIONS = 40;
const WATCH_MS = 5000;

let latest = null;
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

/** Another tab, the command line or an app may write or erase at any time. */
export function watch() {
  const look = async () => {
    if (document.hidden || !state.me) return;
    const changes = await get("changes").catch(() => null);
    if (state.problem || JSON.stringify(changes) !== JSON.stringify(state.changes)) refresh();
  };
  document.addEventListener("visibilitychange", look);
  setInterval(look, WATCH_MS);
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
    const [sessions, facts, thread] = await Promise.all([
      list("sessions", {}, sessionCount),
      isSame ? state.facts : list("facts", { history: true }).then((page) => page.items),
      route.view === "chat" ? loadThread(route) : null,
    ]);
    if (!isWanted()) return false;
    Object.assign(state, { changes, sessions, facts, thread: thread && withFacts(thread, facts), problem: null });
    emit("loaded");
  } catch (error) {
    if (!isWanted()) return false;
    state.problem = faultOf(error);
  }
  emit("change");
  return !state.problem;
}
