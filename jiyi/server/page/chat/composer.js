// The box in which a message is written.

import { byId, onSubmit, sendsOnEnter } from "../dom.js";
import { t } from "../language.js";
import { load, save } from "../saved.js";
import { emit, on, state } from "../state.js";
import { draftOf, keepDraft, noteBegun } from "../typed.js";
import { ask, running, settled, shownCalls, stop } from "./turns.js";

const draft = byId("draft");

let incognito = load("incognito") === true;

export const isIncognito = () => incognito;

export function startComposer() {
  onSubmit(byId("composer"), send);
  draft.addEventListener("keydown", (event) => {
    if (!sendsOnEnter(event)) return;
    event.preventDefault();
    send();
  });
  draft.addEventListener("input", () => write(draft.value));
  byId("stop").addEventListener("click", () => {
    stop();
    draft.focus();
  });
  byId("incognito").addEventListener("click", () => {
    save("incognito", (incognito = !incognito));
    emit("change");
  });
  on("out", () => (incognito = false));
  on("loaded", () => state.thread && noteBegun(state.thread.session, state.thread.rounds.length > 0));
}

function write(text) {
  keepDraft(state.route.session, text);
  drawComposer();
}

export function suggest(text) {
  write(text);
  draft.focus();
}

const isTooLong = () =>
  draft.value.length > state.me?.limits.characters && [...draft.value].length > state.me.limits.characters;

const canSend = () => draft.value.trim() && !running() && !isTooLong();

async function send() {
  const [{ route }, calls] = [state, shownCalls()]; // What comes in during the wait has not been read.
  await settled();
  if (route !== state.route || !canSend()) return;
  ask(
    draft.value.trim(),
    incognito,
    calls.map((call) => call.id),
  );
  write("");
}

export function drawComposer() {
  const text = draftOf(state.route.session);
  if (draft.value !== text) draft.value = text;
  const canStop = Boolean(running()?.stopper);
  byId("composer").classList.toggle("incognito", incognito);
  byId("incognito").setAttribute("aria-pressed", incognito);
  byId("stop").hidden = !canStop;
  byId("send").hidden = canStop;
  byId("send").setAttribute("aria-disabled", !canSend());
  byId("hint").classList.toggle("fault", isTooLong());
  if (isTooLong()) byId("hint").textContent = t("chat.long", { n: state.me.limits.characters });
  else byId("hint").textContent = incognito ? t("chat.incognito.help") : "";
  draft.style.height = "auto";
  if (draft.value) draft.style.height = `${draft.scrollHeight}px`;
}
