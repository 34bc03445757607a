"""The one shape of an error, and the status of each cause."""

import json
import logging
from collections.abc import Mapping
from http import HTTPStatus
from itertools import islice

from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.responses import Response

from kgmem import ConflictError, InvalidInputError, ModelError, NotFoundError, UnavailableError
from kgmem.errors import RewriteRefusedError
from kgmem.interfaces.extras import MissingExtraError

CODES = {
    400: "bad_request",
    401: "unauthorized",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    409: "conflict",
    413: "too_large",
    422: "invalid_input",
    429: "rate_limited",
    500: "internal",
    502: "model_failed",
    503: "unavailable",
}
# The first that fits.
_STATUSES = (
    (RewriteRefusedError, 403),
    (NotFoundError, 404),
    (ConflictError, 409),
    (MissingExtraError, 409),
    (InvalidInputError, 422),
    (ModelError, 502),
)
_OF_THE_ROUTER = {
    "Not Found": "There is no such route. /openapi.json lists them; ids go in the query or the body.",
    "Method Not Allowed": "This route takes another method. /openapi.json lists them.",
}
_FIELDS_NAMED = 5

_log = logging.getLogger(__name__)


class Cause(BaseModel):
    code: str = Field(description=f"One for each status: {', '.join(CODES.values())}.")
    message: str = Field(description="The cause and the remedy, for a person.")


class Error(BaseModel):
    error: Cause


def json_response(value: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    # As ASCII, since an error may quote half a surrogate pair.
    return Response(json.dumps(value, separators=(",", ":")), status, headers, "application/json")


def error_response(error: Exception) -> Response:
    refusal = as_refusal(error)
    code = CODES.get(refusal.status_code) or HTTPStatus(refusal.status_code).name.lower()
    body = {"error": {"code": code, "message": refusal.detail}}
    return json_response(body, refusal.status_code, refusal.headers)


def as_refusal(error: Exception) -> HTTPException:
    """What a client is told. What only the operator should know goes to the log."""
    if isinstance(error, HTTPException):
        if error.detail in _OF_THE_ROUTER:
            return HTTPException(error.status_code, _OF_THE_ROUTER[error.detail], error.headers)
        return error
    if isinstance(error, RequestValidationError):
        return HTTPException(422, _fields_at_fault(error))
    for kind, status in _STATUSES:
        if isinstance(error, kind):
            return HTTPException(status, str(error))
    if isinstance(error, UnavailableError):
        _log.error("unavailable", extra={"fields": {"reason": str(error)}})
        return unavailable()
    _log.error("internal error", exc_info=error)
    return HTTPException(500, "The server failed. Its log says where.")


def unavailable() -> HTTPException:
    return HTTPException(503, "The store is not available. Try again shortly.", {"Retry-After": "5"})


def _fields_at_fault(error: RequestValidationError) -> str:
    faults: dict[str, list[str]] = {}
    for fault in error.errors():
        if fault["type"] == "json_invalid" or isinstance(fault.get("input"), bytes):
            return "The body must be a JSON object, sent with Content-Type: application/json."
        # A field of several types fails once for each, and the rest of `loc` is Python's name for the type.
        field = ".".join(map(str, fault["loc"][:2]))
        faults.setdefault(field, []).append(fault["msg"])
    sentences = []
    for field, reasons in islice(faults.items(), _FIELDS_NAMED):
        reason = ", or ".join(dict.fromkeys(reasons)).replace("or Input should be", "or")
        sentences.append(f"{field:.200}: {reason}.")
    return " ".join(sentences)
