"""Entities and rule-made beliefs through the public client, on a real Neo4j and the blank pipeline."""

import uuid
from datetime import UTC, datetime

import pytest

from kgmem import Memory


@pytest.fixture(scope="module")
def client(server):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KGMEM_SPACY_MODEL", "blank")
        opened = Memory(**server)
    with opened:
        yield opened


@pytest.fixture
def memory(client):
    return client.for_namespace(f"rules-{uuid.uuid4().hex}")


def say(memory, *texts):
    """One call a text, a day apart."""
    for day, text in enumerate(texts, start=1):
        memory.add(text, session_id="s", at=f"2024-01-{day:02}")


def held(memory, **options):
    return sorted(f"{fact.subject} {fact.predicate} {fact.value}" for fact in memory.facts(**options))


def mentions(memory, cypher):
    rows = cypher(
        "MATCH (e:KgmemEntity {namespace: $namespace})<-[:MENTIONS]-() RETURN e.name AS name, count(*) AS n",
        namespace=memory.namespace,
    )
    return sorted((row["name"].lower(), row["n"]) for row in rows)


def test_one_name_is_one_entity_and_like_names_stay_apart(memory, cypher):
    texts = ["QZL is late.", "I asked qzl.", "It is QZL's turn.", "Tavi repairs bikes.", "Tavi bought a van."]
    for session, text in enumerate(
        [*texts, "Locker 214 holds skis. Locker 215 holds paint. Roman visited Oman."]
    ):
        memory.add(text, session_id=str(session))
    expected = [("locker 214", 1), ("locker 215", 1), ("oman", 1), ("qzl", 3), ("roman", 1), ("tavi", 2)]
    assert mentions(memory, cypher) == expected


def test_a_pronoun_is_resolved_from_an_earlier_call(memory):
    say(memory, "My neighbour Ilse is a vet.", "She keeps bees.")
    assert held(memory) == ["Ilse keeps bees", "Ilse works_as vet", "user has_neighbour Ilse"]


@pytest.mark.parametrize("order", [1, -1])
def test_a_move_supersedes_in_either_order_of_ingest(memory, order):
    for at, text in [("2024-01-15", "I live in Porto."), ("2024-06-15", "I moved to Ghent.")][::order]:
        memory.add(text, session_id=at, at=at)
    assert held(memory) == ["user lives_in Ghent"]
    assert held(memory, as_of="2024-03-15") == ["user lives_in Porto"]


def test_a_repeat_adds_a_source_and_a_dislike_makes_the_liking_history(memory):
    say(memory, "I love olives.", "I love olives.")
    [liking] = memory.facts()
    assert len(liking.sources) == 2
    memory.add("I can't stand olives now.", session_id="s", at="2024-02-01")
    [dislike] = memory.facts()
    assert [fact.predicate for fact in memory.history(dislike.id)] == ["likes", "dislikes"]


def test_a_similar_value_is_a_new_value(memory):
    say(memory, "My rent is 900.", "My rent is 950.")
    assert held(memory) == ["user rent 950"]


def test_the_latest_of_thirty_values_is_recalled_first(memory):
    turns = [
        {"role": "user", "content": f"My desk is number {n}", "at": f"2024-01-{n:02}"} for n in range(1, 31)
    ]
    memory.add(turns, session_id="s")
    assert "number 30" in memory.recall("Which desk is mine?", limit=3)[0].text
    [fact] = memory.facts()
    assert len(memory.history(fact.id)) == 30


def test_going_back_to_a_value_opens_a_second_period(memory):
    say(memory, "I cycle to work.", "I take the tram now.", "I am cycling again.")
    [fact] = memory.facts()
    assert [(f.value, f.valid_from.day) for f in memory.history(fact.id)] == [
        ("cycling", 1),
        ("tram", 2),
        ("cycling", 3),
    ]


@pytest.mark.parametrize(
    ("text", "at", "expected"),
    [
        ("I adopted a cat yesterday.", "2021-03-10", "2021-03-09T00:00Z"),
        ("I flew home yesterday.", "2024-01-01T00:30+13:00", "2023-12-31T00:00+13:00"),
        ("I flew home yesterday.", "2024-01-01T00:30", "2023-12-31T00:00Z"),
    ],
)
def test_yesterday_counts_from_the_message(memory, text, at, expected):
    memory.add(text, session_id="s", at=at)
    assert [fact.valid_from for fact in memory.facts()] == [datetime.fromisoformat(expected).astimezone(UTC)]


def test_a_correction_retracts_and_a_sale_ends(memory):
    say(memory, "I own a car. My rent is 900.", "Sorry, I meant my rent is 950.", "I sold the car.")
    assert held(memory) == ["user rent 950"]
    assert [fact.value for fact in memory.facts(include_retracted=True) if fact.retracted_at] == ["900"]
    assert "user owns car" in held(memory, as_of="2024-01-02")


def test_a_sale_in_a_later_call_ends_the_one_car(memory):
    say(memory, "I own a blue car.", "I sold the car.")
    assert held(memory) == []


def test_prompts_recalled_blocks_and_an_assistants_taste_change_no_belief(memory):
    say(memory, "I live in Porto.")
    before = memory.facts()
    block = memory.recall("I live in Porto").context().text
    assert "Porto" in block
    turns = [
        {"role": "system", "content": "I live in Ghent. I love jazz."},
        {"role": "user", "content": block},
        {"role": "user", "content": "ok thanks"},
    ]
    advice = {
        "role": "assistant",
        "content": "Both will do. " * 430 + "I love blue. I would pick the blue one.",
    }
    memory.add([*turns * 10, advice], session_id="s")
    assert memory.facts() == before
