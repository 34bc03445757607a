import importlib
import sys
import uuid

import pytest
from langchain_tests.integration_tests import RetrieversIntegrationTests
from langsmith import tracing_context

from kgmem import KgmemError
from kgmem.interfaces.langchain import KgmemRetriever

pytestmark = pytest.mark.anyio


@pytest.fixture(autouse=True)
def no_tracing():
    with tracing_context(enabled=False):
        yield


@pytest.fixture(scope="module")
def teas(shared_client):
    memory = shared_client.for_namespace(f"test-{uuid.uuid4().hex}")
    for kind in ("green", "black", "mint", "white"):
        turn = {"id": kind, "role": "user", "content": f"The {kind} tea is on the shelf."}
        memory.add(turn, session_id=kind, at="2024-05-08", metadata={"kind": kind})
    return memory


class TestStandard(RetrieversIntegrationTests):
    retriever_constructor = KgmemRetriever
    retriever_query_example = "Where is the tea?"

    @pytest.fixture(autouse=True)
    def with_memory(self, teas):
        self.memory = teas

    @property
    def retriever_constructor_params(self):
        return {"memory": self.memory}


async def test_options_reach_recall_and_hits_become_documents(teas):
    retriever = KgmemRetriever(memory=teas, search_kwargs={"session_id": "mint"})
    [document] = retriever.invoke("tea")
    assert (document.id, document.page_content) == ("mint", "The mint tea is on the shelf.")
    assert (document.metadata["kind"], document.metadata["metadata"]) == ("message", {"kind": "mint"})
    assert [found.id for found in await retriever.ainvoke("tea", session_id="black")] == ["black"]


def test_a_misspelt_filter_is_an_error(teas):
    with pytest.raises(ValueError, match="session"):
        KgmemRetriever(memory=teas, session="mint")
    with pytest.raises(TypeError, match="session"):
        KgmemRetriever(memory=teas).invoke("tea", session="mint")


def test_without_the_extra_it_says_how_to_install_it(monkeypatch):
    monkeypatch.delitem(sys.modules, "kgmem.interfaces.langchain")
    monkeypatch.setitem(sys.modules, "langchain_core.retrievers", None)
    with pytest.raises(KgmemError, match=r'pip install "\.\[langchain\]"'):
        importlib.import_module("kgmem.interfaces.langchain")
