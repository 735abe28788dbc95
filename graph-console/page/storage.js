// The browser's storage, which may be full or forbidden.

/** @template T @param {() => T} use @returns {T | undefined} undefined if the browser refuses */
export function tryStorage(use) {
  try {
    return use();
  } catch {
    return undefined;
  }
}
