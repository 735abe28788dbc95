// Numbers, times and statuses in words.

import { h } from "./dom.js";

/** @type {Record<Status, string>} */
export const STATUSES = {
  paused: "Waiting",
  failed: "Failed",
  running: "Running",
  sleeping: "Sleeping",
  done: "Done",
  cancelled: "Cancelled",
};

/** @param {number} amount @param {string} noun */
export const count = (amount, noun) => `${amount.toLocaleString("en")} ${noun}${amount === 1 ? "" : "s"}`;

/** @param {number} ms */
export function duration(ms) {
  if (ms < 1000) return `${ms} ms`;
  const seconds = Math.round(ms / 1000);
  return seconds < 60 ? `${(ms / 1000).toFixed(1)} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

/** @param {string} time */
export function age(time) {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60_000);
  if (minutes < 60) return minutes < 1 ? "now" : `${minutes} min`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)} h` : `${Math.floor(minutes / 1440)} d`;
}

/** @param {string} time */
export const moment = (time) =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** @param {Meters} totals */
export const meters = (totals) =>
  Object.entries(totals).map(([name, amount]) =>
    name === "cost_microdollars"
      ? `$${(amount / 1e6).toFixed(4)}`
      : `${amount.toLocaleString("en")} ${name.replaceAll("_", " ")}`,
  );

/** @param {{ node: string, item: number | null }} at */
export const place = ({ node, item }) => (item === null ? node : `${node}[${item}]`);

/** @param {Child[]} parts */
export const facts = (...parts) =>
  h(
    "span",
    { class: "facts" },
    parts.flat().map((part) => part && h("span", {}, part)),
  );

/** @param {unknown} error */
export const reason = (error) => (error instanceof Error ? error.message : `${error}`);
