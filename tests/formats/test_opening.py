"""Encodings, Zstandard, sibling files, and what is passed over."""

import gzip
import io
import tracemalloc
from pathlib import Path

import pytest
import zstandard
from hypothesis import example, given, settings
from hypothesis import strategies as st

from kgmem.errors import InvalidInputError
from kgmem.formats import decoding, plain_files, read, sources
from kgmem.formats.files import PassedOver
from tests.support.chats import chat_bytes, saved, zipped

WORDS = "Mañana: “café” – 5 €"
SESSION = "7f3c1a52-9b1e-4c55-8d0a-2e6f4b7a9c10"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv", f"Name;Text\r\nInés;{WORDS}\r\n"),
        ("t.txt", f"Name\tText\r\nInés\t{WORDS}\r\n"),
        ("t.jsonl", f'{{"name": "Inés", "text": "{WORDS}"}}\r\n'),
    ],
)
@pytest.mark.parametrize(
    ("mark", "encoding"), [("", "cp1252"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be")]
)
def test_windows_encodings_are_read(load, name, content, mark, encoding):
    [session] = load(name, (mark + content).encode(encoding))
    assert [(message.speaker, message.text) for message in session.messages] == [("Inés", WORDS)]


@settings(max_examples=300)
@given(
    st.text(st.characters(codec="utf-8")) | st.text("ÃÂâ€™©þÿ\x01\x85 a\n"), st.sampled_from([0, 2**18 - 1])
)
@example("é" * 3000, 1)
@example("\ufeff", 0)
def test_valid_utf_8_is_never_read_as_anything_else(tmp_path_factory, text, padding):
    path = saved(tmp_path_factory.getbasetemp() / "any.txt", "a" * padding + text)
    assert decoding.encoding_of(path) == "utf-8"


def test_the_first_accent_may_come_late(load):
    [document] = load("n.md", ("word " * 15_000 + "\n" * 200_000 + WORDS).encode("cp1252"))[-1:]
    assert document.text.endswith(WORDS)


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("n.md", "# Olá\nSome words.\n"),
        ("t.csv", "Name,Text\nInés,Olá\n"),
        ("l.jsonl", '{"role": "user",\n"content": "Olá"}'),
    ],
)
@pytest.mark.parametrize("times", [1, 20_000])
def test_a_bad_byte_keeps_the_whole_file_out(load, name, line, times):
    [problem] = load(name, line.encode() * times + b"caf\xe9\n")
    assert problem.place.endswith(f"line {line.count(chr(10)) * times + 1}")
    assert "--encoding" in problem.reason


def test_an_encoding_overrules(load):
    assert load("n.txt", "Привет".encode("cp1251"), encoding="windows-1251")[0].text == "Привет"
    assert "not UTF-8" in load("n.txt", "café".encode("cp1252"), encoding="utf8")[0].reason
    assert "not UTF-16" in load("n.txt", "café".encode("utf-16-le"), encoding="utf-16")[0].reason
    for name in ("klingon", "base64", ""):
        with pytest.raises(InvalidInputError, match="no encoding"):
            load("n.txt", "a", encoding=name)


def test_memory_does_not_follow_the_size_of_what_is_decoded(tmp_path):
    path = saved(tmp_path / "n.txt", b"a" * 2**24 + b"\xe9")
    decoding.encoding_of(path)  # loads the library
    tracemalloc.start()
    try:
        assert decoding.first_bad_line(path, decoding.encoding_of(path), may_be_growing=False) is None
        assert tracemalloc.get_traced_memory()[1] < 2**21
    finally:
        tracemalloc.stop()


def test_zstandard_is_read_whole_or_not_at_all(tmp_path, load):
    lines = [b'{"role": "user", "content": "%d"}\n' % (number**9) for number in range(300)]
    packed = zstandard.compress(b"".join(lines[:100])) + zstandard.compress(b"".join(lines[100:]))
    saved(tmp_path / "log.jsonl.zst", packed)
    [session] = read(tmp_path)
    assert (session.id, len(session.messages)) == ("log", 300)
    for damaged in (packed[:-5], packed + b"junk!"):
        assert "cannot be unpacked" in load("log.jsonl.zst", damaged)[0].reason
    assert "500 times" in load("log.jsonl.zst", zstandard.compress(b" " * 2**25))[0].reason


def in_both_forms(tmp_path, members):
    for name, content in members.items():
        saved(tmp_path / "folder" / name, content)
    return tmp_path / "folder", saved(tmp_path / "packed.zip", zipped(members))


def test_every_file_is_read_or_passed_over_with_its_reason(tmp_path):
    reasons = {
        "photo.png": "file ending",
        "empty.md": "no messages",
        "user.json": "no conversation",
        "prices.csv": "--columns",
        "sheet.zip": "office file",
        ".env": "hidden",
        ".git": "hidden",
        "web/node_modules": "tool",
        f"{SESSION}/tool-results/a.txt": "tool's output",
    }
    members = {
        "chat.json": chat_bytes(["hi"]),
        "photo.png": b"\x89PNG",
        "empty.md": "",
        "user.json": '{"id": 1}',
        "prices.csv": "item,price\nrope,4\n",
        "sheet.zip": zipped({"[Content_Types].xml": "", "notes.txt": "Not a note."}),
        ".env": "A=1",
        **{f".git/objects/{number}.txt": "Object." for number in range(5)},
        "web/node_modules/left/README.md": "Pads.",
        f"{SESSION}/tool-results/a.txt": "Output.",
    }
    for origin in in_both_forms(tmp_path, members):
        passed = [each.problem for each in sources(origin) if isinstance(each, PassedOver)]
        by_name = {each.place.removeprefix(str(origin)).lstrip("/, "): each.reason for each in passed}
        assert (by_name.keys(), len(passed)) == (reasons.keys(), len(reasons))
        assert all(words in by_name[name] for name, words in reasons.items())
        assert [session.id for session in read(origin)] == ["chat"]


def test_a_reader_can_open_the_files_beside_its_own(tmp_path):
    members = {"a/day.txt": "Day.", "a/other.bin": "", "users.bin": "Users."}
    for origin in in_both_forms(tmp_path, members):
        for file in plain_files(origin):
            assert file.names_beside() == ["day.txt", "other.bin"]
            assert file.beside("../users.bin", lambda users: users.head) == "Users."
            assert file.beside("users.bin", Path) is None
    for file in plain_files(io.BytesIO(gzip.compress(b"Piped."))):
        assert (file.names_beside(), file.beside("users.bin", Path)) == ([], None)
