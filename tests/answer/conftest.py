import pytest

from tests.support.llm_server import configured


@pytest.fixture
def stub(monkeypatch):
    with configured(monkeypatch) as server:
        yield server
