// An entity's page: what is believed of it, and where it is named.

import { forgetting, merging } from "./changes.js";
import { dotted, el, fill, own } from "./dom.js";
import { beliefRow, loadPage, quoteRow, rows } from "./lists.js";
import { linkTo } from "./place.js";
import { counted, number } from "./words.js";

export function entityView({ namespace, may }) {
  const [head, beliefs, mentions, changes] = ["header.heading", "section", "section", "div.changes"].map((tag) =>
    el(tag),
  );
  let shownId = null;

  function showHead({ entity, aliases, total }) {
    const others = aliases.length > 0 && ["also called ", aliases.map((name, index) => [index > 0 && ", ", own(name)])];
    const profile = total > 0 && el("a", { href: linkTo({ subject: entity.name }) }, "See as a profile");
    fill(
      head,
      el("h2.own", own(entity.name)),
      el("p", dotted("All that is believed of it, and where it is named", others, profile)),
    );
    if (changes.firstChild) return;
    const leave = { view: "entities", id: null, page: null, mentions: null };
    const target = { namespace, kind: "entity", id: entity.id };
    fill(changes, may.edit && merging(namespace, entity), may.forget && forgetting(target, leave));
  }

  function show(place) {
    const body = { namespace, id: place.id ?? "?" };
    if (shownId !== body.id) for (const part of [head, beliefs, mentions, changes]) fill(part);
    shownId = body.id;
    loadPage(beliefs, "entity_beliefs", body, { place }, (reply, paging) => {
      const { items, total, held } = reply;
      showHead(reply);
      const title = el("h3", counted(total, "belief"), held < total && el("small", ` · ${number(held)} held now`));
      fill(beliefs, title, total > 0 && rows(items, (fact) => beliefRow(fact), paging));
    });
    loadPage(mentions, "entity_mentions", body, { place, name: "mentions" }, ({ items, total }, paging) => {
      fill(mentions, el("h3", counted(total, "mention")), total > 0 && rows(items, quoteRow, paging));
    });
  }

  return { element: el("div.view.medium.entity", head, el("div.pair", beliefs, mentions), changes), show };
}
