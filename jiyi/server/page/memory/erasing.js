// The dialog of any erasure, which shows what would go before it can be agreed to.

import { faultOf } from "../api.js";
import { h } from "../dom.js";
import { faultText, t } from "../language.js";
import { refresh } from "../refresh.js";
import { openDialog } from "../shell/dialog.js";
import { focusView } from "../shell/frame.js";
import { emit, state } from "../state.js";

/**
 * `reach` resolves to the nodes that show what would go, and `after` is given what `erase` resolved to. It returns a
 * function to call when the reader changes what is to be erased.
 */
export function askToErase({ content, reach, erase, after, ...rest }) {
  const listed = h("div.reach", { "aria-live": "polite" });
  let shown = null;
  let isDone = false;

  const dialog = openDialog({
    ...rest,
    content: [content, listed],
    risky: true,
    submit: async () => {
      const counts = await erase();
      isDone = true;
      await after(counts);
    },
    listeners: { erased: blank, loaded: () => isDone || shown?.writes === state.changes.writes || preview() },
  });
  dialog.addEventListener("close", () => document.activeElement === document.body && focusView());

  function blank() {
    shown = null;
    dialog.accept.disabled = true;
    listed.replaceChildren(isDone ? "" : h("p.quiet", {}, t("reach.working")));
  }

  /** It is worked out again whenever the memory changes, so that what is agreed to is what would go now. */
  async function preview() {
    const mine = (shown = { writes: state.changes?.writes });
    try {
      const nodes = await reach();
      if (mine !== shown) return;
      listed.replaceChildren(...nodes);
      dialog.accept.disabled = false;
    } catch (error) {
      if (mine !== shown) return;
      blank();
      const again = h("button", { type: "button", onclick: previewAnew }, t("retry"));
      listed.replaceChildren(h("p.notice.failed", {}, h("span", {}, faultText(faultOf(error))), again));
    }
  }

  function previewAnew() {
    blank();
    preview();
  }

  previewAnew();
  return previewAnew;
}

/** A refresh drops every copy. The words must go even if the server cannot be reached again. */
export async function dropErased() {
  emit("forgot");
  if (!(await refresh())) ["erased", "change"].forEach(emit);
}
