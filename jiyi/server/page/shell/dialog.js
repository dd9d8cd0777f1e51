// Dialogs and passing notices. Each leaves the page when it ends, and takes its words with it.

import { faultOf } from "../api.js";
import { byId, h, onSubmit } from "../dom.js";
import { faultText, t } from "../language.js";
import { on, state } from "../state.js";
import { keep, typed } from "../typed.js";

const TOAST_MS = 6000;

const openers = new Map();

let fading;

/** Have a dialog come back after a reload or a new sign-in. `open` gets its `kept` again, with the `text` typed. */
export const reopenWith = (name, open) => openers.set(name, open);

on("loaded", () => {
  const { dialog } = typed();
  if (dialog && !document.querySelector("dialog")) openers.get(dialog.name)?.(dialog);
});

/**
 * If `submit` fails, the dialog stays, with what was typed and the reason. Without it, there is only "Close".
 * `kept` has the `name` given to `reopenWith`, and no stored words. `listeners` hear the page's events meanwhile.
 * One that is not `kept` may show what has been erased, so any erasure closes it, unless it has been typed in.
 */
export function openDialog({ title, content, action, submit, risky = false, kept = null, listeners = {} }) {
  const { user } = state;
  const problem = h("p.fault", { role: "alert" });
  const close = () => dialog.close();
  // A stray Enter must erase nothing.
  const cancel = h("button", { type: "button", autofocus: risky, onclick: close }, t(submit ? "cancel" : "close"));
  const accept = submit && h(risky ? "button.primary.risky" : "button.primary", {}, action);
  let isTypedIn = false;
  const noteTyping = ({ target }) => {
    isTypedIn = true;
    if (kept && target.type !== "checkbox") keep({ dialog: { ...kept, text: target.value } });
  };
  const form = h(
    "form",
    { oninput: noteTyping },
    h("h2", { id: "dialog-title" }, title),
    content,
    problem,
    h("div.actions", {}, cancel, accept),
  );
  const dialog = h("dialog", { "aria-labelledby": "dialog-title" }, form);
  const life = new AbortController();
  const remove = () => [life.abort(), dialog.remove()];
  dialog.addEventListener("close", () => [remove(), keep({ dialog: null }, user)], { signal: life.signal });
  on("left", () => dialog.open && remove(), life.signal); // It is put away, not closed, so it comes back.
  if (!kept) on("erased", () => isTypedIn || close(), life.signal);
  for (const [name, handle] of Object.entries(listeners)) on(name, handle, life.signal);
  onSubmit(form, async () => {
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    problem.textContent = "";
    try {
      await submit();
      keep({ dialog: null }, user);
      close();
    } catch (error) {
      if (dialog.open) problem.textContent = faultText(faultOf(error));
      else toast(faultText(faultOf(error)));
    }
    form.ariaBusy = null;
  });
  keep({ dialog: kept });
  document.body.append(dialog);
  dialog.showModal();
  return Object.assign(dialog, { accept });
}

export function toast(text) {
  byId("toast").textContent = text;
  clearTimeout(fading);
  fading = setTimeout(() => (byId("toast").textContent = ""), TOAST_MS);
}
