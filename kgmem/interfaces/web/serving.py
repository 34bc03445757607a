"""Runs the explorer on loopback."""

import contextlib
import socket
import threading
import webbrowser

import uvicorn

from kgmem import InvalidInputError, Memory, UnavailableError
from kgmem.interfaces.web.app import create_app
from kgmem.validation import as_count

HOST = "127.0.0.1"
MAX_PORT = 65_535


def serve(
    memory: Memory,
    *,
    port: int = 0,
    open_browser: bool = True,
    allow_edit: bool = False,
    allow_forget: bool = False,
) -> None:
    """Print the explorer's link, and serve it until interrupted. Port 0 takes any free one.

    `allow_edit` and `allow_forget` are as for `create_app`.
    """
    app = create_app(memory, allow_edit=allow_edit, allow_forget=allow_forget)
    with _listen(port) as listener:
        memory.namespaces()  # a database that is starting, or cannot be reached, shows in the terminal
        link = f"http://{HOST}:{listener.getsockname()[1]}/#token={app.state.token}"
        print(f"The explorer is at {link}\nPress Ctrl+C to stop it.", flush=True)
        if open_browser:
            # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()
        config = uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=2)
        with contextlib.suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _listen(port: int) -> socket.socket:
    if as_count(port, "port") > MAX_PORT:
        raise InvalidInputError(f"port is {port}; use one from 0 to {MAX_PORT}.")
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        raise UnavailableError(
            f"The explorer cannot listen on port {port}: {error.strerror}. Choose another, or 0 for any."
        ) from error
