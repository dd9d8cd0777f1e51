// The conversation: what is shown, and where it is scrolled to.

import { byId, h, show } from "../dom.js";
import { t } from "../language.js";
import { markIn } from "../passage.js";
import { refresh } from "../refresh.js";
import { link } from "../route.js";
import { toast } from "../shell/dialog.js";
import { on, state } from "../state.js";
import { drawComposer, startComposer } from "./composer.js";
import { parsedPart } from "./formatting.js";
import { roundOf } from "./round.js";
import { reachBack } from "./rounds.js";
import { running, shownCalls, shownRounds } from "./turns.js";
import { welcomePart } from "./welcome.js";

const NEAR = 60;

const scroller = byId("scroller");
const belowView = () => scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight;

let following = true;
let seen = {};
let last = {};

export function startChat() {
  startComposer();
  on("stream", drawChat);
  scroller.addEventListener("scroll", () => {
    // Text that grows or wraps anew can leave the end out of view too, so only the reader's move upwards lets go of it.
    const movedUp = scroller.scrollTop < last.top && scroller.clientWidth === last.width;
    following = belowView() < NEAR || (following && !movedUp);
    last = { top: scroller.scrollTop, width: scroller.clientWidth };
    byId("latest").hidden = following;
  });
  byId("latest").addEventListener("click", toEnd);
  new ResizeObserver(() => following && toEnd()).observe(scroller);
}

function toEnd() {
  following = byId("latest").hidden = true;
  scroller.scrollTop = scroller.scrollHeight;
  last = { top: scroller.scrollTop, width: scroller.clientWidth };
}

export function drawChat() {
  const { thread, route } = state;
  const rounds = shownRounds();
  const turn = running();
  const lastStored = rounds.findLast((round) => round.ids.length);
  const lastWith = new Map(rounds.map((round) => [round.plan?.id, round]));
  const parts = rounds.map((round) => {
    const isLast = round === rounds.at(-1) && !turn;
    const pending = round === lastStored ? shownCalls() : [];
    const plan = !round.plan?.id || lastWith.get(round.plan.id) === round ? round.plan : null;
    const isUnderWay = Boolean((plan || round.isUnsent) && (turn || thread?.answering));
    const parsed = round.answers.map((answer) => parsedPart(answer.text).length);
    return [round.key, roundOf, { ...round, isLast, pending, plan, isUnderWay }, parsed];
  });
  show(byId("thread"), [
    thread?.more && ["earlier", () => h("button.plain.earlier", { onclick: showEarlier }, t("chat.earlier"))],
    ...parts,
    thread && !rounds.length && welcomePart(),
  ]);
  drawComposer();
  if (route !== seen.route || (turn && turn !== seen.turn)) following = true;
  if (thread && route.message && route !== seen.pointed) point(route);
  else if (following && rounds.length) toEnd();
  seen = { ...seen, route, turn };
}

/** At the message that a source names, once it has been loaded. */
function point(route) {
  if (state.thread.message !== route.message) return;
  seen.pointed = route;
  history.replaceState(null, "", link({ session: route.session })); // So that the same link leads here again.
  const node = [...scroller.querySelectorAll("[data-message]")].find((one) => one.dataset.message === route.message);
  if (!node) return toast(t("chat.gone"));
  scroller.querySelector(".pointed")?.classList.remove("pointed");
  node.classList.add("pointed");
  node.focus({ preventScroll: true });
  for (const old of scroller.querySelectorAll("[data-message] mark")) old.replaceWith(...old.childNodes);
  node.normalize();
  const said = state.thread.rounds.flatMap((round) => [...round.questions, ...round.answers]);
  const target = markIn(node, said.find((one) => one.id === route.message).text, route.at) ?? node;
  target.scrollIntoView({ block: target.offsetHeight < scroller.clientHeight ? "center" : "start" });
  following = false;
}

async function showEarlier() {
  const anchor = scroller.querySelector(".round");
  const { top } = anchor.getBoundingClientRect();
  following = false;
  reachBack();
  await refresh();
  if (anchor.isConnected) scroller.scrollTop += anchor.getBoundingClientRect().top - top;
}
