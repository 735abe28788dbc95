// What is open, kept in the address's fragment, which never leaves the browser.

export const route = () => new URLSearchParams(location.hash.slice(1));

/** The current address with these keys changed, or removed by null.
 * @param {Record<string, string | null>} changes */
export function link(changes) {
  const keys = route();
  for (const [key, value] of Object.entries(changes)) {
    if (value === null) keys.delete(key);
    else keys.set(key, value);
  }
  return `#${keys}`;
}
