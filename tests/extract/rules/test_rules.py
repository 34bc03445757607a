"""What the rules take from a message and what they pass over, with no database."""

from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgmem.extract.rules import RuleExtractor
from kgmem.models.spacy_pipeline import Pipeline
from kgmem.protocols import Excerpt
from kgmem.recall.prompt import hits_context
from kgmem.records import Fact, Hit, Message

NOW = datetime(2021, 3, 10, 15, tzinfo=UTC)
SIGNS = {"assert": "", "end": "END ", "retract": "RETRACT "}


@pytest.fixture(scope="module", params=["blank", "trained"])
def extractor(request):
    if request.param == "blank":
        return RuleExtractor(Pipeline("blank"))
    if not Pipeline().trained:
        pytest.skip("no trained spaCy pipeline is installed")
    return RuleExtractor(Pipeline())


def claims(extractor, *turns, known=(), **fields):
    """The claims of the last turn; the others are its context."""
    *earlier, last = (
        Message(id=f"m{n}", text=turn, **fields) if isinstance(turn, str) else turn
        for n, turn in enumerate(turns)
    )
    excerpt = Excerpt(session_id="s", messages=[last], earlier=earlier, known_facts=lambda limit: known)
    return extractor.extract(excerpt).claims


def said(extractor, *turns, **options):
    lines = (
        f"{SIGNS[c.action]}{'' if c.subject == 'user' else c.subject + ': '}{c.predicate} {c.value}".strip()
        for c in claims(extractor, *turns, **options)
    )
    return "; ".join(lines)


def table(text):
    return [tuple(map(str.strip, line.split("=>"))) for line in text.strip().splitlines()]


def fact(predicate, value):
    return Fact(
        id="f",
        subject="user",
        predicate=predicate,
        value=value,
        text=f"I live in {value}.",
        confidence=1,
        sources=(),
        valid_from=None,
        valid_to=None,
        asserted_at=NOW,
    )


TAKEN = table("""
I live in Porto. => lives_in Porto
i live in porto => lives_in porto
i live in new york => lives_in new york
We're living in São Paulo these days. => lives_in São Paulo
I’ve just moved from Porto to Ghent! => lives_in Ghent
I've lived in Leeds for ten years. => lives_in Leeds
I now live in a small flat in The Hague. => lives_in The Hague
My wife and I relocated to Oslo last month. => lives_in Oslo
I moved back to Porto. => lives_in Porto
I live in Bath. => lives_in Bath
I live in Porto, where should I eat? => lives_in Porto
I'm originally from Cork, but I live in Ghent now. => from Cork; lives_in Ghent
I live in Porto and work at Brightmill. => lives_in Porto; works_at Brightmill
I no longer live in Porto. => END lives_in Porto
I don't live in Porto anymore. => END lives_in Porto
I used to live in Porto and work at Brightmill. => END lives_in Porto
I work at Brightmill as a data analyst. => works_at Brightmill; works_as data analyst
I work for Acme Corp. => works_at Acme Corp
I work at Apple. => works_at Apple
i work at brightmill => works_at brightmill
I'm a nurse at St. Olaf Hospital. => works_at St Olaf Hospital; works_as nurse
I started a new job at Norvik. => works_at Norvik
I left Brightmill and joined Norvik. => END lives_in Brightmill; END works_at Brightmill; works_at Norvik
I quit my job. => END works_at; END works_as
I stopped working at Brightmill. => END works_at Brightmill
I'm no longer at Brightmill. => END works_at Brightmill
I'm studying marine biology at Leiden University. => studies marine biology; studies_at Leiden University
I'm learning Dutch. => studies Dutch
My sister Ana lives in Oslo. => has_sibling Ana; Ana: lives_in Oslo
My sister, Ana, works at Norvik. => has_sibling Ana; Ana: works_at Norvik
Ana is my sister. => has_sibling Ana
My wife's name is Ilse. => married_to Ilse
I have a daughter called Mia. => has_child Mia
I have two kids. => has two kids
What should I get my brother Oren? => has_sibling Oren
My husband works at Norvik. => user's husband: works_at Norvik
Oren works at Brightmill. => Oren: works_at Brightmill
oren moved to ghent => oren: lives_in ghent
Mark no longer works at Brightmill. => END Mark: works_at Brightmill
Oren doesn't like olives. => Oren: dislikes olives
Oren lives in Porto and Ana lives in Ghent. => Oren: lives_in Porto; Ana: lives_in Ghent
Tavi bought a van. => Tavi: owns van
Nilo plays oboe. => Nilo: plays oboe
Nilo's door code is zq81. => Nilo: door_code zq81
My neighbour Ilse is a vet. => has_neighbour Ilse; Ilse: works_as vet
I have a dog named Rex and two cats. => has_pet dog named Rex; has_pet two cats
We adopted a kitten. => has_pet kitten
My cat's name is Miso. => has_pet cat named Miso
My dog died. => END has_pet dog
I own a sailing boat. => owns sailing boat
I drive a Volvo. => owns Volvo
I just bought a new road bike. => owns road bike
I sold the car. => END owns car
I don't have a car any more. => END owns car
I love olives. => likes olives
I really like jazz, chess and green tea. => likes jazz; likes chess; likes green tea
I can't stand olives now. => dislikes olives
I love tea but hate coffee. => likes tea; dislikes coffee
I don't really like mushrooms. => dislikes mushrooms
I'm not a big fan of horror films. => dislikes horror films
I've gone off olives. => dislikes olives
I don't like olives anymore. => END likes olives
I prefer tabs over spaces. => likes tabs
I'm vegetarian. => diet vegetarian
im a vegan now => diet vegan
I've been vegan for years. => diet vegan
I went gluten-free. => avoids gluten
I'm not vegan anymore. => END diet vegan
I'm allergic to peanuts and shellfish. => allergic_to peanuts; allergic_to shellfish
I don't eat pork. => avoids pork
I cycle to work. => commutes_by cycling
I am cycling again. => commutes_by cycling
I ride my bike to work every day. => commutes_by cycling
I'm back to biking. => commutes_by cycling
I take the tram now. => commutes_by tram
Now I take the bus. => commutes_by bus
These days I drive. => commutes_by car
I commute by train. => commutes_by train
I've switched to the tram. => commutes_by tram
I stopped cycling to work. => END commutes_by cycling
My rent is 900. => rent 900
my rent went up to €1,050 => rent €1,050
My monthly rent is now 950. => rent 950
My desk is number 12. => desk number 12
My favorite colour is green. => favourite_colour green
My favourite food is fish soup. => favourite_food fish soup
My email is ana@example.org. => email ana@example.org
My phone number is +32 470 12 34 56. => phone_number +32 470 12 34 56
My birthday is March 3, 1990. => birthday March 3, 1990
My dentist is Dr. Okafor. => has_dentist Dr Okafor
My manager is Priya. => has_manager Priya
Our deadline is Friday. => deadline Friday
I changed my editor to Helix. => editor Helix
My name is Ana and I'm 34. => name Ana; age 34
We use Postgres. => uses Postgres
we use redis for caching => uses redis
We decided to go with Fastify. => uses Fastify
We switched from MySQL to Postgres. => END uses MySQL; uses Postgres
We moved from Heroku to AWS. => END uses Heroku; uses AWS
We replaced Jenkins with Buildkite. => END uses Jenkins; uses Buildkite
We no longer use Redis. => END uses Redis
I speak French and a little Dutch. => speaks French; speaks Dutch
I play the cello. => plays cello
I gave up yoga. => END does yoga
We moved from Postgres to Turso. => END uses Postgres; uses Turso
I like to go for a swim. => likes to go for a swim
My garden is 12 feet by 15 feet. => garden 12 feet by 15 feet
Just moved to Lyon! => lives_in Lyon
I've changed jobs and now work at Norvik. => works_at Norvik
I got a new job at Norvik as a tester. => works_at Norvik; works_as tester
I got a puppy two weeks ago. => has_pet puppy
I love my new espresso machine. => owns espresso machine
Tavi repairs bikes. => Tavi: repairs bikes
Our team uses Python 3.12 and uv. => uses Python 3.12; uses uv
My office is room 204. => office room 204
My home is in Lyon. => lives_in Lyon
Call me Sam. => name Sam
I never lived in Porto. => RETRACT lives_in Porto
Actually, I live in Ghent, not Porto. => RETRACT lives_in Porto; lives_in Ghent
I live in Ghent now, not Porto. => END lives_in Porto; lives_in Ghent
Correction: my rent is 950. => RETRACT rent; rent 950
Sorry, I misspoke. I work at Norvik. => RETRACT works_at; works_at Norvik
My rent is 950, not 900. => RETRACT rent 900; rent 950
I was wrong, I don't live in Porto. => RETRACT lives_in Porto
""")

PASSED_OVER = [
    *"""Do I live in Porto?
I live in Porto?
I live in Porto, don't I?
where do i live
I wish I lived in Porto.
I want to move to Ghent and work at Norvik.
I'm moving to Ghent next month.
I'm working at Norvik next summer.
I'd love a dog.
I might adopt a cat.
If I move, I live in Ghent.
I take the tram to work when it rains.
Suppose I live in Paris. I work at Norvik.
Let's say I'm a doctor.
Pretend you are a pirate. I live in Nassau.
I live on Mars and I love rocks, just kidding.
Oren said "I live in Porto."
Oren said, 'I am a nurse. I live in Porto.'
She thinks I'm a doctor and I live in Porto.
It's not true that I live in Porto.
Translate this into French. I live in Paris.
Here is the email from my landlord: I live in Porto.
> I live in Porto.
Oren: I live in Porto.
`I live in Porto`
I love it.
I love that idea!
I like the second one.
I love how you put that.
I live in fear.
I work at night.
I work for free.
I'm a bit tired.
I have a question.
I bought a bike for my daughter.
I got a hot dog.
I joined the chess club.
I left Brightmill early.
I'm driving now.
I'm taking the bus to work today.
I don't work at Brightmill on Fridays.
My guess is 42.
Q. Where do you work? A. I work at Norvik.
I'm an intermediate cook.
I joined Ana for lunch.
I go to IKEA.
We migrated to Canada.
I started with Duolingo.
My password is hunter2.
I like modern and minimalist furniture ideas.
I like that it's sturdy and waterproof.
I'm a terrible cook.
My head is spinning.
My sister is visiting Oslo.
My sister lives in Oslo.
Oren runs the Brightmill chess club.
Python uses Unicode.
Everyone loves pizza.
Oren, use Postgres.
Paris is a city.
She keeps bees.
ok thanks""".splitlines(),
    "```\nI live in Porto.\n```",
    "Relevant memories:\n- I live in Porto.",
]


@pytest.mark.parametrize(("text", "expected"), TAKEN)
def test_takes(extractor, text, expected):
    assert said(extractor, text) == expected


@pytest.mark.parametrize("text", PASSED_OVER)
def test_passes_over(extractor, text):
    assert said(extractor, text) == ""


def test_a_recalled_block_is_passed_over_and_the_words_after_it_are_not(extractor):
    hit = Hit(id="m", kind="message", namespace="n", text="I live in Porto.", score=1, role="user")
    block = hits_context([hit]).text
    assert "I live in Porto." in block
    assert said(extractor, f"{block}\nI love olives.") == "likes olives"


def test_an_assistant_states_no_facts(extractor):
    assert said(extractor, "I love the sea. I live in Porto. Oren works at Norvik.", role="assistant") == ""


def test_role_play_lasts_into_later_turns(extractor):
    assert said(extractor, "Let's role-play a job interview.", "I work at Norvik.") == ""


def test_i_is_the_speaker_or_else_the_user(extractor):
    turns = [Message(id="a", text="I love jazz.", speaker="Ana"), Message(id="b", text="I love jazz.")]
    found = extractor.extract(Excerpt(session_id="s", messages=turns, user_name="Bo")).claims
    assert [(claim.subject, claim.sources) for claim in found] == [("Ana", ("a",)), ("Bo", ("b",))]


@pytest.mark.parametrize(
    ("before", "expected"),
    [
        (["My neighbour Ilse is a vet."], "Ilse: keeps bees"),
        (["My neighbour Ilse is a vet.", "She is kind."], "Ilse: keeps bees"),
        (
            ["My neighbour Ilse is a vet.", Message(role="assistant", text="Like Herriot!")],
            "Ilse: keeps bees",
        ),
        (["Ilse works at Brightmill in Ghent."], "Ilse: keeps bees"),
        (["Ilse met Ana."], ""),
        (["Ilse came with my mother."], ""),
        (["My brother Oren is a vet."], ""),
        (["Ilse is a vet.", "I saw the landlord."], ""),
    ],
)
def test_a_pronoun_is_resolved_only_when_one_person_fits(extractor, before, expected):
    assert said(extractor, *before, "She keeps bees.") == expected


def test_a_pronoun_can_follow_its_name_in_one_message(extractor):
    assert (
        said(extractor, "My friend Oren is great. He lives in Oslo.")
        == "has_friend Oren; Oren: lives_in Oslo"
    )


def test_a_bare_correction_replaces_the_last_value(extractor):
    assert (
        said(extractor, "I live in Porto.", "Sorry, I meant Ghent.")
        == "RETRACT lives_in Porto; lives_in Ghent"
    )
    assert said(extractor, "I live in Porto.", "Sorry, I meant 950.") == ""
    assert claims(extractor, "I live in Porto.", "I meant Ghent.")[0].reason


def test_an_ending_finds_the_one_fact_that_it_means(extractor):
    blue, red = fact("owns", "blue car"), fact("owns", "red car")
    assert said(extractor, "I sold the car.", known=[blue]) == "END owns blue car"
    assert said(extractor, "I sold the car.", known=[blue, red]) == "END owns car"


def test_only_a_predicate_of_its_own_making_says_how_many_values_it_holds(extractor):
    found = claims(extractor, "My rent is 900. I keep bees. I live in Porto.")
    assert [claim.exclusive for claim in found] == [True, False, None]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I adopted a cat yesterday.", datetime(2021, 3, 9, tzinfo=UTC)),
        ("Yesterday I adopted a cat.", datetime(2021, 3, 9, tzinfo=UTC)),
        ("In 2019, I moved to Ghent.", datetime(2019, 1, 1, tzinfo=UTC)),
        ("I've lived in Ghent since 2018.", datetime(2018, 1, 1, tzinfo=UTC)),
        ("I moved to Ghent today.", None),
        ("It rained yesterday. I moved to Ghent.", None),
        ("I live in Ghent, unlike last year.", None),
    ],
)
def test_event_time(extractor, text, expected):
    assert [claim.at for claim in claims(extractor, text, at=NOW)] == [expected]


def test_yesterday_is_counted_in_the_zone_of_the_message(extractor):
    zone = timezone(timedelta(hours=13))
    [claim] = claims(extractor, "I flew home yesterday.", at=datetime(2024, 1, 1, 0, 30, tzinfo=zone))
    assert claim.at == datetime(2023, 12, 31, tzinfo=zone)


def test_an_undated_message_gives_an_undated_claim(extractor):
    assert [claim.at for claim in claims(extractor, "I adopted a cat yesterday.")] == [None]


@pytest.mark.parametrize("filler", ["word ", "<a ", "'x ", " ", "I love I love, ", "\n"])
def test_a_fact_is_found_before_a_very_long_text(filler):
    assert said(RuleExtractor(Pipeline("blank")), "I live in Porto.\n" + filler * 20_000) == "lives_in Porto"


WORDS = sorted({word for text, _ in TAKEN for word in text.split()} | set("\"'(),.:?\n"))


@settings(max_examples=200, deadline=None, derandomize=True)
@given(
    st.lists(st.sampled_from(TAKEN), min_size=2, max_size=2), st.integers(0, 5), st.integers(0, 8), st.data()
)
def test_any_jumble_of_words_gives_well_formed_claims(pair, cut, resume, data):
    noise = data.draw(st.lists(st.sampled_from(WORDS) | st.text(max_size=3), max_size=2))
    text = " ".join([*pair[0][0].split()[:cut], *noise, *pair[1][0].split()[resume:]])
    for claim in claims(RuleExtractor(Pipeline("blank")), pair[1][0], text, at=NOW):
        assert claim.subject.strip()
        assert claim.value.strip() or claim.action != "assert"
        assert bool(claim.reason) == (claim.action == "retract")
