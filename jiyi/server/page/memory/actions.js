// Adding, editing and forgetting. Nothing is erased before the reader has seen what would go.

import { faultOf, patch, post } from "../api.js";
import { byId, h, sendsOnEnter } from "../dom.js";
import { faultText, t, words } from "../language.js";
import { refresh } from "../refresh.js";
import { go, link } from "../route.js";
import { openDialog, reopenWith, toast } from "../shell/dialog.js";
import { focusView } from "../shell/frame.js";
import { entryOf } from "../shell/sessions.js";
import { emit, state } from "../state.js";
import { keep, keepDraft } from "../typed.js";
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
  const reach = h("div.reach", { "aria-live": "polite" });
  const widen = (event) => {
    target = { ...target, keep_facts: !event.target.checked };
    keep({ dialog: kept() });
    preview();
  };
  const wider = h("input", { type: "checkbox", checked: !target.keep_facts, onchange: widen });
  let shown = null;
  let isDone = false;

  const dialog = openDialog({
    title: t(`forget.${what}.ask`),
    content: [
      quoted && words("blockquote", quoted),
      h("p.quiet", {}, t(`forget.${what}.help`), t("forget.final")),
      what === "session" && h("label.check", {}, wider, t("forget.session.wider")),
      reach,
    ],
    action: t("forget"),
    risky: true,
    submit: async () => {
      const counts = await post("forget", target);
      isDone = true;
      await afterErasure(target, counts);
    },
    kept: kept(),
    listeners: { erased: blank, loaded: () => isDone || shown?.writes === state.changes.writes || preview() },
  });
  dialog.addEventListener("close", () => document.activeElement === document.body && focusView());

  function blank() {
    shown = null;
    dialog.accept.disabled = true;
    reach.replaceChildren(isDone ? "" : h("p.quiet", {}, t("reach.working")));
  }

  /** It is worked out again whenever the memory changes, so that what is agreed to is what would go now. */
  async function preview() {
    if (shown?.target !== target) blank();
    const mine = (shown = { writes: state.changes?.writes, target });
    try {
      const report = await post("forget", { ...target, dry_run: true });
      if (mine !== shown) return;
      const title = target.session && entryOf(target.session)?.title;
      reach.replaceChildren(title ? words("blockquote", title) : "", ...reachOf(report, what));
      dialog.accept.disabled = false;
    } catch (error) {
      if (mine !== shown) return;
      blank();
      const again = h("button", { type: "button", onclick: preview }, t("retry"));
      reach.replaceChildren(h("p.notice.failed", {}, h("span", {}, faultText(faultOf(error))), again));
    }
  }

  preview();
}

async function afterErasure({ session }, counts) {
  byId("query").value = ""; // It is how the erased words were found.
  if (session) {
    keepDraft(session, "");
    state.turns = state.turns.filter((turn) => turn.session !== session);
  }
  // A refresh drops every copy. The words must go even if the server cannot be reached again.
  if (!(await refresh())) ["erased", "change"].forEach(emit);
  toast(t(counts.facts || counts.messages ? "forget.done" : "forget.nothing", counts));
  if (session && session === state.route.session) location.replace(link({ view: "chat" }));
}
