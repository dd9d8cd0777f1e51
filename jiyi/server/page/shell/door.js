// Getting in with a key, and out again.

import { faultOf, probe } from "../api.js";
import { byId, onSubmit } from "../dom.js";
import { faultText, t } from "../language.js";
import { keyIn, takeKey } from "../route.js";
import { clearTab, drop, load, save } from "../saved.js";
import { emit, on, state } from "../state.js";
import { keepOnly } from "../typed.js";
import { toast } from "./dialog.js";
import { arrive, become, returnToPlace } from "./frame.js";

const REFUSED = { code: "invalid_api_key", message: "" };
const FITS_A_HEADER = /^[ -~]+$/;

let asking = false;
let problem = null;
let latest = null;

export function startDoor() {
  onSubmit(byId("door-form"), () => enter(keyIn(byId("door-key").value), { lasting: byId("door-keep").checked }));
  byId("leave").addEventListener("click", () => {
    drop("key");
    save("out", Math.random(), true);
    leave();
  });
  on("refused", () => {
    drop("key", state.key);
    ask(REFUSED);
  });
  // A tab that is asleep or on another site hears no event, so it compares the mark of the last sign-out with its own.
  const followOthers = () => load("seen") && load("seen").out !== load("out") && leave();
  for (const name of ["storage", "pageshow", "visibilitychange"]) addEventListener(name, followOthers);
  const linked = takeKey();
  followOthers();
  save("seen", { out: load("out") });
  if (linked !== null) followLink(linked);
  else if (load("key")) enter(load("key"));
  else ask(null);
}

/** A link may be old or cut short, which must not cost the key that is kept. */
export const followLink = (key) => enter(key, { spare: state.key ?? load("key") });

async function enter(key, { lasting = false, spare = null } = {}) {
  const mine = (latest = {});
  const { me, fault } = FITS_A_HEADER.test(key) ? await holderOf(key) : { fault: REFUSED };
  if (mine !== latest) return;
  if (fault?.code === REFUSED.code) {
    drop("key", key);
    if (!spare || spare === key) return ask(fault);
    await enter(spare);
    return state.me && toast(t("door.spare"));
  }
  if (fault) {
    byId("door-key").value = key; // It may be good, so one press tries it again.
    return ask(fault);
  }
  if (lasting || key !== load("key")) save("key", key, lasting);
  asking = false;
  byId("door-form").reset();
  become(null);
  Object.assign(state, { key, me });
  if (!me.admin) keepOnly({ id: me.user, guest: false });
  returnToPlace();
  arrive();
}

const holderOf = (key) =>
  probe(key).then(
    (me) => ({ me }),
    (error) => ({ fault: faultOf(error) }),
  );

function leave() {
  history.replaceState(null, "", location.pathname);
  byId("door-form").reset();
  ask(null);
  emit("out");
  clearTab();
  save("seen", { out: load("out") });
}

function ask(reason) {
  [asking, problem, latest, state.key, state.me] = [true, reason, null, null, null];
  become(null);
  emit("change");
  byId("door-key").focus();
  byId("door-key").select();
}

export function drawDoor() {
  byId("door").hidden = !asking;
  byId("door-problem").textContent = problem ? faultText(problem) : "";
}
