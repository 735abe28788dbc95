// JSON whose numbers survive: a u64 has more digits than JavaScript keeps.

/** @param {string} text @returns {any} */
export const parse = (text) =>
  JSON.parse(text, (_, value, /** @type {{ source?: string }} */ { source } = {}) =>
    typeof value === "number" && source && source !== `${value}` ? (JSON.rawJSON?.(source) ?? value) : value,
  );

/** @param {unknown} value @returns {value is Record<string, unknown>} */
export const isObject = (value) => typeof value === "object" && value !== null && !JSON.isRawJSON?.(value);

/** @param {unknown} value */
export const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));
