// Getting in with a key, and out again.

import { faultOf, get } from "../api.js";
import { byId, onSubmit } from "../dom.js";
import { faultText } from "../language.js";
import { takeKey } from "../route.js";
import { drop, load, save } from "../saved.js";
import { emit, on, state } from "../state.js";
import { arrive, become } from "./frame.js";

const REFUSED = { code: "invalid_api_key", message: "" };
const FITS_A_HEADER = /^[ -~]+$/;

let asking = false;
let problem = null;

export function startDoor() {
  onSubmit(byId("door-form"), () => enter(byId("door-key").value.trim(), byId("door-keep").checked));
  byId("leave").addEventListener("click", () => {
    history.replaceState(null, "", location.pathname);
    drop("user");
    shut(null);
  });
  on("refused", () => shut(REFUSED));
  const key = takeKey() ?? load("key");
  if (key) enter(key);
  else shut(null);
}

export async function enter(key, lasting = false) {
  if (!FITS_A_HEADER.test(key)) return shut(REFUSED);
  Object.assign(state, { key, me: null });
  try {
    state.me = await get("me");
  } catch (error) {
    if (error.code === REFUSED.code) return;
    byId("door-key").value = key; // It may be good, so one press tries it again.
    return ask(faultOf(error));
  }
  if (lasting || key !== load("key")) save("key", key, lasting);
  asking = false;
  byId("door-form").reset();
  become((state.me.admin && load("user")) || { id: state.me.user, guest: false });
  arrive();
}

function shut(reason) {
  if (state.key === load("key")) drop("key");
  state.key = null;
  ask(reason);
}

function ask(reason) {
  [asking, problem, state.me] = [true, reason, null];
  become(null);
  emit("change");
  byId("door-key").focus();
  byId("door-key").select();
}

export function drawDoor() {
  byId("door").hidden = !asking;
  byId("door-problem").textContent = problem ? faultText(problem) : "";
}
