"""Calls to the API, and a real server to send them to."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import httpx
import psutil

from kgmem.interfaces.api.errors import CODES


@dataclass(frozen=True)
class Caller:
    http: Any
    key: str
    namespace: str

    @property
    def headers(self):
        return {"Authorization": f"Bearer {self.key}"}

    def at(self, namespace):
        return replace(self, namespace=namespace)

    def send(self, method, route, headers=None, **request):
        path = f"/v1/namespaces/{self.namespace}/{route}"
        return self.http.request(method, path, headers=self.headers | (headers or {}), **request)

    def get(self, route, status=200, **query):
        return checked(self.send("GET", route, params=query), status)

    def post(self, route, status=200, headers=None, **body):
        return checked(self.send("POST", route, headers, json=body), status)

    def upload(self, content, status=200, name="file", **fields):
        return checked(self.send("POST", "ingest", files={"file": (name, content)}, data=fields), status)

    def add(self, messages, session_id="chat", **more):
        return self.post("messages", messages=messages, session_id=session_id, **more)

    def texts(self, session_id="chat"):
        return [message["text"] for message in self.get("messages", session_id=session_id)["messages"]]

    def rpc(self, method, query=None, **params):
        headers = self.headers | {"Accept": "application/json, text/event-stream"}
        body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        query = {"namespace": self.namespace} if query is None else query
        return self.http.post("/mcp", params=query, headers=headers, json=body)

    def tool(self, name, /, **arguments):
        return checked(self.rpc("tools/call", name=name, arguments=arguments), 200)["result"]


def checked(response, status):
    """The reply, or the message of an error, which must have the one shape."""
    assert response.status_code == status, response.text
    if status == 200:
        return response.json()
    message = response.json()["error"]["message"]
    assert response.json() == {"error": {"code": CODES[status], "message": message}}
    return message


def environment_for(server):
    username, password = server["auth"]
    return os.environ | {"NEO4J_URI": server["uri"], "NEO4J_USERNAME": username, "NEO4J_PASSWORD": password}


@dataclass(frozen=True)
class Running:
    process: psutil.Process
    url: str
    http: httpx.Client
    log: Any

    def events(self):
        return [json.loads(line) for line in self.log.read_text().splitlines() if line.startswith("{")]


@contextmanager
def serving(env, log, *options, command=(sys.executable, "-m", "kgmem")):
    """`kgmem api serve` on a free port."""
    arguments = [*command, "api", "serve", "--port", "0", *options]
    with (
        log.open("a") as errors,
        subprocess.Popen(
            arguments, env=env, cwd=log.parent, stdout=subprocess.PIPE, stderr=errors, text=True
        ) as process,
    ):
        try:
            url = process.stdout.readline().rpartition(" ")[2].strip()
            assert url, log.read_text()
            with httpx.Client(base_url=url, timeout=120, trust_env=False) as http:
                assert http.get("/health").status_code == 200
                yield Running(psutil.Process(process.pid), url, http, log)
        finally:
            process.terminate()
