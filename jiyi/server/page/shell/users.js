// The admin's choice of whose memory to open.

import { faultOf, get, list } from "../api.js";
import { h, show } from "../dom.js";
import { faultText, t, words } from "../language.js";
import { link } from "../route.js";
import { state } from "../state.js";
import { openDialog, reopenWith } from "./dialog.js";
import { arrive } from "./frame.js";

const AT_ONCE = 500;
const SHOWN = 100;

reopenWith("users", ({ text }) => openPicker(text));

export const pickUser = () => openPicker();

function openPicker(text = "") {
  let users = { items: [], more: true };
  const input = h("input", {
    "aria-label": t("users.id"),
    placeholder: t("users.id"),
    autocomplete: "off",
    required: true,
    pattern: ".*\\S.*",
    value: text,
  });
  const typedId = () => input.value.trim();
  const novelty = h("p.quiet.small", { role: "status" });
  const choices = h("div.choices");
  const problem = h("p.fault", { role: "alert" });
  const dialog = openDialog({
    title: t("users"),
    content: [h("p.quiet", {}, t("users.help")), input, choices, novelty, problem],
    action: t("door.open"),
    submit: () => pick({ id: typedId(), guest: false }),
    kept: { name: "users", text },
  });

  function pick(user) {
    dialog.close();
    history.pushState(null, "", link({ view: state.route.view }, user));
    arrive();
  }

  const choice = (user) =>
    h(
      "button.row",
      { type: "button", onclick: () => pick(user) },
      words("span.grow", user.id),
      user.guest && h("span.tag", {}, t("users.guest")),
    );

  function draw() {
    const matching = users.items.filter((user) => user.id.toLowerCase().includes(typedId().toLowerCase()));
    show(choices, [
      ...matching.slice(0, SHOWN).map((user) => [`${user.guest} ${user.id}`, choice, user]),
      matching.length > SHOWN && ["cut", (n) => h("p.quiet.small", {}, t("users.cut", { n })), matching.length - SHOWN],
      users.more &&
        users.items.length > 0 && [
          "more",
          () => h("button.plain", { type: "button", onclick: loadMore }, t("users.more")),
        ],
    ]);
    tellIfNew(typedId());
  }

  /** A slip of the finger must not pass for opening someone. Until it is known which it is, neither can be done. */
  async function tellIfNew(id) {
    let isNew = Boolean(id) && !users.items.some((user) => user.id === id && !user.guest);
    if (isNew && users.more) {
      dialog.accept.disabled = true;
      isNew = !(await get("changes", { user: id, guest: false }).catch(() => null))?.writes;
    }
    if (id !== typedId()) return;
    Object.assign(dialog.accept, { disabled: false, textContent: t(isNew ? "users.create" : "door.open") });
    novelty.textContent = isNew ? t("users.new", { id }) : "";
  }

  async function loadMore() {
    try {
      users = await list("users", {}, users.items.length * 2 || AT_ONCE);
      draw();
    } catch (error) {
      problem.textContent = faultText(faultOf(error));
    }
  }

  input.addEventListener("input", draw);
  loadMore();
}
