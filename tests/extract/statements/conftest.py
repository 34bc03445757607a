import pytest

from kgmem.beliefs.predicates import STATEMENT
from kgmem.extract.local import LocalExtractor
from kgmem.models.spacy_pipeline import Pipeline
from kgmem.protocols import Excerpt
from kgmem.records import Message


@pytest.fixture(scope="session")
def claims():
    """The claims from a conversation. A turn is a user's text, or a message's fields."""
    extractor = LocalExtractor(Pipeline())

    def read(*turns, user_name="user"):
        messages = []
        for number, turn in enumerate(turns):
            fields = {"text": turn} if isinstance(turn, str) else turn
            messages.append(Message(id=f"m{number}", **fields))
        return extractor.extract(Excerpt(session_id="s", messages=messages, user_name=user_name)).claims

    return read


@pytest.fixture(scope="session")
def kept(claims):
    """The values of a conversation's statements."""
    return lambda *turns: [claim.value for claim in claims(*turns) if claim.predicate == STATEMENT]
