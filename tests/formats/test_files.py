"""Folders, archives, streams, damage and limits."""

import gzip
import io
import json
import tracemalloc
import zipfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgmem.errors import InvalidInputError
from kgmem.formats import FORMATS, read
from kgmem.records import Session
from kgmem.reports import Problem
from kgmem.validation import MAX_TEXT_CHARACTERS

FIXTURES = {path.name: path.read_bytes() for path in sorted((Path(__file__).parent / "fixtures").iterdir())}
LINE = '{"role": "user", "content": "Hello"}\n'
CHAT = '{"messages": [{"role": "user", "content": "Hello"}]}'


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def texts(results):
    return [[m.text for m in r.messages] if isinstance(r, Session) else r.text for r in results]


@pytest.mark.parametrize("name", FIXTURES)
def test_the_format_is_told_from_the_content(fixtures, name):
    expected, content = texts(read(fixtures / name)), FIXTURES[name]
    windows = b"\xef\xbb\xbf\r\n" + content.replace(b"\n", b"\r\n")
    for form in (content, windows, gzip.compress(content), zipped({f"export/{name}": content})):
        found = list(read(io.BytesIO(form)))
        assert texts(found) == expected != []
        assert {result.source for result in found} <= {"stdin", f"stdin/export/{name}"}


def test_an_export_is_read_without_its_other_files(tmp_path, load):
    members = {
        "conversations-000.json": FIXTURES["chatgpt.json"],
        "more.zip": zipped({"conversations.json": FIXTURES["claude-ai.json"]}),
        "user.json": b'{"id": "user-1", "email": "ines@example.com"}',
        "message_feedback.json": b'[{"id": "1", "user_id": "user-1", "content": "{}"}]',
        "tsconfig.json": b'{"strict": true, /* always */}',
        "prices.csv": b"item,price\nrope,4\n",
        "chat.html": b"<html>",
        "photo.png": b"\x89PNG",
        ".hidden.md": b"Private.",
    }
    for name, content in members.items():
        (tmp_path / name).write_bytes(content)
    assert [session.id for session in read(tmp_path)] == ["c-1", "c-2"]
    source = str((tmp_path / "export.zip").resolve())
    assert [(s.id, s.source) for s in load("export.zip", zipped(members))] == [
        ("c-1", f"{source}/conversations-000.json"),
        ("c-2", f"{source}/more.zip/conversations.json"),
    ]


def test_a_stream_keeps_its_session_id_as_it_grows():
    def session_id(text):
        return next(read(io.BytesIO(text.encode()))).id

    prompt = json.dumps({"role": "system", "content": "Be brief. " * 500}) + "\n"
    other = LINE.replace("Hello", "Bye")
    assert session_id(prompt + LINE * 2) == session_id(prompt + LINE * 20) != session_id(prompt + other * 2)


def test_only_a_missing_path_or_an_unknown_format_raises(tmp_path):
    with pytest.raises(InvalidInputError, match="no file or folder"):
        read(tmp_path / "missing.json")
    with pytest.raises(InvalidInputError, match="claude-code"):
        read(tmp_path, format="yaml")


def test_a_format_overrides_what_the_content_suggests(load):
    assert texts(load("a.txt", "Ines: One\nBo: Two\n", format="markdown")) == ["Ines: One\nBo: Two"]


@pytest.mark.parametrize(
    "bad",
    [
        b'{"role": "user", "cont',
        b'{"role": "user", "content":',
        b"not json",
        b"7",
        b'{"role": "wizard", "content": "Hi"}',
        pytest.param(b'{"a":' * 50_000, id="deep"),
        pytest.param(
            json.dumps({"role": "user", "content": "x" * (MAX_TEXT_CHARACTERS + 1)}).encode(), id="long"
        ),
    ],
)
def test_a_bad_line_costs_only_itself(load, tmp_path, bad):
    problem, session = load("log.jsonl", LINE.encode() + bad + b"\n" + LINE.encode() * 2)
    assert problem.place == f"{(tmp_path / 'log.jsonl').resolve()}, line 2"
    assert len(session.messages) == 3


def test_a_bad_record_in_a_list_costs_only_itself(load):
    first, problem, third = load("a.json", f"[\n  {CHAT},\n  {CHAT.replace(':', '', 1)},\n  {CHAT}\n]")
    assert (first.id, third.id) == ("a:1", "a:3")
    assert problem.place.endswith("line 3, record 2")


def test_a_last_line_still_being_written_is_ordinary(load):
    last = '{"role": "user", "content": "Olá", "seen": false}'.encode()
    for length in range(1, len(last)):
        assert texts(load("log.jsonl", LINE.encode() + last[:length])) == [["Hello"]]


def test_a_log_of_lists_may_be_half_written_too(load):
    turns = f"[{LINE.strip()}, {LINE.strip()}]\n"
    assert texts(load("log.jsonl", turns * 2 + turns[:-9])) == [["Hello", "Hello"]] * 2


def test_a_cut_off_session_is_not_given(load):
    [problem] = load("a.json", f"[{LINE},{LINE},")
    assert "cut off" in problem.reason
    whole, problem = load("a.json", f"[{CHAT}, {CHAT[:-2]}")
    assert (whole.id, type(problem)) == ("a:1", Problem)


def test_odd_but_real_json_is_read(load):
    record = '{"role": "user", "content": "a\\udc00\tb", "score": NaN, "n": 123456789012345678901234567890}'
    assert texts(load("a.json", f"```json\n// saved by hand\n[{record},]\n```\n")) == [["a\ufffd\tb"]]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "speaker,text\nInés,Olá\n".encode() + b"Bo,caf\xe9\n", "UTF-8"),
        ("a.json", LINE.encode("utf-16-le"), "UTF-8"),
        ("a.json", b"", "empty"),
        ("a.json", b'{"name": "rope"}', "no conversation"),
        ("a.json", b"[" * 100_000, "nested"),
        ("a.csv", b"Ines,Hello\n", "header"),
        ("a.zip", zipped({"a.json": LINE})[:-30], "Download it again"),
        ("a.zip", zipped({"a.xml": "<a/>"}), "holds no"),
        ("a.zip", zipped({"a.json": b" " * 2**25}), "500 times"),
        ("a.json.gz", gzip.compress(b" " * 2**25), "500 times"),
        ("a.gz", gzip.compress(gzip.compress(gzip.compress(gzip.compress(b"Hi")))), "nested"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_is_one_problem_that_names_the_cause(load, name, content, cause):
    [problem] = load(name, content)
    assert cause in problem.reason


def test_memory_does_not_follow_the_files_size(tmp_path):
    chat = CHAT.replace("Hello", "word " * 4000)
    (tmp_path / "a.json").write_text(f"[{','.join([chat] * 500)}]")
    tracemalloc.start()
    try:
        assert sum(isinstance(found, Session) for found in read(tmp_path)) == 500
        assert tracemalloc.get_traced_memory()[1] < (tmp_path / "a.json").stat().st_size / 3
    finally:
        tracemalloc.stop()


def check_sound(content, format):
    results = list(read(io.BytesIO(content), format=format))
    assert all(r.place.startswith("stdin") for r in results if isinstance(r, Problem))
    ids = [r.id for r in results if not isinstance(r, Problem)]
    assert len(ids) == len(set(ids))
    for session in (r for r in results if isinstance(r, Session)):
        message_ids = [message.id for message in session.messages if message.id]
        assert len(message_ids) == len(set(message_ids))
        json.dumps(
            [session.id, session.title, *(m.to_dict() for m in session.messages)], ensure_ascii=False
        ).encode()


PACKED = [zipped({"a.json": FIXTURES["chat.json"]}), gzip.compress(FIXTURES["table.csv"], mtime=0)]
ANY_FORMAT = st.none() | st.sampled_from(list(FORMATS))
SPLICES = st.binary(max_size=4) | st.sampled_from(
    [b'"', b"\n", b"[", b"{", b"}", b",", b":", b"\\ud800", b"99"]
)
ODD_VALUES = st.sampled_from(
    [
        None,
        True,
        -1,
        10**30,
        1e400,
        "",
        "\ud800",
        "x" * 600,
        [],
        [None],
        [[1]],
        [{}],
        {},
        {"type": [], "text": 1},
    ]
)


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(st.sampled_from([*FIXTURES.values(), *PACKED]), ANY_FORMAT, st.data())
def test_damaged_bytes_never_raise(content, format, data):
    for _ in range(data.draw(st.integers(1, 3))):
        start = data.draw(st.integers(0, len(content)))
        content = content[:start] + data.draw(SPLICES) + content[start + data.draw(st.integers(0, 60)) :]
    check_sound(content, format)


def slots(value):
    for key in range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ():
        yield value, key
        yield from slots(value[key])


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(st.sampled_from([name for name in FIXTURES if ".json" in name]), ODD_VALUES, st.data())
def test_a_value_of_the_wrong_type_never_raises(name, odd, data):
    content = FIXTURES[name]
    records = [json.loads(part) for part in (content.splitlines() if name.endswith("l") else [content])]
    found = list(slots(records))
    holder, key = found[data.draw(st.integers(0, len(found) - 1))]
    holder[key] = odd
    check_sound("\n".join(map(json.dumps, records)).encode(), None)
