"""The lists, the profile and the powers, through the routes."""

import random
from datetime import UTC, datetime, timedelta

import pytest

from kgmem import InvalidInputError, Message, Session
from kgmem.interfaces.web import create_app, reading
from tests.support.pages import ALL_POWERS, believe

NAMES = ("Zoë", "ZOE", "Søren", "Łódź", "Ὀδυσσεύς", "שָׂרָה", "東京", "O’Neil", "a.*b", "50%\\")


@pytest.fixture(scope="module")
def named(shared_client, demo, server):
    memory = shared_client.for_namespace(f"{demo.namespace}-names")
    believe(
        memory,
        server,
        [{"subject": name, "predicate": "desk", "value": f"no {n}"} for n, name in enumerate(NAMES)],
    )
    return memory


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("zoe", ["Zoë", "ZOE"]),
        ("ZOË 1", ["ZOE"]),
        ("soren", ["Søren"]),
        ("lodz", ["Łódź"]),
        ("οδυσ", ["Ὀδυσσεύς"]),
        ("שרה", ["שָׂרָה"]),
        ("京", ["東京"]),
        ("o'neil", ["O’Neil"]),
        (".*", ["a.*b"]),
        ("%\\", ["50%\\"]),
        ("\\E(", []),
    ],
)
def test_a_filter_folds_case_and_accents_and_is_only_text(named, explorer, typed, found):
    facts = explorer(named)("beliefs", containing=typed)["facts"]
    assert sorted(fact["subject"] for fact in facts) == sorted(found)


def test_a_filter_or_a_page_past_its_limit_is_refused(named, explorer):
    call = explorer(named)
    assert "200" in call("entities", 400, containing="a" * 201)["error"]
    for body in ({"page": 0}, {"skip": 10**30}, {"on": "9999-12-31"}, {"kind": "other"}):
        call("beliefs", 400, **body)


def test_pages_and_counts_agree_with_the_client_on_any_date(memory, server, explorer, monkeypatch):
    monkeypatch.setattr(reading, "BELIEFS", 7)
    chance, start, claims = random.Random(0), datetime(2024, 1, 1, tzinfo=UTC), []
    for n in range(20):
        predicate, at = (
            chance.choice(["lives_in", "likes"]),
            start + timedelta(hours=12 * chance.randrange(12)),
        )
        claims.append({"subject": chance.choice("AB"), "predicate": predicate, "value": f"v{n}", "at": at})
    believe(memory, server, claims)
    memory.retract(memory.facts()[0].id, reason="No")
    call = explorer(memory)
    for day in ("2023-12-31", "2024-01-02", "2024-01-06"):
        held = memory.facts(as_of=f"{day}T23:59:59Z")
        pages = [call("beliefs", on=day, only_held=True, page=page) for page in (1, 2, 3)]
        assert sorted(fact["id"] for page in pages for fact in page["facts"]) == sorted(
            fact.id for fact in held
        )
        assert (pages[0]["held"], pages[0]["total"]) == (len(held), 20)
    assert call("beliefs", kind="preference")["total"] == sum(
        claim["predicate"] == "likes" for claim in claims
    )


def test_with_no_user_the_profile_offers_the_people_that_it_knows(memory, explorer):
    turns = [Message(text="I live in Oslo.", speaker="Ana"), Message(text="I live in Bern.", speaker="Ben")]
    memory.ingest([Session(id="s", messages=turns)])
    call = explorer(memory)
    assert sorted(call("profile")["others"]) == ["Ana", "Ben"]
    ben = call("profile", subject="ben")
    [group] = ben["groups"]
    assert [fact["text"] for fact in ben["begun"]] == ["Ben lives in Bern"]
    assert [line["source"]["quote"] for line in group["lines"]] == [["I live in ", "Bern", "."]]


def test_only_the_powers_asked_for_are_given(memory, explorer):
    [id] = memory.add("I live in Porto.", session_id="s").ids
    edits, erasures = ("believe", "correct", "end", "edit", "merge"), ("loss", "forget")
    for powers, refused in (
        ({}, edits + erasures),
        ({"allow_edit": True}, erasures),
        ({"allow_forget": True}, edits),
    ):
        call = explorer(memory, **powers)
        for action in edits + erasures:
            call(action, 403 if action in refused else 400)
    explorer(memory)("edit", 403, id=id, text="Gone")
    assert memory.get(id).text == "I live in Porto."
    with pytest.raises(InvalidInputError, match="True or False"):
        create_app(memory, allow_forget="no")


def test_correcting_keeps_the_period_and_loses_nothing_when_refused(memory, explorer):
    old = memory.assert_fact("Ana", "lives_in", "porto", valid_from="2020-01-01")
    memory.assert_fact("Ana", "lives_in", "Ghent", valid_from="2022-01-01")
    call = explorer(memory, **ALL_POWERS)
    for text in (" ", "porto", "x" * 2001):
        call("correct", 400, id=old.id, text=text)
    assert memory.get(old.id).retracted_at is None

    new = call("correct", id=old.id, text="Porto")["item"]
    assert (new["value"], new["valid_from"][:4], new["valid_to"][:4]) == ("Porto", "2020", "2022")
    assert [fact.value for fact in memory.facts(include_ended=True)] == ["Porto", "Ghent"]


@pytest.mark.parametrize(
    ("wrong", "right", "holding"), [("MySQL", "MariaDB", "SQLite"), ("SQLite", "DuckDB", "DuckDB")]
)
def test_correcting_one_side_of_a_switch_leaves_the_switch_standing(memory, explorer, wrong, right, holding):
    memory.add("We use MySQL.", session_id="s", at="2024-01-01")
    memory.add("We switched from MySQL to SQLite.", session_id="s", at="2024-06-01")
    [old] = [fact for fact in memory.facts(predicate="uses", include_ended=True) if fact.value == wrong]
    new = memory.get(explorer(memory, **ALL_POWERS)("correct", id=old.id, text=right)["item"]["id"])
    assert (new.valid_from, new.valid_to) == (old.valid_from, old.valid_to)
    assert [fact.value for fact in memory.facts(predicate="uses")] == [holding]


def test_what_cannot_be_corrected_is_refused_and_what_holds_still_holds(memory, explorer):
    said = ["I live in Porto.", "I moved to Ghent.", "Always answer in French."]
    memory.add(said, session_id="s", at="2024-06-01")
    before, call = memory.facts(include_ended=True), explorer(memory, **ALL_POWERS)
    ids = {fact.value: fact.id for fact in before}
    assert "moment that it began" in call("correct", 409, id=ids["Porto"], text="Lisbon")["error"]
    assert "instruction" in call("correct", 409, id=ids["Always answer in French"], text="Be brief")["error"]
    assert memory.facts(include_ended=True) == before


def test_a_belief_added_since_today_replaces_what_was_said_earlier_today(memory, explorer):
    memory.assert_fact("I", "lives_in", "Rome")
    today = datetime.now(UTC).date().isoformat()
    explorer(memory, **ALL_POWERS)("believe", subject="I", predicate="lives_in", value="Oslo", since=today)
    assert [fact.value for fact in memory.facts()] == ["Oslo"]


def test_what_is_shown_to_go_is_what_goes(memory, explorer):
    memory.add(["I live in Porto.", "It rained in Porto.", "I love olives."], session_id="s")
    call = explorer(memory, **ALL_POWERS)
    [porto] = call("entities", containing="porto")["items"]
    shown = call("loss", kind="entity", id=porto["id"])
    assert {item["text"] for item in shown["items"]} == {
        "I live in Porto.",
        "It rained in Porto.",
        "user lives in Porto",
    }
    assert call("forget", kind="entity", id=porto["id"], counts=shown["counts"])["counts"] == shown["counts"]
    assert [message.text for message in memory.messages()] == ["I love olives."]
    call("entity_beliefs", 404, id=porto["id"])
