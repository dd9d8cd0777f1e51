// Puts the page together.

import { drawChat, startChat } from "./chat/view.js";
import { byId, guardDoubleClicks } from "./dom.js";
import { icon } from "./icons.js";
import { startLanguage } from "./language.js";
import { drawMemory, startMemory } from "./memory/view.js";
import { drawTransfer, startTransfer } from "./memory/transfer.js";
import { watch } from "./refresh.js";
import { takeKey } from "./route.js";
import { drawDoor, followLink, startDoor } from "./shell/door.js";
import { arrive, drawFrame, startFrame } from "./shell/frame.js";
import { startKeyboard } from "./shell/keyboard.js";
import { drawSide, startSide } from "./shell/side.js";
import { on, state } from "./state.js";

const PARTS = [drawDoor, drawFrame, drawSide, drawChat, drawMemory, drawTransfer];

for (const node of document.querySelectorAll("[data-icon]")) node.prepend(icon(node.dataset.icon));
for (const start of [startLanguage, startFrame, startSide, startChat, startMemory, startTransfer, startKeyboard])
  start();

// Views that are out of sight are drawn too, so that none keeps words that have been erased.
on("change", () => {
  byId("app").hidden = !state.me;
  for (const draw of PARTS) draw();
});

addEventListener("hashchange", () => {
  const key = takeKey();
  if (key !== null) followLink(key);
  else if (state.me) arrive();
});

guardDoubleClicks();
startDoor();
watch();
