// Joins the header to the view that the address names.

import { keepToken } from "./api.js";
import { askView } from "./ask.js";
import { beliefsView } from "./beliefs.js";
import { documentsView, entitiesView, sessionsView } from "./browse.js";
import { contextView } from "./context.js";
import { el, fill, isolated, own } from "./dom.js";
import { entityView } from "./entity.js";
import { NO_SHEET, here, linkTo } from "./place.js";
import { profileView } from "./profile.js";
import { showSheet } from "./sheet.js";
import { load, notice, outdate } from "./states.js";
import { offerThemes } from "./theme.js";
import { tally } from "./words.js";

// Each takes the namespace's overview, and gives an element and a function that makes it show a place.
const VIEWS = new Map([
  ["me", profileView],
  ["ask", askView],
  ["context", contextView],
  ["beliefs", beliefsView],
  ["sessions", sessionsView],
  ["documents", documentsView],
  ["entities", entitiesView],
  ["entity", entityView],
]);

const [main, picker, tabs, counts, theme] = ["main", "namespace", "views", "counts", "theme"].map((id) =>
  document.getElementById(id),
);
const problems = el("div.problems");
let shown = {};

function follow() {
  if (keepToken()) outdate();
  const { namespace } = here();
  // Nothing of one namespace may show under the name of another.
  if (namespace !== shown.namespace) {
    shown = { namespace };
    fill(main);
    fill(counts);
  }
  load(main, "overview", { namespace }, (overview) => {
    shown.overview = Object.assign(shown.overview ?? {}, overview); // the view holds the same object
    showHeader(overview);
    draw();
  });
  draw();
}

function draw() {
  const [place, { overview }] = [here(), shown];
  if (!overview) return showSheet({});
  const asked = place.view ?? (place.q && "ask");
  const name = VIEWS.has(asked) ? asked : "me";
  if (shown.name !== name || !shown.view.element.isConnected) {
    Object.assign(shown, { name, view: VIEWS.get(name)(overview) });
    fill(main, problems, shown.view.element);
    scrollTo(0, 0);
  }
  showTabs(name, place);
  shown.view.show(place);
  showSheet(place, overview);
}

/** A tab leads back to where its view was left. */
function showTabs(name, place) {
  shown.left = { ...shown.left, [name]: { ...place, ...NO_SHEET } };
  for (const tab of tabs.children) {
    const { view } = tab.dataset;
    tab.href = linkTo({ ...(view !== name && shown.left[view]), view });
    const current = view === (name === "entity" ? "entities" : name);
    if (current && !tab.ariaCurrent) tabs.scrollLeft = tab.offsetLeft - tabs.offsetLeft - tabs.clientWidth / 3;
    tab.ariaCurrent = current ? "page" : null;
  }
}

function showHeader(overview) {
  const { namespace, namespaces } = overview;
  document.body.dataset.namespace = namespace;
  document.title = `${isolated(namespace)} · kgmem`;
  fill(
    picker,
    namespaces.map((name) => el("option", { value: name, selected: name === namespace, dir: "auto" }, name)),
  );
  picker.hidden = tabs.hidden = false;
  fill(counts, tally(overview.counts, ["message", "document", "fact"]).join(" · "));
  fill(
    problems,
    overview.problems.map((problem) => notice(own(problem))),
  );
}

offerThemes(theme);
picker.addEventListener("change", () => {
  const view = shown.name === "entity" ? "entities" : shown.name;
  location.hash = linkTo({ namespace: picker.value, view });
});
addEventListener("hashchange", follow);
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.closest("input, textarea, select, dialog")) return;
  event.preventDefault();
  main.querySelector("[type=search], textarea")?.focus();
});
follow();
