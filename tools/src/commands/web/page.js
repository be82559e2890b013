// Fetches the page again and swaps its figures in, which keeps the place and what is being typed.
"use strict";

const interval = Math.max(Number(document.body.dataset.interval), 1000);

function isBeingUsed(main) {
  const selection = getSelection();
  return !selection.isCollapsed && main.contains(selection.anchorNode);
}

function swap(main, fresh) {
  const focused = main.contains(document.activeElement) && document.activeElement.href;
  const offsets = [...main.querySelectorAll(".wide")].map((box) => box.scrollLeft);
  main.replaceWith(fresh);
  fresh.querySelectorAll(".wide").forEach((box, at) => (box.scrollLeft = offsets[at] ?? 0));
  [...fresh.querySelectorAll("a")].find((link) => link.href === focused)?.focus({ preventScroll: true });
}

async function refresh() {
  let fresh = null;
  try {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(10000) });
    fresh = new DOMParser().parseFromString(await response.text(), "text/html").querySelector("main");
  } catch {
    // The banner says so.
  }
  document.getElementById("offline").hidden = fresh !== null;
  const main = document.querySelector("main");
  if (fresh && !isBeingUsed(main)) swap(main, fresh);
  setTimeout(refresh, interval);
}

setTimeout(refresh, interval);
