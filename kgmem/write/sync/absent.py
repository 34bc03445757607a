"""What is stored from a source that the source no longer has."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import PurePath

from kgmem.formats.source import Source
from kgmem.records import Session
from kgmem.write.sync.incoming import AbsentDocument, AbsentSession
from kgmem.write.tombstones import name_of


def absent_sessions(source: Source, held: Sequence[Session], *, prune: bool) -> list[AbsentSession]:
    """`held` are the sessions that its path gave before."""
    missing, is_edit = [], False
    for session in held:
        name = session.id if session.id in source.session_starts else name_of(session.id)
        if name not in source.session_starts:
            missing.append(session)
        elif source.session_starts[name] == session.at:
            is_edit = True
    # A file that shares no session with what it held is another file at the same path.
    remove = is_edit or prune or source.holds_nothing
    if not (source.session_starts or source.holds_nothing):  # an emptied file, or a note in a chat's place
        return []
    if remove and not source.whole:
        return []
    return [AbsentSession(session.id, source.name, session.message_count, remove) for session in missing]


def absent_documents(
    held: Mapping[str, Sequence[str]],
    read: Mapping[str, Source],
    pruned: str | None,
    is_gone: Callable[[str], bool],
) -> Iterator[AbsentDocument]:
    """`held` are the stored ids by source. Under `pruned`, empty and vanished files count too."""
    for name, ids in held.items():
        source = read.get(name)
        in_reach = pruned is not None and PurePath(name).is_relative_to(pruned)
        if source and source.whole and (source.document_ids or source.holds_nothing or in_reach):
            still_there = source.document_ids
        elif not source and in_reach and _has_vanished(name, read, is_gone):
            still_there = set()
        else:
            continue
        for id in ids:
            if id not in still_there:
                yield AbsentDocument(id, name)


def _has_vanished(name: str, read: Mapping[str, Source], is_gone: Callable[[str], bool]) -> bool:
    """A file that was not read may only have been passed over, so that proves nothing."""
    file, picked, _ = name.rpartition("#")  # what `conversation` picked has its name after the file's
    if picked and not _is_missing(file, read, is_gone):
        return False
    return _is_missing(name, read, is_gone)


def _is_missing(name: str, read: Mapping[str, Source], is_gone: Callable[[str], bool]) -> bool:
    if name in read:
        return False
    for parent in PurePath(name).parents:
        if holder := read.get(str(parent)):
            return holder.is_archive and holder.whole
    return is_gone(name)
