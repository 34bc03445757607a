// Where the user is lives in the fragment, so that Back, Reload and bookmarks work.

export function here() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

export function linkTo(changes) {
  return `#${new URLSearchParams(Object.entries({ ...here(), ...changes }).filter(([, value]) => value))}`;
}

/** Going where one already is loads it afresh. */
export function go(changes) {
  const link = linkTo(changes);
  if (link !== location.hash) history.pushState(null, "", link);
  dispatchEvent(new Event("hashchange"));
}
