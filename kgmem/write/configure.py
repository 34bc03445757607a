"""`configure`: a namespace's settings, and what follows from changing them."""

from functools import partial

from kgmem.beliefs.renaming import rename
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
    if name != tx.settings.user:
        old, new = tx.settings.main_name(tx.settings.user), tx.settings.main_name(name)
        rename(tx, [old], to=new, values_too=False)
