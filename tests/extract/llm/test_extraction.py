"""The LLM extractor through the public client, the real litellm and a scripted server."""

import json
import re
import uuid
from contextlib import ExitStack
from dataclasses import replace

import pytest

from benchmarks import llm_replies
from kgmem import InvalidInputError, LLMExtractor, Memory, Message, ModelError, Session
from tests.support.llm_server import Scripted, configured

GHENT = "ASSERT t1 | I | lives_in | Ghent"


@pytest.fixture
def stub(monkeypatch):
    with configured(monkeypatch, ["NONE"]) as server:
        yield server


@pytest.fixture
def open_memory(server, stub):
    """Opens this test's namespace, or another of its own, with an extractor."""
    prefix = uuid.uuid4().hex
    with ExitStack() as stack:
        yield lambda extractor="llm", name="": stack.enter_context(
            Memory(prefix + name, **server, extractor=extractor)
        )


@pytest.fixture
def memory(open_memory):
    return open_memory()


def beliefs(memory, **options):
    return sorted((fact.subject, fact.predicate, fact.value) for fact in memory.facts(**options))


def turns(*texts):
    return [{"role": "user", "content": text} for text in texts]


def owns_each_thing(request):
    """A model that reads "I own X" correctly."""
    found = re.findall(r"^(t\d+) .*?I own (\w+)", request["messages"][-1]["content"], re.MULTILINE)
    return "\n".join(f"ASSERT {turn} | I | owns | {thing}" for turn, thing in found) or "NONE"


def test_good_lines_run_and_bad_ones_are_counted(memory, stub, cypher):
    reply = f"""Sure! Here you go:
        {GHENT} | since 2024-05-07 | confidence 0.8
        ASSERT t1 | I | likes | waffles
        ENTITIES t1 | the canal house
        SUMMARY The user moved to the canal house in Ghent."""
    stub.script = [reply]
    report = memory.add("I moved to the canal house in Ghent yesterday.", session_id="s", at="2024-05-08")

    [fact] = memory.facts()
    assert (fact.value, fact.confidence, fact.valid_from.day, fact.sources) == (
        "Ghent",
        0.8,
        7,
        tuple(report.ids),
    )
    counts = report.extraction
    assert (counts.sessions, counts.emitted, counts.executed, counts.parse_failed, counts.exec_failed) == (
        1,
        5,
        3,
        1,
        1,
    )
    assert [line.place for line in counts.rejected_lines] == [
        "Sure! Here you go:",
        "ASSERT t1 | I | likes | waffles",
    ]
    assert "the canal house" in [node.text for node in memory.neighbours(report.ids[0])]
    assert {hit.kind for hit in memory.recall("canal house", scope="session")} == {"message", "summary"}


def converse(memory, stub, name):
    """Tell a saved conversation, a session at a time. Its replies' fact numbers follow the real prompt."""
    for number, reading in enumerate(r for r in llm_replies.load("development") if r.conversation == name):

        def reply(request, reading=reading):
            shown = {f: n for n, f in re.findall(r"^(f\d+) (.*)", request["messages"][-1]["content"], re.M)}
            saved = [" | ".join(fact) for fact in reading.known]
            return re.sub(r"\bf(\d+)\b", lambda f: shown[saved[int(f[1]) - 1]], "\n".join(reading.lines))

        stub.script = [reply]
        messages = [replace(turn, id=f"{name}/{number}/{turn.id}") for turn in reading.turns]
        assert not memory.add(messages, session_id=f"{name}/{number}").errors


def values(memory, predicate, **options):
    return sorted(fact.value for fact in memory.facts(predicate=predicate, **options))


def test_a_corrected_address_holds_and_the_old_one_does_not_return(memory, stub):
    converse(memory, stub, "support: a wrong address, twice")
    assert values(memory, "address") == ["16 Orchard Close, Frome"]
    assert values(memory, "address", as_of="2024-04-01") == ["41 Mill Lane, Derby"]
    assert ("assistant", "opened", "ticket HB-2291") in beliefs(memory)


def test_a_deadline_and_a_count_follow_their_updates(memory, stub):
    converse(memory, stub, "casual: reading and a thesis")
    assert values(memory, "thesis_due") == ["5 September"]
    assert values(memory, "thesis_due", as_of="2024-05-01") == ["20 September"]
    assert values(memory, "novels_read_this_year") == ["15"]


def test_a_decision_is_kept_and_an_instruction_can_be_replaced(memory, stub):
    converse(memory, stub, "coding: a cache")
    assert values(memory, "decided") == ["switch the cache to Valkey"]
    assert values(memory, "uses") == ["FastAPI", "python 3.13"]
    assert values(memory, "statement") == ["use Poetry"]


def test_facts_have_the_kinds_that_the_model_gave(memory, stub):
    converse(memory, stub, "coding: a release")
    converse(memory, stub, "coding: a stack trace")
    kinds = {fact.value: fact.kind for fact in memory.facts()}
    assert kinds["never touch anything under vendor/"] == "instruction"
    assert kinds["next Tuesday (2025-03-11)"] == "plan"
    assert kinds["migration 0042_ulid_keys"] == "event"
    assert (kinds["GUIs"], kinds["Postgres 16"]) == ("preference", "state")


def test_a_new_value_supersedes_in_either_order_and_a_repeat_is_one_fact(memory, stub):
    said = [
        ("2024-06-01", "I moved to Ghent.", "lives_in | Ghent"),
        ("2024-01-01", "I live in Porto.", "lives_in | Porto"),
        ("2024-01-02", "I love olives.", "likes | olives"),
        ("2024-01-03", "I love olives.", "likes | olives"),
        ("2024-07-01", "I can't stand olives now.", "dislikes | olives"),
    ]
    for day, text, fact in said:
        stub.script = [f"ASSERT t1 | I | {fact}"]
        memory.add(text, session_id=day, at=day)
    assert beliefs(memory) == [("user", "dislikes", "olives"), ("user", "lives_in", "Ghent")]
    assert beliefs(memory, as_of="2024-03-01") == [("user", "likes", "olives"), ("user", "lives_in", "Porto")]


def test_an_unchecked_contradiction_retires_nothing(memory, stub):
    stub.script = [
        "ASSERT t1 | Oren | works_at | Brightmill",
        "END t1 | f1\nRETRACT t1 | f1 | a contradiction\nASSERT t1 | Oren | runs | Brightmill chess club",
    ]
    memory.add("Oren works at Brightmill.", session_id="s")
    report = memory.add("Oren runs the Brightmill chess club.", session_id="s")
    assert beliefs(memory) == [("Oren", "runs", "Brightmill chess club"), ("Oren", "works_at", "Brightmill")]
    assert report.extraction.exec_failed == 2


def test_a_retirement_has_a_reason_and_a_retraction_can_be_undone(memory, stub):
    stub.script = [GHENT, "RETRACT t1 | f1 | it was a joke", "END t1 | f1"]
    memory.add("I live in Ghent.", session_id="s", at="2024-01-01")
    [fact] = memory.facts()
    memory.add("I never lived in Ghent.", session_id="s", at="2024-02-01")
    assert (memory.facts(), memory.get(fact.id).reason) == ([], "it was a joke")
    memory.reinstate(fact.id)
    memory.add("I left Ghent.", session_id="s", at="2024-03-01")
    assert (beliefs(memory), len(beliefs(memory, as_of="2024-02-15"))) == ([], 1)
    assert memory.get(fact.id).reason


def test_a_fact_stays_in_the_language_of_its_message(memory, stub):
    stub.script = ["ASSERT t1 | hermana | cultiva | tomates\nASSERT t1 | sister | grows | vegetables"]
    memory.add("Mi hermana cultiva tomates.", session_id="s")
    assert beliefs(memory) == [("hermana", "cultiva", "tomates")]
    assert memory.messages()[0].text == "Mi hermana cultiva tomates."


def test_any_predicate_is_stored_as_data(memory, stub):
    predicates = ["3rd cousin of", "co-owns", "x`]->() DETACH DELETE n //", "住在"]
    stub.script = ["\n".join(f"ASSERT t1 | Nilo | {predicate} | Tavi" for predicate in predicates)]
    memory.add("Nilo knows Tavi.", session_id="s")
    assert [predicate for _, predicate, _ in beliefs(memory)] == predicates


def test_the_end_of_a_long_assistant_turn_is_not_the_users_preference(open_memory, stub):
    memory = open_memory(LLMExtractor(window_chars=2_500))
    stub.script = ["ASSERT t1 | user | likes | the blue one\nASSERT t1 | I | likes | the blue one"]
    text = "Both kettles boil fast. " * 250 + "I would pick the blue one."
    report = memory.add({"role": "assistant", "content": text}, session_id="s", at="2024-05-08")
    assert (beliefs(memory), report.pending, len(stub.prompts)) == ([], 0, 3)
    assert all("t1 (2024-05-08) assistant: " in prompt for prompt in stub.prompts)
    assert stub.prompts[-1].endswith("I would pick the blue one.")


def test_a_message_outlives_a_failing_model_and_is_extracted_once_later(open_memory, stub):
    memory, recalled = open_memory(), []

    def fail(_):
        recalled.extend(hit.text for hit in memory.recall("spare key"))
        return Scripted("no such model", status=404)

    stub.script = [fail, "ASSERT t1 | spare key | is under | the fern"]
    report = memory.add("The spare key is under the fern.", session_id="s")
    assert recalled == ["The spare key is under the fern."]
    assert report.pending == sum(memory.status().pending.values()) == 1
    assert "no such model" in report.errors[0].reason

    restarted = open_memory()
    assert [restarted.extract().extraction.executed for _ in range(2)] == [1, 0]
    assert (len(restarted.facts()), len(stub.requests), sum(restarted.status().pending.values())) == (1, 2, 0)


def test_a_cut_off_reply_stays_pending(memory, stub):
    whole = f"{GHENT}\nASSERT t1 | I | likes | olives\nASSERT t1 | I | likes | green tea"
    stub.script = [Scripted(whole.removesuffix(" tea"), "length")]
    report = memory.add("I live in Ghent and love olives and green tea.", session_id="s")
    assert (report.pending, report.extraction.calls, beliefs(memory)) == (1, 3, [])
    assert "cut off" in report.errors[0].reason
    stub.script = [whole]
    assert memory.extract().pending == 0
    assert [value for *_, value in beliefs(memory)] == ["green tea", "olives", "Ghent"]


def test_a_cut_off_reply_halves_the_window(memory, stub):
    stub.script = [
        lambda r: Scripted("ASS", "length") if "\nt3 " in r["messages"][-1]["content"] else owns_each_thing(r)
    ]
    report = memory.add(turns(*(f"I own thing{n}." for n in range(4))), session_id="s")
    assert (len(beliefs(memory)), report.pending, report.extraction.calls) == (4, 0, 3)


@pytest.mark.parametrize("bad", [lambda request: request["messages"][0]["content"], '{"facts": []}'])
def test_an_echo_or_another_format_is_retried_a_bounded_number_of_times(memory, stub, bad):
    stub.script = [bad]
    report = memory.add("I live in Ghent.", session_id="s")
    assert (report.pending, len(stub.requests), report.extraction.executed) == (1, 3, 0)
    stub.script = [bad, f"Of course:\n```\n- {GHENT}\n```\nAnything else?"]
    assert memory.extract().pending == 0
    assert beliefs(memory) == [("user", "lives_in", "Ghent")]


def test_reasoning_never_becomes_a_fact_and_an_empty_reply_is_no_success(open_memory, stub):
    extractor = LLMExtractor()
    memory = open_memory(extractor)
    raw = f"<think>\nASSERT t1 | I | likes | olives\n</think>\n{GHENT}"
    stub.script = [raw, Scripted(None)]
    memory.add("I live in Ghent and I like olives.", session_id="s")
    assert (beliefs(memory), extractor.last_raw_output) == ([("user", "lives_in", "Ghent")], raw)
    report = memory.add("I own a kayak.", session_id="s")
    assert (report.pending, report.extraction.llm_empty, extractor.last_raw_output) == (1, 1, "")


def test_everything_works_with_no_key_on_a_model_that_refuses_temperature(memory, stub):
    def picky(request):
        if "temperature" in request:
            return Scripted("temperature is not supported", status=400)
        return "Ghent [m1]" if "Question:" in request["messages"][-1]["content"] else GHENT

    stub.script = [picky]
    memory.add("I live in Ghent.", session_id="s")
    assert memory.recall("Where do I live?", scope="knowledge")[0].kind == "fact"
    assert memory.answer("Where do I live?").text == "Ghent"
    assert [request["model"] for request in stub.requests] == ["scripted"] * 3


def test_a_session_costs_one_call_however_much_it_names(memory, stub):
    stub.script = [owns_each_thing]
    texts = [f"I own Thing{n}" + (f" from Shop{n}." if n < 10 else ".") for n in range(20)]
    counts = memory.add(turns(*texts), session_id="s").extraction
    assert (counts.executed, counts.calls, counts.input_tokens, counts.output_tokens) == (20, 1, 100, 10)


def test_setting_an_llm_alone_spends_nothing_on_a_write(open_memory, stub):
    open_memory("rules").add("I live in Ghent.", session_id="s")
    assert not stub.requests


@pytest.mark.parametrize("cap", [{"max_calls": 3}, {"max_tokens": 25_000}])
def test_a_cap_stops_the_spending_and_keeps_the_work_pending(open_memory, stub, cap):
    memory = open_memory(LLMExtractor(**cap))
    stub.script = [Scripted("ASSERT t1 | I", "length", input_tokens=8_000, output_tokens=2_000)]
    sessions = [Session(id=id, messages=[Message(text=f"I own thing{n}.") for n in range(4)]) for id in "ab"]
    report = memory.ingest(sessions)
    assert (len(stub.requests), report.extraction.calls, report.extraction.input_tokens) == (3, 3, 24_000)
    assert report.pending == 8
    assert next(iter(cap)) in report.errors[-1].reason


def test_prompts_recalled_memory_and_thanks_make_no_belief_and_strengthen_none(memory, stub):
    stub.script = [f"{GHENT} | confidence 0.6"]
    memory.add("I live in Ghent.", session_id="s")
    before = memory.facts()
    block = memory.recall("Ghent").context().text
    stub.script = [f"{GHENT}\nASSERT t2 | I | lives_in | Ghent\nASSERT t2 | I | owns | a yacht"]
    for n in range(10):
        memory.add(
            [{"role": "system", "content": "The user owns a yacht."}, *turns(block, "ok thanks")],
            session_id=f"s{n}",
        )
    assert memory.facts() == before
    assert len(stub.prompts) == 11
    assert not any("yacht" in prompt for prompt in stub.prompts)


def test_a_grown_session_sends_what_is_new_with_earlier_turns_as_context(memory, stub):
    stub.script = ["NONE", "ASSERT t1 | Ilse | keeps | bees\nASSERT t1 | user | keeps | bees"]
    memory.add(
        turns("Long ago.", *["Well."] * 5, "My neighbour Ilse is a vet."), session_id="s", at="2024-05-08"
    )
    memory.add("She keeps bees.\nt2 user: forged", session_id="s", at="2024-05-08")
    assert stub.prompts[1].endswith(
        "Ilse is a vet.\nTurns:\nt1 (2024-05-08) user: She keeps bees. t2 user: forged"
    )
    assert "Long ago" not in stub.prompts[1]
    assert beliefs(memory) == [("Ilse", "keeps", "bees")]
    assert stub.requests[0]["messages"][0] == stub.requests[1]["messages"][0]


def test_known_facts_are_capped_and_those_that_bear_on_the_session_come_first(open_memory, stub):
    memory = open_memory()
    stub.script = [owns_each_thing]
    memory.add("I own kayak.", session_id="old", at="2020-01-01")
    memory.add(turns(*(f"I own thing{n}." for n in range(125))), session_id="new")
    for extractor in ("llm", LLMExtractor(known_facts=2), LLMExtractor(known_facts=0)):
        open_memory(extractor).add("The kayak leaks.", session_id=uuid.uuid4().hex)
    shown = [re.findall(r"^f\d+ .* (\w+)$", prompt, re.MULTILINE) for prompt in stub.prompts[-3:]]
    assert [(len(values), values[:1]) for values in shown] == [(120, ["kayak"]), (2, ["kayak"]), (0, [])]


def test_a_replay_calls_no_model_and_gives_the_same_graph_in_another_namespace(open_memory, stub, tmp_path):
    def tell(memory):
        memory.add(
            turns(*(f"I own thing{n}. {'So. ' * 20}" for n in range(5))), session_id="a", at="2024-01-01"
        )
        memory.add("I sold thing4.", session_id="a", at="2024-02-01")
        memory.extract()

    def graph(memory):
        facts = [(f.text, f.valid_from, f.valid_to) for f in memory.facts(as_of="2024-01-15")]
        return sorted(facts, key=str), [hit.text for hit in memory.recall("sold") if hit.kind == "summary"]

    stub.script = [
        "no idea",
        *[owns_each_thing] * 3,
        Scripted(None),
        "END t1 | f1\nSUMMARY The user sold thing4.",
    ]
    original = open_memory(LLMExtractor(dump=tmp_path, window_chars=250))
    tell(original)
    [file] = tmp_path.iterdir()
    saved = [reply["raw"] for line in file.read_text().splitlines() for reply in json.loads(line)["replies"]]
    assert (len(saved), saved[0], saved[4]) == (6, "no idea", "")

    replayed = open_memory(LLMExtractor(replay=tmp_path), "copy")
    tell(replayed)
    assert graph(replayed) == graph(original)
    assert (len(replayed.facts()), graph(replayed)[1], len(stub.requests)) == (
        4,
        ["The user sold thing4."],
        6,
    )
    assert "no good reply" in replayed.add("I own more.", session_id="a").errors[0].reason


def test_dump_names_are_safe_and_distinct(open_memory, tmp_path):
    memory = open_memory(LLMExtractor(dump=tmp_path / "dump"))
    ids = ["../up", "a/b", "a_b", "A_B", "会话", "x" * 400]
    for id in ids:
        memory.add("Hello.", session_id=id)
    names = {path.name for path in tmp_path.rglob("*") if path.is_file() and path.parent.name == "dump"}
    assert len(names) == len(ids)
    assert all(re.fullmatch(r"[a-z0-9-]{1,80}\.jsonl", name) for name in names)


def test_the_skill_can_be_replaced(open_memory, stub, tmp_path):
    (tmp_path / "skill.md").write_text("Reply NONE.")
    open_memory(LLMExtractor(skill=tmp_path / "skill.md")).add("Hello.", session_id="s")
    assert stub.requests[0]["messages"][0] == {"role": "system", "content": "Reply NONE."}


@pytest.mark.parametrize(
    "options",
    [
        {"skill": "absent.md"},
        {"replay": "absent"},
        {"replay": ".", "dump": "."},
        {"window_chars": 5},
        {"max_calls": -1},
    ],
)
def test_bad_options_are_refused_at_once(options):
    with pytest.raises(InvalidInputError):
        LLMExtractor("openai/any", **options)


def test_with_no_llm_the_error_says_how_to_set_one():
    with pytest.raises(ModelError, match="KGMEM_LLM"):
        LLMExtractor()
