"""What the driver's errors mean: whether to try again, and what to tell the user."""

import ssl
from collections.abc import Iterator

from neo4j import exceptions

from kgmem.errors import UnavailableError

_DISCONNECTED = (
    exceptions.ServiceUnavailable,
    exceptions.SessionExpired,
    exceptions.ConnectionAcquisitionTimeoutError,
)
# Clients that create the schema together, or that waited on a node which was then deleted.
_RACES = ("AlreadyExists", "EntityNotFound")
_TERMINATED = ("Transaction.Terminated", "Transaction.LockClientStopped")


class SilenceError(exceptions.ServiceUnavailable):
    """The watchdog cut the connection."""


def is_disconnected(error: Exception) -> bool:
    return isinstance(error, _DISCONNECTED)


def is_silence(error: Exception) -> bool:
    """Whether the server gave no answer in time, as against refusing the connection."""
    kinds = (SilenceError, TimeoutError, exceptions.ConnectionAcquisitionTimeoutError)
    return any(isinstance(cause, kinds) for cause in _causes(error))


def is_lost_race(error: Exception) -> bool:
    return _code(error).endswith(_RACES)


def has_panicked(error: Exception) -> bool:
    """Whether Neo4j failed to write, as on a full disk. It then serves nothing until it is restarted."""
    if _code(error).endswith("TransactionLogError"):
        return True
    return isinstance(error, exceptions.DatabaseError) and "needs to be restarted" in (error.message or "")


def may_pass(error: Exception) -> bool:
    """Whether the same work may succeed a moment later."""
    if not isinstance(error, exceptions.Neo4jError):
        return is_disconnected(error) and _certificate_error(error) is None
    if _code(error).endswith(_RACES + _TERMINATED):
        return True
    return error.is_retryable() and "Memory" not in _code(error)


def explained(error: Exception, uri: str, database: str | None, timeout: float) -> UnavailableError:
    if is_disconnected(error):
        return UnavailableError(_why_unreachable(error, uri, timeout))
    return UnavailableError(f"Neo4j at {uri} {_why_refused(error, database)}")


def _why_unreachable(error: Exception, uri: str, timeout: float) -> str:
    if rejected := _certificate_error(error):
        return (
            f"The certificate of Neo4j at {uri} is not trusted: {rejected.verify_message.rstrip('.')}. "
            "Renew it, use the host name that it was issued for, or name its authority's file in "
            "SSL_CERT_FILE. An address that starts neo4j+ssc:// accepts a self-signed one."
        )
    if is_silence(error):
        return (
            f"Neo4j at {uri} does not answer: it is suspended or overloaded, or the network is dropping its "
            f"traffic. If it is only slow, raise KGMEM_TIMEOUT, which is {timeout:g} seconds."
        )
    causes = list(_causes(error))
    root = " ".join(str(causes[-1]).split()).rstrip(".")
    if any("establish encrypted connection" in str(cause) for cause in causes):
        return (
            f"Cannot agree on encryption with Neo4j at {uri} ({root}). Check the server's TLS settings; "
            "if it has none, take the +s or +ssc out of the address."
        )
    return (
        f"Cannot reach Neo4j at {uri} ({root}). Start it, or check NEO4J_URI; "
        "with no NEO4J_URI, kgmem runs a server of its own."
    )


def _why_refused(error: Exception, database: str | None) -> str:
    code = _code(error)
    cause = str(error)
    if isinstance(error, exceptions.Neo4jError):
        cause = error.message or code

    if isinstance(error, exceptions.AuthError) or code.endswith("AuthenticationRateLimit"):
        return "refused the user name or password. Check NEO4J_USERNAME and NEO4J_PASSWORD, or auth=."
    if code.endswith("CredentialsExpired"):
        return "wants this user's password changed. Change it in Neo4j, then in NEO4J_PASSWORD or auth=."
    if code.endswith("DatabaseNotFound"):
        return f"has no database {database!r}. Check NEO4J_DATABASE, or database=."
    if "ReadOnly" in code or code.endswith("NotALeader"):
        return f"takes no writes: {cause} Make the database writable, or reach a cluster by neo4j://."
    if code.endswith("Security.Forbidden"):
        return (
            f"says that this user lacks a privilege: {cause} Grant it, or connect as another user. kgmem "
            "reads and writes the graph, and creates and lists its own labels, indexes and constraints."
        )
    if code.endswith(_TERMINATED):
        return (
            "ended the transaction, and none of it was stored. Either this process stood still for so long "
            "that its lock lapsed (raise KGMEM_TIMEOUT), or the server's operator ended it. Try again."
        )
    if "TransactionTimedOut" in code or code.endswith("LockAcquisitionTimeout"):
        return f"stopped the work at a time limit of its own: {cause} Raise that limit on the server."
    if isinstance(error, exceptions.ClientError):
        return f"refused the work: {cause}"
    return (
        f"could not do the work: {cause} Check the server's free disk space, its memory and its log "
        "(`kgmem server logs` for the local one), then try again."
    )


def _code(error: Exception) -> str:
    if isinstance(error, exceptions.Neo4jError):
        return error.code or ""
    return ""


def _certificate_error(error: Exception) -> ssl.SSLCertVerificationError | None:
    for cause in _causes(error):
        if isinstance(cause, ssl.SSLCertVerificationError):
            return cause
    return None


def _causes(error: BaseException) -> Iterator[BaseException]:
    """The error and all that led to it. A routing driver gathers one for each server that it tried."""
    yield error
    if isinstance(error, BaseExceptionGroup):
        for member in error.exceptions:
            yield from _causes(member)
    elif error.__cause__:
        yield from _causes(error.__cause__)
