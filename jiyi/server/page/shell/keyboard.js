// Shortcuts, and the list of them.

import { stop } from "../chat/turns.js";
import { byId, h, isComposing } from "../dom.js";
import { t } from "../language.js";
import { go } from "../route.js";
import { state } from "../state.js";
import { openDialog, reopenWith } from "./dialog.js";
import { focusView, isMenuOpen, setMenu } from "./frame.js";

const COMMAND = /Mac|iPhone|iPad/.test(navigator.platform) ? "⌘" : "Ctrl";
const SHORTCUTS = {
  "chat.send": ["Enter"],
  "keys.line": ["Shift", "Enter"],
  "chat.stop": ["Esc"],
  "chat.new": [COMMAND, "Shift", "O"],
  "memory.search": [COMMAND, "K"],
  "keys.type": ["/"],
  "keys.move": ["↑", "↓"],
  keys: ["?"],
};

export function startKeyboard() {
  byId("keys").addEventListener("click", showShortcuts);
  reopenWith("keys", showShortcuts);
  addEventListener("keydown", (event) => {
    const action = state.me && !isComposing(event) && actionFor(event);
    if (!action) return;
    event.preventDefault();
    action();
  });
}

function actionFor({ key, target, ctrlKey, metaKey, shiftKey, altKey }) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[key];
  const rows = target.closest("#side, dialog:has(.choices)")?.querySelectorAll("input, a.row, button.row");
  if (step && rows) return () => rows[[...rows].indexOf(target) + step]?.focus();
  if (altKey || document.querySelector("dialog")) return null;
  if (COMMAND === "⌘" ? metaKey : ctrlKey) {
    if (/^k$/i.test(key) && !shiftKey)
      return () => (state.route.view === "memory" ? focusView() : go({ view: "memory" }));
    return /^o$/i.test(key) && shiftKey ? () => go({ view: "chat" }) : null;
  }
  if (key === "Escape" && isMenuOpen()) return () => setMenu(false);
  if (key === "Escape") return state.route.view === "chat" ? stop : null;
  return target.matches("input, textarea") ? null : { "/": focusView, "?": showShortcuts }[key];
}

function showShortcuts() {
  const rows = Object.entries(SHORTCUTS).map(([name, keys]) => [
    h("dt", {}, t(name)),
    h("dd", {}, ...keys.map((key) => h("kbd", {}, key))),
  ]);
  openDialog({ title: t("keys"), content: h("dl.pairs", {}, rows), kept: { name: "keys" } });
}
