// Calls the server. The token arrives in the link's fragment, which no request or log ever holds.

const KEY = `kgmem-token:${location.pathname}`;

/** Moves the token out of the address bar, into this tab's storage. */
export function keepToken() {
  const fragment = new URLSearchParams(location.hash.slice(1));
  if (!fragment.has("token")) return;
  sessionStorage.setItem(KEY, encodeURIComponent(fragment.get("token")));
  fragment.delete("token");
  history.replaceState(null, "", `#${fragment}`);
}

export async function call(action, body) {
  const response = await fetch(`api/${action}`, {
    method: "POST",
    headers: { Authorization: `Bearer ${sessionStorage.getItem(KEY)}`, "Content-Type": "application/json" },
    body: JSON.stringify(body),
  }).catch(() => {
    throw new Error("The explorer's server does not answer. If it was stopped, start it and open its new link.");
  });
  if (response.ok) return response.json();
  const refusal = await response.json().catch(() => ({}));
  throw new Error(refusal.error ?? `The server answered ${response.status} ${response.statusText}.`);
}
