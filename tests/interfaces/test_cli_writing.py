import json

import pytest

from kgmem import Memory
from kgmem.models.embedders import DEFAULT_EMBEDDER
from tests.support.embedders import StubEmbedder
from tests.support.llm_server import Scripted, configured

KEY = "sk-ant-api03-" + "a1B2c3D4e5" * 9


def lines(*texts):
    return "".join(json.dumps({"role": "user", "content": text}) + "\n" for text in texts)


def texts(memory):
    return sorted(message.text for message in memory.messages())


@pytest.fixture
def chat(tmp_path):
    path = tmp_path / "chat.jsonl"
    path.write_text(lines("I live in Porto.", "The ferry was late."))
    return path


def test_ingest_takes_several_paths_and_standard_input(kgmem, memory, chat, tmp_path):
    (notes := tmp_path / "notes.md").write_text("# Boiler\nPress the red button.")
    report = kgmem.json("ingest", chat, notes, "-", input=lines("Piped in."))
    assert (len(report["ids"]), report["sessions"], report["namespaces"]) == (4, 2, [memory.namespace])
    assert texts(memory) == ["I live in Porto.", "Piped in.", "The ferry was late."]
    assert "nothing new" in kgmem("ingest", chat).stdout


def test_a_dry_run_says_what_it_would_store_and_stores_nothing(kgmem, memory, chat):
    assert "Would store 2 " in kgmem("ingest", chat, "--dry-run").stdout
    assert texts(memory) == []


def test_prune_drops_a_document_whose_file_is_gone(kgmem, memory, tmp_path):
    for name in ("a", "b"):
        (tmp_path / f"{name}.md").write_text(f"Note {name}.")
    kgmem("ingest", tmp_path)
    (tmp_path / "a.md").unlink()
    assert kgmem.json("ingest", tmp_path, "--prune")["removed"] == 1
    assert [document.text for document in memory.documents()] == ["Note b."]


@pytest.mark.parametrize(("flags", "kept"), [((), False), (("--no-mask-secrets",), True)])
def test_secrets_are_masked_unless_that_is_turned_off(kgmem, memory, flags, kept):
    kgmem("ingest", "-", *flags, input=lines(f"Use {KEY} here."))
    assert (KEY in texts(memory)[0]) is kept


def test_format_overrides_detection(kgmem, memory):
    kgmem("ingest", "-", "--format", "markdown", input="Ana: hello\nBo: hi\nAna: bye\n")
    assert (len(memory.documents()), texts(memory)) == (1, [])
    assert "chat" in kgmem.error("ingest", "-", "--format", "nonsense", input="x")


def test_a_bad_record_is_reported_with_its_place_and_the_rest_is_stored(kgmem, memory, chat):
    chat.write_text(lines("First.") + "{broken\n" + lines("Third."))
    result = kgmem("ingest", chat, "no-such-file", code=3)
    assert "line 2" in result.stderr
    assert "no-such-file" in result.stderr
    assert texts(memory) == ["First.", "Third."]


def test_a_file_with_nothing_usable_fails_and_writes_nothing(kgmem, memory, tmp_path):
    (path := tmp_path / "broken.json").write_text('[{"role": "us')
    assert "broken.json" in kgmem("ingest", path, code=1).stderr
    assert texts(memory) == []


def test_conversations_are_picked_or_given_a_namespace_each(kgmem, memory, tmp_path):
    def conversation(name):
        turns = [{"speaker": "Ana", "dia_id": "D1:1", "text": f"This is {name}."}]
        days = {"session_1": turns, "session_1_date_time": "1:56 pm on 8 May, 2023"}
        return {"sample_id": name, "conversation": {"speaker_a": "Ana", "speaker_b": "Bo", **days}, "qa": []}

    (path := tmp_path / "two.json").write_text(json.dumps([conversation("one"), conversation("two")]))
    kgmem("ingest", path, "--conversation", "two")
    assert texts(memory) == ["This is two."]
    names = kgmem.json("ingest", path, "--per-conversation")["namespaces"]
    assert names == [f"{memory.namespace}-one", f"{memory.namespace}-two"]
    assert [texts(memory.for_namespace(name)) for name in names] == [["This is one."], ["This is two."]]


def test_failed_llm_work_is_pending_until_extract_and_replays_with_no_model(
    kgmem, memory, chat, tmp_path, monkeypatch
):
    dump, reply = tmp_path / "replies", "ASSERT t1 | user | lives_in | Porto"
    with configured(monkeypatch, [Scripted(status=400), reply]) as llm:
        assert "kgmem extract" in kgmem("ingest", chat, "--extractor", "llm", code=3).stderr
        assert (len(texts(memory)), memory.facts()) == (2, [])
        assert kgmem.json("extract", "--extractor", "llm", "--max-calls", 0, code=3)["pending"] == 2
        assert "1 executed" in kgmem("extract", "--extractor", "llm", "--dump", dump).stdout
        assert len(llm.requests) == 2
    memory.forget(everything=True)
    kgmem("ingest", chat, "--extractor", "llm", "--replay", dump)
    assert [fact.value for fact in memory.facts()] == ["Porto"]


def test_export_and_restore_through_a_file_and_a_pipe(kgmem, bare, memory, chat, tmp_path):
    kgmem("ingest", chat)
    file = tmp_path / "saved.jsonl"
    assert kgmem.json("export", file)["records"] > 2
    for number, (path, piped) in enumerate([(file, None), ("-", kgmem("export", "-").stdout)]):
        copy = memory.for_namespace(f"{memory.namespace}-{number}")
        bare("restore", path, "-n", copy.namespace, input=piped)
        assert (copy.messages(), copy.facts()) == (memory.messages(), memory.facts())
    assert "empty" in kgmem.error("restore", file)


def test_reembed_moves_a_store_whose_own_embedder_is_not_at_hand(bare, blank_server):
    with Memory(embedder=StubEmbedder(dimensions=8), extractor="none", **blank_server) as memory:
        memory.add("I rented a cello.", session_id="s")
    env = {"NEO4J_URI": blank_server["uri"], "NEO4J_PASSWORD": blank_server["auth"][1]}
    assert bare.json("reembed", DEFAULT_EMBEDDER, env=env)["vectors"] == 1
    assert "cello" in bare("recall", "musical instrument", env=env).stdout


def test_forget_needs_a_terminal_or_yes(kgmem, memory):
    memory.add(["One.", "Two."], session_id="s")
    refusal = kgmem.error("forget", "--session-id", "s", input="y\n")
    assert "2 messages, 1 session" in refusal
    assert "--yes" in refusal
    assert kgmem.json("forget", "--session-id", "s", "--dry-run")["messages"] == 2
    assert len(texts(memory)) == 2
    assert "Erased 2 messages" in kgmem("forget", "--session-id", "s", "--yes").stdout
    assert texts(memory) == []


def test_a_dry_run_shows_how_each_file_was_understood(kgmem, tmp_path):
    table = f"Wer;Date;Message\nInés;2024-03-14 10:00;My key is {KEY}\nBo;2024-03-15 11:00;Olá\n"
    (tmp_path / "t.csv").write_bytes(table.encode("cp1252"))
    for number in range(5):
        (tmp_path / f"{number}.png").touch()
    unclear = kgmem("ingest", tmp_path, "--dry-run")
    assert f"kgmem ingest {tmp_path / 't.csv'} --columns speaker=Wer" in unclear.stderr
    assert unclear.stderr.count("file ending") == 1

    shown = kgmem("ingest", tmp_path, "--dry-run", "--columns", "speaker=Wer")
    for words in ("csv", "speaker='Wer'", "Inés, Bo", "2024-03-14 10:00 to 2024-03-15 11:00", "Bo: Olá"):
        assert words in shown.stdout
    assert KEY[:20] not in shown.stdout
    assert "Read as cp1252" in shown.stderr

    report = kgmem.json("ingest", tmp_path, "--columns", "speaker=Wer", "--encoding", "latin-1")
    assert [file["encoding"] for file in report["files"]] == ["iso8859-1"]
    assert (len(report["ids"]), len(report["passed_over"])) == (2, 5)
