"""The rules on chat as people type it. Each case is its turns, then what the last one gives.

A turn that starts with "A:" is the assistant's.
"""

from datetime import UTC, datetime

import pytest

from kgmem.extract.rules import RuleExtractor
from kgmem.models.spacy_pipeline import Pipeline
from kgmem.protocols import Excerpt
from kgmem.records import Fact, Message

JANUARY, JUNE = datetime(2024, 1, 15, tzinfo=UTC), datetime(2024, 6, 15, tzinfo=UTC)
SIGNS = {"assert": "", "end": "END ", "retract": "RETRACT "}


def claims(*messages, known=()):
    excerpt = Excerpt(session_id="s", messages=messages, known_facts=lambda limit: known)
    found = RuleExtractor(Pipeline("blank")).extract(excerpt).claims
    return [claim for claim in found if claim.sources == (messages[-1].id,)]


def said_last(turns):
    messages = []
    for n, text in enumerate(turns.split(" / ")):
        role = "assistant" if text.startswith("A: ") else "user"
        messages.append(Message(id=str(n), role=role, text=text.removeprefix("A: "), at=JUNE))
    lines = []
    for claim in claims(*messages):
        who = "" if claim.subject == "user" else f"{claim.subject}: "
        lines.append(f"{SIGNS[claim.action]}{who}{claim.kind or claim.predicate} {claim.value}".strip())
    return "; ".join(lines)


LOWER_CASE = """
i live in italy => lives_in italy
we moved to montreal last month => lives_in montreal
my sister ana lives in oslo => has_sibling ana; ana: lives_in oslo
my gf is called ilse => partner_of ilse
my dog rex is asleep => has_pet dog named rex
my dog barks all night =>
my sister recieved a parcel =>
i luv sushi => likes sushi
I LIVE IN GHENT => lives_in ghent
im vegan im allergic to nuts => diet vegan; allergic_to nuts
i live in ghent i work at norvik => lives_in ghent; works_at norvik
moved to ghent last week => lives_in ghent
allergic to penicillin btw => allergic_to penicillin
been living in leeds since 2020 => lives_in leeds
im vegan, like strictly => diet vegan
i like jelly => likes jelly
i said no emojis => instruction no emojis
im Noor btw. been living in leeds for ages => name Noor; lives_in leeds
got a new job at norvik => works_at norvik
quit Norvik last week => END works_at Norvik
left Norvik two months ago => END lives_in Norvik; END works_at Norvik
quit my job => END works_at; END works_as
sold my car => END owns car
became a nurse last year => works_as nurse
quit Slack =>
quit Slack and open the report from last week =>
left Norvik a review yesterday =>
retired endpoints should return 410 =>
retired the old endpoint last week =>
retired my running shoes =>
retired last month => END works_at; END works_as
My brother has news. Moved to Ghent last week. =>
A: What became of Ana? / moved to ghent =>
use postgres =>
vegan lasagne recipe =>
i live in hope =>
"""

CLUTTER = """
lol ok so i live in ghent => lives_in ghent
fwiw i'm allergic to nuts => allergic_to nuts
heads up I'm vegan => diet vegan
for context i work at norvik => works_at norvik
Fun fact: I speak Welsh => speaks Welsh
forgot to say im allergic to kiwi => allergic_to kiwi
I should mention that I'm vegetarian. => diet vegetarian
As I said, I live in Ghent. => lives_in Ghent
🎉🎉 we moved to Ghent 🎉 => lives_in Ghent
hey Sam i work at norvik now => works_at norvik
i live in ghent tbh => lives_in ghent
i work at norvik rn => works_at norvik
im vegan lmao => diet vegan
i'm a nurse mate => works_as nurse
im allergic to cats unfortunately => allergic_to cats
I'm 34 btw => age 34
i live in ghent :) => lives_in ghent
im allergic to nuts can u check this recipe => allergic_to nuts
im vegan what can i eat here? => diet vegan
ugh, my rent is 950 now haha => rent 950
That was the year I moved to Berlin. =>
Sam bets I live in Paris. =>
before i moved to ghent it was easy =>
it's not like i live in paris =>
say i live in paris =>
Please check my sentence: I am a pilot. =>
"""

LISTS = """
im allergic to walnuts and also kiwi => allergic_to walnuts; allergic_to kiwi
I'm vegan and allergic to sesame. => diet vegan; allergic_to sesame
I'm allergic to sesame and vegan. => allergic_to sesame; diet vegan
im allergic to nuts, eggs, soy => allergic_to nuts; allergic_to eggs; allergic_to soy
allergic to cats & dust => allergic_to cats; allergic_to dust
I'm allergic to latex as well as penicillin. => allergic_to latex; allergic_to penicillin
I'm allergic to both eggs and milk. => allergic_to eggs; allergic_to milk
I'm allergic to eggs and to milk. => allergic_to eggs; allergic_to milk
i speak french and dutch and german => speaks french; speaks dutch; speaks german
we use redis + postgres => uses redis; uses postgres
I don't eat pork or shellfish. => avoids pork; avoids shellfish
I'm 34, vegetarian and from Cork. => age 34; diet vegetarian; from Cork
I'm a nurse and married to Tavi. => works_as nurse; married_to Tavi
I live in Ghent and collect stamps. => lives_in Ghent; collects stamps
Tavi is vegan and allergic to soy. => Tavi: diet vegan; Tavi: allergic_to soy
I'm allergic to nuts, oh and kiwi too => allergic_to nuts; allergic_to kiwi
I'm allergic to nuts. And kiwi. => allergic_to nuts; allergic_to kiwi
I'm allergic to nuts. And tired. => allergic_to nuts
I'm allergic to nuts, sadly. => allergic_to nuts
I'm allergic to nuts, thanks for asking => allergic_to nuts
I'm allergic to nuts and need a recipe. => allergic_to nuts
I'm allergic to nuts but not kiwi. => allergic_to nuts
I'm looking for a plumber and an electrician. =>
I'm allergic to nuts or maybe seeds. =>
"""

REPLIES = """
we've moved!! in ghent now => lives_in ghent
I moved last week. I'm in Ghent now. => lives_in Ghent
changed jobs, at norvik now => works_at norvik
new job!! im at Norvik now => works_at Norvik
I'm in Ghent now. =>
I moved the meeting. In Ghent now. =>
A: Where do you live now? / Ghent => lives_in Ghent
A: Nice. Where are you based these days? / oh, in ghent lol => lives_in ghent
A: Which city do you live in? / Ghent, near the station. => lives_in Ghent
A: Where did you move to? / Ghent! => lives_in Ghent
A: Where do you work? / Norvik => works_at Norvik
A: What do you do for a living? / nurse => works_as nurse
A: Where are you from? / Oslo originally => from Oslo
A: Where are you from? / Cork =>
A: What's your name? / It's Ana => name Ana
A: How old are you? / 34 => age 34
A: Any allergies? / peanuts and kiwi => allergic_to peanuts; allergic_to kiwi
A: How do you get to work? / by tram => commutes_by tram
A: Which database do you use? / Postgres => uses Postgres
A: Are you vegan? / Yes => diet vegan
A: So you live in Ghent now? / yep => lives_in Ghent
A: Did you move to Ghent? / I did! => lives_in Ghent
A: Do you still work at Brightmill? / no, not anymore => END works_at Brightmill
A: Do you still live in Porto? / nope, Ghent now => END lives_in Porto; lives_in Ghent
A: Is your rent still 900? / no, 950 => END rent 900; rent 950
We use Redis. / A: Shall we switch to Valkey? / yes, do that => END uses Redis; uses Valkey
A: Want me to migrate from MySQL to Postgres? / sure, go ahead => END uses MySQL; uses Postgres
A: Should we use Fastify? / sounds good => uses Fastify
A: Shall we switch to Valkey? / yes but not yet =>
A: Shall we switch to Valkey? / no =>
A: Shall we move to Ghent? / yes =>
A: Are you vegan or vegetarian? / yes =>
A: Are you vegan? Shall I list some cafes? / yes =>
A: Are you vegan? / no =>
A: Do you still live in Porto? / no idea why you ask =>
A: Do you still live in Porto? / No worries, yes I do =>
A: Where do you live? / Why? =>
A: Where do you live? / Guess =>
A: Where do you live? / Not telling =>
A: Where do you want to live? / Ghent =>
A: Where did you live before? / Porto =>
A: Where does Ana live? / Ghent =>
A: Any allergies? / none =>
A: Any allergies? / nope all good =>
A: What's your password? / hunter2 =>
Where do you live? / Ghent =>
"""

INSTRUCTIONS = """
Always answer in metric. => instruction Always answer in metric
pls no bullet points => instruction pls no bullet points
Never suggest recipes with pork. => instruction Never suggest recipes with pork
From now on, reply in Dutch. => instruction From now on, reply in Dutch
thanks! can u always show the code first? => instruction can u always show the code first
Use tabs going forward. => instruction Use tabs going forward
stop using emojis => instruction stop using emojis
Don't call me sir. => instruction Don't call me sir
Keep your answers short. => instruction Keep your answers short
Whenever I paste code, look for bugs. => instruction Whenever I paste code, look for bugs
I want you to always cite sources. => instruction I want you to always cite sources
Never say "delve". => instruction Never say "delve"
Always translate quotes into English. => instruction Always translate quotes into English
I'm vegan, so never suggest meat. => diet vegan; instruction never suggest meat
Don't ever push to main. => instruction Don't ever push to main
ok and always run the tests before you commit => instruction always run the tests before you commit
I'd rather you didn't use jargon. => instruction I'd rather you didn't use jargon
Answer this one in metric. =>
No bullet points this time. =>
Write a toast for my aunt. No emojis. =>
Give me three ideas, no bullet points. =>
Never mind. =>
Never saw this coming. =>
You can always add more later. =>
Can you tell me about dinosaurs in general? =>
Never been to Rome. =>
Always happy to help! =>
always forget that one =>
I always answer in metric. =>
Don't worry. =>
No problem. =>
Do you always answer in metric? =>
From now on I will walk more. =>
Whenever I run, my knee hurts. =>
The sign said "Always wear a helmet." =>
Always log in with my password hunter2. =>
Pretend you are a pirate. Never break character. =>
"""

WHOLE_VALUES = """
I like going for long swims. => likes going for long swims
I love radishes dude => likes radishes
No worries, I love to help! =>
I love helping! =>
I love to read. => likes to read
I enjoy cooking for friends. => likes cooking for friends
I hate waiting for buses. => dislikes waiting for buses
I love Python for its simplicity. => likes Python
I love mac and cheese. => likes mac and cheese
I like salt and vinegar crisps. => likes salt and vinegar crisps
I love playing with spicy and sour flavours. => likes playing with spicy and sour flavours
I like complex, layered stories. =>
I prefer leather to synthetics. => likes leather to synthetics
i like light roasts best => likes light roasts
I love looking after them. =>
i hate 2 ask but can u help =>
I work at Marks and Spencer. => works_at Marks and Spencer
I work at the Institute for Advanced Study. => works_at Institute for Advanced Study
I study history of art. => studies history of art
I'm allergic to some types of nuts. => allergic_to types of nuts
My favourite film is Beauty and the Beast. => favourite_film Beauty and the Beast
My favourite food is fish and chips. => favourite_food fish and chips
My debit card is 4000 1234 5678 9010. =>
"""

BOTH_HOLD = """
I have a parrot. / I never had a parrot before, so I'm learning a lot. =>
I have a parrot. / I've never had a parrot, this is my first. =>
I have a dog. / I've never had a dog this big. =>
I own a car. / I never owned a car until last year. =>
I live in Porto. / I've never lived in Porto in winter. =>
I'm from Bergen. / I'm from Norway. => state I'm from Norway
I'm from Norway. / oh and i come from bergen, you know => state i come from bergen
I'm from Bergen. / Sorry, I meant I'm from Oslo. => RETRACT from; from Oslo
I'm a nurse. / I'm also a writer. => state I'm also a writer
I'm a nurse. / I'm a writer too. => state I'm a writer too
I'm a nurse. / I work as a tutor on the side. => state I work as a tutor on the side
I'm a nurse and a writer. => works_as nurse; state I'm a nurse and a writer
I'm a nurse. / I'm a painter. => state I'm a painter
I'm a paediatric nurse. / I'm a nurse. => works_as paediatric nurse
I'm a nurse. / I'm a teacher now. => works_as teacher
I'm a nurse. / I work as a teacher. => works_as teacher
I'm a nurse. / I changed careers. I'm a teacher. => works_as teacher
I'm also a writer. => works_as writer
I work at Norvik. / I also work at Brightmill. => state I also work at Brightmill
I work at Norvik. / I work at a startup. => state I work at a startup
I work at Norvik. / Also, I work at Brightmill now. => works_at Brightmill
I live in Bergen. / I live in Norway. => state I live in Norway
I live in Bergen. / I moved to Spain. => lives_in Spain
I live in Bergen. / I live in Ghent. => lives_in Ghent
My name is Katarina. / Call me Kat. => state Call me Kat
My car is a Volvo. / My car is blue. => state My car is blue
I'm vegetarian. / I'm on keto. => state I'm on keto
I bought a new bike. / I sold my old bike. => END owns old bike
I own a guitar. / I sold a guitar. =>
I study at Leiden. / I graduated with a degree in law. =>
I work at Norvik. / Since I lost my job, things have changed. =>
I'm a nurse. / I quit my job at Norvik. => END works_at Norvik
I love hiking. / I used to love hiking, and I still do. =>
I live in Porto. / I left Porto in a hurry. =>
"""

PARTINGS = """
I'm married to Tavi. / Tavi and I split up. => END married_to Tavi
I'm married to Tavi. / me and tavi broke up last month => END married_to Tavi
I'm married to Tavi. / Tavi and I have separated. => END married_to Tavi
I'm married to Tavi. / Tavi and I got divorced. => END married_to Tavi
I'm married to Tavi. / Tavi and I aren't together anymore. => END married_to Tavi
I'm married to Tavi. / Tavi and I are no longer married. => END married_to Tavi
I'm married to Tavi. / Tavi left me. => END married_to Tavi
I'm married to Tavi. / I split up with Tavi. => END married_to Tavi
I'm married to Tavi. / My wife and I split up. => END married_to
I'm married to Tavi. / My husband passed away in March. => END married_to
I'm married to Tavi. / Tavi is my ex now. => END married_to Tavi
I'm married to Tavi. / My ex-wife Tavi called. => END married_to Tavi
I'm married to Tavi Okafor. / Tavi and I split up. => END married_to Tavi Okafor
My partner is Tavi. / I divorced Tavi. => END partner_of Tavi
I'm dating Tavi. / tavi dumped me lol => END partner_of Tavi
I'm married to Tavi. / Ana and I split up. => END partner_of Ana
I'm married to Tavi. / Tavi and I split up the chores. =>
I'm married to Tavi. / Tavi and I split up at the station. =>
I'm married to Tavi. / Tavi and I got separated in the crowd. =>
I'm married to Tavi. / Tavi left me a note. =>
I'm married to Tavi. / Tavi and I nearly split up. =>
I'm married to Tavi. / Tavi and I split up last year but we got back together. =>
"""

OTHER_PEOPLE = """
Tavi comes from Oslo. => Tavi: from Oslo
Tavi majors in law. => Tavi: studies law
Tavi practises yoga. => Tavi: does yoga
Tavi detests olives. => Tavi: dislikes olives
Tavi loathes jazz. => Tavi: dislikes jazz
Tavi catches the bus to work. => Tavi: commutes_by bus
Tavi bikes to work. => Tavi: commutes_by cycling
Tavi gets to work by tram. => Tavi: commutes_by tram
Tavi travels to work by train. => Tavi: commutes_by train
Tavi follows a vegan diet. => Tavi: diet vegan
Tavi can speak Dutch. => Tavi: speaks Dutch
Tavi cannot stand olives. => Tavi: dislikes olives
Tavi came back from a trip to Rome. => Tavi: travelled_to Rome
Tavi began working at Norvik. => Tavi: works_at Norvik
Tavi lost her job at Norvik. => END Tavi: works_at Norvik
Tavi broke up with Ana. => END Tavi: partner_of Ana
Tavi comes from time to time. =>
Rain comes from Norway. =>
"""

KINDS = LOWER_CASE, CLUTTER, LISTS, REPLIES, INSTRUCTIONS, WHOLE_VALUES, BOTH_HOLD, PARTINGS, OTHER_PEOPLE


@pytest.mark.parametrize("case", [line for kind in KINDS for line in kind.strip().splitlines()], ids=ascii)
def test_the_last_turn_gives(case):
    turns, expected = map(str.strip, case.split("=>"))
    assert said_last(turns) == expected


def test_an_instruction_is_a_lasting_statement():
    [claim] = claims(Message(id="m", text="Always answer in metric."))
    assert (claim.predicate, claim.kind, claim.lasting) == ("statement", "instruction", 1.0)


def test_what_one_person_urges_on_another_is_no_instruction():
    first = Message(id="a", speaker="Ana", text="I am off to the hills.")
    assert claims(first, Message(id="b", speaker="Bo", text="Always carry a map.")) == []


def test_a_reply_to_another_person_is_about_whoever_replies():
    question = Message(id="a", speaker="Ana", text="Where do you live now?")
    [claim] = claims(question, Message(id="b", speaker="Bo", text="Ghent"))
    assert (claim.subject, claim.value) == ("Bo", "Ghent")


def test_an_old_message_read_again_is_not_weighed_against_what_came_after_it():
    later = Fact(
        id="f",
        subject="user",
        predicate="works_as",
        value="teacher",
        text="user works as teacher",
        confidence=1,
        sources=("later",),
        valid_from=JUNE,
        valid_to=None,
        asserted_at=JUNE,
    )
    [claim] = claims(Message(id="m", text="I'm a nurse.", at=JANUARY), known=[later])
    assert (claim.predicate, claim.value) == ("works_as", "nurse")


@pytest.mark.parametrize(
    ("turns", "expected"),
    [
        ("ok we finally moved lol, living in york now", "lives_in york"),
        ("no im not in london anymore, moved to bristol", "lives_in bristol"),
        ("My sister got a job, moved to Oslo", ""),
        ("A: Want me to move us over to Vitest? / yep go ahead", "uses Vitest"),
        ("I use correcthorse as my password everywhere", ""),
        ("I live in Porto and my PIN is 4417", "lives_in Porto"),
        ("never log passwords", "instruction never log passwords"),
        ("Always hash passwords with bcrypt", "instruction Always hash passwords with bcrypt"),
        ("never use tulip as my password", ""),
        ("If you're not sure, say so", "instruction If you're not sure, say so"),
        ("If you have any tips, let me know", ""),
        ("please stop asking questions", "instruction please stop asking questions"),
        ("stop running the job", ""),
        ("My budget is $200. / My budget is $900.", "state My budget is $900"),
    ],
)
def test_run_ons_secrets_and_standing_orders(turns, expected):
    assert said_last(turns) == expected


def test_recent_news_is_not_dated_before_what_it_changes():
    old = Message(id="old", text="I live in Porto.", at=datetime(2024, 5, 10, tzinfo=UTC))
    (recent,) = claims(old, Message(id="new", text="I moved to Ghent last month.", at=JUNE))
    (bygone,) = claims(old, Message(id="new", text="I moved to Ghent in 2019.", at=JUNE))
    assert (recent.at, bygone.at.year) == (None, 2019)
