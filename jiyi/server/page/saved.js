// All that the browser stores: the key, the chosen user and three switches. Never anything that was said.

// A browser that blocks storage throws as soon as it is named, and the page then works until it is reloaded.
function attempt(work) {
  try {
    return work();
  } catch {
    return null;
  }
}

export const load = (name) =>
  attempt(() => JSON.parse(sessionStorage.getItem(`jiyi.${name}`) ?? localStorage.getItem(`jiyi.${name}`)));

/** Without `lasting`, it goes when the tab is closed. */
export const save = (name, value, lasting = false) =>
  attempt(() => {
    sessionStorage.removeItem(`jiyi.${name}`);
    (lasting ? localStorage : sessionStorage).setItem(`jiyi.${name}`, JSON.stringify(value));
  });

export const drop = (name) =>
  attempt(() => [sessionStorage, localStorage].forEach((storage) => storage.removeItem(`jiyi.${name}`)));
