// What the page knows. Whoever changes it calls `emit("change")`, and every part draws itself from it.

/** What belongs to one user, and goes when another is picked. */
export const blank = () => ({
  changes: null,
  sessions: null,
  facts: null,
  thread: null,
  found: null,
  spaces: null,
  turns: [],
  problem: null,
});

export const state = { key: null, me: null, user: null, route: {}, ...blank() };

const bus = new EventTarget();

/**
 * - "change": draw everything. "stream": draw the chat.
 * - "loaded": a refresh has come in.
 * - "erased": text was erased, or the user changed, so every copy must go.
 * - "forgot": the reader has erased something in a dialog of this page.
 * - "left": the user changed.
 * - "refused": the key was. "out": the reader signed out, here or in another tab.
 */
export const emit = (name) => bus.dispatchEvent(new Event(name));

/** It listens until `signal` is aborted, if one is given. */
export const on = (name, handle, signal) => bus.addEventListener(name, () => handle(), { signal });
