// Import, by dropping or choosing files, and export.

import { Failure, download, faultOf, upload } from "../api.js";
import { byId, h, show } from "../dom.js";
import { icon } from "../icons.js";
import { faultText, named, t, words } from "../language.js";
import { refresh } from "../refresh.js";
import { go, link } from "../route.js";
import { toast } from "../shell/dialog.js";
import { emit, on, state } from "../state.js";
import { forgetEverything } from "./actions.js";

const FORMATS = { chatgpt: "ChatGPT", claude: "Claude", langchain: "LangChain" };
const RELEASE_MS = 60_000;

let imports = [];
let made = 0;

const everyone = () => byId("everyone").checked;

export function startTransfer() {
  byId("choose").addEventListener("click", () => byId("file").click());
  byId("file").addEventListener("change", ({ target }) => {
    importFiles([...target.files]);
    target.value = ""; // Or choosing the same file again would do nothing.
  });
  byId("export").addEventListener("click", exportMemory);
  byId("forget-everything").addEventListener("click", forgetEverything);
  on("erased", () => (imports = imports.filter((one) => !one.ended))); // A file's name can hold what was erased.
  on("left", () => ([imports, byId("everyone").checked] = [[], false]));
  acceptDrops();
}

/** Anywhere on the page: a file that is dropped beside the target would otherwise be opened in the page's place. */
function acceptDrops() {
  const cover = byId("dropping");
  const onFiles = (name, handle) =>
    addEventListener(name, (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      if (state.me) handle(event);
    });
  onFiles("dragover", () => {
    cover.textContent = everyone() ? t("import.everyone") : t("import.into", { user: state.user.id });
    cover.hidden = false;
  });
  onFiles("dragleave", (event) => (cover.hidden = !event.relatedTarget));
  onFiles("drop", (event) => {
    cover.hidden = true;
    go({ view: "data" });
    importFiles([...event.dataTransfer.files]);
  });
}

async function importFiles(files) {
  const { user } = state;
  const query = { everyone: everyone() };
  const entries = files.map((file) => ({ key: ++made, name: file.name, sent: 0 }));
  imports.unshift(...entries);
  emit("change");
  for (const [at, entry] of entries.entries()) {
    try {
      await check(files[at]);
      if (user !== state.user) return; // The rest would go to whoever has been picked since.
      entry.report = await upload("import", query, files[at], (sent) => {
        entry.sent = sent;
        drawTransfer();
      });
    } catch (error) {
      Object.assign(entry, { fault: faultOf(error), report: error.report });
    }
    entry.ended = true;
    await refresh();
  }
}

/** Either fault would break the upload off, and look like the network's. */
async function check(file) {
  const limit = state.me.limits.upload_bytes;
  if (file.size > limit) throw new Failure("too_large", t("import.large", { n: limit / 2 ** 20 }));
  try {
    await file.slice(0, 1).arrayBuffer();
  } catch {
    throw new Failure("other", t("import.unreadable"));
  }
}

async function exportMemory() {
  const button = byId("export");
  if (button.ariaBusy) return;
  button.ariaBusy = "true";
  try {
    const href = URL.createObjectURL(await download("export", { everyone: everyone() }));
    h("a", { href, download: `jiyi-${new Date().toISOString().slice(0, 10)}.json` }).click();
    setTimeout(() => URL.revokeObjectURL(href), RELEASE_MS);
  } catch (error) {
    toast(faultText(faultOf(error)));
  }
  button.ariaBusy = null;
}

export function drawTransfer() {
  byId("everyone-row").hidden = !state.me?.admin;
  byId("everything-help").textContent = state.user ? t("forget.everything.of", { user: state.user.id }) : "";
  show(
    byId("reports"),
    imports.map((entry) => [entry.key, importOf, entry]),
  );
}

function importOf({ name, sent, ended, report, fault }) {
  const outcome = fault ? "failed" : ended ? "done" : "running";
  const added = report && Object.values(report.added).some(Boolean);
  return h(
    "div.report",
    {},
    h("h3", {}, h(`span.state.${outcome}`, {}, icon(outcome)), words("span", name)),
    !ended && h("progress", { value: sent < 1 && sent, "aria-label": t("import.working") }),
    fault && h("p.fault", {}, faultText(fault)),
    fault && added && h("p", {}, t("import.partly")),
    (fault ? added : report) && reportOf(report),
    added && h("p", {}, h("a", { href: link({ view: "memory" }) }, t("import.see"))),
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
