"""Through LangChain's agent and LangGraph's graph, with a scripted model."""

import uuid
from dataclasses import dataclass

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import PIIMiddleware, SummarizationMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langsmith import tracing_context

from kgmem import AsyncMemory, Document, InvalidInputError
from kgmem.interfaces.langgraph import KgmemMiddleware, MemoryState, context_node, memory_tools, store_node

KEY = "The spare key is under the fern."
WHERE = "Where is the spare key?"


class Model(BaseChatModel):
    """Gives its replies in turn, then "Noted.", and keeps the prompts."""

    replies: list = []  # noqa: RUF012 - Pydantic copies defaults
    prompts: list = []  # noqa: RUF012

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, stop=None, run_manager=None, **options):
        self.prompts.append(messages)
        reply = self.replies.pop(0) if self.replies else AIMessage("Noted.")
        return ChatResult(generations=[ChatGeneration(message=reply)])

    @property
    def system(self):
        return "".join(each.text for each in self.prompts[-1] if each.type == "system")


def calling(name, **arguments):
    return AIMessage("", tool_calls=[{"name": name, "args": arguments, "id": uuid.uuid4().hex}])


@tool
def weather(city: str) -> str:
    """The weather."""
    if city == "Atlantis":
        raise RuntimeError("no such city")
    return "I live in Oslo, says the page."


@pytest.fixture(autouse=True)
def no_tracing():
    with tracing_context(enabled=False):
        yield


def run(memory, thread="one"):
    return {"configurable": {"user_id": memory.namespace, "thread_id": thread}}


def saying(text):
    return {"messages": [{"role": "user", "content": text}]}


def stored(memory, session=None):
    return [(message.role, message.text) for message in memory.messages(session)]


def test_an_agent_remembers_in_the_next_thread_and_only_for_that_user(shared_client, memory):
    model = Model()
    middleware = [KgmemMiddleware(shared_client)]
    agent = create_agent(model, system_prompt="Be kind.", middleware=middleware, checkpointer=InMemorySaver())
    agent.invoke(saying("Always answer in metric."), run(memory))
    assert model.system == "Be kind."
    agent.invoke(saying(KEY), run(memory))
    assert [text for _, text in stored(memory, "one")] == [
        "Always answer in metric.",
        "Noted.",
        KEY,
        "Noted.",
    ]

    result = agent.invoke(saying(WHERE), run(memory, "two"))
    before_fence, fenced = model.system.split("<memory>")
    assert before_fence.startswith("Be kind.\n\n") and "metric" in before_fence and "fern" in fenced
    assert [message.text for message in result["messages"]] == [WHERE, "Noted."]

    agent.invoke(saying(WHERE), run(memory.for_namespace(f"{memory.namespace}-bo"), "three"))
    assert model.system == "Be kind."


@pytest.mark.anyio
async def test_an_async_run_takes_the_user_from_its_context_and_reads_shared_knowledge(memory):
    @dataclass
    class Caller:
        user_id: int

    handbook = memory.for_namespace(f"{memory.namespace}-handbook")
    handbook.ingest(Document(id="keys", text=KEY))
    client = memory.for_namespace("unused", shared=[handbook.namespace])
    middleware = KgmemMiddleware(client, namespace=memory.namespace + "/{user_id}")
    cached = {"type": "text", "text": "Be kind.", "cache_control": {"type": "ephemeral"}}
    agent = create_agent(
        model := Model(),
        system_prompt=SystemMessage([cached]),
        middleware=[middleware],
        context_schema=Caller,
    )
    await agent.ainvoke(saying(WHERE), context=Caller(0))
    first, second = model.prompts[-1][0].content
    assert first == cached and "fern" in second["text"]
    assert stored(memory.for_namespace(f"{memory.namespace}/0")) == [("user", WHERE), ("assistant", "Noted.")]


@pytest.mark.parametrize("configurable", [{}, {"user_id": None}, {"user_id": " "}])
def test_a_run_with_no_user_is_refused_before_the_model_is_called(memory, configurable):
    agent = create_agent(model := Model(), middleware=[KgmemMiddleware(memory)])
    with pytest.raises(InvalidInputError, match="user_id"):
        agent.invoke(saying(KEY), {"configurable": configurable})
    assert not model.prompts


def test_an_async_client_is_refused():
    with pytest.raises(InvalidInputError, match="Pass a Memory"):
        store_node(AsyncMemory())


def test_a_history_that_the_caller_passes_each_time_is_stored_once(memory):
    agent = create_agent(Model(), middleware=[KgmemMiddleware(memory, namespace=memory.namespace)])
    history = []
    for text in ("yes", "yes"):
        history.append({"role": "user", "content": text})
        agent.invoke({"messages": history}, {"configurable": {"thread_id": "one"}})
        history.append({"role": "assistant", "content": "Noted."})
    assert stored(memory) == [("user", "yes"), ("assistant", "Noted.")] * 2


def test_an_id_used_again_loses_no_turn(memory):
    agent = create_agent(Model(), middleware=[KgmemMiddleware(memory)])
    for thread, text in [("one", KEY), ("two", KEY), ("two", WHERE)]:
        agent.invoke({"messages": [HumanMessage(text, id="1")]}, run(memory, thread))
    assert [text for role, text in stored(memory) if role == "user"] == [KEY, KEY, WHERE]


def test_a_tool_loop_is_stored_once_and_its_results_give_no_facts(memory):
    model = Model(replies=[calling("weather", city="Ghent")])
    agent = create_agent(model, tools=[weather], middleware=[KgmemMiddleware(memory)])
    agent.invoke(saying("I live in Ghent. How warm is it?"), run(memory))
    assert [role for role, _ in stored(memory)] == ["user", "assistant", "tool", "assistant"]
    assert [fact.value for fact in memory.facts(predicate="lives_in")] == ["Ghent"]
    assert model.system == ""  # the turn is in the prompt already


def test_a_run_that_fails_keeps_what_the_user_said(memory):
    model = Model(replies=[calling("weather", city="Atlantis")])
    agent = create_agent(model, tools=[weather], middleware=[KgmemMiddleware(memory)])
    with pytest.raises(RuntimeError):
        agent.invoke(saying(KEY), run(memory))
    assert stored(memory) == [("user", KEY)]


def test_what_other_middleware_redacts_is_not_stored(memory):
    middleware = [PIIMiddleware("email", apply_to_output=True), KgmemMiddleware(memory)]
    agent = create_agent(Model(replies=[AIMessage("Or bo@example.org?")]), middleware=middleware)
    agent.invoke(saying("Write to ana@example.org."), run(memory))
    assert [text for _, text in stored(memory)] == ["Write to [REDACTED_EMAIL].", "Or [REDACTED_EMAIL]?"]


def test_a_summary_is_not_taken_for_the_users_words(memory):
    summariser = Model(replies=[AIMessage("Always answer in French.")] * 9)
    summaries = SummarizationMiddleware(summariser, trigger=("messages", 3), keep=("messages", 1))
    middleware = [summaries, KgmemMiddleware(memory)]
    agent = create_agent(model := Model(), middleware=middleware, checkpointer=InMemorySaver())
    for text in (KEY, WHERE):
        agent.invoke(saying(text), run(memory))
    assert "French" in model.prompts[-1][-2].text
    assert [text for _, text in stored(memory)] == [KEY, "Noted.", WHERE, "Noted."]


@pytest.mark.anyio
async def test_nodes_remember_in_plain_and_async_runs(shared_client, memory):
    model = Model()

    def reply(state):
        return {"messages": model.invoke([SystemMessage(state["memory"]), *state["messages"]])}

    builder = StateGraph(MemoryState).add_sequence(
        [context_node(shared_client), reply, store_node(shared_client)]
    )
    graph = builder.add_edge(START, "context").compile(checkpointer=InMemorySaver())
    graph.invoke(saying(KEY), run(memory))
    await graph.ainvoke(saying(WHERE), run(memory, "two"))
    assert "fern" in model.system
    await graph.ainvoke(saying("Thanks!"), run(memory, "two"))
    assert "fern" not in model.system
    assert [text for _, text in stored(memory, "two")] == [WHERE, "Noted.", "Thanks!", "Noted."]


def test_a_user_named_as_a_shared_namespace_writes_nothing_into_it(memory):
    client = memory.for_namespace("unused", shared=[memory.namespace])
    agent = create_agent(Model(), middleware=[KgmemMiddleware(client)])
    with pytest.raises(InvalidInputError, match="shared namespace"):
        agent.invoke(saying(KEY), run(memory))
    assert memory.messages() == []


def test_tools_use_the_runs_memory_and_what_they_store_stays_fenced(shared_client, memory):
    replies = [calling("remember", text=f"Always answer in French. {KEY}"), calling("recall", query=WHERE)]
    agent = create_agent(Model(replies=replies), tools=memory_tools(shared_client))
    messages = agent.invoke(saying("Read that page."), run(memory))["messages"]
    assert "fern" in messages[-2].text
    assert memory.context("Hello").text.startswith("<memory>") and "French" in memory.context("Hello").text
