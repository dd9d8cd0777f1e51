// Calls to the REST API, as the chosen user.

import { emit, state } from "./state.js";

const LARGEST_PAGE = 500;
const PROBE_MS = 10_000;
const SILENCE_MS = 40_000; // The server writes to a stream at least every 15 seconds.

let patience = new AbortController();

export class Failure extends Error {
  /** `code` is the API's, "unreachable" or "timeout". */
  constructor(code, message = "", report = null) {
    super(message);
    Object.assign(this, { code, report });
  }
}

/** As plain data, which can be kept in the state and compared. */
export const faultOf = (error) => ({ code: error instanceof Failure ? error.code : "other", message: error.message });

function address(path, query = {}) {
  const whose =
    state.me?.admin && !query.everyone && !query.space ? { user: state.user.id, guest: state.user.guest } : {};
  return `api/${path}?${new URLSearchParams(Object.entries({ ...whose, ...query }).filter(([, value]) => value))}`;
}

/** The server words its errors in the page's language, which need not be the browser's. */
const headersFor = (type, key = state.key) => ({
  Authorization: `Bearer ${key}`,
  "Accept-Language": document.documentElement.lang,
  "Content-Type": type,
});

function refusal(status, text, key = state.key) {
  if (status === 401 && key === state.key) emit("refused");
  try {
    const { error, report } = JSON.parse(text);
    return new Failure(error.code, error.message, report);
  } catch {
    return new Failure(status === 413 ? "too_large" : "unreachable", status ? `HTTP ${status}` : ""); // A proxy's page.
  }
}

/** The network's errors, as ours. */
async function reaching(promise) {
  try {
    return await promise;
  } catch (error) {
    throw error.name === "AbortError" || error instanceof Failure ? error : new Failure("unreachable");
  }
}

async function request(method, path, { query, body, signals = [], key = state.key } = {}) {
  const headers = headersFor("application/json", key);
  const signal = AbortSignal.any([patience.signal, ...signals.filter(Boolean)]);
  const response = await reaching(fetch(address(path, query), { method, headers, signal, body: JSON.stringify(body) }));
  if (!response.ok) throw refusal(response.status, await reaching(response.text()), key);
  return response;
}

export const get = async (path, query) => reaching((await request("GET", path, { query })).json());
export const post = async (path, body, query) => reaching((await request("POST", path, { body, query })).json());
export const patch = async (path, body) => reaching((await request("PATCH", path, { body })).json());
export const download = async (path, query) => reaching((await request("GET", path, { query })).blob());

/**
 * Whose key it is, and the model. A server that is slow to say even this has hung, so all that waits for it is given
 * up. No other call has a limit, since a long erasure or export is no fault.
 */
export async function probe(key) {
  const timer = setTimeout(() => {
    patience.abort(new Failure("timeout"));
    patience = new AbortController();
  }, PROBE_MS);
  try {
    return await reaching((await request("GET", "me", { key })).json());
  } finally {
    clearTimeout(timer);
  }
}

/** A list's first `count` items, and further ones until it has `enough`. `more` tells whether any are left. */
export async function list(path, query, count = Infinity, enough = () => true) {
  const items = [];
  let cursor = null;
  do {
    const limit = items.length < count ? Math.min(count - items.length, LARGEST_PAGE) : LARGEST_PAGE;
    const page = await get(path, { ...query, cursor, limit });
    items.push(...page.items);
    cursor = page.next;
  } while (cursor && (items.length < count || !enough(items)));
  return { items, more: Boolean(cursor) };
}

/** "open", then a turn's server-sent events, each as `[name, data]`. EventSource can send neither key nor body. */
export async function* events(path, body, signal) {
  const line = new AbortController();
  const heard = (promise) => {
    const timer = setTimeout(() => line.abort(new Failure("timeout")), SILENCE_MS);
    return reaching(promise).finally(() => clearTimeout(timer));
  };
  const signals = [signal, line.signal];
  const response = await heard(request("POST", path, { body: { ...body, stream: true }, signals }));
  yield ["open"];
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk; !(chunk = await heard(reader.read())).done;) {
    const blocks = (rest + chunk.value).split("\n\n");
    rest = blocks.pop();
    for (const block of blocks) {
      const [, name, data] = /^event: (\w+)\ndata: (.*)$/s.exec(block) ?? [];
      if (name) yield [name, JSON.parse(data)];
    }
  }
}

/** `fetch` cannot tell how much has been sent. */
export const upload = (path, query, file, onProgress) =>
  new Promise((resolve, reject) => {
    const call = new XMLHttpRequest();
    call.open("POST", address(path, query));
    for (const header of Object.entries(headersFor("application/octet-stream"))) call.setRequestHeader(...header);
    call.upload.onprogress = (event) => onProgress(event.loaded / (event.total || 1));
    call.onloadend = () => (call.status === 200 ? resolve(call.response) : reject(refusal(call.status, call.response)));
    call.send(file);
  }).then(JSON.parse);
