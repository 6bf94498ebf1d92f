// @ts-check
// The preview of a typed text. The server renders it, with the button that saves exactly that text.

import { find, say } from "./console.js";

/** @param {HTMLFormElement} form */
async function preview(form) {
  const fields = () => new URLSearchParams([...new FormData(form)].map(([key, value]) => [key, String(value)]));
  const body = fields();
  try {
    const response = await fetch("preview", { method: "POST", body });
    const text = await response.text();
    if (response.headers.get("Content-Type") === "application/json") return say(JSON.parse(text).message, true);
    const page = new DOMParser().parseFromString(text, "text/html");
    const shown = page.getElementById("preview");
    if (!shown) return say(page.querySelector("main .empty p")?.textContent ?? "There is no preview of that.", true);
    if (String(fields()) !== String(body)) return;
    find("#preview")?.replaceChildren(...shown.childNodes);
    find("#preview")?.scrollIntoView({ block: "nearest" });
  } catch {
    say("The peer does not answer. Your text is still here.", true);
  }
}

document.addEventListener("click", (event) => {
  const form = event.target instanceof Element && event.target.closest("[data-preview]")?.closest("form");
  if (!form) return;
  event.preventDefault();
  find("#preview")?.replaceChildren();
  if (form.reportValidity()) preview(form);
});

document.addEventListener("input", () => find("#preview")?.replaceChildren());
