"""What recall finds, with the real models."""

import uuid
from functools import partial

import pytest

from kgmem import Document, InvalidInputError, Message, NotFoundError, Session

GARDEN = [
    "The tomatoes need watering twice a week.",
    "I pruned the roses and spread compost on the beds.",
    "Slugs have been eating the lettuce again.",
]


def store(memory, *texts, at=None):
    """Each text in a session of its own, so that none passes its score to another."""
    for text in texts:
        memory.add(text, session_id=text[:100], at=at)


def texts(hits):
    return [hit.text for hit in hits]


def test_a_named_speaker_and_a_named_day_are_not_crowded_out(memory):
    for day in range(1, 9):
        turns = [
            Message(text=f"The bicycle repair is done{'!' * (turn % 3)}", speaker=("Ana", "Carl")[turn % 2])
            for turn in range(24)
        ]
        memory.add(turns, session_id=str(day), at=f"2024-01-0{day}")
    for speaker in ("Dora", "Ben Okafor", "O'Brien"):
        memory.add(
            Message(text="My old bicycle went to the shop for a quick repair.", speaker=speaker),
            session_id=speaker,
        )

    for name in ("Dora", "Ben", "Ben Okafor", "O'Brien"):
        assert memory.recall(f"What did {name} say?")[0].speaker.startswith(name)
    assert "Dora" in {hit.speaker for hit in memory.recall("What did Dora say about the bicycle repair?")}
    hits = memory.recall("What did Carl say on 3 January 2024?")
    assert [(hit.speaker, hit.at.day) for hit in hits] == [("Carl", 3)] * 10


@pytest.mark.parametrize("at", ["1969-12-31T23:59:59.5Z", "1900-01-01T00:00:00.123457+05:45", "9999-01-01"])
def test_a_hit_has_its_messages_exact_time(memory, at):
    [id] = memory.add("The lander is down.", session_id="s", at=at).ids
    assert memory.recall("lander")[0].at.isoformat() == memory.messages("s")[0].at.isoformat()
    assert [hit.id for hit in memory.recall("spacecraft landing", since=at)] == [id]
    assert memory.recall("lander", until=at) == []


def test_where_takes_equal_numbers_as_equal_at_any_depth(memory):
    memory.add("The lander is down.", session_id="s", metadata={"legs": [4.0, 0.5]})
    assert memory.recall("lander", where={"legs": [4, 0.5]})
    assert not memory.recall("lander", where={"legs": [4, 0]})


def test_query_syntax_is_only_text(memory):
    store(memory, "We compared TCP/IP stacks in C++", *GARDEN)
    for query in ["TCP/IP (C++", "~stacks", "stacks AND", "stacks-", 'stacks" OR tags:*', "stacks\\"]:
        assert memory.recall(query)[0].text == "We compared TCP/IP stacks in C++"
    assert memory.recall("???") == memory.recall("") == []


def test_namespaces_with_overlapping_names_stay_apart(memory):
    teams = {name: memory.for_namespace(memory.namespace + name) for name in ("-7", "", " 7")}
    for name, team in teams.items():
        store(team, f"The ROTA of team{name} is on the wall.")
    assert texts(teams["-7"].recall("ROTA", min_score=0)) == ["The ROTA of team-7 is on the wall."]


def test_an_entity_does_not_lead_into_another_namespace(memory):
    other = memory.for_namespace(memory.namespace + "-other")
    store(other, "Brightmill is about to close.")
    store(memory, "Brightmill sells flour.")
    hits = memory.recall("What about Brightmill?", min_score=0, explain=True)
    assert texts(hits) == ["Brightmill sells flour."]
    assert "close" not in repr(hits) + hits.context().text


def test_a_query_of_1500_words_finds_its_last(memory):
    store(memory, "w1499 is the gate code", *GARDEN)
    assert memory.recall(" ".join(f"w{i}" for i in range(1500)))[0].text == "w1499 is the gate code"


def test_nothing_relevant_gives_nothing_and_says_why(memory):
    memory.add(GARDEN, session_id="garden")
    hits = memory.recall("What is my passport number?", explain=True)
    assert hits == []
    assert "min_score" in hits.explanation.why_empty
    assert all(hit.score < 0.1 for hit in memory.recall("What is my passport number?", min_score=0))
    assert memory.recall("What is eating my lettuce?")[0].score > 0.7


def test_meaning_alone_passes_the_floor(memory):
    store(memory, "I enjoy oolong")
    assert texts(memory.recall("green tea", scope="session")) == ["I enjoy oolong"]


def test_a_message_that_states_no_fact_is_found(memory):
    store(memory, "The old lighthouse is being repainted.", *GARDEN)
    assert texts(memory.recall("What is happening to the lighthouse?")) == [
        "The old lighthouse is being repainted."
    ]


def test_an_answer_is_found_through_the_question_before_it(memory):
    turns = [("assistant", "What did you name the new puppy?"), ("user", "We settled on Biscuit in the end.")]
    memory.add([{"role": role, "content": text} for role, text in turns], session_id="s")
    store(memory, *GARDEN)
    hits = memory.recall("What is my puppy called?", scope="session", explain=True)
    answer = next(hit for hit in hits[:2] if "Biscuit" in hit.text)
    assert [hop.via for hop in answer.path][1:] == ["NEXT"]


def test_an_entity_bridges_to_a_message_with_none_of_the_words(memory):
    store(memory, "My sister works for Brightmill Foods.", "Brightmill Foods is based in Ghent.", *GARDEN)
    hits = memory.recall("In which town is my sister's employer?", scope="session", explain=True)
    assert hits[1].text == "Brightmill Foods is based in Ghent."
    assert hits[1].signals["bridge"] > 0


def test_every_part_of_a_long_message_is_found_with_its_passage(memory):
    facts = {
        "safe": "The safe opens with 4417.",
        "ferry": "The ferry leaves at dawn.",
        "vet": "The vet is Ilse.",
    }
    filler = " The committee went over the figures once more and adjourned." * 60
    memory.add((filler + " ").join(facts.values()), session_id="long")
    for word, fact in facts.items():
        (hit,) = memory.recall(word, scope="session")
        assert fact in hit.passage
        assert len(hit.passage) < len(hit.text) / 3


def test_odd_characters_work_in_a_query(memory):
    odd = "marmalade <|endoftext|> \ud83d \0 jar"
    memory.add(odd, session_id="s")
    assert memory.recall(odd)[0].text == "marmalade <|endoftext|> \ufffd \ufffd jar"


def test_a_named_speaker_leads(memory):
    turns = [
        Message(text=f"I painted {what} today.", speaker=who)
        for who, what in [("Will", "a barn"), ("May", "a boat")]
    ]
    memory.ingest(Session(id=turn.speaker, messages=[turn]) for turn in turns)
    for name in ("Will", "May"):
        hits = memory.recall(f"What did {name} paint?", scope="session", explain=True)
        assert (hits[0].speaker, hits.explanation.speakers) == (name, (name,))


def test_a_period_in_the_question_resolves_against_now(memory):
    store(memory, "We had dumplings for dinner.", at="2024-03-05")
    store(memory, "We had risotto for dinner.", at="2024-05-08")
    store(memory, "We had tacos for dinner.", at="2024-06-20")
    for when, dish in [("in March", "dumplings"), ("last week", "risotto"), ("on 8 May", "risotto")]:
        assert dish in memory.recall(f"What did we have for dinner {when}?", now="2024-05-15")[0].text
    assert "risotto" in memory.recall("What happened last week?", now="2024-05-15")[0].text


def test_yesterday_in_a_message_is_its_own_yesterday(memory):
    store(memory, "I flew home yesterday.", at="2024-01-01T00:30+13:00")
    for day, about in [("31 December 2023", 1), ("29 December 2023", 0)]:
        hit = memory.recall(f"Where did I fly on {day}?", scope="session", now="2030-01-01T00:00+13:00")[0]
        assert hit.signals.get("about_period", 0) == about
    assert hit.at.isoformat() == "2024-01-01T00:30:00+13:00"


def test_recency_leads_for_latest_and_never_buries_an_exact_match(memory):
    store(memory, "I finished reading the novel Middlemarch.", at="2019-01-01")
    store(memory, "I finished reading a novel about whales.", at="2024-01-01")
    assert "whales" in memory.recall("What is the latest novel I finished reading?", scope="session")[0].text
    assert "Middlemarch" in memory.recall("novel Middlemarch", scope="session")[0].text


def test_the_newer_of_two_equals_is_first_unless_the_other_is_in_the_current_session(memory):
    for session, at in [("old", "2020-01-01"), ("new", "2024-01-01")]:
        memory.add("The boiler was serviced.", session_id=session, at=at)
    assert [hit.session_id for hit in memory.recall("boiler")] == ["new", "old"]
    assert [hit.session_id for hit in memory.recall("boiler", current_session="old")] == ["old", "new"]


def test_session_content_outranks_knowledge_only_when_it_matches(memory):
    query = "alternative approach flock locking"
    note = Document(id="note", text="proper-lockfile is an alternative approach to flock for locking.")
    memory.ingest([note])
    store(memory, *GARDEN)
    (alone,) = memory.recall(query)
    store(memory, "We could use a lock file with staleness check instead.")
    message, document = memory.recall(query)
    assert (alone.id, message.kind, document.id) == ("note", "message", "note")
    assert document.score == pytest.approx(0.6 * alone.score, abs=0.01)


def test_explain_describes_the_same_run(memory, undisturbed):
    memory.add(GARDEN, session_id="garden", at="2024-03-05")
    recall = partial(memory.recall, "When did I prune the roses in March?", now="2024-05-01")
    plain, explained = undisturbed(recall, partial(recall, explain=True))
    assert [(h.id, h.score, h.signals) for h in plain] == [(h.id, h.score, h.signals) for h in explained]
    assert (plain.explanation, plain[0].path, plain[0].shares) == (None, (), {})
    assert sum(explained[0].shares.values()) == pytest.approx(1)
    assert all(hit.path[-1].id == hit.id for hit in explained)
    account = explained.explanation
    assert {"prune", "rose"} <= set(account.terms)
    assert (account.periods[0][0].month, account.candidates["vector"]) == (3, 3 + len(memory.facts()))
    assert "when" in account.intents
    assert set(account.milliseconds) == {"read", "embed", "search", "rank", "fetch"}


def test_similar_ranks_by_meaning_and_leaves_the_item_out(memory):
    tea, oolong, *_ = memory.add(
        ["Green tea is lovely.", "Oolong is a fine tea.", *GARDEN], session_id="s"
    ).ids
    hits = memory.similar(tea, limit=3)
    assert (hits[0].id, len(hits)) == (oolong, 3)
    assert tea not in [hit.id for hit in hits]
    with pytest.raises(NotFoundError):
        memory.for_namespace(memory.namespace + "-other").similar(tea)


@pytest.mark.parametrize(
    "options",
    [
        {"scope": "everything"},
        {"limit": -1},
        {"limit": 1001},
        {"since": "soon"},
        {"since": "2024-02-01", "until": "2024-01-01"},
        {"where": "team"},
        {"exclude": "an-id"},
        {"min_score": float("nan")},
        {"session_id": ""},
    ],
)
def test_a_bad_option_is_named(memory, options):
    with pytest.raises(InvalidInputError, match=next(iter(options))):
        memory.recall("anything", **options)


def test_small_talk_of_the_right_role_does_not_beat_the_answer(memory):
    turns = ["The build fails.", "I raised max_retry_count to 7.", "great thanks"]
    roles = ["user", "assistant", "user"]
    memory.add([{"role": r, "content": t} for r, t in zip(roles, turns, strict=True)], session_id="s")
    assert memory.recall("What did I set max_retry_count to?")[0].text == turns[1]


def test_a_question_with_only_a_time_ignores_its_own_words(memory):
    store(memory, "Went climbing with Tom yesterday.", at="2024-06-11")
    store(memory, "The boiler was serviced.", at="2024-06-19")
    assert texts(memory.recall("What did I say yesterday?", now="2024-06-20")) == ["The boiler was serviced."]


def test_a_question_about_the_past_is_not_led_by_the_present_belief(memory):
    store(memory, "I live in Porto.", at="2024-01-10")
    store(memory, "I moved to Ghent.", at="2024-06-01")
    for query in ("Where did I live in March?", "Where did I live before?"):
        first = memory.recall(query, now="2024-06-20")[0]
        assert (first.text, bool(first.outdated_by)) == ("I live in Porto.", True)


def test_the_question_itself_does_not_push_knowledge_down(memory):
    memory.ingest([Document(id="refunds", text="The refund policy: money back within 30 days.")])
    (alone,) = memory.recall("What is the refund policy?")
    store(memory, "What is the refund policy?")
    assert {hit.id: hit.score for hit in memory.recall("What is the refund policy?")}[
        "refunds"
    ] > 0.9 * alone.score


def test_an_echo_is_of_another_speakers_turn_even_if_that_is_no_candidate(memory):
    speakers = ["Ana", "Bo", "Bo", "Bo"]
    ids = memory.add([Message(text="A new job.", speaker=name) for name in speakers], session_id="s").ids
    for options in ({}, {"speaker": "Bo"}):
        hits = memory.recall("job", scope="session", min_score=0, **options)
        assert {hit.id: hit.signals["echo"] for hit in hits if "echo" in hit.signals} == dict.fromkeys(
            ids[1:3], 0.4
        )


ORDERS = [
    "I ordered a desk lamp.",
    "My order of printer ink came today.",
    "Just placed an order for hiking boots, size 9.",
    "I bought a kettle from your shop.",
    "I've ordered two tickets for the ballet.",
    "Order 5521 is the blue rug.",
    "I purchased a tent last night.",
]
CHATS = [
    ["{}", "Noted. Anything else?", "No, that is all."],
    ["Hi, I need help with my order", "What is the order about?", "{}", "Your order is on its way."],
]


@pytest.fixture(scope="module", params=CHATS, ids=["brief", "repetitive"])
def orders(request, shared_client):
    memory = shared_client.for_namespace(f"orders-{uuid.uuid4().hex}")
    sessions = [Session(id="garden", messages=GARDEN)]
    for order in ORDERS:
        turns = zip(request.param, ["user", "assistant"] * 2, strict=False)
        sessions.append(Session(id=order, messages=[Message(text=t.format(order), role=r) for t, r in turns]))
    memory.ingest(sessions)
    return memory


@pytest.mark.parametrize(
    "question", ["List all my orders", "What have I ordered?", "Show me everything I have bought"]
)
def test_a_list_holds_every_item(orders, question):
    assert set(ORDERS) <= set(texts(orders.recall(question)))


def test_the_last_place_goes_to_a_belief_only_if_it_matches_as_well_as_the_message_it_outdates(memory):
    store(memory, "I live in Porto. The locker code is 4417.", at="2024-01-10")
    store(memory, "I moved to Ghent.", at="2024-06-01")
    for query in ("locker code", "Porto"):
        (hit,) = memory.recall(query, limit=1)
        assert ("4417" in hit.text, bool(hit.outdated_by)) == (True, True)
    assert "Ghent" in memory.recall("Where do I live?", limit=1)[0].text
