// What a part of the page shows while it waits, when it has nothing, and when it fails.

import { call } from "./api.js";
import { button, el, fill } from "./dom.js";
import { linkTo } from "./place.js";

const PATIENCE = 1500;
const SLOW = "Waiting for the database. If it had stopped, it is starting again, which takes about 15 seconds.";

const loads = new WeakMap();
export let edition = 0; // how often the memory is known to have changed

/** After this, `load` asks again for what a region already shows. */
export const outdate = () => (edition += 1);

export function empty(title, ...advice) {
  return el("div.state", el("h2", title), el("p", ...advice));
}

export const notice = (...text) => el("p.notice", ...text);

/**
 * Fills `region` with what `show` makes of a reply, unless it has that reply already, or is waiting for it.
 * Of two loads into one region, the later one wins. `slow` is what it says if the reply is late.
 */
export async function load(region, action, body, show, slow = SLOW) {
  const key = JSON.stringify([action, body, edition]);
  if (loads.get(region)?.key === key) return;
  abandon(region);
  const { signal } = loads.set(region, { key, control: new AbortController() }).get(region).control;
  const waiting = el("p.notice.waiting", { role: "status" }, slow);
  const timer = slow && setTimeout(() => signal.aborted || region.prepend(waiting), PATIENCE);
  const retry = () => {
    abandon(region);
    load(region, action, body, show, slow);
  };
  region.ariaBusy = "true";
  const [reply, error] = await call(action, body, signal).then(
    (found) => [found],
    (refusal) => [null, refusal],
  );
  clearTimeout(timer);
  waiting.remove();
  if (signal.aborted) return;
  region.ariaBusy = null;
  keepingFocus(region, () => (error ? fill(region, failure(error, retry)) : show(reply)));
}

/** Drops the reply that `region` has, or is waiting for. */
export function abandon(region) {
  loads.get(region)?.control.abort();
  loads.delete(region);
  region.ariaBusy = null;
}

function keepingFocus(region, draw) {
  const focused = document.activeElement;
  const key = region.contains(focused) && focused.dataset.key;
  draw();
  if (key && !focused.isConnected) region.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus();
}

function failure({ status, message }, retry) {
  const state = (title, ...parts) => el("div.state.failure", { role: "alert" }, el("h2", title), parts);
  if (status === 401) return state("This link does not open the memory", el("p", message));
  if (status === 404) {
    const why = "It may have been forgotten, or merged into something else, since this link was made.";
    return state("This is no longer here", el("p", why), el("a", { href: linkTo({}) }, "Go to the first page"));
  }
  const title = status === 503 ? "The database does not answer" : "That did not work";
  return state(title, el("p", message), button("outlined", "Try again", retry));
}
