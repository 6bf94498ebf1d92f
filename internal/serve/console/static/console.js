// @ts-check
// Live updates, forms and keys. The server renders every page; this file never builds markup.

/** @typedef {{message?: string, next?: string, secret?: string}} Outcome */

const STOPPED = "The peer does not answer. If it has stopped, start it with “peer up”, then run “peer console” for a new link.";
const SIGNED_OUT = "Your sign-in has expired. Nothing that waits is lost. For a new link, run “peer console”.";
// A verdict this soon after a pane appears was meant for the one before.
const GLANCE_MS = 400;

/** @param {string} selector @returns {HTMLElement | null} */
const find = (selector) => document.querySelector(selector);

/** @param {string} text @param {boolean} bad */
function say(text, bad) {
  const message = find("#message");
  if (!message) return;
  message.textContent = text;
  message.className = bad ? "bad" : "good";
  if (!bad) setTimeout(() => message.textContent === text && message.replaceChildren(), 5000);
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

async function refresh() {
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
async function send(form, button) {
  if (sending) return;
  sending = true;
  const body = new URLSearchParams([...new FormData(form, button)].map(([key, value]) => [key, String(value)]));
  try {
    const response = await fetch(form.getAttribute("action") ?? "", { method: "POST", body });
    /** @type {Outcome} */
    const outcome = await response.json();
    const message = outcome.message ?? (response.ok ? "" : `${STOPPED} Your answer was not taken.`);
    if (outcome.next) {
      sessionStorage.setItem("outcome", JSON.stringify([message, !response.ok]));
      return location.assign(outcome.next); // still sending, so a second key press does nothing
    }
    say(message, !response.ok);
    const output = form.querySelector("output");
    if (output && outcome.secret) Object.assign(output, { textContent: outcome.secret, hidden: false });
  } catch {
    say(`${STOPPED} Your answer may not have arrived; sending it again cannot count twice.`, true);
  }
  sending = false;
}

const shownAt = performance.now();

// How far down the page has been on screen with no gap. A jump to the end does not move it.
let seenTo = 0;

function noteSeen() {
  if (scrollY <= seenTo) seenTo = Math.max(seenTo, scrollY + innerHeight);
}

/** An accept button stands below its content. If some has not been on screen, this shows the next of it.
 * @param {Element} button @returns {boolean} */
function displayed(button) {
  noteSeen();
  if (scrollY + button.getBoundingClientRect().top < seenTo) return true;
  scrollTo({ top: seenTo - innerHeight * 0.2 });
  say("There is more to read before you can accept.", false);
  return false;
}

/** Ticks the nth candidate of the first value that has none ticked, or else of the last. @param {string} n */
function pick(n) {
  const groups = [...document.querySelectorAll("[role=radiogroup]")];
  const group = groups.find((g) => !g.querySelector(":checked")) ?? groups.at(-1);
  const choice = group?.querySelector(`[data-pick="${n}"]`);
  if (choice instanceof HTMLInputElement) choice.checked = true;
}

document.addEventListener("keydown", (event) => {
  const typing = event.target instanceof Element && event.target.matches("textarea, select, input:not([type=radio], [type=checkbox])");
  if (event.key === "Escape") find("#message")?.replaceChildren();
  if (typing || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (/^[1-9]$/.test(event.key)) return pick(event.key);
  const target = find(`[data-key="${CSS.escape(event.key.toLowerCase())}"]`);
  if (!target) return;
  event.preventDefault();
  if (target instanceof HTMLButtonElement) target.click();
  else target.focus();
});

document.addEventListener("click", (event) => {
  if (!(event.target instanceof Element)) return;
  const accept = event.target.closest("button.accept");
  const hasty = event.target.closest("#verdicts") && performance.now() - shownAt < GLANCE_MS;
  if (hasty || (accept && !displayed(accept))) event.preventDefault();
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
addEventListener("scroll", noteSeen);
addEventListener("pageshow", (event) => event.persisted && location.reload());

// Pin the address to the pane shown, so that a live update asks about that one.
const address = find("[data-address]")?.dataset.address;
if (address) history.replaceState(null, "", address);

const carried = sessionStorage.getItem("outcome");
sessionStorage.removeItem("outcome");
if (carried) say(...(/** @type {[string, boolean]} */ (JSON.parse(carried))));

age(document);
noteSeen();
setInterval(() => document.hidden || refresh(), 15000); // settling and expiry raise no event
listen();
