// How kinds, numbers and times are put into words. Every time is in UTC, so that one moment has one date.

const DAY = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeZone: "UTC" });
const MOMENT = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short", timeZone: "UTC" });
const PLURALS = { entity: "entities", summary: "summaries" };

export const kindName = (kind) => (kind === "fact" ? "belief" : kind);
export const plain = (name) => name.replaceAll("_", " ");
export const number = (count) => count.toLocaleString("en");
export const plural = (noun) => PLURALS[noun] ?? `${noun}s`;
export const counted = (count, noun) => `${number(count)} ${count === 1 ? noun : plural(noun)}`;

export const day = (time) => DAY.format(new Date(time));

/** With the speaker's own clock, if that was another. */
export function moment(time) {
  const [, clock, offset] = /T(\d\d:\d\d).*([+-]\d\d:\d\d)/.exec(time);
  const local = offset === "+00:00" ? "" : ` (${clock} in UTC${offset.replace("-", "−")})`;
  return `${MOMENT.format(new Date(time))} UTC${local}`;
}

/** A date stands for its end, so that what began on it holds. With no date, it is now. */
export const endOf = (date) => (date ? Date.parse(`${date}T23:59:59.999Z`) : Date.now());

export const isStatement = (fact) => fact.predicate === "statement";

/** A belief runs the way of its relation, and not of the name that starts it. Other text runs its own way. */
export const direction = (item) => (/^[a-z]/i.test(item.predicate ?? "") && !isStatement(item) ? "ltr" : "auto");

export function period(fact) {
  const { valid_from: from, valid_to: to } = fact;
  if (from && to) return `${day(from)} to ${day(to)}`;
  if (from) return `${isStatement(fact) ? "said" : "from"} ${day(from)}`;
  return to ? `until ${day(to)}` : "undated";
}

/** What a belief is at a time: "retracted", "ended", "upcoming" or "held". */
export function standing(fact, time = Date.now()) {
  if (fact.retracted_at) return "retracted";
  if (fact.valid_to && Date.parse(fact.valid_to) <= time) return "ended";
  return fact.valid_from && time < Date.parse(fact.valid_from) ? "upcoming" : "held";
}

/** The counts that are not 0, of an object whose keys are plurals. */
export function tally(counts, kinds) {
  const amounts = kinds.map((kind) => [counts[plural(kind)], kindName(kind)]);
  return amounts.filter(([count]) => count).map(([count, noun]) => counted(count, noun));
}
