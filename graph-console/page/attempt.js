/** For what may throw in the normal course, such as storage that is full or forbidden.
 * @template T @param {() => T} use @returns {T | undefined} undefined if it throws */
export function attempt(use) {
  try {
    return use();
  } catch {
    return undefined;
  }
}
