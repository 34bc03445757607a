"""Real files, where the public data is at hand."""

import gzip
import json
from collections import Counter

import pytest

from kgmem.formats import read


def speech(path, **options):
    return [message for session in read(path, **options) for message in session.messages if message.is_speech]


@pytest.mark.parametrize(
    ("name", "users", "assistants"),
    [
        ("chatgpt--librechat-tree.json", 3, 3),
        ("chatgpt--search-citations.json", 1, 1),
        ("claude-ai--export-2024-artifacts.json", 10, 10),
        ("claude-ai--export-content-blocks.json", 3, 3),
        ("claude-code--init-session.jsonl", 0, 3),
        ("claude-code--record-types-2026.jsonl", 6, 2),
        ("codex--two-turns.jsonl", 2, 2),
    ],
)
def test_an_export_gives_its_turns_in_order(shared_data, name, users, assistants):
    messages = speech(shared_data / "transcripts" / name)
    assert Counter(m.role for m in messages) == Counter(user=users, assistant=assistants)
    if users == assistants:
        assert [m.role for m in messages] == ["user", "assistant"] * users
    assert not any(mark in m.text for m in messages for mark in ("\ue200", "\ue203", "†", "antThinking"))


def test_openai_messages_are_all_kept(shared_data):
    path = shared_data / "transcripts/openai-messages--tau-airline-10.jsonl"
    given = [json.loads(line)["messages"] for line in path.read_bytes().splitlines()]
    assert [[(m.role, m.text, list(m.tool_calls)) for m in s.messages] for s in read(path)] == [
        [(m["role"], m["content"] or "", m.get("tool_calls") or []) for m in turns] for turns in given
    ]


def test_sharegpt_turns_are_all_kept(shared_data):
    path = shared_data / "transcripts/sharegpt--fastchat-dummy.json"
    given = [turn for record in json.loads(path.read_bytes()) for turn in record["conversations"]]
    assert [(m.role == "user", m.text) for m in speech(path)] == [
        (t["from"] == "human", t["value"]) for t in given
    ]


def test_locomo_turns_are_all_kept(shared_data):
    path = shared_data / "locomo-dev.json"
    given = [
        (f"{record['sample_id']}:{turn['dia_id']}", turn["speaker"])
        for record in json.loads(path.read_bytes())
        for turns in record["conversation"].values()
        if isinstance(turns, list)
        for turn in turns
    ]
    assert [(m.id, m.speaker) for m in speech(path) if m.at] == given


def test_longmemeval_turns_are_all_kept(shared_data):
    folder = shared_data / "longmemeval-dev"
    records = (json.loads(gzip.decompress(path.read_bytes())) for path in sorted(folder.glob("*.gz")))
    given = [t["content"] for r in records for s in r["haystack_sessions"] for t in s if t["content"].strip()]
    messages = speech(folder)
    assert [m.text for m in messages if m.at] == given
    assert len({m.id for m in messages}) == len(messages)
