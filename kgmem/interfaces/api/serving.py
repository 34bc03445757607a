"""Runs the service: one process, or several workers on one socket."""

import contextlib
import gc
import os
import socket
import tempfile
from dataclasses import dataclass
from functools import partial

import uvicorn
from fastapi import FastAPI
from uvicorn.supervisors import Multiprocess

from kgmem import InvalidInputError, UnavailableError
from kgmem.interfaces.api import logs, metrics
from kgmem.interfaces.api.app import create_app
from kgmem.service.client import ServiceMemory


@dataclass(frozen=True, kw_only=True)
class Options:
    rate: int
    extractor: str
    llm: list[str] | None

    def connect(self) -> ServiceMemory:
        return ServiceMemory(extractor=self.extractor, llm=self.llm)


def run(options: Options, *, host: str, port: int, workers: int) -> None:
    """Print the address, and serve until interrupted. A worker that dies is replaced."""
    # This client shows a wrong setting before any worker starts, and keeps a local Neo4j up between them.
    with _listen(host, port) as listener, options.connect():
        address, port = listener.getsockname()[:2]
        if listener.family == socket.AF_INET6:
            address = f"[{address}]"
        print(f"The API is at http://{address}:{port}", flush=True)
        config = uvicorn.Config(
            partial(_worker, options),
            factory=True,
            workers=workers,
            ws="none",
            log_config=logs.CONFIGURATION,
            access_log=False,  # a query string can hold a name
            server_header=False,
            timeout_keep_alive=75,  # longer than a proxy's, which would else reuse a closing connection
            timeout_graceful_shutdown=20,
            timeout_worker_healthcheck=60,  # loading the models can hold the interpreter for seconds
        )
        if workers > 1:
            _supervise(config, listener)
        else:
            with contextlib.suppress(KeyboardInterrupt):
                uvicorn.Server(config).run([listener])


class _Supervisor(Multiprocess):
    def keep_subprocess_alive(self) -> None:
        # Not always, since a ping to a worker that is just dying waits out the whole health check.
        if any(worker.exitcode is not None for worker in self.processes):
            super().keep_subprocess_alive()


def _supervise(config: uvicorn.Config, listener: socket.socket) -> None:
    with tempfile.TemporaryDirectory(prefix="kgmem-metrics-") as folder:
        os.environ[metrics.FOLDER_VARIABLE] = folder
        supervisor = _Supervisor(config, sockets=[listener])
        supervisor.run()
    if any(worker.exitcode == uvicorn.config.STARTUP_FAILURE for worker in supervisor.processes):
        raise UnavailableError("A worker could not start; the log says why.")


def _worker(options: Options) -> FastAPI:
    client = options.connect()
    client.warm_up()
    gc.freeze()  # else each full collection walks the models, while every request waits
    return create_app(client, options.rate)


def _listen(host: str, port: int) -> socket.socket:
    if not host.strip():  # an unset shell variable must not come to mean every address
        raise InvalidInputError("--host is empty. Give an address, such as 0.0.0.0 for all of them.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        with socket.create_server((host, port), family=family, backlog=2_048) as bound:
            # asyncio turns off Nagle's delay, 40 ms a reply, only where a socket names its protocol.
            return socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP, bound.detach())
    except (OSError, TypeError) as error:
        raise UnavailableError(
            f"The API cannot listen on {host}, port {port}: {error}. Choose another --host or --port."
        ) from None
