"""The extractor that `Memory(extractor=...)` names."""

from collections.abc import Callable

from kgmem.beliefs.llm import LLMExtractor
from kgmem.beliefs.rules import RuleExtractor
from kgmem.errors import InvalidInputError
from kgmem.language.entities import Pipeline
from kgmem.language.llm import Chat, require
from kgmem.protocols import Extractor


def load_extractor(choice: str | Extractor, chat: Chat | None) -> Callable[[Pipeline], Extractor | None]:
    """Check the choice now, before any server is started; the pipeline comes later."""
    if choice == "rules":
        return RuleExtractor
    if choice == "none":
        return lambda pipeline: None
    extractor = LLMExtractor(require(chat)) if choice == "llm" else choice
    if not isinstance(extractor, Extractor):
        raise InvalidInputError(
            f'extractor must be "rules", "llm", "none" or an object with extract(excerpt), not {choice!r}.'
        )
    return lambda pipeline: extractor
