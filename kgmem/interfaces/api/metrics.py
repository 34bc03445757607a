"""What `/metrics` gives. No label names a namespace or a key, since any key may read it."""

import os

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"  # where several workers keep their counts

_registry = CollectorRegistry()
_requests = Counter("kgmem_requests", "Requests answered.", ["route", "status"], registry=_registry)
_seconds = Histogram("kgmem_request_seconds", "Time to answer a request.", ["route"], registry=_registry)


def count(route: str, status: int, seconds: float) -> None:
    _requests.labels(route, status).inc()
    _seconds.labels(route).observe(seconds)


def exposition() -> bytes:
    registry = _registry
    if FOLDER_VARIABLE in os.environ:
        registry = CollectorRegistry()
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    return generate_latest(registry)
