// The admin's choice of whose memory to open.

import { faultOf, list } from "../api.js";
import { h, show } from "../dom.js";
import { faultText, t, words } from "../language.js";
import { link } from "../route.js";
import { save } from "../saved.js";
import { state } from "../state.js";
import { openDialog } from "./dialog.js";
import { arrive, become } from "./frame.js";

const AT_ONCE = 500;
const SHOWN = 100;

export function pickUser() {
  let users = { items: [], more: false };
  const input = h("input", {
    "aria-label": t("users.id"),
    placeholder: t("users.id"),
    autocomplete: "off",
    required: true,
  });
  const choices = h("div.choices");
  const problem = h("p.fault", { role: "alert" });
  const dialog = openDialog({
    title: t("users"),
    content: [h("p.quiet", {}, t("users.help")), input, choices, problem],
    action: t("door.open"),
    submit: () => pick({ id: input.value, guest: false }),
  });

  function pick(user) {
    const { view } = state.route;
    dialog.close();
    save("user", user);
    history.replaceState(null, "", link({ view }));
    become(user);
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
    const matching = users.items.filter((user) => user.id.toLowerCase().includes(input.value.toLowerCase()));
    show(choices, [
      ...matching.slice(0, SHOWN).map((user) => [`${user.guest} ${user.id}`, choice, user]),
      matching.length > SHOWN && ["cut", (n) => h("p.quiet.small", {}, t("users.cut", { n })), matching.length - SHOWN],
      users.more && ["more", () => h("button.plain", { type: "button", onclick: loadMore }, t("users.more"))],
    ]);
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
