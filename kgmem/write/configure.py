"""`configure`: a namespace's settings, and what follows from changing them."""

from dataclasses import replace
from functools import partial

from kgmem.beliefs import ledger
from kgmem.beliefs.events import PART, events_under, name_part
from kgmem.errors import InvalidInputError
from kgmem.store import items, links
from kgmem.store.namespaces import Settings, change_settings
from kgmem.store.transaction import Transaction
from kgmem.validation import as_name
from kgmem.writer import Writer


def configure(writer: Writer, user_name: str | None, stored_links: bool | None) -> None:
    if not isinstance(stored_links, bool | None):
        raise InvalidInputError(f"stored_links must be True or False, not {stored_links!r}.")
    if user_name is not None:
        writer.commit(partial(_rename_user, name=as_name(user_name, "user_name").strip()))
    if stored_links is not None:
        _switch_links(writer, stored_links)


def _switch_links(writer: Writer, on: bool) -> None:
    writer.commit(partial(change_settings, settings=Settings(stored_links=on)))
    for ids in items.pages(writer.graph):
        writer.commit(partial(links.mark if on else links.drop, ids=ids))
    writer.fill_links()


def _rename_user(tx: Transaction, name: str) -> None:
    """The user's beliefs go with them, retracted and ended ones too."""
    change_settings(tx, Settings(user_name=name))
    if name == tx.settings.user:
        return
    old, new = name_part(tx.settings.user), name_part(name)
    events = [event for event in events_under(tx, [""]) if event.key[PART : 2 * PART] == old]
    renamed = [
        replace(event, key=event.key[:PART] + new + event.key[2 * PART :], subject=event.subject and name)
        for event in events
    ]
    ledger.record(tx, renamed, also=[event.key for event in events])
