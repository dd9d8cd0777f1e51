// Import, by dropping or choosing files, and export.

import { Failure, download, faultOf, upload } from "../api.js";
import { byId, h } from "../dom.js";
import { faultText, t } from "../language.js";
import { refresh } from "../refresh.js";
import { go } from "../route.js";
import { openDialog, reopenWith, toast } from "../shell/dialog.js";
import { emit, on, state } from "../state.js";
import { forgetEverything } from "./actions.js";
import { drawImports, fileNameOf, importAfter, loadImports, newestImport, startImports } from "./imports.js";

const RELEASE_MS = 60_000;
const LOOK_MS = 400;
const LONG_UPLOAD = 2 ** 24;

/** The exports that hold forgotten things, by their imports' ids, so that restoring one need not ask for it again. */
const restorable = new Map();

let uploads = [];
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
  on("erased", () => (uploads = uploads.filter((one) => one.status === "running"))); // A name can hold what went.
  on("left", () => {
    [uploads, byId("everyone").checked] = [[], false];
    restorable.clear();
  });
  // Once a file has arrived, its import goes on without the page. Until then, leaving wastes a long upload.
  const isSending = (one) => one.status === "running" && one.size * (1 - one.progress) > LONG_UPLOAD;
  addEventListener("beforeunload", (event) => uploads.some(isSending) && event.preventDefault());
  reopenWith("restore", restore);
  startImports();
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

async function importFiles(files, query = { everyone: everyone() }) {
  const { user } = state;
  const entries = files.map(({ name, size }) => ({ key: ++made, name, size, status: "running", progress: 0 }));
  uploads.unshift(...entries);
  emit("change");
  for (const [at, entry] of entries.entries()) {
    await loadImports();
    if (user !== state.user) return; // The rest would go to whoever has been picked since.
    await send(files[at], query, entry, user);
    await loadImports();
    const recorded = user === state.user && importAfter(entry.after);
    if (recorded) uploads = uploads.filter((one) => one !== entry);
    if (recorded?.report?.restorable) restorable.set(recorded.id, files[at]);
    entry.status = entry.fault ? "failed" : "done";
    await refresh();
  }
}

/** An import for everyone has a record for each user, and none of the whole, so its own report stays on show. */
async function send(file, query, entry, user) {
  try {
    await check(file);
    if (user !== state.user) return;
    entry.after = query.everyone ? Infinity : newestImport();
    entry.report = await upload("import", { ...query, file_name: file.name }, file, (progress) => {
      entry.progress = progress;
      drawTransfer();
      if (progress === 1 && !query.everyone) awaitRecord(entry);
    });
  } catch (error) {
    Object.assign(entry, { fault: faultOf(error), report: error.report });
  }
}

/** From then on, the server tells the progress. */
async function awaitRecord(entry) {
  while (uploads.includes(entry) && entry.status === "running" && !importAfter(entry.after)) {
    await loadImports();
    await new Promise((resolve) => setTimeout(resolve, LOOK_MS));
  }
}

/** An import alone never brings back what was forgotten. The user must say so, for one file. */
function restore({ id }) {
  const file = restorable.get(id);
  const importing = (files) => importFiles(files, { restore: true });
  const chooser = h("input", { type: "file", onchange: () => importing([...chooser.files]) });
  const name = h("div");
  const showName = async () => name.replaceChildren(await fileNameOf(id));
  openDialog({
    title: t("import.restore.ask"),
    content: [name, h("p.quiet", {}, t("import.restore.help"))],
    action: t(file ? "import.restore" : "import.restore.choose"),
    submit: () => void (file ? importing([file]) : chooser.click()),
    kept: { name: "restore", id },
    listeners: { erased: () => name.replaceChildren(), loaded: showName },
  });
  showName();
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
  const unrecorded = uploads.filter((one) => !(one.status === "running" && importAfter(one.after)));
  drawImports(unrecorded, restore);
}
