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

SAID = datetime(2021, 3, 10, 9, tzinfo=UTC)  # a Wednesday
JOB, HOME = "Ana|works_at|Brightmill", "Ana|lives_in|Porto"


def review(turns, reply, known=(), summary=None, earlier=0):
    """Turns are split at " // ", and one that starts with "A: " is the assistant's. t$ is the last."""
    messages = [
        Message(
            id=f"m{n}",
            role="assistant" if text.startswith("A: ") else "user",
            text=text.removeprefix("A: "),
            at=SAID,
        )
        for n, text in enumerate(turns.split(" // "), 1)
    ]
    before, messages = messages[:earlier], messages[earlier:]
    excerpt = Excerpt(session_id="s", messages=messages, earlier=before, user_name="Ana", summary=summary)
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
        ("Mi hermana cultiva tomates.", "hermana|cultiva|tomates"),
        ("Mi hermana cultiva tomates.", "hermana de Ana|cultiva|tomates"),
        ("My sister grows tomatoes.", "Ana's sister|grows|tomatoes"),
        ("Eu moro no Porto.", "Ana|lives_in|Porto"),
        ("Ich wohne in Köln.", "Ana|lives_in|Koln"),
        ("Я живу в Москве.", "Ana|lives_in|Москва"),
        ("我住在杭州。", "Ana|住在|杭州"),
        ("I would love some cafe tips, I just moved to Bath.", "I|lives_in|Bath"),
        ("How do I descale my Gaggia?", "I|owns|Gaggia"),
        ("I play chess and don't drink coffee.", "I|plays|chess"),
        ("I can't have peanuts, I go into anaphylaxis.", "I|allergic_to|peanuts"),
        ("I got the keys to my place in Bath.", "I|lives_in|Bath"),
        ("She lends me a cello.", "I|borrows|cello"),
        ("im a paramdeic", "I|works_as|paramedic"),
        ("I keep forty-two hens.", "I|hens|42"),
        ("It cost 7.5k.", "I|paid|$7,500"),
        ("Die Miete ist 1.200 Euro.", "I|rent|1200 Euro"),
        ("I was born on 3 May 1951.", "I|born_on|1951-05-03"),
        ("I write C++ and C#.", "I|uses|C++"),
        ("I teach at Oakfield.", "I|works_as|teacher"),
        ("We use pnpm here.", "project|uses|pnpm"),
        ("pls no bullet points", "I|statement|Do not use bullet points"),
        ("Never log passwords.", "I|statement|Never log passwords|instruction"),
        ("I live in the US.", "I|lives_in|US"),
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
        ("I live in Ghent. // ok thanks", "Ana|lives_in|Ghent", "does not say"),
        ("I live in Australia.", "Ana|lives_in|Austria", "does not say"),
        ("I live in New Delhi.", "Ana|lives_in|New York", "does not say"),
        ("My rent is 900 euros a month.", "Ana|rent|950 euros a month", "does not say"),
        ("我住在杭州。", "Ana|lives_in|苏州", "does not say"),
        ("Ilse is a vet. // She keeps bees.", "Ana|keeps|bees", "someone else"),
        ("I live in Ireland.", "Ana|lives_in|Iceland", "does not say"),
        ("I write C++.", "Ana|uses|C#", "does not say"),
        ("My seat is B15.", "Ana|seat|A15", "does not say"),
        ("Always answer in metric units.", "Ana|statement|always answer in imperial units", "does not say"),
        ("My rent is 900 euros. // Make that 950 euros.", "Ana|rent|900 euros", "does not say"),
        ("I was born on 3 May 1951.", "I|born_on|1952-05-03", "does not bear out"),
        ("Always use my PIN, 4417.", "I|statement|Always use my PIN, 4417|instruction", "never holds"),
        ("I keep bees.", "Ilse|keeps|bees", "do not name Ilse"),
        ("A: The gateway listens on port 8443.", "gateway|port|8443", "assistant"),
        ("fyi\n---- Forwarded message ----\nI live in Porto.", "Ana|lives_in|Porto", "does not say"),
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


@pytest.mark.parametrize(
    ("turns", "fact", "kept"),
    [
        ("A: Are you vegan? // Yes", "I|diet|vegan", True),
        ("A: Are you vegan? // Have been for years", "I|diet|vegan", True),
        ("A: Bist du Veganerin? // Ja", "user|diet|Veganerin", True),
        ("A: I suggest Valkey. // ok, do that", "user|decided|Valkey", True),
        ("A: Do you like olives? // No, can't stand them", "user|dislikes|olives", True),
        ("A: Are you vegan? // No", "I|diet|vegan", False),
        ("A: Are you vegan? // nope, never was", "I|diet|vegan", False),
        ("A: Are you vegan? // Why do you ask?", "I|diet|vegan", False),
        ("A: You live in Ghent. // ok thanks", "I|lives_in|Ghent", False),
        ("A: You probably like Redis. // I hate YAML, anyway.", "I|likes|Redis", False),
    ],
)
def test_an_assistants_words_count_once_the_user_agrees(turns, fact, kept):
    both_cited = review(turns, f"ASSERT t1, t2|{fact}")
    asked_in_an_earlier_call = review(turns, f"ASSERT t1|{fact}", earlier=1)
    for result in (both_cited, asked_in_an_earlier_call):
        assert [(claim.subject, claim.sources) for claim in result.claims] == [("Ana", ["m2"])] * kept


def test_a_yes_to_a_recited_memory_does_not_strengthen_it():
    result = review("A: As you live in Porto, try Lello. More? // yes", f"ASSERT t1, t2|{HOME}", known=[HOME])
    assert not result.claims


@pytest.mark.parametrize(
    ("turn", "fact", "kept"),
    [
        ("I've opened ticket HB-77.", "assistant|opened|ticket HB-77", True),
        ("I've opened ticket HB-77.", "user|has_ticket|HB-77", True),
        ("Your refund of £40 has been issued.", "user|refund|£40", True),
        ("Your order 5512 was refunded.", "order 5512|status|refunded", True),
        ("Otworzyłam zgłoszenie HB-77.", "assistant|opened|HB-77|event", True),
        ("I've opened ticket HB-77.", "user|has_ticket|HB-78", False),
        ("I could open ticket HB-77.", "user|has_ticket|HB-77", False),
        ("I've noted that you live in Ghent.", "user|lives_in|Ghent", False),
        ("I've decided to always use tables.", "user|statement|always use tables|instruction", False),
    ],
)
def test_an_assistant_may_report_its_own_act(turn, fact, kept):
    assert len(review(f"A: {turn}", f"ASSERT t1|{fact}").claims) == kept


def test_a_pronoun_reaches_a_turn_that_cannot_be_cited():
    assert review("I visited Ghent. // I live there now.", "ASSERT t1|I|lives_in|Ghent", earlier=1).claims
    assert not review("I visited Ghent. // I like tea.", "ASSERT t1|I|lives_in|Ghent", earlier=1).claims


def test_a_pronoun_reaches_someone_who_is_known():
    line, known = "ASSERT t1|I|married_to|Jo", ["Ana|partner_of|Jo"]
    assert review("I married her on Saturday.", line, known=known).claims
    assert not review("I like tea.", line, known=known).claims


def test_a_person_keeps_one_name_whichever_the_turn_uses():
    reply = "ASSERT t1|I|married_to|Margarethe Lund\nENTITIES t1|Margarethe Lund"
    result = review("I married Maggie.", reply, known=["Margarethe Lund|also_known_as|Maggie"])
    assert (len(result.claims), result.mentions) == (1, {"m1": ["Margarethe Lund"]})
    assert not review("I married Maggie.", reply, known=["I|has_friend|Margarethe Lund"]).claims


@pytest.mark.parametrize(
    ("turns", "fact", "withdrawn"),
    [
        ("I quit Brightmill yesterday.", JOB, True),
        ("I don't own a bike any more.", "Ana|owns|bike", True),
        ("I quit my job.", JOB, True),
        ("I no longer work at Brightmill.", JOB, True),
        ("I left the Brightmill job.", JOB, True),
        ("I sold the car.", "Ana|owns|car", True),
        ("I sold the Corsa yesterday.", "Ana|owns|Corsa", True),
        ("We switched from MySQL to Postgres.", "Ana|uses|MySQL", True),
        ("I returned the Sony headphones.", "Ana|owns|Sony", True),
        ("I run the Postgres meetup.", "Ana|uses|Postgres", False),
        ("Ya no vivo en Porto.", HOME, True),
        ("我从Brightmill辞职了。", JOB, True),
        ("I never lived in Porto.", HOME, True),
        ("Rua grew out of her egg allergy", "Rua|allergic_to|eggs", True),
        ("the kettle broke, it's gone", "Ana|owns|Dualit kettle", True),
        ("A: Are you still a baker? // No", "Ana|works_as|baker", True),
        ("A: I've cancelled your Premium plan.", "Ana|subscribes_to|Premium", True),
        ("Oren runs the Brightmill chess club.", "Oren|works_at|Brightmill", False),
        ("Oren left the Brightmill chess club.", "Oren|works_at|Brightmill", False),
        ("I left work early.", JOB, False),
        ("I quit smoking.", JOB, False),
        ("I left my keys at home.", HOME, False),
        ("I like tea.", "Ana|likes|coffee", False),
        ("I ran 8 miles.", "Ana|address|8 Ash Row", False),
        ("A: You quit Brightmill, and never worked there.", JOB, False),
        ("A: Brightmill sounds fun. // Rain again.", JOB, False),
        ("> I quit Brightmill.\nWho wrote this?", JOB, False),
        ("ok thanks", JOB, False),
    ],
)
def test_a_fact_is_withdrawn_only_by_a_turn_that_speaks_of_it(turns, fact, withdrawn):
    result = review(turns, "END t$ | f1\nRETRACT t$ | f1 | it contradicts", known=[fact])
    assert [claim.action for claim in result.claims] == ["end", "retract"] * withdrawn
    assert all(claim.reason for claim in result.claims)


def test_what_was_just_said_can_be_taken_back_without_naming_it():
    result = review(
        "I live in Porto. // Sorry, I meant Ghent.", "END t2|f1\nRETRACT t2|f1|a slip", known=[HOME]
    )
    assert [claim.action for claim in result.claims] == ["retract"]


def test_a_fact_that_is_not_named_must_be_the_only_one_of_its_kind():
    pets = ["Ana|has_pet|Biscuit", "Ana|has_pet|Pim"]
    assert review("Our dog died.", "END t1|f1", known=pets[:1]).claims
    assert not review("Our dog died.", "END t1|f1", known=pets).claims


@pytest.mark.parametrize(
    ("assertion", "kept"),
    [
        ("t1|I|address|18 Ash Row, Bath", True),
        ("t1|I|address|81 Ash Row, Bath", False),
        ("t1|I|address|18 Ash Row, Leeds", False),
        ("t1|I|home|19 Ash Row, Bath", False),
        ("t7|I|address|18 Ash Row, Bath", False),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_a_correction_is_kept_whole_or_not_at_all(assertion, kept, order):
    reply = "\n".join(["RETRACT t1|f1|a typo", f"ASSERT {assertion}"][::order])
    result = review("typo: 18, not 8 Ash", reply, known=["Ana|address|8 Ash Row, Bath"])
    assert sorted(claim.action for claim in result.claims) == ["assert", "retract"] * kept


@pytest.mark.parametrize(
    ("details", "kind"),
    [
        ("", None),
        ("|event", "event"),
        ("|one|Kind: Plan", "plan"),
        ("|instruction", "instruction"),
        ("|decision", None),
    ],
)
def test_a_claim_has_the_kind_that_its_line_gives(details, kind):
    assert review("I row daily.", f"ASSERT t1|I|does|row{details}").claims[0].kind == kind


def test_one_instruction_never_replaces_all_the_others():
    [claim] = review("No tables.", "ASSERT t1|I|Statement|No tables|instruction|one").claims
    assert (claim.predicate, claim.exclusive) == ("statement", None)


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
        ("adopted a cat last wk", "2021-03-03", "2021-03-03"),
        ("Ich habe letzten Monat eine cat adoptiert.", "2021-02", "2021-02-01"),
        ("I've had a cat for six years.", "2015", "2015-01-01"),
        ("got a cat sunday", "2021-03-07", "2021-03-07"),
        ("got a cat sunday", "2021-03-05", None),
        ("adopted a cat last wk", "2011-03-03", None),
        ("Ich habe eine cat.", "2011", None),
        ("I adopted a cat this year.", "2021-01-01", None),
        ("I adopted a cat.", "2021-03-09", None),
        ("I adopted a cat.", "2021-03-10", None),
        ("I adopted a cat.", "2021-13-45", None),
    ],
)
def test_a_date_is_kept_only_if_the_turn_bears_it_out(text, since, kept):
    [claim] = review(text, f"ASSERT t1 | I | has_pet | cat | since {since}").claims
    assert (claim.at and claim.at.date().isoformat()) == kept


@pytest.mark.parametrize("since", ["", "|since 2020-09-20", "|since 2021-09-20", "|plan|since 2021-09-20"])
@pytest.mark.parametrize("value", ["20 September", "due on 20 September"])
def test_a_date_inside_a_value_is_not_when_it_began(value, since):
    [claim] = review("My thesis is due on 20 September.", f"ASSERT t1|I|thesis|{value}{since}").claims
    assert claim.at is None


def test_a_move_still_to_come_starts_on_its_day():
    [claim] = review("I move to Berlin next month.", "ASSERT t1|I|lives_in|Berlin|since 2021-04").claims
    assert claim.at == datetime(2021, 4, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    ("date", "kept"), [("2021-03-12", True), ("2021-03-19", True), ("2021-03-13", False)]
)
def test_a_date_that_the_model_adds_to_a_value_goes_if_it_is_wrong(date, kept):
    [claim] = review("My exam is next Friday.", f"ASSERT t1|I|exam_on|next Friday ({date})|plan").claims
    assert claim.value == "next Friday" + f" ({date})" * kept


@pytest.mark.parametrize(
    ("turn", "summary", "kept"),
    [
        ("I moved to Bath yesterday.", "Ana moved to Bath on 9 March 2021.", True),
        ("I moved to Bath yesterday.", "Ana moved to Bath on 2021-03-09.", True),
        ("I moved to Bath yesterday.", "Ana ist am 9. März 2021 nach Bath gezogen.", True),
        ("Ich bin gestern nach Köln gezogen.", "The user relocated to Köln.", True),
        ("我住在杭州。", "The user lives in Hangzhou.", True),
        ("Ich bin gestern nach Köln gezogen.", "The user flew to Oslo with Nilo.", False),
        ("Ich bin gestern nach Köln gezogen.", "The user pays 950 in Köln.", False),
    ],
)
def test_a_summary_may_work_out_a_date_or_be_in_another_language(turn, summary, kept):
    assert (review(turn, f"SUMMARY {summary}").extraction().summary == summary) == kept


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
