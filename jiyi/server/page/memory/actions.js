// Adding, editing and forgetting. Nothing is erased before the reader has seen what would go.

import { patch, post } from "../api.js";
import { h, sendsOnEnter } from "../dom.js";
import { t, words } from "../language.js";
import { refresh } from "../refresh.js";
import { go, link } from "../route.js";
import { openDialog, reopenWith, toast } from "../shell/dialog.js";
import { entryOf } from "../shell/sessions.js";
import { state } from "../state.js";
import { keep, keepDraft } from "../typed.js";
import { askToErase, dropErased } from "./erasing.js";
import { reachOf } from "./reach.js";

reopenWith("fact", write);
reopenWith("forget", ({ what, target }) => forget(what, target));

export const addFact = () => write({});
export const editFact = ({ id }) => write({ id });

/** If the fact is erased meanwhile, its words go with it, unless they have been typed over. They are then a new one. */
function write({ id, text }) {
  const stored = () => state.facts?.find((fact) => fact.id === id);
  const [name, before] = stored() ? ["edit", stored().text] : ["add", ""];
  const label = t("memory.fact");
  const input = h("textarea", { rows: 3, required: true, autocomplete: "off", "aria-label": label }, text ?? before);
  input.addEventListener("keydown", (event) => {
    if (!sendsOnEnter(event)) return;
    event.preventDefault();
    input.form.requestSubmit();
  });
  const isChanged = () => input.value.trim() !== before;
  let saved;
  const dialog = openDialog({
    title: t(`memory.${name}`),
    content: [h("p.quiet", {}, t(`memory.${name}.help`)), input],
    action: t("save"),
    submit: async () => {
      const body = { text: input.value };
      if (!stored()) saved = await post("facts", body);
      else if (isChanged()) saved = await patch(`facts/${id}`, body);
      await refresh();
    },
    kept: { name: "fact", id, text },
    listeners: {
      loaded() {
        if (!before || stored()) return;
        if (!isChanged()) return dialog.close();
        const { value } = input;
        Object.assign(input, { defaultValue: "", value });
      },
    },
  });
  dialog.addEventListener("close", () => saved && go({ view: "memory", fact: saved.id }));
  input.setSelectionRange(input.value.length, input.value.length);
}

export const forgetFact = (fact) => forget("fact", { id: fact.id });
export const forgetMessage = (message) => forget("message", { id: message.id });
export const forgetAbout = (about) => forget("about", { about });
export const forgetEverything = () => forget("everything", { everything: true });
export const forgetSession = (session) => forget("session", { session, keep_facts: true });

function forget(what, target) {
  const kept = () => ({ name: "forget", what, target });
  const quoted = { about: target.about, everything: state.user.id }[what];
  const widen = (event) => {
    target = { ...target, keep_facts: !event.target.checked };
    keep({ dialog: kept() });
    previewAnew();
  };
  const wider = h("input", { type: "checkbox", checked: !target.keep_facts, onchange: widen });
  const previewAnew = askToErase({
    title: t(`forget.${what}.ask`),
    content: [
      quoted && words("blockquote", quoted),
      h("p.quiet", {}, t(`forget.${what}.help`), t("forget.final")),
      what === "session" && h("label.check", {}, wider, t("forget.session.wider")),
    ],
    action: t("forget"),
    kept: kept(),
    async reach() {
      const report = await post("forget", { ...target, dry_run: true });
      const title = target.session && entryOf(target.session)?.title;
      return [title ? words("blockquote", title) : "", ...reachOf(report, what)];
    },
    erase: () => post("forget", target),
    after: (counts) => afterErasure(target, counts),
  });
}

async function afterErasure({ session }, counts) {
  if (session) {
    keepDraft(session, "");
    state.turns = state.turns.filter((turn) => turn.session !== session);
  }
  await dropErased();
  toast(t(counts.facts || counts.messages ? "forget.done" : "forget.nothing", counts));
  if (session && session === state.route.session) location.replace(link({ view: "chat" }));
}
