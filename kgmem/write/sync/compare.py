"""The one function that decides what an import changes.

Text is removed or replaced only when the source that gave it was read whole and no longer has it. In any
doubt both are kept.
"""

from collections.abc import Sequence
from dataclasses import replace

from kgmem.formats.markdown import without_plain_name
from kgmem.reports import Removal
from kgmem.store.items import Holder
from kgmem.write import tombstones
from kgmem.write.checks import content_digest, id_in_use
from kgmem.write.sync.changes import Changes
from kgmem.write.sync.incoming import (
    AbsentDocument,
    AbsentSession,
    Adoption,
    Conversation,
    Incoming,
    Section,
    spare_document_id,
)
from kgmem.write.sync.stored import GIST_CHARACTERS, Stored, gist
from kgmem.write.sync.turns import compare_absent_session, compare_adoption, compare_conversation


def compare(batch: Sequence[Incoming], stored: Stored) -> Changes:
    """No two conversations of the batch may have one name, and no two documents one id."""
    changes = Changes()
    holders = dict(stored.holders)  # grows with the batch, whose own items may claim one id
    for incoming in batch:
        if isinstance(incoming, Conversation):
            compare_conversation(incoming, stored, holders, changes)
        elif isinstance(incoming, AbsentSession):
            compare_absent_session(incoming, stored, changes)
        elif isinstance(incoming, Adoption):
            compare_adoption(incoming, stored, changes)
        elif isinstance(incoming, Section):
            _compare_section(incoming, stored, holders, changes)
        else:
            _compare_absent_document(incoming, stored, changes)
    return changes


def _compare_section(section: Section, stored: Stored, holders: dict[str, Holder], changes: Changes) -> None:
    document, provenance = section
    document = replace(document, id=_id_for(section, holders))
    holder = holders.get(document.id)
    if holder and holder.kind != "document":
        changes.conflicts.append((f"{document.source}, {document.id}", id_in_use(holder)))
        changes.refused += 1
        return

    changes.document_ids.append(document.id)
    after = Holder(
        document.id, "document", gist(document.text), None, content_digest(document), document.source
    )
    # What 0.1.0 stored under its heading alone is left as it is, and stays forgotten under that title.
    formerly = without_plain_name(document) if provenance.kind == "file" else document
    if holder and holder.digest in (after.digest, content_digest(formerly)):
        return
    is_renamed = holder and provenance.was_called(holder.source)
    if holder and is_renamed and holder.digest == content_digest(replace(document, source=holder.source)):
        changes.moved_documents.append(after)
    elif holder and is_renamed and holder.digest == content_digest(replace(formerly, source=holder.source)):
        changes.moved_documents.append(after._replace(digest=content_digest(formerly)))
    elif any(tombstones.of_document(each) in stored.tombstones for each in (document, formerly)):
        changes.forgotten.append(document.id)
    else:
        changes.documents.append(document)
        holders[document.id] = after
        if holder:
            changes.edited_documents.append(document.id)


def _id_for(section: Section, holders: dict[str, Holder]) -> str:
    own, spare = section.document.id, spare_document_id(section.document)
    if holder := holders.get(own):
        return spare if holder.kind == "document" and not _may_replace(section, holder) else own
    # What held its own id may have been forgotten since it got the spare one.
    return spare if spare in holders and section.provenance.kind != "caller" else own


def _may_replace(section: Section, holder: Holder) -> bool:
    provenance = section.provenance
    if provenance.kind == "caller" or holder.text == gist(section.document.text):
        return True
    # A document's id is made from its file's whole path, so under another name this is still its file.
    is_own = provenance.gave(holder.source) or provenance.was_called(holder.source)
    return provenance.kind == "file" and provenance.whole and is_own


def _compare_absent_document(absent: AbsentDocument, stored: Stored, changes: Changes) -> None:
    holder = stored.holders.get(absent.id)
    if holder and holder.source == absent.source:
        removal = Removal(id=absent.id, source=absent.source, text=holder.text[:GIST_CHARACTERS])
        changes.removed_documents.append(removal)
