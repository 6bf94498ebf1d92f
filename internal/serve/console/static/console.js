// @ts-check
// Live updates, forms and keys. The server renders every page; this file never builds markup.

/** @typedef {{message?: string, warnings?: string[], next?: string, secret?: string}} Outcome */

const STOPPED = "The peer does not answer. If it has stopped, start it with “peer up”, then run “peer console” for a new link.";
const SIGNED_OUT = "Your sign-in has expired. Nothing that waits is lost. For a new link, run “peer console”.";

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
    time.textContent = unit ? words.format(Math.trunc(seconds / unit[1]), unit[0]) : "just now";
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
    const response = await fetch(location.href);
    reportConnection(response.status === 401 ? SIGNED_OUT : response.status === 503 ? STOPPED : "");
    if (response.ok || response.status === 422) update(new DOMParser().parseFromString(await response.text(), "text/html"));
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

/** @param {Element} region @returns {boolean} whether replacing it would lose a tick, a selection or a control's focus */
function inUse(region) {
  const selection = getSelection();
  const selected = selection?.type === "Range" && region.contains(selection.anchorNode);
  return selected || region.querySelector("input:checked, input:focus, button:focus") !== null;
}

// A browser allows only six connections to a host, so only a visible tab listens.
/** @type {EventSource | undefined} */
let changes;

function listen() {
  changes?.close();
  if (document.hidden) return;
  changes = new EventSource("changes");
  changes.addEventListener("changed", refresh);
  changes.addEventListener("error", refresh);
}

let sending = false;

/** @param {HTMLFormElement} form @param {HTMLElement | null} button */
export async function send(form, button) {
  if (sending) return;
  sending = true;
  const fields = new FormData(form, button);
  const body = form.enctype === "multipart/form-data" ? fields : new URLSearchParams([...fields].map(([key, value]) => [key, String(value)]));
  try {
    const response = await fetch(form.getAttribute("action") ?? "", { method: "POST", body });
    /** @type {Outcome} */
    const outcome = await response.json();
    const message = outcome.message ?? (response.ok ? "" : `${STOPPED} Your answer was not taken.`);
    if (outcome.next) {
      sessionStorage.setItem("outcome", JSON.stringify([message, !response.ok, outcome.warnings]));
      return location.assign(outcome.next); // still sending, so a second key press does nothing
    }
    say(message, !response.ok, outcome.warnings);
    const output = form.querySelector("output");
    if (output && outcome.secret) Object.assign(output, { textContent: outcome.secret, hidden: false });
  } catch {
    say(`${STOPPED} Your answer may not have arrived; sending it again cannot count twice.`, true);
  }
  sending = false;
}

/** @param {KeyboardEvent} event @returns {boolean} whether it is a single press of a key, outside any field */
export function isShortcut(event) {
  const typing = event.target instanceof Element && event.target.matches("textarea, select, input:not([type=radio], [type=checkbox])");
  return !(typing || event.repeat || event.ctrlKey || event.metaKey || event.altKey);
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
  const all = event.target.closest("[data-tick-all]")?.closest("form")?.querySelectorAll("input") ?? [];
  for (const box of all) box.checked = true;
});

document.addEventListener("submit", (event) => {
  if (!(event.target instanceof HTMLFormElement) || event.target.getAttribute("method") !== "post") return;
  event.preventDefault();
  send(event.target, event.submitter);
});

document.addEventListener("visibilitychange", listen);
addEventListener("pageshow", (event) => event.persisted && location.reload());

// Pin the address to the pane shown, so that a live update asks about that one.
const address = find("[data-address]")?.dataset.address;
if (address) history.replaceState(null, "", address);

const carried = sessionStorage.getItem("outcome");
sessionStorage.removeItem("outcome");
if (carried) say(...(/** @type {[string, boolean, string[]?]} */ (JSON.parse(carried))));

age(document);
setInterval(() => document.hidden || refresh(), 15000); // settling and expiry raise no event
listen();
