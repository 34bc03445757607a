"""Finds what an earlier reader stored from a file that today's gives under other ids, or not at all."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from kgmem.formats.source import Source
from kgmem.records import Document, Session
from kgmem.store import sessions
from kgmem.store.graph import Graph
from kgmem.write.sync.former import FormerReading, turns_given_by, turns_said_in
from kgmem.write.sync.identity import ENOUGH_TURNS
from kgmem.write.sync.incoming import AbsentDocument, AbsentSession, Adoption
from kgmem.write.sync.stored import ids_of
from kgmem.write.tombstones import CALLER, name_of


@dataclass
class Misread:
    session_ids: set[str] = field(default_factory=set)
    adoptions: list[Adoption] = field(default_factory=list)
    absent: list[AbsentSession | AbsentDocument] = field(default_factory=list)


class Finder:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._held_by_zip = lru_cache(1)(self._held_by_name)

    def held(self, source: str) -> list[Session]:
        return [head.session for head in sessions.heads(self._graph, [], [(source, "")])]

    def find(
        self, source: Source, former: FormerReading, held: Sequence[Session], *, has_other_documents: bool
    ) -> Misread:
        """`held` are the sessions stored under the source's own name."""
        suspects = _by_name([session for session in held if not _is_given_again(session, source)])
        # Release 0.1.0 named only the zip.
        of_zip = self._held_by_zip(source.outer) if source.outer != source.name else {}
        earlier = self._earlier_export(source) if former.differs and not held else None
        misread = Misread()
        if not (of_zip or earlier or (former.differs and (suspects or has_other_documents))):
            return misread
        for record in former:
            if isinstance(record, Session):
                for session in (*suspects.get(record.id, ()), *of_zip.get(record.id, ())):
                    self._claim(session, record, source, misread)
                if earlier and earlier.id == record.id:
                    self._supersede(earlier, record, source, misread)
            elif source.whole:
                misread.absent += _absent_document(record, source)
        return misread

    def _claim(self, held: Session, former: Session, source: Source, misread: Misread) -> None:
        replaced_file = f"{source.outer}#earlier"  # what 0.1.0 called a file that another had replaced
        names = source.name, source.outer, replaced_file
        own = [turn for turn in self._turns(held) if turn.source in names]
        given = turns_given_by(former, held, own)
        if not given:
            return
        misread.session_ids.add(held.id)
        if name_of(held.id) in source.session_starts and former.at == held.at:
            # It is the same session, so the turns that the file no longer gives are its own too.
            given = [turn for turn in own if turn.source != replaced_file]
        of_zip = frozenset(turn.id for turn in given if turn.source != source.name)
        if of_zip:
            misread.adoptions.append(Adoption(held.id, of_zip, source.name))
        if source.whole and source.session_starts.keys().isdisjoint((held.id, name_of(held.id))):
            misread.absent.append(AbsentSession(held.id, source.name, len(given), remove=True))

    def _earlier_export(self, source: Source) -> Session | None:
        """A namesake from another path that today's reader cannot have made of the same chat."""
        if not (source.whole and source.session_starts):
            return None
        name, start = next(iter(source.session_starts.items()))
        for session, _ in sessions.heads(self._graph, [name]):
            is_unlike = session.at != start or session.message_count > source.first_session_size
            if is_unlike and session.source not in (None, CALLER, source.outer):
                return session
        return None

    def _supersede(self, held: Session, former: Session, source: Source, misread: Misread) -> None:
        """A later export that holds every turn of an earlier one corrects it, as the same file would."""
        turns = [turn for turn in self._turns(held) if turn.source]
        is_misread = former.at != source.session_starts[held.id] or len(turns) > source.first_session_size
        if is_misread and len(turns) >= ENOUGH_TURNS and turns_said_in(former, turns) == turns:
            misread.session_ids.add(held.id)
            misread.adoptions.append(Adoption(held.id, frozenset(ids_of(turns)), source.name))

    def _turns(self, held: Session) -> list[sessions.Turn]:
        return sessions.turns(self._graph, [held.id]).get(held.id, [])

    def _held_by_name(self, source: str) -> dict[str, list[Session]]:
        return _by_name(self.held(source))


def _by_name(held: Sequence[Session]) -> dict[str, list[Session]]:
    by_name = defaultdict(list)
    for session in held:
        by_name[name_of(session.id)].append(session)
    return by_name


def _is_given_again(held: Session, source: Source) -> bool:
    name = name_of(held.id)
    return name in source.session_starts and source.session_starts[name] == held.at


def _absent_document(former: Document, source: Source) -> list[AbsentDocument]:
    """Its id is made from the file's whole path, so a stored document with that id is this file's."""
    if former.id in source.document_ids:
        return []
    return [AbsentDocument(former.id, name) for name in {source.name, source.outer}]
