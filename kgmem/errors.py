"""Every error kgmem raises. Each message names the cause and the remedy."""


class KgmemError(Exception):
    """The base of every kgmem error."""


class InvalidInputError(KgmemError):
    """An argument or a file is not acceptable."""


class NotFoundError(KgmemError):
    """The namespace holds nothing with that id."""


class ConflictError(KgmemError):
    """The request contradicts what is stored, such as an id in use or another embedder."""


class UnavailableError(KgmemError):
    """Neo4j, a download or an optional package cannot be reached."""


class ModelError(KgmemError):
    """An LLM or an embedder failed, or none is set."""


class EmbedderChangedError(ConflictError):
    """Another client moved the store to a new embedder. `Backend.with_current_embedder` catches this."""

    def __init__(self) -> None:
        super().__init__("The store's embedder changed during this call; try again.")


class RewriteRefusedError(ConflictError):
    """An import that may only add would change what is stored."""

    def __init__(self) -> None:
        super().__init__("This file would replace or remove stored text, which needs the erase permission.")
