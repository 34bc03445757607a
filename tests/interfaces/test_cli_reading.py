import pytest

from kgmem import Document
from kgmem.interfaces.cli import demo
from kgmem.text.terms import terms
from tests.support.llm_server import configured

RED, BLUE = "The key is red", "The key is blue"


@pytest.fixture
def keys(memory):
    for number, (text, name) in enumerate([(RED, "Ana"), (BLUE, "Bo")], 1):
        turn = {"id": f"m{number}", "role": "user", "name": name, "content": text}
        memory.add(turn, session_id=f"s{number}", at=f"2024-0{number}-10", metadata={"n": number, "by": name})


def test_every_filter_reaches_recall(kgmem, keys):
    def found(*flags):
        return {hit["text"] for hit in kgmem.json("recall", "key", "--scope", "session", *flags)["hits"]}

    assert found() == {RED, BLUE}
    for flags in [
        ("--session-id", "s1"),
        ("--speaker", "Ana"),
        ("--until", "2024-02-01"),
        ("--as-of", "2024-02-01"),
        ("--where", "n=1", "--where", "by=Ana"),
        ("--exclude", "m2"),
        ("--current-session", "s1", "--limit", 1),
    ]:
        assert found(*flags) == {RED}, flags
    assert found("--since", "2024-02-01", "--ranking", "rrf") == {BLUE}
    assert found("--min-score", 1) == set()


def test_a_session_filter_holds_in_the_context_and_an_unknown_filter_is_an_error(kgmem, keys):
    context = kgmem("recall", "What colour is the key?", "--session", "s1", "--context").stdout
    assert (RED in context, "blue" in context) == (True, False)
    assert "--sesion" in kgmem("recall", "key", "--sesion", "s1", code=2).stderr


def test_explain_shows_shares_and_stages_and_why_nothing_came(kgmem, keys):
    result = kgmem.json("recall", "red key", "--explain")
    largest = max((shares := result["hits"][0]["shares"]), key=shares.get)
    shown = kgmem("recall", "red key", "--explain").stdout
    assert f"{largest} {shares[largest]:.0%}" in shown
    assert all(stage in shown for stage in result["explanation"]["milliseconds"])
    assert "speaker" in kgmem("recall", "key", "--speaker", "Nobody", "--explain").stderr


def test_shared_knowledge_is_read_only_on_request(kgmem, memory):
    handbook = memory.for_namespace(memory.namespace + "-handbook")
    handbook.ingest(Document(id="returns", text="Boots can be returned within 60 days."))
    assert kgmem.json("recall", "return boots")["hits"] == []
    assert (
        f"from {handbook.namespace}" in kgmem("recall", "return boots", "--shared", handbook.namespace).stdout
    )


def test_stored_text_is_neither_markup_nor_escape_codes(kgmem, memory):
    odd = "[red]flag[/blue] :smile: \x1b[2J\x9b31m\x07\u202e"
    memory.add({"id": odd, "role": "user", "name": odd, "content": odd}, session_id=odd)
    fact = memory.assert_fact(odd, odd, odd, sources=[odd])
    outputs = [
        kgmem("recall", "red flag", "--explain").output,
        kgmem("recall", "red flag", "--context").output,
        kgmem("facts").output,
        kgmem("facts", "--history", fact.id).output,
        kgmem("retract", fact.id, "--reason", odd).output,
        kgmem.error("facts", "--history", odd + "?"),
        kgmem("recall", "red flag", "--json").output,
    ]
    for output in outputs:
        assert "[red]flag[/blue] :smile:" in output
        assert not set(output) & set("\x1b\x9b\x07\u202e")
    assert kgmem.json("recall", "red flag", "--scope", "session")["hits"][0]["text"] == odd


def test_answer_shows_its_citations_or_how_to_set_a_model(kgmem, keys, monkeypatch):
    assert "KGMEM_LLM" in kgmem.error("answer", "What colour is the key?")
    with configured(monkeypatch, ["Red [m1]"]) as llm:
        arguments = ["answer", "What colour is the key?", "--session-id", "s1", "--scope", "session"]
        shown = kgmem(*arguments, "--max-tokens", 40).stdout
        assert (shown.splitlines()[0], RED in shown) == ("Red", True)
        assert (llm.requests[0]["max_tokens"], "blue" in llm.prompts[0]) == (40, False)
        assert [hit["id"] for hit in kgmem.json(*arguments)["citations"]] == ["m1"]


def test_a_belief_is_asserted_replaced_retracted_reinstated_and_ended(kgmem):
    def values(*flags):
        return sorted(fact["value"] for fact in kgmem.json("facts", *flags)["facts"])

    porto = kgmem.json("assert", "Ana", "lives_in", "Porto", "--valid-from", "2024-01-01")
    ghent = kgmem.json("assert", "Ana", "lives_in", "Ghent", "--valid-from", "2024-06-01")["id"]
    assert (values("Ana"), values("Bo"), values("--predicate", "likes")) == (["Ghent"], [], [])
    assert values("--as-of", "2024-03-01") == values("--known-at", porto["asserted_at"]) == ["Porto"]
    assert values("--history", ghent) == values("--include-ended") == ["Ghent", "Porto"]

    rows = kgmem("retract", ghent, "--reason", "Only a visit").stdout
    assert all(word in rows for word in ("current", "retracted", "Only a visit", ghent))
    assert (values(), values("--include-retracted")) == (["Porto"], ["Ghent", "Porto"])

    kgmem("retract", ghent, "--undo")
    assert values() == ["Ghent"]
    assert kgmem.json("retract", ghent, "--ended", "--at", "2024-09-01")["valid_to"].startswith("2024-09-01")
    assert values() == []


def test_status_counts_and_checks(kgmem, keys, memory, cypher):
    status = kgmem.json("status", "--check")
    assert (status["ok"], status["counts"]["messages"]) == (True, 2)
    cypher(
        "MATCH (:KgmemSession {namespace: $ns, id: 's1'})-[r:HAS_MESSAGE]->() DELETE r", ns=memory.namespace
    )
    assert "2 messages" in kgmem("status").stdout
    assert "Problem: " in kgmem("status", "--check", code=1).stdout
    memory.forget(everything=True)


def test_the_demo_is_repeatable_and_true_on_a_blank_pipeline(bare, own_namespaces):
    blank = {"KGMEM_SPACY_MODEL": "blank"}
    shown, result = bare("demo", env=blank).stdout, bare.json("demo", env=blank)
    best = result["hits"][0]["text"]
    assert "cello" in best
    assert not set(terms(best)) & set(terms(result["question"]))
    assert [(fact["value"], bool(fact["valid_to"])) for fact in result["replaced"]] == [
        ("Porto", True),
        ("Ghent", False),
    ]
    assert [bool(fact["retracted_at"]) for fact in result["retracted"]] == [False, True]
    assert result["counts"]["messages"] == 50
    assert all(text in shown for text in (best, "50 messages", "shares no word", "in Ghent now"))


def test_the_demos_query_draws_its_facts(memory, cypher):
    demo.load(memory)
    assert len(cypher(demo.tour.QUERY.replace(demo.NAMESPACE, memory.namespace))) > 10


def test_context_and_profile_print_prompt_text_or_say_that_there_is_none(kgmem, memory):
    assert kgmem("context", "hi").stdout == kgmem("profile").stdout == ""
    assert "no facts" in kgmem("profile").stderr
    memory.add(["I'm allergic to nuts.", "The spare key is under the \x1b[2Jpot."], session_id="s")
    context = memory.context("Where is the spare key?", max_tokens=200)
    assert "pot" in context.text
    assert kgmem("context", "Where is the spare key?", "--max-tokens", 200).stdout == context.text + "\n"
    assert kgmem.json("context", "Where is the spare key?", "--max-tokens", 200)["ids"] == context.ids
    assert kgmem.json("profile")["text"] == memory.profile().text
    assert not kgmem.json("profile", "Nobody")["items"]
