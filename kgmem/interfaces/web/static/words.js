// How kinds, numbers and times are put into words.

const DAY = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeZone: "UTC" });
const MOMENT = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short", timeZone: "UTC" });
const WAYS = { vector: "meaning", keyword: "words", NEXT: "nearby turn", HAS_MESSAGE: "session" };

export const kindName = (kind) => (kind === "fact" ? "belief" : kind);
export const plain = (name) => name.replaceAll("_", " ");
export const wayName = (via) => WAYS[via] ?? plain(via).toLowerCase();
export const number = (count) => count.toLocaleString("en");
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** ISO text is shown by the clock it was written with, and milliseconds by UTC. */
const asWritten = (time) => new Date(typeof time === "string" ? `${time.slice(0, 19)}Z` : time);
export const day = (time) => DAY.format(asWritten(time));
export const moment = (time) => MOMENT.format(asWritten(time));

export function period({ valid_from: from, valid_to: to }) {
  if (from && to) return `${day(from)} to ${day(to)}`;
  if (from) return `from ${day(from)}`;
  return to ? `until ${day(to)}` : "undated";
}

/** What a belief is at a time: "retracted", "ended", "upcoming" or "held". */
export function standing(fact, time = Date.now()) {
  if (fact.retracted_at) return "retracted";
  if (fact.valid_to && Date.parse(fact.valid_to) <= time) return "ended";
  return fact.valid_from && time < Date.parse(fact.valid_from) ? "upcoming" : "held";
}
