// @ts-check
// Live updates, forms and keys. The server renders every page; this file never builds markup.

/** @typedef {{title: string, text?: string, warnings?: string[], yes: string, seal?: string}} Question */
/** @typedef {{message?: string, warnings?: string[], next?: string, secret?: string, saved?: boolean, ask?: Question}} Outcome */

const STOPPED = "The peer does not answer. This page goes on once it is running again.";
// Only owners hear of each change. For anyone else its moment would tell of other namespaces.
const hears = document.body.dataset.role === "owner";
const BEAT_MS = hears ? 15000 : 3000; // settling and expiry raise no event

/** @param {string} selector @returns {HTMLElement | null} */
export const find = (selector) => document.querySelector(selector);

/** @param {string} text @param {boolean} bad @param {string[]} [warnings] which stay until they are dismissed */
export function say(text, bad, warnings) {
  for (const warning of warnings ?? []) caution(warning);
  const message = find("#message");
  if (!message) return;
  message.textContent = text;
  message.className = bad ? "bad" : "good";
  if (!bad) setTimeout(() => message.textContent === text && message.replaceChildren(), 5000);
}

/** @param {string} text */
function caution(text) {
  const notice = Object.assign(document.createElement("p"), { className: "notice warn", textContent: text });
  notice.append(Object.assign(document.createElement("button"), { className: "quiet", textContent: "Dismiss", onclick: () => notice.remove() }));
  find("#cautions")?.append(notice);
  notice.scrollIntoView({ block: "nearest" });
}

/** @param {string} text empty when all is well */
function reportConnection(text) {
  const banner = find("#connection");
  if (!banner || banner.textContent === text) return;
  banner.textContent = text;
  banner.hidden = !text;
}

/** Shows times as ages. @param {ParentNode} root */
function age(root) {
  const words = new Intl.RelativeTimeFormat("en");
  /** @type {[Intl.RelativeTimeFormatUnit, number][]} */
  const units = [["day", 86400], ["hour", 3600], ["minute", 60]];
  for (const time of root.querySelectorAll("time")) {
    const seconds = (Date.parse(time.dateTime) - Date.now()) / 1000;
    const unit = units.find(([, size]) => Math.abs(seconds) >= size);
    time.textContent = unit ? words.format((seconds > 0 ? Math.round : Math.trunc)(seconds / unit[1]), unit[0]) : "just now";
  }
}

// Live updates replace only the regions marked data-live. A pane is never one:
// what a verdict is about must not change under the reviewer.
let refreshing = false;
let refreshAgain = false;

export async function refresh() {
  refreshAgain = refreshing;
  if (refreshing) return;
  refreshing = true;
  try {
    const still = find("[data-still]"); // too costly to ask for again
    const response = await fetch(still ? "account" : location.href);
    if (response.status === 401) return location.reload();
    reportConnection(response.status >= 502 ? STOPPED : "");
    if (!response.ok && response.status !== 403 && response.status !== 422) return;
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    if (fresh.body.dataset.person !== document.body.dataset.person) return location.reload();
    if (!still) update(fresh);
  } catch {
    reportConnection(STOPPED);
  } finally {
    refreshing = false;
    if (refreshAgain) refresh();
  }
}

/** @param {Document} fresh */
function update(fresh) {
  const placeholder = find("[data-reload-when-gone]");
  if (placeholder && !fresh.getElementById(placeholder.id)) return location.reload();
  document.title = fresh.title;
  age(fresh);
  for (const region of document.querySelectorAll("[data-live]")) {
    const next = fresh.getElementById(region.id);
    if (!next || next.innerHTML === region.innerHTML || inUse(region)) continue;
    const href = document.activeElement?.getAttribute("href");
    const alike = () => [...region.querySelectorAll("a")].filter((a) => a.getAttribute("href") === href);
    const place = alike().findIndex((a) => a === document.activeElement);
    region.replaceChildren(...next.childNodes);
    alike()[place]?.focus({ preventScroll: true });
  }
}

/** @param {Element} region @returns {boolean} whether replacing it would lose an edit, a selection, a secret or a control's focus */
function inUse(region) {
  const selection = getSelection();
  const selected = selection?.type === "Range" && region.contains(selection.anchorNode);
  const held = "[data-edited], [data-sending], details[open], .secret:not([hidden]), :is(input, textarea, select, button):focus";
  return selected || region.matches(held) || region.querySelector(held) !== null || [...region.querySelectorAll("input")].some((box) => box.checked !== box.defaultChecked);
}

// A browser allows only six connections to a host, so only a visible tab listens.
/** @type {EventSource | undefined} */
let changes;

function listen() {
  changes?.close();
  if (document.hidden) return;
  if (!hears) return void refresh();
  changes = new EventSource("changes");
  changes.addEventListener("changed", refresh);
  changes.addEventListener("error", refresh);
}

/** @param {Question} question @returns {Promise<boolean>} */
function agrees({ title, text, warnings, yes }) {
  const dialog = /** @type {HTMLDialogElement} */ (find("#confirm"));
  Object.assign(dialog.querySelector("h2") ?? {}, { textContent: title });
  Object.assign(dialog.querySelector(".content") ?? {}, { textContent: text, hidden: !text });
  Object.assign(dialog.querySelector("[value=yes]") ?? {}, { textContent: yes });
  dialog.querySelector("ul")?.replaceChildren(...(warnings ?? []).map((textContent) => Object.assign(document.createElement("li"), { className: "warning", textContent })));
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true }));
}

/** Shows a secret in its form, which makes no other until the person is done with it.
 * @param {HTMLFormElement} form @param {string} secret @param {string} message */
function reveal(form, secret, message) {
  const panel = (form.dataset.secret ? find(`#${form.dataset.secret}`) : form)?.querySelector(".secret");
  if (!(panel instanceof HTMLElement)) return;
  Object.assign(panel.querySelector("p") ?? {}, { textContent: message });
  Object.assign(panel.querySelector("output") ?? {}, { textContent: secret });
  panel.hidden = false;
  panel.querySelector("button")?.focus();
}

/** @param {Element} panel */
function conceal(panel) {
  panel.querySelector("output")?.replaceChildren();
  panel.toggleAttribute("hidden", true);
  const form = panel.closest("form");
  form?.reset();
  form?.removeAttribute("data-edited");
}

/** @param {Element} panel */
async function copy(panel) {
  const output = panel.querySelector("output");
  if (output) getSelection()?.selectAllChildren(output);
  try {
    await navigator.clipboard.writeText(output?.textContent ?? "");
    say("Copied.", false);
  } catch {
    say("It is selected, for you to copy.", false);
  }
}

let sending = false;

/** @param {HTMLFormElement} form @param {HTMLElement | null} button */
export async function send(form, button) {
  if (sending || form.querySelector(".secret:not([hidden])")) return;
  sending = form.toggleAttribute("data-sending", true);
  const leaving = await post(form, button).catch(() => say(`${STOPPED} What you sent may not have arrived; sending a verdict again cannot count twice.`, true));
  if (!leaving) sending = form.toggleAttribute("data-sending", false); // or else a second key press does nothing
}

/** @param {HTMLFormElement} form @param {HTMLElement | null} button @returns {Promise<boolean>} whether it leads to another page */
async function post(form, button) {
  const fields = new FormData(form, button);
  const title = button?.dataset.confirm ?? form.dataset.confirm;
  if (title && !(await agrees({ title, yes: button?.textContent ?? "Go on" }))) return false;
  for (;;) {
    const body = form.enctype === "multipart/form-data" ? fields : new URLSearchParams([...fields].map(([key, value]) => [key, String(value)]));
    const response = await fetch(form.getAttribute("action") ?? "", { method: "POST", body });
    /** @type {Outcome} */
    const outcome = await response.json();
    if (!outcome.ask) return show(form, outcome, response.ok);
    if (!(await agrees(outcome.ask))) return false;
    fields.set("confirmed", outcome.ask.seal ?? "");
  }
}

/** @param {HTMLFormElement} form @param {Outcome} outcome @param {boolean} ok @returns {boolean} whether it leads to another page */
function show(form, { message, warnings, next, secret, saved }, ok) {
  message ??= ok ? "" : `${STOPPED} Your answer was not taken.`;
  if (next) {
    sessionStorage.setItem("outcome", JSON.stringify([message, !ok, warnings]));
    location.assign(next);
    return true;
  }
  if (secret) reveal(form, secret, message);
  say(secret ? "" : message, !ok, warnings);
  if (saved) {
    form.removeAttribute("data-edited");
    if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
  }
  if (ok) refresh();
  return false;
}

/** @param {KeyboardEvent} event @returns {boolean} whether it is a single press of a key, outside any field */
export function isShortcut(event) {
  const typing = event.target instanceof Element && event.target.matches("textarea, select, input:not([type=radio], [type=checkbox])");
  return !(typing || find("dialog[open]") || event.repeat || event.ctrlKey || event.metaKey || event.altKey);
}

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") find("#message")?.replaceChildren();
  if (!isShortcut(event)) return;
  const target = find(`[data-key="${CSS.escape(event.key.toLowerCase())}"]`);
  if (!target) return;
  event.preventDefault();
  if (target instanceof HTMLButtonElement) target.click();
  else target.focus();
});

document.addEventListener("click", (event) => {
  if (!(event.target instanceof Element)) return;
  event.target.closest("#message")?.replaceChildren();
  const panel = event.target.closest(".secret");
  if (panel && event.target.matches("[data-copy]")) copy(panel);
  if (panel && event.target.matches("[data-done]") && event.detail < 2) conceal(panel);
  const all = event.target.closest("[data-tick-all]")?.closest("form")?.querySelectorAll("input") ?? [];
  for (const box of all) box.checked = true;
});

document.addEventListener("submit", (event) => {
  if (!(event.target instanceof HTMLFormElement) || event.target.getAttribute("method") !== "post") return;
  event.preventDefault();
  send(event.target, event.submitter);
});

document.addEventListener("input", (event) => event.target instanceof Element && event.target.closest("form")?.toggleAttribute("data-edited", true));

// A date means that day where the browser is.
document.addEventListener("formdata", (event) => {
  for (const date of /** @type {HTMLFormElement} */ (event.target).querySelectorAll("input")) {
    if (date.type === "date" && date.value) /** @type {FormDataEvent} */ (event).formData.set(`${date.name}-offset`, String(-new Date(`${date.value}T00:00`).getTimezoneOffset()));
  }
});

document.addEventListener("visibilitychange", listen);
addEventListener("pageshow", (event) => event.persisted && location.reload());

// Pin the address to the pane shown, so that a live update asks about that one.
const address = find("[data-address]")?.dataset.address;
if (address) history.replaceState(null, "", address);

localStorage.setItem("place", location.pathname.split("/")[2]); // for door.js

const carried = sessionStorage.getItem("outcome");
sessionStorage.removeItem("outcome");
if (carried) say(...(/** @type {[string, boolean, string[]?]} */ (JSON.parse(carried))));

age(document);
setInterval(() => document.hidden || refresh(), BEAT_MS);
if (hears) listen();
