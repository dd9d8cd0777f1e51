// Building the page. A string only ever becomes a text node, so stored text cannot become markup.

export const byId = (id) => document.getElementById(id);

/** `h("a.link", {href, onclick}, "text")`. An attribute or a child that is false, null or undefined is left out. */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name.slice("on".length), value);
    else if (isThere(value)) node.setAttribute(name, value === true ? "" : value);
  }
  for (const child of children.flat(Infinity)) if (isThere(child)) node.append(child);
  return node;
}

const isThere = (value) => value !== false && value !== null && value !== undefined;

let drawn = new WeakMap();

/** Have every part built anew, as when all links must name another user. */
export const forgetDrawn = () => (drawn = new WeakMap());

/**
 * Make `parent` hold `parts`, each `[key, build, ...data]`; false ones are passed over. A part whose data has not
 * changed keeps its node, and with it the reader's selection. One that is built anew keeps its folds and its focus.
 */
export function show(parent, parts) {
  const before = drawn.get(parent) ?? new Map();
  const after = new Map();
  const focused = document.activeElement;
  let refocus;
  for (const [key, build, ...data] of parts.filter(Boolean)) {
    const look = JSON.stringify([document.documentElement.lang, data]);
    const old = before.get(key);
    const node = old?.look === look ? old.node : build(...data);
    if (old && old.node !== node) refocus = carryOver(old.node, node, focused) ?? refocus;
    after.set(key, { look, node });
  }
  const nodes = new Set([...after.values()].map((part) => part.node));
  for (const child of [...parent.children]) if (!nodes.has(child)) child.remove();
  let place = parent.firstChild;
  for (const node of nodes) {
    if (node === place) place = place.nextSibling;
    else parent.insertBefore(node, place);
  }
  drawn.set(parent, after);
  if (refocus) refocus.focus({ preventScroll: true });
  else if (focused !== document.activeElement && focused?.isConnected) focused.focus({ preventScroll: true });
}

/** Return what should have the focus in the new node, if the old one had it. */
function carryOver(old, node, focused) {
  const opened = new Map([...old.querySelectorAll("details")].map((fold) => [fold.dataset.fold, fold.open]));
  for (const fold of node.querySelectorAll("details")) fold.open = opened.get(fold.dataset.fold) ?? fold.open;
  if (!old.contains(focused)) return null;
  const stops = (root) => [root, ...root.querySelectorAll("a, button, summary, [tabindex]")];
  return stops(node)[stops(old).indexOf(focused)];
}

export const fold = (name, summary, ...content) =>
  h("details", { "data-fold": name }, h("summary", {}, summary), content);

/** Safari ends a composition before the Enter that ended it arrives, and marks that Enter only by its code. */
export const isComposing = (event) => event.isComposing || event.keyCode === 229;

export const sendsOnEnter = (event) => event.key === "Enter" && !event.shiftKey && !isComposing(event);

export function onSubmit(form, handle) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    handle();
  });
}

/** A button can come to stand where another was just pressed, as the next call's "Confirm" does, and is then unread. */
export function guardDoubleClicks() {
  let first;
  const guard = (event) => {
    const button = event.target.closest("button");
    if (event.detail < 2) first = button;
    else if (button && button !== first) [event.preventDefault(), event.stopPropagation()];
  };
  addEventListener("click", guard, { capture: true });
}
