import pytest

from kgmem.errors import InvalidInputError
from kgmem.formats.chat import to_message, to_messages


def test_every_field_survives_a_round_trip():
    given = {
        "role": "assistant",
        "content": "Done.",
        "name": "Kit",
        "at": "2024-03-02T09:15:00+05:30",
        "id": "m1",
        "metadata": {"legs": [{"n": 1}]},
        "tool_calls": [{"id": "t1", "type": "function", "function": {"name": "f", "arguments": "{}"}}],
    }
    assert to_message(given).to_dict() == given


def test_a_string_is_the_users_turn():
    assert to_message("Hi\0").to_dict() == {"role": "user", "content": "Hi\ufffd"}


def test_an_sdk_dump_is_accepted():
    dump = {"role": "developer", "content": "Be brief.", "refusal": None, "audio": None, "tool_calls": None}
    assert to_message(dump).to_dict() == {"role": "system", "content": "Be brief."}


def test_images_and_reasoning_are_left_out():
    parts = [
        {"type": "thinking", "thinking": "Hm."},
        {"type": "text", "text": "Look."},
        {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}},
        {"type": "image", "source": {"type": "base64", "data": "AAAA"}},
    ]
    assert to_message({"role": "user", "content": parts}).to_dict() == {"role": "user", "content": "Look."}


def test_tool_results_are_turns_apart_from_the_words_beside_them():
    results = [{"type": "tool_result", "tool_use_id": f"t{n}", "content": f"result {n}"} for n in (1, 2)]
    given = {"role": "user", "id": "m", "content": [*results, {"type": "text", "text": "Go on."}]}
    assert [(m.id, m.role, m.text, m.tool_call_id) for m in to_messages(given)] == [
        ("m", "tool", "result 1", "t1"),
        ("m.2", "tool", "result 2", "t2"),
        ("m.3", "user", "Go on.", None),
    ]
    assert to_message(given).role == "tool"


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (7, "string or a dict"),
        ({"content": "Hi"}, "no role"),
        ({"role": "wizard", "content": "Hi"}, "wizard"),
        ({"role": "user", "text": "Hi"}, 'no "content"'),
        ({"role": "user", "content": 7}, "list of parts"),
        ({"role": "tool", "content": {"depth": 7}}, "JSON string"),
        ({"role": "user", "content": "Hi", "at": "soon"}, "not a time"),
        ({"role": "user", "content": "Hi", "tool_calls": "f"}, "tool_calls"),
    ],
)
def test_a_bad_message_names_the_cause(given, cause):
    with pytest.raises(InvalidInputError, match=cause):
        to_message(given)
