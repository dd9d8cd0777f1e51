// What was typed and is not stored yet. The tab keeps it for each user, until it is sent or the reader signs out.

import { load, save } from "./saved.js";
import { on, state } from "./state.js";

/** `drafts` are pairs of a session and its text. `unbegun` are the sessions that the chat list does not show. */
const NOTHING = { drafts: [], unsent: [], unbegun: [], dialog: null, searches: {} };

let all = new Map(load("typed"));

on("out", () => (all = new Map()));

const nameOf = (user) => JSON.stringify([user?.id, user?.guest]);

export const typed = (user = state.user) => all.get(nameOf(user)) ?? NOTHING;

export function keep(changes, user = state.user) {
  if (user) save("typed", [...all.set(nameOf(user), { ...typed(user), ...changes })]);
}

/** For a key that reaches one user alone. */
export function keepOnly(user) {
  all = new Map([[nameOf(user), typed(user)]]);
  keep({}, user);
}

export const draftOf = (session) => new Map(typed().drafts).get(session) ?? "";

export function keepDraft(session, text) {
  const others = typed().drafts.filter(([name]) => name !== session);
  keep({ drafts: text ? [...others, [session, text]] : others });
}

const isWrittenIn = (session) => draftOf(session) || typed().unsent.some((turn) => turn.session === session);

export function noteBegun(session, hasBegun) {
  const others = typed().unbegun.filter((name) => name !== session && isWrittenIn(name));
  keep({ unbegun: hasBegun ? others : [...others, session] });
}

/** Only "New chat" can lead back to it. */
export const unfinishedChat = () => typed().unbegun.find(isWrittenIn);

/** A chat that is erased elsewhere leaves the list, and what was typed in it would be out of reach. */
export async function noteErasedChats(isStored) {
  const { user } = state;
  const { drafts, unsent, unbegun } = typed();
  const names = new Set([...drafts.map(([name]) => name), ...unsent.map((turn) => turn.session)]);
  for (const name of names)
    if (!unbegun.includes(name) && !(await isStored(name)) && user === state.user) noteBegun(name, false);
}

export function setSearch(box, text) {
  if (box.value !== text) box.value = text;
  keep({ searches: { ...typed().searches, [box.id]: text } });
}

/** A search box holds what its user last typed there. */
export function keepSearch(box) {
  box.addEventListener("input", () => setSearch(box, box.value));
  on("left", () => (box.value = typed().searches[box.id] ?? ""));
  on("forgot", () => setSearch(box, "")); // It is how the erased words were found.
}
