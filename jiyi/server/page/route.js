// Where the reader is, kept after the # so that reloading and Back work. It holds ids only, never what was said.

import { state } from "./state.js";

const VIEWS = ["chat", "memory", "data"];

export const link = (place) => `#${new URLSearchParams(Object.entries(place).filter(([, value]) => value))}`;

export function go(place) {
  location.hash = link(place);
}

/** The key in the link that `jiyi serve` prints. It is taken out of the address bar. */
export function takeKey() {
  const [, written] = /^#key=(.*)$/s.exec(location.hash) ?? [];
  if (written === undefined) return null;
  history.replaceState(null, "", location.pathname + location.search);
  try {
    return decodeURIComponent(written);
  } catch {
    return written; // A typed key can hold a bare %.
  }
}

/** A chat that names no session is a new one, and is given its id here. */
export function readRoute() {
  const { view, session, message, fact } = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  if (VIEWS.includes(view) && view !== "chat") return { view, fact };
  const place = { session: state.user.guest ? state.user.id : session || newSession(), message };
  history.replaceState(null, "", link(place));
  return { view: "chat", ...place };
}

function newSession() {
  const [random] = crypto.getRandomValues(new Uint32Array(1));
  return `web-${new Date().toISOString().slice(0, 10)}-${random.toString(36)}`;
}
