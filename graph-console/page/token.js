// The server's token: from the link that it printed, or asked for.

import { attempt } from "./attempt.js";
import { dialog } from "./dialog.js";
import { h } from "./dom.js";
import { link, route } from "./route.js";

const KEY = "token";

export let token = attempt(() => sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY)) ?? "";

/** @param {string} given */
function keep(given) {
  token = given;
  attempt(() => sessionStorage.setItem(KEY, given));
}

/** Moves it out of the address, so that a copied link does not carry it. */
export function takeTokenFromLink() {
  const given = route().get(KEY);
  if (given === null) return;
  if (isToken(given)) keep(given);
  history.replaceState(null, "", link({ [KEY]: null }));
}

/** @param {string} text */
const isToken = (text) => /^[!-~]+$/.test(text);

/** @type {Promise<void> | undefined} */
let asking;

/** All the requests that were refused wait for the same answer. */
export function askForToken() {
  asking ??= ask().finally(() => {
    asking = undefined;
  });
  return asking;
}

function ask() {
  const input = h("input", { type: "password", required: true, autocomplete: "off" });
  const remember = h("input", { type: "checkbox" });
  const content = [
    token && h("p", {}, "The server refused the token. Without GRAPH_TOKEN, each start makes a new one."),
    h("label", {}, "GRAPH_TOKEN, or the link that the server printed", input),
    h("label", { class: "choice" }, remember, "Remember it in this browser"),
  ];
  function run() {
    const given = input.value.trim().replace(/^https?:.*#token=/, "");
    if (!isToken(given)) throw new Error("A token has only ASCII letters, digits and signs.");
    keep(given);
    attempt(() => (remember.checked ? localStorage.setItem(KEY, given) : localStorage.removeItem(KEY)));
  }
  return dialog("Sign in", content, { label: "Sign in", run, isRequired: true });
}
