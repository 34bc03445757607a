// Calls the server. The token arrives in the link's fragment, which no request or log ever holds.

const KEY = `kgmem-token:${location.pathname}`;

const UNREACHABLE = "The explorer's server does not answer. If it was stopped, start it and open its new link.";
const NO_TOKEN = "This page needs its token. Open the whole link that kgmem printed, which ends in #token=…";
const OLD_TOKEN =
  "This link no longer works. The explorer makes a new one each time it starts, so open the one it printed last.";

/** `status` is 0 where the server gave none. */
export class Refusal extends Error {
  constructor(message, status = 0) {
    super(message);
    this.status = status;
  }
}

/** Moves the token out of the address bar, into this tab's storage. Says whether there was one. */
export function keepToken() {
  const fragment = new URLSearchParams(location.hash.slice(1));
  if (!fragment.has("token")) return false;
  sessionStorage.setItem(KEY, encodeURIComponent(fragment.get("token")));
  fragment.delete("token");
  history.replaceState(null, "", `#${fragment}`);
  return true;
}

export async function call(action, body, signal) {
  const token = sessionStorage.getItem(KEY);
  const response = await fetch(`api/${action}`, {
    method: "POST",
    headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
    body: JSON.stringify(body),
    signal,
  }).catch(() => {
    throw new Refusal(UNREACHABLE);
  });
  if (response.ok) return response.json();
  if (response.status === 401) throw new Refusal(token ? OLD_TOKEN : NO_TOKEN, 401);
  const { error } = await response.json().catch(() => ({}));
  throw new Refusal(error ?? `The server answered ${response.status} ${response.statusText}.`, response.status);
}
