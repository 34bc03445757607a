// What came of a change. It stays in view wherever the user has gone meanwhile.

import { button, el, fill } from "./dom.js";

const SHOWN_FOR = 6000;
const news = document.getElementById("news");

export function tell(...words) {
  const line = el("p.news", el("span", ...words));
  news.append(line);
  setTimeout(() => line.remove(), SHOWN_FOR);
}

/** It stays until it is dismissed. */
export function warn(...words) {
  const line = el("p.news.failure", { role: "alert" });
  news.append(
    fill(
      line,
      el("span", ...words),
      button("outlined", "Dismiss", () => line.remove()),
    ),
  );
}

/** An open sheet covers all that is outside it. */
export function keepNewsIn(parent) {
  if (news.parentNode !== parent) parent.append(news);
}
