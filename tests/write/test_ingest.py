import io
import json
from uuid import uuid4

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgmem import ConflictError, InvalidInputError, Message, Session
from kgmem.models.encoder import Encoder
from kgmem.write import preparing
from kgmem.write.sync import importing


def texts(messages):
    return [message.text for message in messages]


def chat(path, *lines):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps([{"role": "user", "content": line} for line in lines]))
    return path


@pytest.fixture
def embedded(monkeypatch):
    """Every text that the write path sends to the embedder."""
    seen, encode = [], Encoder.encode

    def spy(self, texts, **options):
        seen.extend(texts)
        return encode(self, texts, **options)

    monkeypatch.setattr(Encoder, "encode", spy)
    return seen


def test_ingesting_twice_changes_nothing(memory, tmp_path, embedded, cypher):
    path = chat(tmp_path / "chat.json", "ok", "Tavi bought a van.", "ok")
    assert len(memory.ingest(path).ids) == 3
    dump = "MATCH (n:Kgmem {namespace: $ns}) RETURN properties(n) AS n ORDER BY n.id"
    before = cypher(dump, ns=memory.namespace)
    embedded.clear()
    again = memory.ingest(path)
    assert (again.ids, again.skipped, embedded) == ((), 3, [])
    assert cypher(dump, ns=memory.namespace) == before
    assert [message.at for message in memory.messages()] == [None] * 3


def test_an_edit_embeds_only_what_changed_and_keeps_what_was_added(memory, tmp_path, embedded):
    path = chat(tmp_path / "chat.json", "one", "two", "three")
    memory.ingest(path)
    [session] = memory.sessions()
    memory.add("added", session_id=session.id)
    embedded.clear()
    report = memory.ingest(chat(path, "one", "2", "three", "four"))
    assert (embedded, report.removed, report.skipped) == (["2", "four"], 1, 2)
    assert texts(memory.messages(session.id)) == ["one", "2", "three", "added", "four"]
    assert memory.status(check=True).problems == []


def test_an_edit_withdraws_what_rested_only_on_the_removed_text(memory):
    def ingest(*lines):
        memory.ingest(Session(id="s", messages=lines))

    ingest("I live in Porto.", "I love olives.", "Yes, I love olives.", "I moved to Ghent.")
    olives, ghent = memory.facts()
    ingest("I live in Porto.", "Yes, I love olives.")
    assert [(f.value, len(f.sources)) for f in memory.facts()] == [("olives", 1), ("Porto", 1)]
    assert memory.get(olives.id).retracted_at is None
    assert "no longer says" in memory.get(ghent.id).reason

    ingest("I live in Porto.", "Yes, I love olives.", "I moved to Ghent.")
    assert memory.facts(predicate="lives_in")[0].id == ghent.id
    assert memory.status(check=True).problems == []


def test_an_edit_early_in_an_undated_session_does_not_outrank_what_follows(memory):
    for first in ("My rent is 900.", "My rent is 800."):
        memory.ingest(Session(id="s", messages=[first, "My rent is 950."]))
    assert [fact.value for fact in memory.facts()] == ["950"]


LINES = st.sampled_from(
    ["ok", "Tavi met Ilse.", "QZL is down.", "Ask Ilse about qzl.", "See config.py now.", ""]
)
VERSIONS = st.lists(st.tuples(st.sampled_from(["", "", "x", "y"]), LINES), max_size=5)


@settings(max_examples=12)
@given(st.lists(VERSIONS, min_size=2, max_size=4))
def test_ingesting_edits_step_by_step_equals_ingesting_the_last(shared_client, cypher, versions):
    def result(steps):
        memory = shared_client.for_namespace(f"steps-{uuid4().hex}")
        for step in steps:
            memory.ingest(Session(id="s", messages=[Message(id=id, text=text) for id, text in step]))
        assert memory.status(check=True).problems == []
        mentions = cypher(
            "MATCH (e:KgmemEntity {namespace: $ns})<-[:MENTIONS]-(m) WHERE e.id IS NOT NULL "
            "RETURN e.name AS name, e.type AS type, m.id AS id, m.position AS position ORDER BY name, id",
            ns=memory.namespace,
        )
        return memory.messages("s"), memory.sessions(), mentions

    assert result(versions) == result(versions[-1:])


def test_two_files_of_one_name_are_two_sessions_and_a_copy_is_not(memory, tmp_path):
    first, second = chat(tmp_path / "a/chat.json", "hi", "one"), chat(tmp_path / "b/chat.json", "hi", "two")
    for path in (first, second, second, chat(tmp_path / "c/chat.json", "hi", "one", "more")):
        memory.ingest(path)
    stored = sorted(texts(memory.messages(session.id)) for session in memory.sessions())
    assert stored == [["hi", "one", "more"], ["hi", "two"]]


def test_a_session_goes_when_its_file_is_edited_but_not_when_it_is_replaced(memory, tmp_path):
    def ingest(*ids):
        path = tmp_path / "chats.json"
        path.write_text(
            json.dumps([{"id": id, "conversations": [{"from": "human", "value": id}]} for id in ids])
        )
        memory.ingest(path)
        return sorted(texts(memory.messages()))

    assert ingest("a", "b") == ["a", "b"]
    assert ingest("c", "d") == ingest("c", "d") == ["a", "b", "c", "d"]
    assert ingest("c") == ["a", "b", "c"]


def test_a_rotated_log_keeps_what_it_held_before(memory, tmp_path):
    path = tmp_path / "today.csv"
    for rows in (["03-01,March"], ["04-01,April"], ["04-01,April", "04-02,More"]):
        path.write_text("speaker,date,text\n" + "".join(f"Ana,2024-{row}\n" for row in rows))
        assert memory.ingest(path).removed == 0
    assert texts(memory.messages("today")) == ["March", "April", "More"]


def test_a_second_download_is_the_same_conversation(memory, tmp_path):
    memory.ingest(chat(tmp_path / "chat.json", "one"))
    memory.ingest(chat(tmp_path / "chat (1).json", "one", "two"))
    assert texts(memory.messages()) == ["one", "two"]


@pytest.mark.parametrize(
    "source", ["", "~no-such-user/chat.json", io.StringIO("Ana: hi"), 3, Session(id="s", messages=None)]
)
def test_what_is_no_source_is_refused(memory, source):
    with pytest.raises(InvalidInputError):
        memory.ingest(source)


def test_a_large_session_shows_as_incomplete_and_resumes(memory, monkeypatch, embedded):
    monkeypatch.setattr(preparing, "MAX_BATCH_MESSAGES", 3)
    session = Session(id="s", messages=list("abcdefgh"))

    def interrupt(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        memory.ingest(session, progress=interrupt)
    assert [(s.message_count, s.complete) for s in memory.sessions()] == [(3, False)]
    assert "partly imported" in memory.status().problems[0]
    memory.ingest(session)
    assert texts(memory.messages("s")) == embedded == list("abcdefgh")
    assert memory.status(check=True).problems == []


def test_batches_prepared_ahead_are_embedded_once_and_believed_in_order(memory, monkeypatch, embedded):
    monkeypatch.setattr(importing, "BATCH_ITEMS", 1)
    lines = ["I own a blue car.", "Nothing much.", "I sold the car."]
    memory.ingest([Session(id=line, at=f"2024-01-0{n + 1}", messages=[line]) for n, line in enumerate(lines)])
    assert sorted(text for text in embedded if text in lines) == sorted(lines)
    assert (memory.facts(), len(memory.facts(include_ended=True))) == ([], 1)


def test_a_dry_run_reports_and_stores_nothing(memory, tmp_path):
    path = chat(tmp_path / "chat.json", "one", "two")
    foreseen = memory.ingest(path, dry_run=True)
    assert memory.namespace not in memory.namespaces()
    assert foreseen.ids == memory.ingest(path).ids


def test_secrets_are_masked_unless_turned_off(memory):
    key = "ghp_" + "a1B2" * 9
    assert memory.ingest(Session(id="s", messages=[f"Use {key} here."])).masked == 1
    assert key not in memory.messages("s")[0].text
    memory.ingest(Session(id="s", messages=[f"Use {key} here."]), mask_secrets=False)
    assert texts(memory.messages("s")) == [f"Use {key} here."]


def test_a_bad_file_is_reported_and_the_rest_is_stored(memory, tmp_path):
    chat(tmp_path / "good.json", "kept")
    broken = chat(tmp_path / "broken.json", "was here")
    memory.ingest(tmp_path)
    broken.write_text('[{"role": "user", "content": "cut')
    report = memory.ingest(tmp_path, prune=True)
    assert [str(broken) in problem.place for problem in report.rejected] == [True]
    assert sorted(texts(memory.messages())) == ["kept", "was here"]
    with pytest.raises(InvalidInputError, match=r"broken\.json"):
        memory.ingest(broken)


def test_an_id_of_another_session_is_a_conflict(memory):
    sessions = [Session(id=id, messages=[Message(id="m", text=id)]) for id in "ab"]
    with pytest.raises(ConflictError, match="'m'"):
        memory.ingest(sessions)
    assert memory.messages() == []


def test_documents_follow_their_files(memory, tmp_path, embedded):
    handbook, other = tmp_path / "handbook.md", tmp_path / "other.md"
    handbook.write_text("# Leave\n\nThirty days.\n\n# Pay\n\nMonthly.\n\n# Pets\n\nWelcome.\n")
    other.write_text("# Other\n\nA note.\n")
    memory.ingest(tmp_path)
    assert [document.title for document in memory.documents()] == ["Leave", "Pay", "Pets", "Other"]

    embedded.clear()
    handbook.write_text("# Leave\n\nThirty days.\n\n# Pay\n\nWeekly.\n")
    other.unlink()
    assert memory.ingest(tmp_path).removed == 1
    assert embedded == ["Pay\nWeekly."]
    assert memory.ingest(tmp_path, prune=True).removed == 1
    assert texts(memory.documents()) == ["Thirty days.", "Weekly."]


def test_every_public_sample_imports_whole(memory, shared_data):
    for path in sorted((shared_data / "transcripts").glob("c*")):
        report = memory.ingest(path)
        assert report.ids and not report.rejected, path.name
    assert memory.status(check=True).problems == []
