// Dialogs and passing notices. Each leaves the page when it ends, and takes its words with it.

import { faultOf } from "../api.js";
import { byId, h, onSubmit } from "../dom.js";
import { faultText, t } from "../language.js";
import { on } from "../state.js";

const TOAST_MS = 6000;

let fading;

on("erased", () => document.querySelector("dialog")?.close());

/** If `submit` fails, the dialog stays, with what was typed and the reason. Without it, there is only "Close". */
export function openDialog({ title, content, action, submit, risky = false }) {
  const problem = h("p.fault", { role: "alert" });
  const cancel = h("button", { type: "button", onclick: () => dialog.close() }, t(submit ? "cancel" : "close"));
  const accept = submit && h(risky ? "button.primary.risky" : "button.primary", {}, action);
  const form = h(
    "form",
    {},
    h("h2", { id: "dialog-title" }, title),
    content,
    problem,
    h("div.actions", {}, cancel, accept),
  );
  const dialog = h("dialog", { "aria-labelledby": "dialog-title", onclose: () => dialog.remove() }, form);
  onSubmit(form, async () => {
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    try {
      await submit();
      dialog.close();
    } catch (error) {
      if (dialog.open) problem.textContent = faultText(faultOf(error));
      else toast(faultText(faultOf(error)));
    }
    form.ariaBusy = null;
  });
  document.body.append(dialog);
  dialog.showModal(); // The first control has the focus, so a stray Enter cancels and erases nothing.
  return dialog;
}

export function toast(text) {
  byId("toast").textContent = text;
  clearTimeout(fading);
  fading = setTimeout(() => (byId("toast").textContent = ""), TOAST_MS);
}
