"""Messages as SDKs and frameworks hand them over, given to `add` and saved in files."""

import json
import subprocess
import sys

import pytest

from kgmem.errors import InvalidInputError
from kgmem.write.checks import checked_messages

ASK, REPLY, PORT, TIDE = "When is high tide?", "At five past two.", {"port": "Faro"}, {"high": "14:05"}
EXPECTED = [
    ("user", ASK, []),
    ("assistant", "", [("tides", PORT)]),
    ("tool", json.dumps(TIDE), []),
    ("assistant", REPLY, []),
]

RESPONSES = [
    {"role": "user", "content": [{"type": "input_text", "text": ASK}]},
    {"type": "reasoning", "id": "rs_1", "summary": [{"type": "summary_text", "text": "Hm."}]},
    {"type": "function_call", "call_id": "t", "name": "tides", "arguments": json.dumps(PORT)},
    {"type": "function_call_output", "call_id": "t", "output": json.dumps(TIDE)},
    {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": REPLY}]},
]
SHAPES = {
    "responses": RESPONSES,
    "responses' own tools": [
        RESPONSES[0],
        {"type": "mcp_list_tools", "id": "l", "tools": []},
        {
            "type": "mcp_call",
            "id": "t",
            "name": "tides",
            "arguments": json.dumps(PORT),
            "output": json.dumps(TIDE),
        },
        RESPONSES[-1],
    ],
    "anthropic": [
        {"role": "user", "content": ASK},
        {"role": "assistant", "content": [{"type": "tool_use", "id": "t", "name": "tides", "input": PORT}]},
        {
            "role": "user",
            "content": [{"type": "tool_result", "tool_use_id": "t", "content": json.dumps(TIDE)}],
        },
        {
            "role": "assistant",
            "content": [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": REPLY}],
        },
    ],
    "gemini": [
        {"role": "user", "parts": [{"text": ASK}, {"inlineData": {"data": "AAAA"}}]},
        {"role": "model", "parts": [{"functionCall": {"name": "tides", "args": PORT}}]},
        {"role": "user", "parts": [{"function_response": {"name": "tides", "response": TIDE}, "text": None}]},
        {"role": "model", "parts": [{"text": "Hm.", "thought": True}, {"text": REPLY}]},
    ],
    "bedrock": [
        {
            "role": "user",
            "content": [{"guardContent": {"text": {"text": ASK}}}, {"cachePoint": {"type": "default"}}],
        },
        {"role": "assistant", "content": [{"toolUse": {"toolUseId": "t", "name": "tides", "input": PORT}}]},
        {"role": "user", "content": [{"toolResult": {"toolUseId": "t", "content": [{"json": TIDE}]}}]},
        {
            "role": "assistant",
            "content": [{"reasoningContent": {"reasoningText": {"text": "Hm."}}}, {"text": REPLY}],
        },
    ],
    "ai sdk for the model": [
        {"role": "user", "content": ASK},
        {
            "role": "assistant",
            "content": [{"type": "tool-call", "toolCallId": "t", "toolName": "tides", "input": PORT}],
        },
        {
            "role": "tool",
            "content": [
                {"type": "tool-result", "toolCallId": "t", "output": {"type": "json", "value": TIDE}}
            ],
        },
        {
            "role": "assistant",
            "content": [{"type": "reasoning", "text": "Hm."}, {"type": "text", "text": REPLY}],
        },
    ],
    "ai sdk for the page": [
        {"id": "a", "role": "user", "content": "", "parts": [{"type": "text", "text": ASK}]},
        {
            "id": "b",
            "role": "assistant",
            "parts": [
                {"type": "step-start"},
                {"type": "tool-tides", "toolCallId": "t", "input": PORT, "output": TIDE},
                {"type": "text", "text": REPLY},
            ],
        },
    ],
}


def summary(messages):
    def calls(message):
        return [
            (call["function"]["name"], json.loads(call["function"]["arguments"]))
            for call in message.tool_calls
        ]

    return [(message.role, message.text, calls(message)) for message in messages]


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_same_turns(load, shape):
    turns = SHAPES[shape]
    assert summary(checked_messages(turns)) == EXPECTED
    for saved in (turns, {"messages": turns}):
        [session] = load("chat.json", json.dumps(saved))
        assert summary(session.messages) == EXPECTED


def test_a_logged_request_and_its_response_are_one_conversation(load):
    [session] = load("calls.jsonl", json.dumps({"input": RESPONSES[:1], "output": RESPONSES[1:]}))
    assert summary(session.messages) == EXPECTED


@pytest.fixture
def langchain_messages():
    messages = pytest.importorskip("langchain_core.messages")
    blocks = [{"type": "tool_use", "id": "t", "name": "tides", "input": PORT}]
    return lambda repeats_calls: [
        messages.HumanMessage(ASK),
        messages.AIMessage(
            blocks if repeats_calls else "", tool_calls=[{"name": "tides", "args": PORT, "id": "t"}]
        ),
        messages.ToolMessage(json.dumps(TIDE), tool_call_id="t"),
        messages.AIMessageChunk(REPLY),
    ]


@pytest.mark.parametrize("repeats_calls", [False, True])
def test_langchains_objects_and_saved_histories(load, langchain_messages, repeats_calls):
    from langchain_core.load import dumpd
    from langchain_core.messages import messages_to_dict
    from langchain_core.prompt_values import ChatPromptValue

    turns = langchain_messages(repeats_calls)
    for given in (turns, ChatPromptValue(messages=turns), [("human", ASK), *turns[1:]]):
        assert summary(checked_messages(given)) == EXPECTED
    for saved in (messages_to_dict(turns), dumpd(turns)):
        assert summary(checked_messages(saved)) == EXPECTED
        assert summary(load("history.json", json.dumps(saved))[0].messages) == EXPECTED


def test_openais_objects(memory):
    chat = pytest.importorskip("openai.types.chat")
    from openai.types.responses import Response

    call = {"id": "t", "type": "function", "function": {"name": "tides", "arguments": json.dumps(PORT)}}
    calling = chat.ChatCompletionMessage(role="assistant", tool_calls=[call])
    spoken = {"role": "assistant", "audio": {"id": "a", "data": "", "expires_at": 1, "transcript": REPLY}}
    completion = chat.ChatCompletion.construct(choices=[{"index": 0, "message": spoken}])
    for second in (calling, {"role": "assistant", "tool_calls": calling.tool_calls}):
        assert summary(checked_messages([ASK, second, RESPONSES[3], completion])) == EXPECTED

    response = Response.construct(output=RESPONSES[1:3])
    assert summary(checked_messages([ASK, *response.output, *RESPONSES[3:]])) == EXPECTED
    memory.add([ASK, response, *RESPONSES[3:]], session_id="s")
    assert summary(memory.messages()) == EXPECTED
    assert memory.add(response.output[0], session_id="s").ids == ()


@pytest.mark.parametrize(
    ("given", "text"),
    [
        ({"candidates": [{"content": {"role": "model", "parts": [{"text": REPLY}]}}]}, REPLY),
        ({"output": {"message": {"role": "assistant", "content": [{"text": REPLY}]}}}, REPLY),
        ({"parts": [{"text": ASK}]}, ASK),
        ({"role": "user", "content": [{"type": "input_audio", "transcript": ASK}]}, ASK),
        ({"role": "user", "content": [{"type": "voice_note", "text": ASK}]}, ASK),
        ({"role": "tool", "content": [TIDE]}, json.dumps([TIDE])),
        ({"role": "assistant", "content": [{"type": "reasoning", "text": "Hm."}]}, ""),
    ],
)
def test_words_are_found_wherever_they_are(given, text):
    assert [message.text for message in checked_messages(given)] == [text]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"role": "user", "content": [{"words": ASK}]}, "only words"),
        ({"type": "remove", "content": "", "id": "m"}, "no role"),
        ({"kind": "response", "parts": [{"part_kind": "text", "content": REPLY}]}, "part_kind"),
        (object(), "not object"),
    ],
)
def test_what_cannot_be_read_is_refused_with_the_cause(given, cause):
    with pytest.raises(InvalidInputError, match=cause):
        checked_messages(given)


def test_no_framework_is_imported():
    code = "import sys, kgmem.write.checks; print({'openai', 'langchain_core'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
