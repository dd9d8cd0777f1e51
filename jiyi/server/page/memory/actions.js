// Adding, editing and forgetting. Nothing is erased without a question.

import { patch, post } from "../api.js";
import { h, sendsOnEnter } from "../dom.js";
import { t, words } from "../language.js";
import { refresh } from "../refresh.js";
import { go, link } from "../route.js";
import { openDialog, toast } from "../shell/dialog.js";
import { focusView } from "../shell/frame.js";
import { emit, state } from "../state.js";

export const addFact = () => write("add", "", (text) => post("facts", { text }));

export const editFact = (fact) =>
  write("edit", fact.text, (text) => text.trim() !== fact.text && patch(`facts/${fact.id}`, { text }));

function write(name, text, save) {
  const input = h("textarea", { rows: 3, required: true, autocomplete: "off", "aria-label": t("memory.fact") }, text);
  input.addEventListener("keydown", (event) => {
    if (!sendsOnEnter(event)) return;
    event.preventDefault();
    input.form.requestSubmit();
  });
  let saved;
  const dialog = openDialog({
    title: t(`memory.${name}`),
    content: [h("p.quiet", {}, t(`memory.${name}.help`)), input],
    action: t("save"),
    submit: async () => {
      saved = await save(input.value);
      await refresh();
    },
  });
  dialog.addEventListener("close", () => saved && go({ view: "memory", fact: saved.id }));
  input.setSelectionRange(text.length, text.length);
}

export const forgetFact = (fact) => forget("fact", fact.text, { id: fact.id });
export const forgetMessage = (message) => forget("message", message.text, { id: message.id });
export const forgetAbout = (about) => forget("about", about, { about });
export const forgetEverything = () => forget("everything", state.user.id, { everything: true });
export const forgetSession = (session, title) => forget("session", title, { session });

function forget(name, quoted, target) {
  openDialog({
    title: t(`forget.${name}.ask`),
    content: [words("blockquote", quoted), h("p.quiet", {}, t(`forget.${name}.help`), t("forget.final"))],
    action: t("forget"),
    risky: true,
    submit: async () => {
      const counts = await post("forget", target);
      // A refresh drops every copy. The words must go even if the server cannot be reached again.
      if (!(await refresh())) ["erased", "change"].forEach(emit);
      toast(t(counts.facts || counts.messages ? "forget.done" : "forget.nothing", counts));
      if (target.session && target.session === state.route.session) location.replace(link({ view: "chat" }));
      if (document.activeElement === document.body) focusView();
    },
  });
}
