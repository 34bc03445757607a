// What a part of the page shows while it waits, when it has nothing, and when it fails.

import { button, el, fill } from "./dom.js";

const latest = new WeakMap();

export function empty(title, ...advice) {
  return el("div.state", el("h2", title), el("p", ...advice));
}

/** Fills `region` with what `show` makes of a reply. Of two loads into one region, the later one wins. */
export async function load(region, request, show) {
  const mine = {};
  latest.set(region, mine);
  region.setAttribute("aria-busy", "true");
  try {
    const reply = await request();
    if (latest.get(region) === mine) show(reply);
  } catch (error) {
    if (latest.get(region) === mine) fill(region, failure(error, () => load(region, request, show)));
  } finally {
    if (latest.get(region) === mine) region.removeAttribute("aria-busy");
  }
}

/** Drops the reply that `region` is waiting for. */
export function abandon(region) {
  latest.delete(region);
  region.removeAttribute("aria-busy");
}

function failure(error, retry) {
  return el(
    "div.state.failure",
    { role: "alert" },
    el("h2", "That did not work"),
    el("p", error.message),
    button("outlined", "Try again", retry),
  );
}
