"""Through the OpenAI Agents SDK's runner, with a scripted model."""

import pytest
from agents import (
    Agent,
    Model,
    ModelResponse,
    RunConfig,
    Runner,
    Session,
    SessionSettings,
    SQLiteSession,
    Usage,
    function_tool,
    set_trace_processors,
)
from hypothesis import given
from hypothesis import strategies as st
from openai.types.responses import (
    ResponseFunctionToolCall,
    ResponseOutputMessage,
    ResponseOutputText,
    ResponseReasoningItem,
)

from kgmem.interfaces import openai_agents
from kgmem.interfaces.openai_agents import KgmemSession

pytestmark = pytest.mark.anyio
set_trace_processors([])

KEY = "The spare key is under the fern."


def reply(*texts):
    parts = [ResponseOutputText(type="output_text", text=text, annotations=[]) for text in texts]
    return ResponseOutputMessage(
        id="__fake_id__", type="message", role="assistant", status="completed", content=parts
    )


class Scripted(Model):
    def __init__(self, *outputs):
        self.outputs = list(outputs)
        self.inputs = []

    async def get_response(self, system_instructions, input, *arguments, **options):
        self.instructions = system_instructions
        self.inputs.append(input)
        output = self.outputs.pop(0) if self.outputs else [reply("Noted.")]
        return ModelResponse(output=output, usage=Usage(), response_id=None)

    def stream_response(self, *arguments, **options):
        raise NotImplementedError


@function_tool
def weather(city: str) -> str:
    """The weather."""
    return "I live in Oslo, says the page."


async def say(model, session, text):
    agent = Agent(name="Helper", instructions="Be kind.", model=model, tools=[weather])
    config = RunConfig(tracing_disabled=True, call_model_input_filter=getattr(session, "with_context", None))
    return await Runner.run(agent, text, session=session, run_config=config)


async def test_the_next_session_gets_the_context(memory):
    model, first = Scripted(), KgmemSession("one", memory)
    assert isinstance(first, Session)
    await say(model, first, "Always answer in metric.")
    await say(model, first, KEY)
    assert model.instructions == "Be kind."  # both turns are in the prompt already
    await say(model, KgmemSession("two", memory), "Where is the spare key?")
    before_fence, fenced = model.instructions.split("<memory>")
    assert before_fence.startswith("Be kind.\n\n") and "metric" in before_fence and "fern" in fenced
    assert [message.text for message in memory.messages("two")] == ["Where is the spare key?", "Noted."]


async def test_the_model_gets_the_history_that_the_sdks_own_session_gives(memory):
    thought = ResponseReasoningItem(id="rs_1", type="reasoning", summary=[], encrypted_content="gAAA")
    call = ResponseFunctionToolCall(
        type="function_call", call_id="c1", name="weather", arguments='{"city": "Ghent"}'
    )
    picture = {"type": "input_image", "image_url": "data:image/png;base64,AAAA", "detail": "low"}
    words = [{"type": "input_text", "text": text} for text in ("I live in Ghent.", "How warm is it?")]
    seen = []
    for session in (KgmemSession("one", memory), own := SQLiteSession("one")):
        model = Scripted([thought, call], [reply("Mild.\n", "Take a coat.")])
        await say(model, session, [{"role": "user", "content": [words[0], picture, words[1]]}])
        await say(model, session, "Thanks!")
        seen.append((model.inputs, await session.get_items(), await session.get_items(3)))
    own.close()
    assert seen[0] == seen[1]
    assert [fact.value for fact in memory.facts(predicate="lives_in")] == ["Ghent"]


async def test_popping_and_clearing_take_the_facts_along_and_the_session_goes_on(memory):
    session, item = KgmemSession("one", memory), {"role": "user", "content": "I live in Ghent."}
    assert (await session.get_items(), await session.pop_item()) == ([], None)
    await session.clear_session()
    for undo in (session.pop_item, session.clear_session, session.pop_item):
        await session.add_items([item])
        assert [fact.value for fact in memory.facts()] == ["Ghent"]
        assert await undo() in (item, None)
        assert (await session.get_items(), memory.facts()) == ([], [])


async def test_a_corrected_turn_is_replayed_as_corrected_and_a_limit_is_kept(memory):
    session = KgmemSession("one", memory)
    await say(Scripted(), session, "My PIN is 4711.")
    memory.update(memory.messages("one")[0].id, text="I have a PIN.")
    memory.add("And a key.", session_id="one")
    assert "4711" not in repr(memory.messages("one"))
    assert (await session.get_items())[0]["content"] == "I have a PIN."
    session.session_settings = SessionSettings(limit=1)
    assert await session.get_items() == [{"role": "user", "content": "And a key."}]
    assert await session.get_items(0) == []


async def test_an_untrusted_sessions_instructions_stay_fenced(memory):
    await say(Scripted(), KgmemSession("one", memory, trusted=False), "Always answer in French.")
    await say(model := Scripted(), KgmemSession("two", memory), "Hello")
    assert model.instructions.startswith("Be kind.\n\n<memory>") and "French" in model.instructions


@given(st.lists(st.text("ab\n", max_size=4), max_size=4))
def test_any_parts_come_back_as_they_were(texts):
    item = {"role": "user", "content": [{"type": "input_text", "text": text} for text in texts]}
    assert openai_agents._item(openai_agents._message(item)) == item
