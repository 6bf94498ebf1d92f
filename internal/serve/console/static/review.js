// @ts-check
// What keeps a verdict from being given unread.

import { isShortcut, say } from "./console.js";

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
  if (isShortcut(event) && /^[1-9]$/.test(event.key)) pick(event.key);
});

document.addEventListener("click", (event) => {
  if (!(event.target instanceof Element)) return;
  const accept = event.target.closest("button.accept");
  const hasty = event.target.closest("#verdicts") && performance.now() - shownAt < GLANCE_MS;
  if (hasty || (accept && !displayed(accept))) event.preventDefault();
});

addEventListener("scroll", noteSeen);
noteSeen();
