"""What may replace or end a belief, and what must leave it standing."""

from datetime import UTC, datetime

import pytest

from kgmem.extract.rules import RuleExtractor
from kgmem.models.spacy_pipeline import Pipeline
from kgmem.protocols import Excerpt
from kgmem.records import Message

JANUARY, JUNE = datetime(2024, 1, 15, tzinfo=UTC), datetime(2024, 6, 15, tzinfo=UTC)
SIGNS = {"assert": "", "end": "END ", "retract": "RETRACT "}


def said_last(turns):
    messages = [Message(id=str(n), text=text, at=JUNE) for n, text in enumerate(turns.split(" / "))]
    claims = RuleExtractor(Pipeline("blank")).extract(Excerpt(session_id="s", messages=messages)).claims
    last = [claim for claim in claims if claim.sources == (messages[-1].id,)]
    return "; ".join(f"{SIGNS[claim.action]}{claim.predicate} {claim.value}".strip() for claim in last)


CASES = """
I moved to Porto years ago, and then came here. =>
Years ago I moved to Porto. =>
I moved to Berlin after college. =>
I moved to Berlin for a year. =>
I moved to Leeds and then to York. =>
I joined Norvik in 2010 and left in 2015. =>
I quit my job years ago. =>
I moved to Porto three years ago. => lives_in Porto
I moved to Ghent not long ago. => lives_in Ghent
I moved to Ghent for a job. => lives_in Ghent
I moved to Marketing. =>
I live in Paris, in theory. =>
I work at Starbucks on my laptop sometimes. =>
Sometimes, I work at Starbucks. =>
I usually work at a cafe. =>
I live in Spain during the winter. =>
I take the bus to work on Fridays. =>
I take the bus to work on weekdays. => commutes_by bus
I'm vegan and gluten-free. => diet vegan; avoids gluten
I keep kosher. => eats kosher
I eat gluten again. => END avoids gluten
I'm lactose intolerant. => intolerant_to lactose
My favorite movie is Alien. => favourite_film Alien
I have a cat named Biscuit. / Biscuit passed away. => END has_pet cat named Biscuit
I have a dog called Rex. / We had to put Rex down. => END has_pet dog named Rex
I have a dog called Rex. / My dog Rex died. => END has_pet dog named Rex
I have a dog called Rex. / Prince died. =>
I have a dog called Rex. / Rex almost died. =>
Ana and I broke up. => END partner_of Ana
I broke up with my girlfriend Ana. => END partner_of Ana
My girlfriend and I split up. => END partner_of
Ana and I split up the bill. =>
Ana and I split up to search the park. =>
Tom and I got married. => married_to Tom
I left Porto. => END lives_in Porto; END works_at Porto
I'm unemployed now. => END works_at
I graduated last year. => END studies_at
My bike was stolen. => END owns bike
Turns out I'm not allergic to peanuts. => RETRACT allergic_to peanuts
I live in Porto. / Turns out I was right. =>
We use Postgres and Redis. / We migrated to MySQL. => END uses Postgres; uses MySQL
We use Postgres. / We switched to MySQL. / We moved to SQLite. => END uses MySQL; uses SQLite
We use Postgres and MongoDB. / We migrated to MySQL. => uses MySQL
We use Postgres. / We moved to MySQL for analytics. => uses MySQL
We use Postgres. / We upgraded to PostgreSQL 16. => uses PostgreSQL 16
We use Vue instead of React now. => END uses React; uses Vue
I changed to Platform 4. =>
My weight is down to 80kg. => weight 80kg
I work in marketing. => works_in marketing
I work from home now. => works_from home
I'm learning to play the guitar. => studies guitar
I have two sisters, Ana and Eva. => has_sibling Ana; has_sibling Eva
My kids are Mia and Leo. => has_child Mia; has_child Leo
My friends are Democrats. =>
I have a Honda Civic. => owns Honda Civic
"""


@pytest.mark.parametrize("case", CASES.strip().splitlines())
def test_the_last_turn_gives(case):
    turns, expected = map(str.strip, case.split("=>"))
    assert said_last(turns) == expected


def test_later_words_change_only_the_beliefs_that_they_are_about(memory):
    memory.add(
        "I live in Ghent. I work at Norvik. I'm vegan. My favorite color is red. I have a dog called Rex."
        " My girlfriend is Ana. I'm allergic to peanuts. We use Postgres. My mom lives in Cork.",
        session_id="winter",
        at=JANUARY,
    )
    memory.add(
        "I moved to Porto years ago, and then came here. I work at Starbucks on my laptop sometimes."
        " I'm gluten-free. My favourite colour is blue. Rex died last week. Ana and I broke up."
        " Turns out I'm not allergic to peanuts. We migrated to MySQL. My mother left Cork."
        " I left Ghent on Friday for a conference.",
        session_id="summer",
        at=JUNE,
    )
    assert sorted((fact.predicate, fact.value) for fact in memory.facts()) == [
        ("avoids", "gluten"),
        ("diet", "vegan"),
        ("favourite_colour", "blue"),
        ("lives_in", "Ghent"),
        ("statement", "I moved to Porto years ago, and then came here"),
        ("statement", "I work at Starbucks on my laptop sometimes"),
        ("uses", "MySQL"),
        ("works_at", "Norvik"),
    ]
