// @ts-check
// What keeps a verdict from being given unread.

import { find, isShortcut, say } from "./console.js";

// A verdict this soon after a pane appears was meant for the one before.
const GLANCE_MS = 400;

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
  // A plain accept vouches for none of the related texts, which stand between the content and its button.
  const end = (button.matches("#accept:not([data-final])") && find("#related")?.parentElement) || button;
  if (scrollY + end.getBoundingClientRect().top < seenTo) return true;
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

// This runs before the console's own keys. The key of an answer that cannot be undone only selects its button.
addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.repeat || event.target instanceof HTMLInputElement) && find("#pane")?.contains(/** @type {Node} */ (event.target))) {
    return event.preventDefault(); // in a field it would press the first button
  }
  if (!isShortcut(event)) return;
  if (/^[1-9]$/.test(event.key)) return pick(event.key);
  const final = find(`[data-final][data-key="${CSS.escape(event.key.toLowerCase())}"]`);
  if (!final) return;
  event.stopPropagation();
  event.preventDefault();
  if (final.matches(".accept") && !displayed(final)) return;
  final.focus();
  say("That cannot be undone. Press Enter to go ahead.", false);
}, { capture: true });

document.addEventListener("click", (event) => {
  if (!(event.target instanceof Element)) return;
  const accept = event.target.closest("button.accept");
  const hasty = event.target.closest("[name=verdict]") && performance.now() - shownAt < GLANCE_MS;
  if (hasty || (accept && !displayed(accept))) event.preventDefault();
});

addEventListener("scroll", noteSeen);
noteSeen();
