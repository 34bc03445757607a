"""A loopback proxy in front of a test's server, which fails as networks and servers do."""

import socket
import threading
import time
from contextlib import suppress
from urllib.parse import urlsplit


class Proxy:
    """Use it in a `with`. `reply` may answer a client's bytes in the server's place."""

    def __init__(self, server, reply=lambda data: None):
        address = urlsplit(server["uri"])
        self._target = address.hostname, address.port
        self._reply = reply
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets = []
        self._dropped = set()
        self.away = False  # new connections are closed at once
        self.frozen = False  # new connections are accepted, and nothing passes
        self.pause = 0  # the seconds that each piece of a request is held up
        self.requests = 0
        self.server = {**server, "uri": f"bolt://127.0.0.1:{self._listener.getsockname()[1]}"}

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        _close(self._listener)
        self.disconnect()

    def drop(self):
        """Nothing passes on the open connections any more, and neither end is told."""
        self._dropped.update(self._sockets)

    def disconnect(self):
        while self._sockets:
            _close(self._sockets.pop())

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                if self.away:
                    _close(client)
                    continue
                self._sockets.append(client)
                if not self.frozen:
                    server = socket.create_connection(self._target)
                    self._sockets.append(server)
                    threading.Thread(target=self._pass, args=(client, server, True), daemon=True).start()
                    threading.Thread(target=self._pass, args=(server, client, False), daemon=True).start()

    def _pass(self, source, target, from_client):
        with suppress(OSError):
            target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(65536):
                if from_client:
                    self.requests += 1
                    time.sleep(self.pause)
                if from_client and (reply := self._reply(data)):
                    source.sendall(reply)
                elif source not in self._dropped:
                    target.sendall(data)
        if source not in self._dropped:
            _close(target)


def _close(open_socket):
    with suppress(OSError):
        open_socket.shutdown(socket.SHUT_RDWR)
    open_socket.close()
