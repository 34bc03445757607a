"""`merge_entities`: several names for one thing. Messages keep their words; mentions and facts move."""

from collections.abc import Sequence
from dataclasses import replace

from kgmem.beliefs.renaming import rename
from kgmem.errors import InvalidInputError, NotFoundError
from kgmem.records import Entity
from kgmem.store import corrections
from kgmem.store.keys import entity_id
from kgmem.store.namespaces import change_settings
from kgmem.store.transaction import Transaction
from kgmem.text.entities import fold
from kgmem.validation import as_name
from kgmem.writer import Writer

MAX_ALIASES = 2_000  # every write reads them all


def merge_entities(writer: Writer, name: str, others: Sequence[str]) -> Entity:
    given = [as_name(each, "An entity's name").strip() for each in (name, *others)]
    if not others:
        raise InvalidInputError(f"Give at least one other name for {name!r}.")
    main = writer.commit(lambda tx: _merge(tx, given))[0]
    return corrections.entity(writer.graph, main) or Entity(id=entity_id(fold(main)), name=main)


def _merge(tx: Transaction, given: Sequence[str]) -> str:
    main, *others = _names(tx, given)
    # A name that was merged before brings its whole group.
    group = {}
    for name in (main, *others):
        for member in (name, tx.settings.main_name(name), *tx.settings.aliases_of(name)):
            group[fold(member)] = member
    del group[fold(main)]

    aliases = {}
    for alias, other_main in (tx.settings.aliases or {}).items():
        if fold(alias) not in (*group, fold(main)):
            aliases[alias] = other_main
    aliases |= dict.fromkeys(group.values(), main)
    if len(aliases) > MAX_ALIASES:
        raise InvalidInputError(f"A namespace holds at most {MAX_ALIASES:,} merged names.")

    tx.settings = replace(tx.settings, aliases=aliases)
    change_settings(tx, tx.settings)
    corrections.move_mentions(tx, group.values(), to=main)
    rename(tx, group.values(), to=main, values_too=True)
    return main


def _names(tx: Transaction, given: Sequence[str]) -> list[str]:
    """Each may be an entity's id, or "I". One that is new is taken as a name that is yet to come."""
    names, any_known = [], False
    for name in given:
        if name == "I":
            name = tx.settings.user
        entity = corrections.entity(tx, tx.settings.main_name(name))
        any_known |= entity is not None
        names.append(entity.name if entity and entity.id == name else name)
    if not any_known:
        listed = " or ".join(map(repr, given))
        raise NotFoundError(f"Namespace {tx.namespace!r} has no entity {listed}; check the names.")
    return names
