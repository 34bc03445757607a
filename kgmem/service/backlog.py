"""Reads stored messages for facts in the background.

There is no queue: a message is committed with a mark that says it is unread, and any worker may find it.
So a restart loses nothing, and a dead worker's claim on a session simply lapses.
"""

import logging
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from kgmem.backend import Backend
from kgmem.errors import KgmemError
from kgmem.store import service
from kgmem.store.service import Claim
from kgmem.write import pending
from kgmem.write.tally import Tally
from kgmem.writer import Writer

READERS = 4  # sessions at once, in each worker
CLAIM_SECONDS = 12.0
POLL_SECONDS = 3.0
FIRST_PAUSE_SECONDS = 5.0  # after a failure; it doubles with each
LONGEST_PAUSE_SECONDS = 3_600.0

_log = logging.getLogger(__name__)


class Backlog:
    def __init__(self, writer_of: Callable[[str], Writer], backend: Backend) -> None:
        self._writer_of, self._database = writer_of, backend.database
        self._woken = threading.Event()
        self._stopped = threading.Event()
        self._free_readers = threading.Semaphore(READERS)

    def start(self) -> None:
        threading.Thread(target=self._hand_out, daemon=True).start()

    def wake(self) -> None:
        """Look now, and not at the next poll."""
        self._woken.set()

    def stop(self) -> None:
        """It does not wait for an LLM: what was being read is still marked as unread."""
        self._stopped.set()
        self._woken.set()

    def _hand_out(self) -> None:
        while not self._stopped.is_set():
            self._woken.clear()
            with self._surviving():
                for claim in service.unclaimed(self._database, uuid.uuid4().hex, READERS):
                    self._free_readers.acquire()
                    threading.Thread(target=self._take, args=(claim,), daemon=True).start()
            self._woken.wait(POLL_SECONDS)

    def _take(self, claim: Claim) -> None:
        with self._surviving():
            failures = service.claim(self._database, claim, CLAIM_SECONDS)
            if failures is not None:
                self._read(claim, failures)
                self.wake()
        self._free_readers.release()

    def _read(self, claim: Claim, failures: int) -> None:
        tally, is_read = Tally(), False
        with self._renewed(claim), self._surviving():
            pending.read_session(self._writer_of(claim.namespace), claim.session_id, tally)
            is_read = not tally.pending
        where = {"namespace": claim.namespace, "session_id": claim.session_id}
        if is_read:
            service.release(self._database, claim)
            _log.info("extract", extra={"fields": where | {"facts": list(tally.facts)}})
            return
        pause = min(FIRST_PAUSE_SECONDS * 2 ** min(failures, 20), LONGEST_PAUSE_SECONDS)
        service.release(self._database, claim, failures + 1, pause)
        # Not the reason, in which a provider may quote the messages.
        advice = "`kgmem extract --extractor llm --namespace NAME` tries now, and says why it fails."
        _log.warning("extract failed", extra={"fields": where | {"retry_seconds": pause, "advice": advice}})

    @contextmanager
    def _renewed(self, claim: Claim) -> Iterator[None]:
        done = threading.Event()

        def renew() -> None:
            while not done.wait(CLAIM_SECONDS / 3):
                with suppress(KgmemError):  # at worst, two workers read the session and one result is dropped
                    service.claim(self._database, claim, CLAIM_SECONDS)

        renewing = threading.Thread(target=renew, daemon=True)
        renewing.start()
        try:
            yield
        finally:
            done.set()
            renewing.join()

    @contextmanager
    def _surviving(self) -> Iterator[None]:
        try:
            yield
        except Exception:  # noqa: BLE001 - nothing may end this work; what failed stays marked as unread
            if not self._stopped.is_set():
                _log.exception("extract failed")
