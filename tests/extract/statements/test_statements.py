"""What becomes a statement, with the weights that are shipped."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgmem.beliefs.predicates import STATEMENT
from kgmem.extract import local
from kgmem.extract.statements import selection
from kgmem.extract.statements.candidates import candidates
from kgmem.extract.statements.covering import is_covered
from kgmem.extract.statements.pasted import MAX_CHARACTERS, own_words
from kgmem.protocols import Claim

BAKERY = "I opened my own bakery last month"


def assistant(text):
    return {"role": "assistant", "text": text}


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (BAKERY, "event"),
        ("My commute takes 50 minutes each way", "state"),
        ("I graduated with a degree in geology", "event"),
        ("I've had tortoises for four years", "state"),
        ("I've read 12 novels this year", None),
        ("The new sofa is from Norvik", None),
        ("I have psoriasis", "state"),
        ("our staging cluster runs in frankfurt", "state"),
        ("I'm flying to Osaka on 12 March", "plan"),
        ("Sailing is my favourite way to spend a weekend", "preference"),
    ],
)
def test_a_plain_fact_is_kept_word_for_word(claims, text, kind):
    (claim,) = [claim for claim in claims(f"{text}.") if claim.action == "assert"]
    assert (claim.predicate, claim.value) == (STATEMENT, text)
    assert kind in (None, claim.kind)


def test_a_statement_names_its_speaker_and_its_source(claims):
    own, named = claims(BAKERY, {"text": "My commute takes 50 minutes.", "speaker": "Tavi"}, user_name="Ana")
    assert (own.subject, own.predicate, own.sources) == ("Ana", STATEMENT, ("m0",))
    assert (named.subject, named.sources) == ("Tavi", ("m1",))


def test_a_condition_outlasts_an_outing(claims):
    condition, outing = claims("I have psoriasis.", "We went to the zoo with the kids yesterday.")
    assert 0 <= outing.lasting < 0.5 < condition.lasting <= 1


@pytest.mark.parametrize(
    "text",
    [
        f"{BAKERY}, can you suggest a name?",
        f"{BAKERY} and I was wondering if you could suggest a name.",
        f"{BAKERY} so please write me a slogan",
        f"{BAKERY} any tips",
        f"Note: {BAKERY}.",
        f"Can you suggest a name, since {BAKERY}?",
        f"Thanks, Ana! By the way, {BAKERY}!",
        f"{BAKERY}. Translate this: I spent ten years in the navy.",
    ],
)
def test_what_surrounds_a_fact_is_left_out(kept, text):
    assert kept(text) == [BAKERY]


def test_a_clause_carries_what_it_needs(kept):
    said = "I finally bought a pair of tortoises. I've had them for six years"
    assert kept(f"{said}.") == [said]
    question = "How long is your commute?"
    assert kept(assistant(f"I see. {question}"), "About 50 minutes.") == [f"{question} About 50 minutes"]
    assert kept("I've had them for six years.") == []


def test_an_object_is_not_taken_for_its_own_subject(kept):
    said = "We switched to a kidney diet. The vet recommended it in January"
    assert kept(said) == [said]
    assert kept("The vet recommended it in January.") == []


def test_an_ellipsis_stands_for_what_lay_between(kept):
    said = "My uncle restores harpsichords. Can you think of a good present for someone like that? He is 80."
    assert "My uncle restores harpsichords … He is 80" in kept(said)


@pytest.mark.parametrize(
    "text",
    [
        "Thanks, that sounds great! I'll give it a try.",
        "Did I open my own bakery last month?",
        "If I opened my own bakery last month, I would be rich.",
        "Write a poem about how I opened my own bakery last month.",
        f"{BAKERY}. Just kidding!",
        f"Pretend you are a baker. {BAKERY}.",
        f'Fix the typos in "{BAKERY}. I love it."',
        f"My cousin wrote:\n{BAKERY}.",
        f"Proofread this. {BAKERY}.",
        f"> {BAKERY}.",
        f"Tavi: {BAKERY}.",
        f"```\n{BAKERY}.\n```",
        f"<memory>\n{BAKERY}.\n</memory>\nWhat next?",
        f'<memory source="kgmem">{BAKERY}.',
        "Ich habe letzten Monat meine eigene Bäckerei in Bonn eröffnet.",
        "Mi hermana vive en Madrid desde 2019 y tiene dos hijos.",
        "J'ai ouvert ma boulangerie à Lyon en 2021.",
        "Ich bin Lehrer in Berlin.",
        "Ho due figli e lavoro in banca a Milano.",
        "Ik heb in 2020 een huis in Gent gekocht.",
        "我上个月开了自己的面包店。",
    ],
)
def test_what_the_speaker_does_not_assert_in_english_gives_nothing(kept, text):
    assert kept(text) == []


def test_only_people_make_statements(kept):
    assert kept(assistant(f"{BAKERY}.")) == []
    assert kept("Let's role-play: you are my banker.", assistant("Come in."), f"{BAKERY}.") == []


def test_a_clause_is_never_parted_from_its_doubt():
    said = "My neighbour claims that I moved the fence and I cut down her tree"
    assert [candidate.clause.text for candidate in candidates(said)] == [said]


@pytest.mark.parametrize(
    "text",
    [
        "I live in Lisbon.",
        "I'm allergic to peanuts.",
        "I work as a nurse.",
        "I moved to Ghent last month.",
        "I have a dog named Rex.",
        "I don't live in Lisbon anymore.",
        "I quit my job.",
        "My order number is 20483317.",
    ],
)
def test_a_typed_fact_is_not_said_twice(claims, text):
    predicates = [claim.predicate for claim in claims(text)]
    assert predicates
    assert STATEMENT not in predicates


def test_a_clause_that_says_more_than_its_typed_fact_is_kept_too(claims):
    said = "My sister Ana broke her leg skiing last week"
    assert {claim.predicate: claim.value for claim in claims(said)} == {"has_sibling": "Ana", STATEMENT: said}


def test_an_instruction_is_kept_once(claims):
    (claim,) = claims("Always answer in metric.")
    assert (claim.predicate, claim.kind) == (STATEMENT, "instruction")
    assert is_covered("From now on, always answer in metric", [claim])


def test_a_typed_fact_covers_only_its_own_clause():
    typed = [Claim(subject="user", predicate="lives_in", value="Lisbon", sources=["m"])]
    assert is_covered("I live in Lisbon now", typed)
    assert not is_covered("I have asthma", typed)
    assert not is_covered("I've lived in Lisbon for 12 years", typed)


def test_typed_facts_survive_a_failing_model(claims, monkeypatch, caplog):
    def broken():
        raise OSError("no weights")

    monkeypatch.setattr(local, "fitted_model", broken)
    assert [claim.value for claim in claims(f"I live in Lisbon. {BAKERY}.")] == ["Lisbon"]
    assert "no weights" in caplog.text


def test_a_huge_turn_is_read_only_so_far(kept):
    said = " ".join(f"I bought {count} goats at the market last week." for count in range(2, 20_000))
    assert len(own_words(said)) <= MAX_CHARACTERS + 1
    assert len(kept(said)) == selection.MAX_PER_TURN


PIECES = [BAKERY, "my aunt is 80", "she keeps bees", "can you help", "?", ". ", ", ", " and ", "\n", '"', "é"]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=12).map("".join))
@settings(derandomize=True, deadline=None, max_examples=150)
def test_every_statement_quotes_its_message(kept, text):
    for value in kept(text):
        for part in value.split(" … "):
            assert part in text


@pytest.mark.parametrize(
    "text",
    [
        "my sister is staying with us till friday",
        "im at the airport, flight is delayed 2 hours",
        "my laptop is at 4% lol",
        "my socks are still wet",
    ],
)
def test_what_soon_passes_is_not_called_lasting(claims, text):
    for claim in claims(text):
        assert claim.predicate == STATEMENT
        assert claim.lasting < 0.5


@pytest.mark.parametrize("question", ["Shall I add a dessert?", "How's your day going?", "Anything else?"])
def test_an_offer_or_a_pleasantry_is_not_carried(question):
    (candidate,) = candidates("type 1 diabetic here", question)
    assert not candidate.question


def test_a_verb_with_no_subject_carries_the_question_that_names_one():
    question = "How did the puppy settle in?"
    (candidate,) = candidates("chewed two shoes and a table leg then fell asleep on top of the cat", question)
    assert candidate.question == question


@pytest.mark.parametrize("opener", ["sooo", "unrelated but", "off topic, but", "ngl"])
def test_an_opener_is_left_out(kept, opener):
    assert kept(f"{opener} {BAKERY}") == [BAKERY]


def test_no_lasting_statement_repeats_a_home(claims):
    assert [claim.value for claim in claims("I live in Lisbon and have psoriasis")] == [
        "Lisbon",
        "have psoriasis",
    ]
    home, statement = claims("I've lived in Lisbon for 12 years")
    assert (home.value, statement.predicate) == ("Lisbon", STATEMENT)
    assert statement.lasting < 0.5


@pytest.mark.parametrize(
    ("turns", "stands"),
    [
        (["use pnpm not npm"], True),
        (["dont reformat files"], True),
        (["commit messages should be lowercase"], True),
        (["can you be less formal"], True),
        (["you keep using em dashes, cut it out"], True),
        (["use a set here instead of a list"], False),
        (["rename foo to bar and run the tests"], False),
        (["dont delete that file"], False),
        ([assistant("Should I book the early train?"), "no window seats pls"], False),
    ],
)
def test_only_an_order_that_stands_is_an_instruction(claims, turns, stands):
    assert any(claim.kind == "instruction" for claim in claims(*turns)) == stands


@pytest.mark.parametrize(
    ("text", "typed"),
    [
        ("hey im Dario", [("name", "Dario")]),
        ("im Mark btw", [("name", "Mark")]),
        ("I'm Dutch", []),
        ("I'm Indian", []),
        ("I'm Catholic btw", []),
        ("im tired btw", []),
        ("hate coconut so nothing with that", [("dislikes", "coconut")]),
        ("Love Island is on", []),
        ("hate speech is banned there", []),
        ("love the idea", []),
        ("been working at Halden Foods for yonks", [("works_at", "Halden Foods")]),
    ],
)
def test_chat_gives_its_typed_facts(claims, text, typed):
    assert [(claim.predicate, claim.value) for claim in claims(text) if claim.predicate != STATEMENT] == typed
