"""Moves what is believed of some names to another, retracted and ended facts too."""

from collections.abc import Iterable
from dataclasses import replace

from kgmem.beliefs import ledger
from kgmem.beliefs.events import PART, events_under, is_statement, key_of, name_part
from kgmem.beliefs.predicates import STATEMENT
from kgmem.store.namespaces import Settings
from kgmem.store.transaction import Transaction


def merged(settings: Settings, subject: str, predicate: str, value: str) -> tuple[str, str]:
    """A claim's subject and value, under the names that they were merged into. A clause keeps its words."""
    if not is_statement(predicate):
        value = settings.main_name(value)
    return settings.main_name(subject), value


def rename(tx: Transaction, names: Iterable[str], *, to: str, values_too: bool) -> None:
    """Events keep their ids, so reading a message again finds them, and what people decided of them."""
    old_parts, new_part = set(map(name_part, names)), name_part(to)
    statements = key_of(STATEMENT)
    renamed, old_keys = [], []
    for event in events_under(tx, [""]):
        predicate, subject, value = event.key[:PART], event.key[PART : 2 * PART], event.key[2 * PART :]
        changed = event
        if subject in old_parts:
            subject, changed = new_part, replace(changed, subject=event.subject and to)
        if values_too and value in old_parts and predicate != statements:
            value, changed = new_part, replace(changed, value=event.value and to)
        if changed is not event:
            renamed.append(replace(changed, key=predicate + subject + value))
            old_keys.append(event.key)
    ledger.record(tx, renamed, also=old_keys)
