"""Stores the transcripts' new turns, in a process that the agent does not wait for.

One such process runs for a store at a time. It ends as soon as nothing more has been asked of it.
"""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from kgmem.errors import InvalidInputError, KgmemError, UnavailableError
from kgmem.interfaces.agent import state, store_settings, transcripts
from kgmem.interfaces.agent.projects import SHARED_NAMESPACE
from kgmem.interfaces.agent.transcripts import Transcript
from kgmem.reports import Report

if TYPE_CHECKING:
    from kgmem import Memory

LAG_SECONDS = 0.5  # an agent may write a turn's last lines just after its stop event


def request() -> None:
    """Have the store woken and what waits captured. It returns at once."""
    state.write(_file("requested"), {})
    command = [sys.executable, "-P", "-m", __name__]
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    # It keeps none of the hook's pipes, since the agent reads those to their end.
    subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=state.folder(),
        env=os.environ | store_settings.current(),
        start_new_session=True,
        creationflags=flags,
    )


def serve_requests() -> None:
    from filelock import FileLock, Timeout

    requested = _file("requested")
    # The holder looks again after letting go, so a request whose own process found the lock taken is served.
    with suppress(Timeout):
        while requested.exists():
            with FileLock(_file("lock"), timeout=0):
                requested.unlink(missing_ok=True)
                try:
                    _capture_all()
                except Exception as error:  # noqa: BLE001 (nobody sees this process, so status must tell)
                    state.note_failure("capture", error)


def _capture_all() -> None:
    was_asleep = store_settings.is_asleep()
    time.sleep(LAG_SECONDS)
    if not (was_asleep or transcripts.waiting()):
        return
    from kgmem import Memory
    from kgmem.text.tokens import count_tokens

    with Memory(SHARED_NAMESPACE) as memory:
        for transcript in transcripts.waiting():
            try:
                _capture(memory, transcript)
            except UnavailableError:
                raise
            except Exception as error:  # noqa: BLE001 (one transcript must not hold up the others)
                state.note_failure(f"capture of {transcript.path}", error)
        count_tokens("warm")  # the first count on a new cache takes seconds, which no hook can spare
        if was_asleep:
            _warm(memory)
    transcripts.tidy()


def _capture(memory: "Memory", transcript: Transcript) -> None:
    stamp = transcript.stamp()  # before reading, so that lines written meanwhile are left waiting
    project = memory.for_namespace(transcript.project.namespace)
    try:
        if not transcript.path.is_file():
            raise InvalidInputError("It is not a file.")
        report = project.ingest(transcript.path)
    except InvalidInputError:
        transcript.mark_stored(stamp)  # it would fail the same way until it changes
        raise
    _finish_pending(project, report)
    transcript.mark_stored(stamp)
    state.note("capture", project=str(transcript.project.root), stored=len(report.ids))
    problems = list(report.errors)
    if _is_at_rest(transcript, stamp):  # a line that the agent is still writing is no failure
        problems += report.rejected
    if problems:
        state.note_failure(f"capture of {transcript.path}", str(problems[0]))


def _finish_pending(project: "Memory", report: Report) -> None:
    """What was stored while the embedder was away is finished by the first capture that has it back."""
    unfinished = _file(f"{state.name_for(project.namespace)}.pending")
    if report.pending:
        state.write(unfinished, {})
    elif unfinished.exists() and not project.extract().pending:
        unfinished.unlink()


def _is_at_rest(transcript: Transcript, stamp: list[object] | None) -> bool:
    with transcript.path.open("rb") as file:
        file.seek(-1, os.SEEK_END)
        return file.read() == b"\n" and transcript.stamp() == stamp


def _warm(memory: "Memory") -> None:
    """A new server spends seconds planning each statement the first time. Here nobody waits for that."""
    from kgmem.interfaces.agent import briefing

    for transcript in list(transcripts.watched())[:1]:
        memory = memory.for_namespace(transcript.project.namespace, [SHARED_NAMESPACE])
    with suppress(KgmemError):
        memory.recall("Which tests did we run in this project?")
        briefing.of(memory, session_id="", is_under_way=False)


def _file(kind: str) -> Path:
    return state.folder() / f"capture-{store_settings.store_name()}.{kind}"


if __name__ == "__main__":
    serve_requests()
