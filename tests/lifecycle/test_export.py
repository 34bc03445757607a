import io
import json
from uuid import uuid4

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgmem import ConflictError, Document, InvalidInputError, KgmemError, Message, NotFoundError, Session
from kgmem.lifecycle import restore
from kgmem.lifecycle.export_records import check, records_in
from kgmem.store import batches
from kgmem.store.graph import Graph


def exported(memory):
    memory.export(file := io.BytesIO())
    return file.getvalue()


def empty_beside(memory):
    return memory.for_namespace(f"restored-{uuid4().hex}")


@pytest.fixture(scope="module")
def filled(shared_client):
    memory = empty_beside(shared_client)
    memory.configure(user_name="Noor")
    memory.add(
        ["I live in Porto.", "secret", "Tavi repairs bikes. " * 150],
        session_id="a",
        at="2024-01-01T09:00+02:00",
    )
    memory.add("I moved to Ghent.", session_id="b", at="2024-06-01", metadata={"via": ["phone"]})
    memory.ingest(
        [Session(id="c", title="Undated", messages=["My rent is 900."]), Document(id="d", text="Rules.")]
    )
    memory.retract(memory.assert_fact("Tavi", "owns", "a van").id, reason="It is rented.")
    memory.forget(message_id=memory.messages("a")[1].id)
    return memory


def test_a_restored_namespace_has_the_same_records_and_recall(filled, tmp_path):
    filled.export(tmp_path / "export.jsonl")
    copy = empty_beside(filled)
    copy.restore(tmp_path / "export.jsonl")
    assert exported(copy) == exported(filled)
    for read in (
        lambda m: (m.messages(), m.sessions(), m.documents(), m.status(check=True).problems),
        lambda m: (
            m.facts(include_retracted=True, include_ended=True),
            m.status().counts,
            m.status().settings,
        ),
        lambda m: [(hit.id, hit.outdated_by) for hit in m.recall("Where does Noor live?")],
    ):
        assert read(copy) == read(filled)
    copy.add("My rent is 950.", session_id="c")
    assert [fact.value for fact in copy.facts(predicate="rent")] == ["950"]


JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=4), lambda inner: st.lists(inner, max_size=2), max_leaves=3
)
MESSAGES = st.builds(
    Message,
    text=st.text(max_size=20) | st.sampled_from(["I live in Porto.", "I moved to Ghent.", "a\u2028b\r\nc"]),
    role=st.sampled_from(["user", "assistant", "system", "tool"]),
    speaker=st.none() | st.just("Ana"),
    at=st.none() | st.sampled_from(["2024-01-01T00:30+13:00", "1969-07-20T20:17:40.5"]),
    metadata=st.dictionaries(st.text(max_size=3), JSON, max_size=2),
)


@settings(max_examples=10)
@given(st.lists(st.lists(MESSAGES, max_size=4), max_size=3))
def test_export_then_restore_changes_nothing(shared_client, sessions):
    original, copy = empty_beside(shared_client), empty_beside(shared_client)
    original.ingest([Session(id=str(number), messages=own) for number, own in enumerate(sessions)])
    copy.restore(io.StringIO(exported(original).decode()))
    assert exported(copy) == exported(original)
    assert (copy.messages(), copy.facts()) == (original.messages(), original.facts())


def test_a_file_saved_on_windows_restores_alike(filled):
    copy = empty_beside(filled)
    copy.restore(io.BytesIO(b"\xef\xbb\xbf" + exported(filled).replace(b"\n", b"\r\n") + b"\r\n"))
    assert exported(copy) == exported(filled)


@pytest.mark.parametrize(
    ("damage", "error", "cause"),
    [
        (lambda data: data[: len(data) // 2], InvalidInputError, "cut off"),
        (lambda data: b"".join(data.splitlines(keepends=True)[:-1]), InvalidInputError, "cut off"),
        (lambda data: data.replace(b'"role": "user"', b'"role": 3', 1), InvalidInputError, "Line 3"),
        (lambda data: b'{"role": "user", "content": "hi"}\n', InvalidInputError, "not a kgmem export"),
        (lambda data: b"", InvalidInputError, "not a kgmem export"),
        (lambda data: data.replace(b'"version": 1', b'"version": 99', 1), ConflictError, "upgrade"),
    ],
)
def test_a_bad_file_is_refused_before_anything_is_written(filled, damage, error, cause):
    copy = empty_beside(filled)
    with pytest.raises(error, match=cause):
        copy.restore(io.BytesIO(damage(exported(filled))))
    assert copy.namespace not in copy.namespaces()


@pytest.fixture(scope="module")
def export(filled):
    return exported(filled)


@given(
    st.floats(0, 1), st.integers(0, 30), st.sampled_from([b"", b"null", b"[]", b'"', b"\xff", b"\n", b"1"])
)
def test_damage_raises_only_kgmem_errors(export, where, length, junk):
    start = int(where * len(export))
    try:
        totals = check(records_in(io.BytesIO(export[:start] + junk + export[start + length :])))
    except KgmemError:
        return
    assert totals.items == 5


def test_only_an_empty_namespace_takes_a_restore_but_an_interrupted_one_resumes(filled, export, monkeypatch):
    with pytest.raises(ConflictError, match="not empty"):
        filled.restore(io.BytesIO(export))

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(restore, "BATCH_ITEMS", 0)
    monkeypatch.setattr(restore, "MAX_BATCH_MESSAGES", 1)
    copy = empty_beside(filled)
    with pytest.raises(KeyboardInterrupt):
        copy.restore(io.BytesIO(export), progress=interrupt)
    assert any("restore was interrupted" in problem for problem in copy.status().problems)
    copy.restore(io.BytesIO(export))
    assert copy.restore(io.BytesIO(export)).ids == ()
    assert (exported(copy), copy.status(check=True).problems) == (export, [])


def test_a_mistyped_namespace_does_not_replace_a_backup(filled, export, tmp_path):
    filled.export(backup := tmp_path / "backup.jsonl")
    with pytest.raises(NotFoundError, match="left as it is"):
        empty_beside(filled).export(backup)
    assert backup.read_bytes() == export


def test_a_place_that_cannot_be_written_is_a_clear_error(filled, tmp_path):
    with pytest.raises(InvalidInputError, match="Cannot write"):
        filled.export(tmp_path / "missing" / "export.jsonl")
    (tmp_path / "loop").symlink_to("loop")
    for name in ("loop", "x" * 5000):
        with pytest.raises(InvalidInputError, match="Cannot write"):
            filled.export(tmp_path / name)


def test_what_new_input_could_not_be_is_restored_unchanged(memory, export):
    lines = [json.loads(line) for line in export.splitlines()]
    lines[1] |= {"at": None, "title": "", "source": "s" * 2_500}
    lines[2] |= {"metadata": dict.fromkeys("ab", "x" * 3_000_000), "role": "Narrator", "speaker": " "}
    lines[2] |= {"tool_call_id": "c" * 600}
    lines[3] |= {"text": "", "mentions": []}
    memory.restore(io.StringIO("\n".join(map(json.dumps, lines))))
    assert [json.loads(line) for line in exported(memory).splitlines()] == lines


def test_large_tool_calls_travel_in_bounded_batches(memory, monkeypatch):
    calls = [{"type": "function", "function": {"name": "write", "arguments": "x" * 40_000}}]
    memory.add([Message(role="assistant", text="", tool_calls=calls)] * 30, session_id="s")
    monkeypatch.setattr(batches, "CHARACTERS_A_BATCH", 100_000)
    monkeypatch.setattr(restore, "MAX_BATCH_CHARACTERS", 100_000)
    carried, run = [], Graph.__call__

    def weighed(graph, name, /, **parameters):
        rows = run(graph, name, **parameters)
        carried.append(len(repr((parameters, rows))))
        return rows

    monkeypatch.setattr(Graph, "__call__", weighed)
    copy = empty_beside(memory)
    copy.restore(io.BytesIO(exported(memory)))
    assert memory.forget(session_id="s").messages == copy.forget(entity="write").messages == 30
    assert max(carried) < 200_000
