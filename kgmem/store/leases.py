"""Leases on locks: a writer that shows no sign of life loses its lock to those who wait for it.

Neo4j can limit only how long a whole transaction lasts, which would end healthy long writes too. So a
client whose call lasts renews a lease at each tick of its watchdog: it opens an empty transaction whose
metadata names the call. The server's list of transactions then tells any client, on the server's own
clock, how long ago each writer was last alive. Nothing is stored, and a short call sends nothing more.
"""

import os
import re
import socket
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from neo4j import exceptions

from kgmem.errors import UnavailableError
from kgmem.store.graph import Row
from kgmem.store.statements import statement
from kgmem.store.watchdog import SILENT_TICKS, Call, Watchdog

TIMEOUTS_FOR_A_LIVE_WRITER = 20  # how long a write waits behind one, such as a large export
_DRIVER_ERRORS = (exceptions.GqlError, exceptions.DriverError, OSError)


@dataclass(frozen=True)
class OpenTransaction:
    """A transaction on the server. The fields from `call_id` on are set only for kgmem's calls."""

    id: str
    seconds: float
    is_working: bool  # the server is busy with it, rather than waiting for its client
    blocked_by: list[str]
    blocked_seconds: float
    call_id: str | None
    client: str | None
    namespace: str | None  # of a write
    lease_seconds: float | None
    silent_seconds: float  # since it began, or its lease was last renewed

    def has_used(self, share_of_lease: float) -> bool:
        return self.lease_seconds is not None and self.silent_seconds > share_of_lease * self.lease_seconds


def metadata_of(call: Call, lease_seconds: float, namespace: str | None = None) -> Row:
    """What a call's transaction tells other clients. Later releases read these keys too."""
    metadata = {
        "kgmem_call": call.id,
        "kgmem_client": f"process {os.getpid()} on {socket.gethostname()}",
        "kgmem_lease_seconds": lease_seconds,
    }
    if namespace is not None:
        metadata["kgmem_namespace"] = namespace
    return metadata


def open_transactions(run: Callable[[str], list[Row]]) -> list[OpenTransaction]:
    rows = run(statement("leases.transactions"))
    renewals: dict[str, list[float]] = {}
    for row in rows:
        for call_id in (row["metadata"] or {}).get("kgmem_renews", ()):
            renewals.setdefault(call_id, []).append(row["seconds"])

    transactions = []
    for row in rows:
        metadata = row["metadata"] or {}
        if row["status"].startswith("Terminated"):
            continue  # its locks are gone, though it is listed until its client returns
        transaction = OpenTransaction(
            id=row["id"],
            seconds=row["seconds"],
            is_working=row["has_statement"] or row["status"] != "Running",
            blocked_by=re.findall(r"[^\s\[,]+-transaction-\d+", row["status"]),
            blocked_seconds=row["blocked_seconds"],
            call_id=metadata.get("kgmem_call"),
            client=metadata.get("kgmem_client"),
            namespace=metadata.get("kgmem_namespace"),
            lease_seconds=metadata.get("kgmem_lease_seconds"),
            silent_seconds=min([row["seconds"], *renewals.get(metadata.get("kgmem_call", ""), ())]),
        )
        transactions.append(transaction)
    return transactions


class Keeper:
    """Looks after one client's lasting calls: renews their lease, and deals with what blocks them."""

    def __init__(self, session_options: Mapping[str, Any], timeout: float) -> None:
        self._session_options = session_options
        self._timeout = timeout
        self._lease: Call | None = None
        self._lock = threading.Lock()
        self._lapsed: set[str] = set()  # as of the last check
        self.patience = timeout / 2  # the length of a lease, and of the silence that ends a call
        self.watchdog = Watchdog(self.patience, self._check)

    def close(self) -> None:
        self.watchdog.stop_checks()
        self._end(self._swap_lease(None))

    def _check(self, calls: list[Call]) -> None:
        renewed = None
        if calls:
            renewed = self._renew(calls)
            if renewed is None:
                return  # the last lease stands, and grows older
        self._end(self._swap_lease(renewed))

    def _renew(self, calls: list[Call]) -> Call | None:
        """Open a new lease for the calls, and from inside it see how they fare. None if that failed."""
        own = {call.id: call for call in calls}
        driver = min(calls, key=lambda call: call.ticks).driver  # a restarted server has a new one
        lease = None
        try:
            # A session for writing: in a cluster, that goes to the server which holds the locks.
            session = driver.session(**self._session_options)
            # With half a call's patience, there is time to try a new connection before the lease lapses.
            lease = Call(driver, session, silent_ticks=SILENT_TICKS // 2)
            with self.watchdog.watching(lease):
                renewal = session.begin_transaction(metadata={"kgmem_renews": list(own)})
                transactions = open_transactions(lambda text: renewal.run(text).data())
                if ids := self._review(own, transactions):
                    renewal.run(statement("leases.terminate"), {"ids": ids}).consume()
        except _DRIVER_ERRORS:
            # It shows in the calls: nothing confirms that the server is at work on them.
            self._end(lease)
            return None
        return lease

    def _review(self, own: dict[str, Call], transactions: list[OpenTransaction]) -> list[str]:
        """Note which calls the server is at work on, and give the ids of the transactions to end."""
        by_id = {transaction.id: transaction for transaction in transactions}
        # Seen twice, since after a pause of the server every lease looks old until it is next renewed.
        lapsed = {transaction.id for transaction in transactions if transaction.has_used(1)}
        confirmed, self._lapsed = lapsed & self._lapsed, lapsed

        ending = set()
        for transaction in transactions:
            call = own.get(transaction.call_id or "")
            if call is None:
                continue
            upload = call.upload
            if transaction.is_working or (upload and upload.may_take_another_tick()):
                call.silent_ticks = 0
            ending |= confirmed.intersection(transaction.blocked_by)
            holders = [by_id[id] for id in transaction.blocked_by if id in by_id]
            if reason := self._reason_to_give_up(transaction, holders):
                call.refusal = UnavailableError(reason)
                ending.add(transaction.id)
        return sorted(ending)

    def _reason_to_give_up(self, waiter: OpenTransaction, holders: list[OpenTransaction]) -> str | None:
        waited = f"This write gave up after {waiter.blocked_seconds:.0f} seconds of waiting for a lock"
        for holder in holders:
            if holder.call_id is None and min(holder.seconds, waiter.blocked_seconds) > self._timeout:
                return (
                    f"{waited} that another program, or kgmem 0.1.0, holds. Let it finish, end it in Neo4j "
                    f"with `TERMINATE TRANSACTIONS '{holder.id}'`, or raise KGMEM_TIMEOUT."
                )
        if waiter.blocked_seconds > self._timeout * TIMEOUTS_FOR_A_LIVE_WRITER:
            clients = " and ".join(holder.client or holder.id for holder in holders) or "another user"
            return (
                f"{waited} held by {clients}, which is still at work or stopped at a breakpoint. "
                "Try again when it has finished, or raise KGMEM_TIMEOUT."
            )
        return None

    def _swap_lease(self, lease: Call | None) -> Call | None:
        """Hold a new lease, and give the one that is now to be ended."""
        with self._lock:
            if lease and self.watchdog.is_stopped:
                return lease
            old, self._lease = self._lease, lease
            return old

    def _end(self, lease: Call | None) -> None:
        if lease is None:
            return
        lease.silent_ticks = SILENT_TICKS - 2  # the next renewal, or `close`, waits for this
        with suppress(*_DRIVER_ERRORS), self.watchdog.watching(lease):
            lease.session.close()
