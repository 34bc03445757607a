"""`kgmem agent hook`: an event in, and nothing or some context out. It never fails, nor writes the store.

The agent waits for this on every prompt, so each event imports only what it needs.
"""

import gc
import logging
import os
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn

from kgmem.errors import InvalidInputError
from kgmem.interfaces.agent import events, given, state, store_settings, transcripts
from kgmem.interfaces.agent.events import Event
from kgmem.interfaces.agent.opt_out import is_off
from kgmem.interfaces.agent.projects import SHARED_NAMESPACE, Project, project_of
from kgmem.settings import timeout_seconds

PATIENCE = 1 / 5  # of KGMEM_TIMEOUT, for a store that should answer and does not


class _Failures(logging.Handler):
    """Such as an embedder that cannot be loaded, which leaves only keywords."""

    def emit(self, record: logging.LogRecord) -> None:
        state.note_failure("hook", record.getMessage())


def main(arguments: Sequence[str]) -> NoReturn:
    gc.disable()  # this process is too short to need it
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy would start a thread for each core
    for unused in ("pandas", "pyarrow"):  # the Neo4j driver imports them wherever they are installed
        sys.modules[unused] = None  # type: ignore[assignment]
    logging.basicConfig(handlers=[logging.NullHandler()])
    logging.getLogger("kgmem").addHandler(_Failures(logging.WARNING))
    doing = "hook"
    try:
        payload = sys.stdin.buffer.read()
        _apply_settings(arguments)
        event = events.parse(payload)
        doing = f"{event.name[:40]} hook"
        if text := _handle(event):
            text = events.marked(text)
            print(events.reply(event, text), flush=True)
            given.count(text)
    except BaseException as error:  # noqa: BLE001 (any other status would show in the agent, or block it)
        state.note_failure(doing, error)
    finally:
        os._exit(0)  # tearing the interpreter down would take a tenth of the time


def _apply_settings(arguments: Sequence[str]) -> None:
    if len(arguments) == 2 and arguments[0] == "--settings":
        store_settings.apply(Path(arguments[1]))
    elif arguments:
        raise InvalidInputError(f"`kgmem agent hook` takes only --settings FILE, not {' '.join(arguments)}.")


def _handle(event: Event) -> str:
    if event.is_subagents or not (project := _project_of(event)):
        return ""
    state.note("event", event=event.name[:40], project=str(project.root))
    if event.name == events.START:
        return _start(event, project)
    if event.name == events.PROMPT:
        return _prompt(event, project)
    if event.name in (events.STOP, events.END, "PreCompact", "StopFailure"):
        _stop(event)
    return ""


def _project_of(event: Event) -> Project | None:
    """The project whose memory the event may read, or None if it opted out."""
    project = project_of(event.folder)
    if not event.transcript:
        return None if is_off(project, event.folder) else project
    if not (transcript := transcripts.watch(event.transcript, event.folder)):
        return None
    # A `cd` into a subfolder, even a submodule, keeps the memory that the conversation is stored in.
    # But from a folder that only holds repositories, it leads into one of them.
    enters_a_project = project.is_repository and not transcript.project.is_repository
    if event.folder.is_relative_to(transcript.began_in) and not enters_a_project:
        return transcript.project
    return project


def _start(event: Event, project: Project) -> str:
    with given.changing(event.session_id, project.namespace) as had:
        # A resumed conversation comes back with all that it was given.
        if event.source != "resume" or not had.keys:
            had.begin(compacted=event.source == "compact")
    is_asleep = store_settings.is_asleep()
    if is_asleep or transcripts.waiting():
        _request_capture()
    if is_asleep or not had.briefing_tries:
        return ""
    return _read(event, project)


def _prompt(event: Event, project: Project) -> str:
    if store_settings.is_asleep():
        _request_capture()
        return ""
    return _read(event, project)


def _stop(event: Event) -> None:
    _request_capture()
    if event.name == events.STOP and event.transcript and not event.transcript.is_file():
        raise InvalidInputError(f"There is no transcript {event.transcript} to store.")


def _read(event: Event, project: Project) -> str:
    """The briefing, the prompt's evidence, or both where the store was asleep at the start."""
    from kgmem.interfaces.agent import evidence

    opening, hits = None, []
    before = given.given_to(event.session_id, project.namespace)
    compacted_at = before.compacted_at
    if before.briefing_tries:
        from kgmem import Memory
        from kgmem.interfaces.agent import briefing

        with given.changing(event.session_id, project.namespace) as had:
            had.briefing_tries = before.briefing_tries - 1
    with _patience(event):
        if before.briefing_tries:
            with Memory(project.namespace, shared=[SHARED_NAMESPACE], extractor="none") as memory:
                opening = briefing.of(memory, session_id=event.session_id, is_under_way=bool(compacted_at))
        if event.prompt:
            hits = evidence.find(project.namespace, event.prompt, event.session_id, compacted_at)
    if not (opening or hits):
        return ""

    parts = []
    with given.changing(event.session_id, project.namespace) as had:
        if opening:
            had.briefing_tries = 0
            if any(map(had.lacks, opening.said)):
                had.add(opening.said)
                parts.append(opening.text)
        room = events.MAX_BYTES - len("".join(parts).encode())
        parts.append(evidence.new_text(hits, had, room))
    return "\n".join(filter(None, parts))


def _request_capture() -> None:
    from kgmem.interfaces.agent import capture

    capture.request()


@contextmanager
def _patience(event: Event) -> Iterator[None]:
    """A thread, since the wait may be inside a library or for a lock."""
    seconds = PATIENCE * timeout_seconds()

    def give_up() -> None:
        with suppress(Exception):  # nothing may keep the process from ending
            state.note_failure(f"{event.name} hook", f"The store did not answer in {seconds:g} seconds.")
        os._exit(0)

    timer = threading.Timer(seconds, give_up)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
