// Where the reader is, kept after the # so that reloading and Back work. It holds ids only, never what was said.

import { state } from "./state.js";
import { noteBegun, unfinishedChat } from "./typed.js";

const VIEWS = ["chat", "memory", "data"];

const inAddress = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** The admin's links name the user, so that a new tab opens the same one. */
export function link(place, user = state.user) {
  const whose = state.me?.admin ? { user: user.id, guest: user.guest } : {};
  return `#${new URLSearchParams(Object.entries({ ...whose, ...place }).filter(([, value]) => value))}`;
}

/** Whose memory the address is of. */
export function readUser() {
  const { user, guest } = inAddress();
  return { id: user || state.me.user, guest: Boolean(user) && guest === "true" };
}

export function go(place) {
  location.hash = link(place);
}

/** The key in the link that `jiyi serve` prints. It is taken out of the address bar. */
export function takeKey() {
  if (!location.hash.startsWith("#key=")) return null;
  const key = keyIn(location.hash);
  history.replaceState(null, "", location.pathname + location.search);
  return key;
}

/** People paste the whole link as often as the key. */
export function keyIn(text) {
  const [, written] = /#key=(.*)$/s.exec(text.trim()) ?? [];
  if (written === undefined) return text.trim();
  try {
    return decodeURIComponent(written);
  } catch {
    return written; // A typed key can hold a bare %.
  }
}

/** A chat that names no session is a new one, and is given its id here. `at` is a part of the message, as "3-9". */
export function readRoute() {
  const { view, session, message, at, fact, space } = inAddress();
  if (VIEWS.includes(view) && view !== "chat") return { view, fact, space: (view === "memory" && space) || undefined };
  const place = {
    session: state.user.guest ? state.user.id : session || unfinishedChat() || newSession(),
    message,
    at,
  };
  history.replaceState(null, "", link(place));
  return { view: "chat", ...place };
}

function newSession() {
  const [random] = crypto.getRandomValues(new Uint32Array(1));
  const session = `web-${new Date().toISOString().slice(0, 10)}-${random.toString(36)}`;
  noteBegun(session, false);
  return session;
}
