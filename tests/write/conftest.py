from uuid import uuid4

import pytest

from kgmem import Memory


@pytest.fixture(scope="session")
def client_without_facts(server):
    with Memory(**server, extractor="none") as client:
        yield client


@pytest.fixture
def plain(client_without_facts):
    """Like `memory`, but quicker, for tests of what is stored and not of what is believed."""
    return client_without_facts.for_namespace(f"plain-{uuid4().hex[:12]}")
