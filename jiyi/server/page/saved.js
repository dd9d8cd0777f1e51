// All that the browser stores: the key, a few switches and, in the tab alone, what was typed and not yet sent.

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

/** With a `value`, only where it is the one stored: the tab and the device can each hold their own. */
export const drop = (name, value) =>
  attempt(() => {
    for (const storage of [sessionStorage, localStorage])
      if (value === undefined || storage.getItem(`jiyi.${name}`) === JSON.stringify(value))
        storage.removeItem(`jiyi.${name}`);
  });

export const clearTab = () =>
  attempt(() => {
    for (const name of Object.keys(sessionStorage)) if (name.startsWith("jiyi.")) sessionStorage.removeItem(name);
  });
