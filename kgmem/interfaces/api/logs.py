"""The log: a JSON object a line, on standard error, with no stored text in it."""

import json
import logging
import traceback
from datetime import UTC, datetime

from kgmem.service.keys import ApiKey

_audit = logging.getLogger("kgmem.audit")


def changed(key: ApiKey, namespace: str, action: str, **details: object) -> None:
    """Say who changed what. The details are ids and counts."""
    fields = {"key": key.id, "key_name": key.name, "namespace": namespace, **details}
    _audit.info(action, extra={"fields": fields})


class JsonLines(logging.Formatter):
    """Leaves out exceptions' messages and libraries' own, since either may quote a request."""

    def format(self, record: logging.LogRecord) -> str:
        event = f"{record.name}, line {record.lineno}"
        if record.name.partition(".")[0] in ("kgmem", "uvicorn"):
            event = record.getMessage()
        line: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "event": event,
            **getattr(record, "fields", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            frames = traceback.extract_tb(error.__traceback__)
            line["error"] = type(error).__name__
            line["frames"] = [f"{frame.filename}:{frame.lineno}" for frame in frames]
        return json.dumps(line)


CONFIGURATION = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": JsonLines}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"kgmem": {"level": "INFO"}, "uvicorn": {"level": "INFO"}, "neo4j": {"level": "CRITICAL"}},
}
