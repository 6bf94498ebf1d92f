// @ts-check
// A browser that is signed in goes on from the bare address, or from a link that a colleague copied, to its own pages.

const place = localStorage.getItem("place");
const [, page] = location.pathname.match(/^\/console\/\w+\/([a-z-]+)$/) ?? [];
const home = `/console/${place}/home`;

if (place && !location.pathname.includes(place) && (await fetch(home).catch(() => null))?.ok) {
  location.replace(page ? `/console/${place}/${page}${location.search}` : home);
} else {
  document.querySelector("#stranger")?.classList.add("known");
}

export {};
