"""Graphiti's and Zep's edges, episodes and nodes. An edge becomes a turn with its id and metadata, and a
fact with its period. An episode becomes turns, or a document if it names no speaker. Nodes name edges' ends.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from kgmem.errors import InvalidInputError
from kgmem.formats import moved
from kgmem.formats.chat import ROLES, optional_name
from kgmem.formats.fields import role_of
from kgmem.formats.files import File, digest
from kgmem.formats.json_records import Record
from kgmem.formats.loose_json import as_object
from kgmem.formats.sessions import Records, mapping
from kgmem.records import Document, Message, Session
from kgmem.reports import Problem
from kgmem.validation import as_text

_LISTS = ("nodes", "episodes", "edges", "facts")
_OWNERS = ("user_id", "group_id", "user_uuid", "graph_id", "graph_uuid")  # best first
_THREADS = ("thread_id", "session_id", "thread_uuid")
_ONLY_IN_EPISODES = {"source_description", "entity_edges", "valid_at", "role_type", "graph_uuid"}
_NOT_KEPT = (
    *("uuid", "uuid_", "fact", "content", "role", "role_type", "role_name"),
    *("score", "relevance", "processed", "entity_edges", "labels"),
)

# Graphiti's own server writes "Ana(user): ", and its manual "Ana: ".
_NAME_AND_ROLE = re.compile(r"^([^\n():]{0,100})\((user|assistant|system|tool|function|norole)\):\s?", re.M)
_NAME = re.compile(r"^([^\W\d][\w.'’-]{0,40}(?: [^\W\d_a-z][\w.'’-]{0,40}){0,3})():\s", re.M)


def recognises(record: Mapping[str, Any]) -> bool:
    return moved.holds(record, _LISTS, lambda entry: _is_entry(_properties(entry)))


def read(file: File, records: Records) -> Iterator[Session | Document | Problem]:
    with moved.sessions_of("graphiti") as sessions:
        graph = _Graph(file, sessions)
        for record in moved.entries(records, _LISTS):
            if not isinstance(record, Record):
                yield record
                continue
            try:
                yield from graph.take(_properties(mapping(record.value, "A record")))
            except InvalidInputError as error:
                yield file.problem(error, record.where)
        yield from sessions.built(graph.with_names)


def _properties(entry: Mapping[str, Any]) -> Mapping[str, Any]:
    """Neo4j's own exports wrap each node and relationship."""
    return as_object(entry.get("properties")) or entry


def _is_entry(entry: Mapping[str, Any]) -> bool:
    """Whether it is an edge, an episode or a node."""
    keys = entry.keys()
    if isinstance(entry.get("fact"), str) and keys & {"valid_at", "invalid_at", "source_node_uuid"}:
        return True
    is_identified = bool(keys & {"uuid", "uuid_", "group_id"})
    if isinstance(content := entry.get("content"), str):
        is_zeps = {"source", "processed"} <= keys
        is_marked = is_identified and (is_zeps or keys & _ONLY_IN_EPISODES)
        return bool(is_marked or ("role" not in keys and _NAME_AND_ROLE.match(content)))
    return is_identified and {"name", "summary", "labels"} <= keys


class _Graph:
    def __init__(self, file: File, sessions: moved.Sessions) -> None:
        self._clock, self._sessions = file.clock, sessions
        self._names: dict[str, str | None] = {}

    def take(self, entry: Mapping[str, Any]) -> Iterator[Document]:
        id = _first(entry, ("uuid", "uuid_", "id")) or ""
        if "fact" in entry:
            self._take_edge(entry, id)
        elif "content" in entry:
            yield from self._take_episode(entry, id)
        elif "name" in entry:
            self._names[id] = optional_name(str(entry["name"] or "")[:200], "A node's name")
        elif not entry.keys() & {"source_node_uuid", "group_id"}:  # such as an episode's link to a node
            raise InvalidInputError("It is no edge, episode or node; remove it.")

    def with_names(self, message: Message) -> Message:
        """Nodes may come after their edges."""
        names = {}
        for end in ("source", "target"):
            if name := self._names.get(str(message.metadata.get(f"{end}_node_uuid"))):
                names[f"{end}_node_name"] = name
        return replace(message, metadata=names | dict(message.metadata))

    def _take_edge(self, edge: Mapping[str, Any], id: str) -> None:
        made, start = self._clock(edge.get("created_at")), self._clock(edge.get("valid_at"))
        # An edge that was contradicted, with no date for that, ended when that was learned.
        end = self._clock(edge.get("invalid_at")) or self._clock(edge.get("expired_at"))
        own = {moved.RECORD: moved.EDGE, moved.USER: _first(edge, _OWNERS)}
        metadata = moved.metadata_of(edge, _NOT_KEPT, own | {moved.STARTS: start, moved.ENDS: end})
        text = as_text(edge["fact"], 'Its "fact"')
        message = Message(text=text, id=id, role="assistant", at=start or made or end, metadata=metadata)
        self._sessions.add(message, None, made or start, suffix="edges")

    def _take_episode(self, episode: Mapping[str, Any], id: str) -> Iterator[Document]:
        content = as_text(episode["content"], 'Its "content"')
        at = self._clock(
            episode.get("valid_at") or episode.get("reference_time") or episode.get("created_at")
        )
        metadata = moved.metadata_of(episode, _NOT_KEPT, {moved.USER: _first(episode, _OWNERS)})
        turns = _turns(episode, content)
        if not turns and content.strip():
            title = str(episode.get("name") or episode.get("source_description") or "")[:200] or None
            metadata[moved.SYSTEM] = "graphiti"
            id = id or f"episode-{digest(content)}"
            yield Document(id=id, text=content, title=title, at=at, metadata=metadata)
        for number, turn in enumerate(turns, 1):
            turn_id = f"{id}.{number}" if id and number > 1 else id
            self._sessions.add(
                replace(turn, id=turn_id, at=at, metadata=metadata), _first(episode, _THREADS), at
            )


def _first(entry: Mapping[str, Any], keys: tuple[str, ...]) -> str | None:
    for key in keys:
        if name := optional_name(entry.get(key), key):
            return name
    return None


def _turns(episode: Mapping[str, Any], content: str) -> list[Message]:
    """None where the words may be anyone's. An episode's own `name` is a label, and no speaker."""
    if not str(episode.get("source") or "message").endswith("message"):
        return []
    # Zep gives the speaker in fields. Before its version 4, `role` was the name.
    role, name = episode.get("role"), episode.get("role_name")
    if episode.get("role_type"):
        role, name = episode["role_type"], role
    if str(role) in ROLES or name:
        return [_turn(optional_name(name, "The speaker's name") or "", str(role), content)]
    label = _NAME_AND_ROLE if _NAME_AND_ROLE.match(content) else _NAME
    before, *parts = label.split(content.strip())
    if before:
        return []
    turns = []
    for start in range(0, len(parts), 3):
        turns.append(_turn(*parts[start : start + 3]))
    return turns


def _turn(name: str, role: str, text: str) -> Message:
    name = name.strip()
    speaker = None
    if name and not role_of(name):
        speaker = name
    elif not name and role not in ROLES:
        speaker = "Unknown"
    return Message(text=text.strip(), role=ROLES.get(role) or role_of(name) or "user", speaker=speaker)
