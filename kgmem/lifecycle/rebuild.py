"""`kgmem server rebuild`: a new local store with all that the old one holds, and none of what it deleted."""

from contextlib import closing

from kgmem.protocols import Progress
from kgmem.server import Address, LocalServer
from kgmem.store import copying
from kgmem.store.connection import Database, Endpoint


def rebuild(server: LocalServer, progress: Progress) -> copying.Copied:
    with server.replacing_store() as (old, new), closing(_open(old)) as source, closing(_open(new)) as target:
        return copying.copy(source, target, progress)


def _open(address: Address) -> Database:
    endpoint = Endpoint(address.uri, (address.username, address.password))
    return Database(lambda: endpoint, None)
