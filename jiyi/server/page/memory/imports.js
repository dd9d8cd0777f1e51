// The reports of imports. The server keeps them, so they outlast a reload, and one can be undone long after.

import { list, post } from "../api.js";
import { byId, h, show } from "../dom.js";
import { icon } from "../icons.js";
import { dated, faultText, named, t, words } from "../language.js";
import { refresh } from "../refresh.js";
import { link } from "../route.js";
import { reopenWith, toast } from "../shell/dialog.js";
import { emit, on, state } from "../state.js";
import { askToErase, dropErased } from "./erasing.js";
import { reachOf } from "./reach.js";

const FORMATS = {
  chatgpt: "ChatGPT",
  claude: "Claude",
  deepseek: "DeepSeek",
  open_webui: "Open WebUI",
  langchain: "LangChain",
};
const AT_ONCE = 5;
const POLL_MS = 1000;

let stored = { items: [] };
let count = AT_ONCE;
let latest = null;
let poll;

const numberOf = (entry) => Number(entry?.id.slice(1) ?? 0);

/** The first import that the server has begun since `newestImport` gave that number. */
export const importAfter = (number) => stored.items.findLast((entry) => numberOf(entry) > number);
export const newestImport = () => numberOf(stored.items[0]);

export function startImports() {
  on("loaded", () => state.route.view === "data" && loadImports());
  on("erased", () => ([stored, latest] = [{ items: [] }, null])); // A file's name can hold what was erased.
  on("left", () => (count = AT_ONCE));
}

/** It resolves once the newest load has ended. It asks again for as long as an import runs. */
export async function loadImports() {
  const mine = (latest = {});
  mine.ended = attempt(mine);
  let awaited;
  while (latest && awaited !== latest) await (awaited = latest).ended;
}

async function attempt(mine) {
  const isRunning = () => stored.items.some((entry) => entry.status === "running");
  const wasRunning = isRunning();
  clearTimeout(poll);
  const page = await list("imports", {}, count).catch(() => stored);
  if (mine !== latest) return;
  stored = page;
  emit("change");
  if (isRunning()) poll = setTimeout(() => state.me && state.route.view === "data" && loadImports(), POLL_MS);
  else if (wasRunning) refresh();
}

/** `uploads` are this tab's own, of which the server has no record. `restore` is given a report's entry. */
export function drawImports(uploads, restore) {
  const restored = numberOf(stored.items.find((entry) => entry.restore && entry.status !== "failed"));
  const showMore = () => {
    count += AT_ONCE;
    loadImports();
  };
  const build = (entry, mayRestore) => importOf(entry, mayRestore && (() => restore(entry)));
  show(byId("reports"), [
    ...uploads.map((entry) => [entry.key, importOf, entry]),
    ...stored.items.map((entry) => [entry.id, build, entry, numberOf(entry) > restored]),
    stored.more && ["more", () => h("button.plain.earlier", { onclick: showMore }, t("more"))],
  ]);
}

function importOf(entry, restore) {
  const { name, at, status, progress, report, fault, error } = entry;
  const added = report && Object.values(report.added).some(Boolean);
  const hasFailed = status === "failed";
  const actions = [
    added && h("a.action", { href: link({ view: "memory" }) }, t("import.see")),
    entry.can_undo && h("button.plain.risky", { onclick: () => undo(entry) }, t("import.undo")),
  ];
  return h(
    "div.report",
    {},
    h("h3", {}, h(`span.state.${status}`, {}, icon(status)), words("span", name || t("import")), at && dated(at)),
    status === "running" && h("progress", { value: progress > 0 && progress < 1 && progress, "aria-label": t("import.working") }),
    hasFailed && h("p.fault", {}, fault ? faultText(fault) : error),
    hasFailed && added && h("p", {}, t("import.partly")),
    (status === "done" || added) && reportOf(report),
    status === "done" && report.restorable > 0 && h("p", {}, t(restore ? "import.forgotten" : "import.forgotten.were")),
    status === "done" && report.restorable > 0 && restore && h("p", {}, h("button", { onclick: restore }, t("import.restore"))),
    added && h("p.actions.spread", {}, actions),
  );
}

function reportOf({ formats, added, skipped, masked, split }) {
  const figures = Object.entries(added).filter(([kind, n]) => n || kind === "messages" || kind === "facts");
  const figure = ([kind, n]) => h("li", {}, h("b", {}, n.toLocaleString()), " ", t(`added.${kind}`, { n }));
  const names = formats.map((format) => FORMATS[format] ?? format).join(", ");
  return [
    h("p.quiet", {}, names ? t("import.from", { names }) : t("import.empty")),
    h("ul.figures", {}, figures.map(figure)),
    h(
      "ul.quiet",
      {},
      masked > 0 && h("li", {}, t("import.masked", { n: masked })),
      split > 0 && h("li", {}, t("import.split", { n: split })),
      Object.entries(skipped).map(([reason, n]) =>
        h("li", {}, t("import.skipped", { n, why: named("skipped", reason) })),
      ),
    ),
  ];
}

/** The name of an import's file, as the server has it now. */
export async function fileNameOf(id) {
  await loadImports();
  const name = stored.items.find((entry) => entry.id === id)?.name;
  return name ? words("blockquote", name) : "";
}

reopenWith("undo", undo);

function undo({ id }) {
  askToErase({
    title: t("import.undo.ask"),
    action: t("import.undo"),
    kept: { name: "undo", id },
    async reach() {
      const report = await post(`imports/${id}/undo`, { dry_run: true });
      return [await fileNameOf(id), ...reachOf(report, "import")];
    },
    erase: () => post(`imports/${id}/undo`, {}),
    async after(counts) {
      await dropErased();
      toast(t("import.undone", counts));
    },
  });
}
