// Joins the header to the view that the address names.

import { call, keepToken } from "./api.js";
import { askView } from "./ask.js";
import { beliefsView } from "./beliefs.js";
import { el, fill } from "./dom.js";
import { go, here, linkTo } from "./place.js";
import { closeSheet } from "./sheet.js";
import { abandon, load } from "./states.js";
import { offerThemes } from "./theme.js";
import { counted, kindName } from "./words.js";

const [main, picker, views, counts, theme] = ["main", "namespace", "views", "counts", "theme"].map((id) =>
  document.getElementById(id),
);
let shown = {};

function follow() {
  keepToken();
  closeSheet();
  const place = here();
  const name = place.view === "beliefs" ? "beliefs" : "ask";
  for (const link of views.children) {
    link.href = linkTo({ view: link.dataset.view });
    link.ariaCurrent = link.dataset.view === name ? "page" : null;
  }
  if (shown.name === name && shown.namespace === place.namespace) {
    abandon(main);
    return shown.view.show(place);
  }
  shown = {};
  load(main, () => call("overview", { namespace: place.namespace }), (overview) => {
    const view = (name === "ask" ? askView : beliefsView)(overview);
    shown = { name, namespace: place.namespace, view };
    showHeader(overview);
    fill(main, overview.problems.map((problem) => el("p.notice", problem)), view.element);
    view.show(place);
  });
}

function showHeader({ namespace, namespaces, counts: totals }) {
  document.title = `${namespace} · kgmem`;
  fill(picker, namespaces.map((name) => el("option", { value: name, selected: name === namespace }, name)));
  picker.hidden = views.hidden = false;
  const kinds = ["session", "message", "document", "fact"].filter((kind) => totals[`${kind}s`]);
  fill(counts, kinds.map((kind) => counted(totals[`${kind}s`], kindName(kind))).join(" · "));
}

offerThemes(theme);
picker.addEventListener("change", () => go({ namespace: picker.value, q: null }));
addEventListener("hashchange", follow);
addEventListener("beliefchange", () => shown.view?.refresh());
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.closest("input, select, dialog")) return;
  event.preventDefault();
  main.querySelector("[type=search]")?.focus();
});
follow();
