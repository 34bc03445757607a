"""The rules: what a verb phrase says of its subject.

A pattern is matched at the start of a phrase whose verb is in its plain form ("be", "have", "live") and has
lost its adverbs. Its reader is given the group `value`, or else the words after the match. Every rule that
matches applies. "No longer", "used to" and "never" are handled for all of them at once, in `phrases`.
"""

import re
from typing import Literal, NamedTuple

from kgmem.beliefs.rules import values as read
from kgmem.beliefs.rules import vocabulary as words
from kgmem.beliefs.rules.values import Reader, each, one_of


class Rule(NamedTuple):
    pattern: re.Pattern[str]
    predicate: str
    reader: Reader
    action: Literal["assert", "end"]
    event: bool  # it tells of a change, so a date in its clause says when


def _state(pattern: str, predicate: str, reader: Reader) -> Rule:
    return Rule(re.compile(rf"(?:{pattern})(?: |\b)", re.IGNORECASE), predicate, reader, "assert", False)


def _start(pattern: str, predicate: str, reader: Reader) -> Rule:
    return _state(pattern, predicate, reader)._replace(event=True)


def _end(pattern: str, predicate: str, reader: Reader) -> Rule:
    return _start(pattern, predicate, reader)._replace(action="end")


_FEW = r"(?:[\w.+#'&-]+ ){1,4}?"
_A = r"(?=an? )"
_COUNTED = rf"(?=(?:an?|\d+|{'|'.join(words.NUMBERS)}) )"
_MOVED = r"(?:moved|relocated|emigrated)(?: back| house| here| over| out)?"
_WORK = r"(?:work|be working|be employed|been working)(?: (?:full|part)[- ]time| remotely)?"
_HIRED = (
    r"(?:(?:started|began)(?: working| work)?|got hired|was hired"
    r"|(?:started|got|took|landed|accepted|have|began) (?:a|my) (?:new )?(?:job|position|role))"
)
_STUDY = r"(?:study|be studying|been studying|(?:started|began) studying)"
_DEGREE = r"be (?:pursuing|doing|getting) (?:a|an|my) (?:\S+ )?(?:degree|master'?s|bachelor'?s|phd|mba)"
_SWITCHED = r"(?:switched|migrated|changed)(?: over| back)?"
_DECIDED = r"(?:decided|agreed|chose|chosen|opted)"
_RIDE = r"(?:take|catch|ride|get|use|be taking|be riding|been taking|(?:started|be back to) (?:taking|riding))"
_TO_WORK = r"(?:to|into) (?:work|the office|school|campus)"
_LATELY = r"(?:again|these days|nowadays|instead|any ?more|every (?:day|morning))(?: now)?\W*$"
# "I am driving now" is about this minute, and "I drive now" about a habit.
_NOW = rf"(?:{_LATELY}|now\W*$)"
_BY_ITSELF = r"(?P<value>cycle|bike|walk|drive|cycling|biking|walking|driving)"
_PARTED = r"(?:sold|gave away|given away|got rid of|scrapped|traded in|donated|returned)"
_TRIP = r"(?:an?|my|our) (?:\S+ ){0,3}(?:trip|vacation|holiday)"
_KIN = one_of({"kid", "child", "children", "son", "daughter", "brother", "sister", "sibling", "grandchildren"})

RULES = (
    # Home
    _state(r"(?:live|reside|be living|been living|be based|be settled)(?: \w+ly| alone| here)? in", "lives_in", read.place),
    _state(rf"live with {_FEW}in", "lives_in", read.place),
    _state(r"have lived in(?=.* (?:since|for) )", "lives_in", read.place),
    _start(rf"{_MOVED}(?: from {_FEW}| )(?:to|into)|settled in", "lives_in", read.place),
    _end(r"moved (?:out of|away from)", "lives_in", read.place),
    _state(r"(?:be|come) from", "from", read.place),
    _state(r"grew up in", "grew_up_in", read.place),
    _state(r"was born in", "born_in", read.place),
    _start(r"(?:flew|flown|travell?ed)(?: back)?(?: to| (?=home))", "travelled_to", read.destination),
    _start(rf"(?:(?:got|came) back from|returned from|went on|took) {_TRIP} (?:to|in)", "travelled_to", read.place),
    _start("visited", "visited", read.place),
    # Work
    _state(rf"{_WORK}(?: as {_FEW}| )(?:at|for)", "works_at", read.employer),
    _state(r"have worked (?:at|for)(?=.* (?:since|for) )", "works_at", read.employer),
    _state(rf"{_WORK}(?: (?:at|for|in) {_FEW}| )as", "works_as", read.thing),
    _state(rf"be {_A}", "works_as", read.job),
    _state(rf"be an? (?:[\w-]+ ){{0,3}}(?:{'|'.join(words.JOBS)}) at", "works_at", read.employer),
    _start(rf"{_HIRED}(?: as {_FEW}| )(?:at|with|for|by)", "works_at", read.company),
    _start(rf"(?:{_HIRED}(?: (?:at|with) {_FEW}| )|joined {_FEW})as|became|(?:got|was|been) promoted to", "works_as", read.job),
    _start("joined", "works_at", read.company),
    _end(r"(?:be no longer (?:at|with)|quit|left(?!.* (?:at \d|early|late|around))|resigned from|(?:got|was|been) (?:fired|laid off) (?:from|by))(?: my job at)?", "works_at", read.name),
    _end(r"(?:quit|left|lost) (?:my|her|his) job(?! at| as)|retired|(?:got|was|been) (?:fired|laid off)(?! from| by| up)", "works_at", read.anything),
    _end(r"(?:quit|left|lost) (?:my|her|his) job|retired", "works_as", read.anything),
    # Study
    _state(rf"{_STUDY}|(?:major|be majoring|{_DEGREE}) in", "studies", each(read.subject_of_study)),
    _state("be learning|been learning|started learning", "studies", each(read.language)),
    _state(rf"(?:{_STUDY}|{_DEGREE})(?: {_FEW}| )at|be (?:an? (?:\S+ ){{0,3}}student|enrolled) at", "studies_at", read.name),
    _state("go to|attend|be attending", "studies_at", read.school),
    _state(r"be taking|been taking|take|started taking", "takes", read.lessons),
    _start(r"graduated from", "graduated_from", read.name),
    _end("graduated from|dropped out of", "studies_at", read.name),
    # Family and pets
    _state("be married to", "married_to", read.person),
    _start("married|got married to", "married_to", read.person),
    _end("divorced|got divorced from", "married_to", read.person),
    _end("(?:got|be) divorced(?! from)", "married_to", read.anything),
    _state("be (?:dating|engaged to)", "partner_of", read.person),
    _end("(?:broke|broken|split) up with", "partner_of", read.person),
    _state(rf"have {_COUNTED}", "has", each(_KIN)),
    _state(rf"(?:have|own|keep) {_COUNTED}", "has_pet", each(read.pet)),
    _start(rf"(?:adopted|rescued|got) (?:{_COUNTED}|(?=another ))", "has_pet", each(read.pet)),
    _end("rehomed|gave away|(?:had to )?put down", "has_pet", read.thing),
    _state("keep", "keeps", one_of({"bees", "chickens", "hens", "goats", "sheep", "ducks", "pigeons", "fish"})),
    # Possessions
    _state("own", "owns", each(read.property_)),
    _state("have", "owns", each(read.possession)),
    _state(rf"drive {_A}", "owns", read.vehicle),
    _start("(?:bought|purchased|got)(?: myself)?", "owns", each(read.possession)),
    _start(rf"(?:bought|purchased) {_A}", "owns", read.branded),
    _start("bought|purchased", "owns", one_of({"house", "flat", "apartment", "condo"})),
    _end(_PARTED, "owns", read.thing),
    # Tastes
    _state(r"like|love|enjoy|adore|prefer|been (?:enjoying|loving)(?! the)|be (?:into|passionate about|fond of|an? (?:big |huge )?fan of)", "likes", each(read.taste)),
    _state(r"hate|dislike|(?:gone|went) off|detest|loathe|can not (?:stand|bear)|do not (?:like|enjoy|care for)(?!.* any ?more)"
           r"|be not (?:keen on|fond of|(?:much of )?a (?:big |huge )?fan of)", "dislikes", each(read.taste)),
    # Diet
    _state(r"be(?: on| following)?|been|eat|follow|keep", "diet", read.diet),
    _start(r"went|gone|became|become|turned|switched to", "diet", read.diet),
    _end(r"(?:eat|be eating|started eating) meat (?=again|now)", "diet", read.anything),
    _state(r"(?:do not|can not|never) (?:eat|drink)", "avoids", each(read.thing)),
    _state(r"be allergic to|have an allergy to", "allergic_to", each(read.thing)),
    _state(r"have an? (?:severe |mild )?(?!severe|mild|bad|food)(?P<value>\w+) allergy", "allergic_to", read.thing),
    # The commute
    _state(rf"{_BY_ITSELF} (?:{_TO_WORK}|{_NOW})", "commutes_by", read.transport),
    _state(rf"(?:be|been) {_BY_ITSELF} (?:{_TO_WORK}|{_LATELY})", "commutes_by", read.transport),
    _start(rf"(?:started|(?:switched|went|gone|be)(?: back)? to) {_BY_ITSELF}(?: {_TO_WORK}| {_NOW}|$)", "commutes_by", read.transport),
    _state(rf"{_RIDE} (?P<value>(?:the|a|my|her|his) \S+) (?:{_TO_WORK}|{_NOW})", "commutes_by", read.transport),
    _state(rf"(?:commute(?: {_TO_WORK})?|be commuting|(?:go|get|travel) {_TO_WORK}) (?:by|on)", "commutes_by", read.transport),
    _start(rf"(?:switched(?: back| from {_FEW}| )? ?to(?: taking)?|be back on|started taking) (?=the )", "commutes_by", read.transport),
    # Tools and decisions
    _state(r"use|be using|been using", "uses", each(read.tool)),
    _start(rf"started using|{_DECIDED} to (?:use|go with|adopt|switch to)|{_SWITCHED}(?: from {_FEW}| )to"
           rf"|replaced {_FEW}with", "uses", read.tool),
    _start(rf"{_DECIDED}(?: on| for)?|picked|adopted|went with|be going with|settled on|standardi[sz]ed on|be on"
           rf"|(?:moved|upgraded)(?: from {_FEW}| )to", "uses", read.known_tool),
    _end(rf"{_SWITCHED}(?: to {_FEW}| away | )(?:from|off)|replaced|dropped|ditched", "uses", read.tool),
    _end(rf"(?:moved|upgraded)(?: to {_FEW}| away | )(?:from|off)", "uses", read.known_tool),
    # Skills and habits
    _state("speak|can speak|be fluent in", "speaks", each(read.language)),
    _state("play|been playing", "plays", each(read.game)),
    _state("do|practi[sc]e|been (?:doing|practi[sc]ing)", "does", each(read.pastime)),
    _start("took up|taken up|started", "does", read.pastime),
    _state("collect|been collecting|started collecting", "collects", each(read.thing)),
    _state("volunteer at|(?:be|been|started) volunteering at", "volunteers_at", read.organisation),
    _state("(?:be|been) a member of", "member_of", read.organisation),
    # Name and age
    _state("be called|go by", "name", read.person),
    _state(r"be (?P<value>\d{1,3})(?: years? old| now$|$)|turned (?=\d)", "age", read.age),
    _state(r"was born on", "born_on", read.date),
)  # fmt: skip
