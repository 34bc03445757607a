"""The extractor that `Memory(extractor=...)` names."""

from collections.abc import Callable

from kgmem.errors import InvalidInputError
from kgmem.extract.local import LocalExtractor
from kgmem.models.llm import Chat, require
from kgmem.models.spacy_pipeline import Pipeline
from kgmem.protocols import Extractor


def load_extractor(choice: str | Extractor, chat: Chat | None) -> Callable[[Pipeline], Extractor | None]:
    """Check the choice now, before any server is started; the pipeline comes later."""
    if choice == "rules":
        return LocalExtractor
    if choice == "none":
        return lambda pipeline: None
    extractor = _llm_extractor(chat) if choice == "llm" else choice
    if not isinstance(extractor, Extractor):
        raise InvalidInputError(
            f'extractor must be "rules", "llm", "none" or an object with extract(excerpt), not {choice!r}.'
        )
    return lambda pipeline: extractor


def _llm_extractor(chat: Chat | None) -> Extractor:
    from kgmem.extract.llm import LLMExtractor

    return LLMExtractor(require(chat))
