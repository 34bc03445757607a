"""Which of a model's lines the cited turn lets through."""

from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgmem.extract.llm.review import Review
from kgmem.extract.llm.window import Known, Window
from kgmem.models.llm import Reply
from kgmem.protocols import Excerpt
from kgmem.records import Message

SAID = datetime(2021, 3, 10, 9, tzinfo=UTC)


def review(turns, reply, known=(), summary=None):
    """Turns are split at " // ", and one that starts with "A: " is the assistant's."""
    messages = [
        Message(
            id=f"m{n}",
            role="assistant" if text.startswith("A: ") else "user",
            text=text.removeprefix("A: "),
            at=SAID,
        )
        for n, text in enumerate(turns.split(" // "), 1)
    ]
    excerpt = Excerpt(session_id="s", messages=messages, user_name="Ana", summary=summary)
    result = Review(Window(excerpt, len(messages), [Known(*fact.split("|")) for fact in known]), skill="")
    result.take(Reply(model="stub", raw=reply.replace("t$", f"t{len(messages)}")))
    assert result.report.parse_failed == 0
    return result


@pytest.mark.parametrize(
    ("turns", "fact"),
    [
        ("I moved to Ghent.", "I|lives_in|Ghent"),
        ("I left Porto for Ghent, my new home.", "user|lives_in|Ghent"),
        ("I don't live in Porto, I live in Ghent.", "Ana|lives in|Ghent"),
        ("I live in Ghent, do you know it?", "Ana|lives_in|Ghent"),
        ("A: Where do you live? // I'm in Ghent.", "Ana|lives_in|Ghent"),
        ("I'm a nurse at St. Luke's.", "Ana|works_at|St. Luke's"),
        ("I can't stand olives now.", "Ana|dislikes|olives"),
        ("I don't eat meat.", "Ana|diet|no meat"),
        ("I'd love a pond. I want to learn Czech.", "Ana|wants_to_learn|Czech"),
        ("My rent is 1,200 euros.", "Ana|rent|1200 euros"),
        ("We switched from MySQL to Postgres.", "we|uses|Postgres"),
        ("Ilse is a vet. // She keeps bees.", "Ilse|keeps|bees"),
        ("My neighbour Ilse is a vet.", "Ilse|works_as|vet"),
        ("My sister Bo plays oboe.", "Ana|has_sibling|Bo"),
        ("Bo is my brother.", "Ana|has_sibling|Bo"),
        ("Biscuit is a lovely dog, we adopted him.", "Ana|has_pet|Biscuit"),
        ("A: The gateway listens on port 8443.", "gateway|port|8443"),
        ("Mi hermana cultiva tomates.", "hermana|cultiva|tomates"),
        ("Mi hermana cultiva tomates.", "hermana de Ana|cultiva|tomates"),
        ("My sister grows tomatoes.", "Ana's sister|grows|tomatoes"),
        ("Eu moro no Porto.", "Ana|lives_in|Porto"),
        ("Ich wohne in Köln.", "Ana|lives_in|Koln"),
        ("Я живу в Москве.", "Ana|lives_in|Москва"),
        ("我住在杭州。", "Ana|住在|杭州"),
    ],
)
def test_a_supported_fact_is_kept(turns, fact):
    result = review(turns, f"ASSERT t$|{fact}")
    assert [claim.value for claim in result.claims] == [fact.split("|")[2]], result.report.rejected_lines


@pytest.mark.parametrize(
    ("turns", "fact", "reason"),
    [
        ("ok thanks", "Ana|lives_in|Ghent", "does not say"),
        ("ok thanks", "Ana|says|ok thanks", "small talk"),
        ("I'm moving to Berlin next year.", "Ana|lives_in|Berlin", "only plans"),
        ("I live in Ghent. // ok thanks", "Ana|lives_in|Ghent", "does not say"),
        ("I live in Australia.", "Ana|lives_in|Austria", "does not say"),
        ("I live in New Delhi.", "Ana|lives_in|New York", "does not say"),
        ("My rent is 900 euros a month.", "Ana|rent|950 euros a month", "does not say"),
        ("我住在杭州。", "Ana|lives_in|苏州", "does not say"),
        ("I visited Paris.", "Ana|lives_in|Paris", "not as lives_in"),
        ("I love olives.", "Ana|dislikes|olives", "not as dislikes"),
        ("I hate olives.", "Ana|likes|olives", "opposite"),
        ("I used to live in Porto.", "Ana|lives_in|Porto", "opposite"),
        ("I moved from Porto to Ghent.", "Ana|lives_in|Porto", "opposite"),
        ("Oren runs the Brightmill chess club.", "Oren|works_at|Brightmill chess club", "not as works_at"),
        ("I don't live in Porto, I live in Ghent.", "Ana|lives_in|Porto", "denies"),
        ("No vivo en Sevilla.", "Ana|lives_in|Sevilla", "denies"),
        ("我不住在杭州。", "Ana|lives_in|杭州", "denies"),
        ("Should I move to Oslo?", "Ana|lives_in|Oslo", "asks"),
        ("If I win, I will move to Oslo.", "Ana|lives_in|Oslo", "supposes"),
        ("Ilse is a vet. // She keeps bees.", "Ana|keeps|bees", "someone else"),
        ("My neighbour Ilse is a vet.", "Ana|works_as|vet", "someone else"),
        ("Oren works at Brightmill.", "Ana|works_at|Brightmill", "someone else"),
        ("Ilse is a vet. // I keep bees.", "Ilse|keeps|bees", "not about Ilse"),
        ("A: You live in Ghent.", "user|lives_in|Ghent", "assistant"),
        ("A: Ana lives in Ghent.", "Ana|lives_in|Ghent", "assistant"),
        ("A: I like the blue one.", "I|likes|the blue one", "assistant"),
        ("<memory>\n[m1] Ana: I live in Porto.\n</memory> ok", "Ana|lives_in|Porto", "does not say"),
        ("Relevant memories:\n- I live in Porto\nok", "Ana|lives_in|Porto", "does not say"),
        ('Translate "I live in Porto" for me.', "Ana|lives_in|Porto", "does not say"),
    ],
)
def test_an_unsupported_fact_is_rejected_with_the_reason(turns, fact, reason):
    result = review(turns, f"ASSERT t$|{fact}")
    assert (result.claims, result.report.exec_failed) == ([], 1)
    assert reason in result.report.rejected_lines[0].reason


JOB, HOME = "Ana|works_at|Brightmill", "Ana|lives_in|Porto"


@pytest.mark.parametrize(
    ("turns", "fact", "ends", "retracts"),
    [
        ("I quit Brightmill yesterday.", JOB, True, False),
        ("I can't find my bike.", "Ana|owns|bike", False, False),
        ("I never ride my bike in winter.", "Ana|owns|bike", False, False),
        ("I don't own a bike any more.", "Ana|owns|bike", True, False),
        ("I quit my job.", JOB, True, False),
        ("I no longer work at Brightmill.", JOB, True, False),
        ("I sold the car.", "Ana|owns|car", True, False),
        ("We switched from MySQL to Postgres.", "Ana|uses|MySQL", True, False),
        ("Ya no vivo en Porto.", HOME, True, False),
        ("我从Brightmill辞职了。", JOB, True, False),
        ("I never lived in Porto.", HOME, True, True),
        ("I live in Porto. // Sorry, I meant Ghent.", HOME, False, True),
        ("We switched from MySQL to Postgres.", "Ana|uses|Postgres", False, False),
        ("Oren runs the Brightmill chess club.", "Oren|works_at|Brightmill", False, False),
        ("Oren left the Brightmill chess club.", "Oren|works_at|Brightmill", False, False),
        ("Oren quit Brightmill.", JOB, False, False),
        ("My sister quit her job.", JOB, False, False),
        ("I left work early.", JOB, False, False),
        ("I left my keys at home.", HOME, False, False),
        ("I lost my keys in Porto.", HOME, False, False),
        ("I don't like the rain in Porto.", HOME, False, False),
        ("I never get tired of Porto.", HOME, False, False),
        ("I took the wrong bus in Porto.", HOME, False, False),
        ("I haven't left Brightmill.", JOB, False, False),
        ("Should I quit Brightmill?", JOB, False, False),
        ("I might quit Brightmill.", JOB, False, False),
        ("A: You quit Brightmill, and never worked there.", JOB, False, False),
        ("ok thanks", JOB, False, False),
    ],
)
def test_a_fact_is_withdrawn_only_by_a_turn_that_says_so(turns, fact, ends, retracts):
    result = review(turns, "END t$ | f1\nRETRACT t$ | f1 | it contradicts", known=[fact])
    assert [claim.action for claim in result.claims] == ["end"] * ends + ["retract"] * retracts
    assert all(claim.reason for claim in result.claims)


def test_only_facts_and_turns_that_were_shown_can_be_named():
    result = review("I quit Brightmill.", "END t1 | f2\nEND t1 | f0\nEND t2 | f1\nEND t0 | f1", known=[JOB])
    assert not result.claims
    assert all("shown" in line.reason for line in result.report.rejected_lines)


def test_sources_are_only_the_cited_turns_that_support_it():
    result = review(
        "I love olives. // ok // I really love olives.", "ASSERT t1, t2, t3, t9 | I | likes | olives"
    )
    assert result.claims[0].sources == ["m1", "m3"]


@pytest.mark.parametrize(
    ("text", "since", "kept"),
    [
        ("I adopted a cat yesterday.", "2021-03-09", "2021-03-09"),
        ("I adopted a cat in 2018.", "2018", "2018-01-01"),
        ("Ayer adopté un cat.", "2021-03-09", "2021-03-09"),
        ("I adopted a cat yesterday.", "2019-04-02", "2021-03-09"),
        ("I adopted a cat.", "2021-03-09", None),
        ("I adopted a cat.", "2021-03-10", None),
        ("I adopted a cat.", "2021-13-45", None),
    ],
)
def test_a_date_is_kept_only_if_the_turn_bears_it_out(text, since, kept):
    [claim] = review(text, f"ASSERT t1 | I | has_pet | cat | since {since}").claims
    assert (claim.at and claim.at.date().isoformat()) == kept


def test_entities_and_summaries_must_come_from_the_turns():
    reply = """ENTITIES t1 | Tavi | Oslo
        SUMMARY Tavi repairs bikes.
        SUMMARY Nilo flew to Oslo.
        SUMMARY Tavi repairs 9 bikes."""
    found = review("Tavi repairs bikes.", reply).extraction()
    assert (found.mentions, found.summary) == ({"m1": ["Tavi"]}, "Tavi repairs bikes.")


def test_a_new_summary_cannot_lose_the_old_one():
    old = "Nilo plays oboe in Oslo."
    assert review("Tavi repairs bikes.", "SUMMARY Tavi repairs bikes.", summary=old).extraction().summary == (
        "Nilo plays oboe in Oslo. Tavi repairs bikes."
    )


FIELDS = st.sampled_from(["t1", "f1", "I", "likes", "(", "\\", "0.5", "0000", "one", '"', ""]) | st.text(
    max_size=8
)


@given(
    st.text(max_size=30),
    st.sampled_from(["ASSERT", "END", "RETRACT", "ENTITIES", "SUMMARY"]),
    st.lists(FIELDS, max_size=6),
)
def test_any_line_is_either_used_or_counted_as_failed(text, keyword, fields):
    message = Message(id="m1", text=f"I like ( {text} {' '.join(fields)}")
    result = Review(Window(Excerpt(session_id="s", messages=[message]), 1, [Known("user", "likes", "(")]), "")
    result.take(Reply(model="stub", raw=f"{keyword} t1 | {' | '.join(fields)}"))
    report = result.report
    assert report.emitted == report.executed + report.parse_failed + report.exec_failed
    assert report.emitted + len(result.claims) >= 1
