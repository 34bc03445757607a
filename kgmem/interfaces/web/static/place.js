// Where the user is lives in the fragment, so that Back, Reload and bookmarks work.
// Controls only change the address, and each view draws what the address says.
//
//   every view   namespace, view
//   me           subject
//   ask          q, scope, hit; and for a walk through the graph: node, from, near, page
//   context      q, tokens
//   the lists    filter, page, date, kind, only
//   entity       id, page, mentions
//   the sheet    open, as, in, mark

export const NO_SHEET = { open: null, as: null, in: null, mark: null };

export function here() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

const address = (place) => `#${new URLSearchParams(Object.entries(place).filter(([, value]) => value))}`;

/** The address of another view, which keeps only the namespace. */
export const linkTo = (place) => address({ namespace: here().namespace, ...place });

/** A step that Back undoes. */
export function go(changes, state = null) {
  const link = address({ ...here(), ...changes });
  if (link !== (location.hash || "#")) history.pushState(state, "", link);
  dispatchEvent(new Event("hashchange"));
}

/** A change too small to be a step of its own, such as a letter typed. */
export function adjust(changes) {
  history.replaceState(history.state, "", address({ ...here(), ...changes }));
  dispatchEvent(new Event("hashchange"));
}

/** Opens the side sheet on something with a kind and an id, and perhaps a span of its text to mark. */
export function open({ namespace, kind, id, span }) {
  const { open: over, in: from } = here();
  const elsewhere = namespace ?? from;
  const own = elsewhere === document.body.dataset.namespace;
  go({ open: id, as: kind, in: own ? null : elsewhere, mark: span?.join("-") }, { overSheet: Boolean(over) });
}

/** A whole number from the address, which anyone may have typed. */
export function whole(text, otherwise) {
  return /^\d{1,7}$/.test(text ?? "") ? Number(text) : otherwise;
}

export function dateIn(text) {
  const time = /^[1-8]\d{3}-\d\d-\d\d$/.test(text ?? "") ? Date.parse(text) : NaN;
  return !Number.isNaN(time) && new Date(time).toISOString().startsWith(text) ? text : undefined;
}

export const oneOf = (options, text) => options.find(([value]) => value === text)?.[0] ?? options[0][0];
