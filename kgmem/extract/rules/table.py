"""The rules: what a verb phrase says of its subject.

A rule is a predicate, a reader of values, and the ways to say it. Each way is matched at the start of a
phrase whose verb is in its plain form ("be", "have", "live") and has lost its adverbs. The reader is given
the group `value`, or else the words after the match. Every rule that matches applies. `phrases` handles
"no longer", "used to" and "never" for all of them at once.
"""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from kgmem.extract.rules import values as read
from kgmem.extract.rules import vocabulary as words
from kgmem.extract.rules.extent import name
from kgmem.extract.rules.tastes import tastes
from kgmem.extract.rules.values import Reader, each, one_of
from kgmem.text.patterns import deferred

OPENER_LETTERS = 3  # a way must spell out this many of its verb's first letters: "bec[ao]me", not "w[ao]n"


class Rule(NamedTuple):
    predicate: str
    reader: Reader
    pattern: re.Pattern[str]
    action: Literal["assert", "end"] = "assert"
    event: bool = False  # it tells of a change, so a date in its clause says when
    exclusive: bool = False  # for a predicate that is not built in


def _state(predicate: str, reader: Reader, *ways: str) -> Rule:
    return Rule(predicate, reader, deferred(rf"(?:{'|'.join(ways)})(?: |\b)", re.IGNORECASE))


def _start(predicate: str, reader: Reader, *ways: str) -> Rule:
    return _state(predicate, reader, *ways)._replace(event=True)


def _end(predicate: str, reader: Reader, *ways: str) -> Rule:
    return _start(predicate, reader, *ways)._replace(action="end")


_FEW = r"(?:[\w.+#'&-]+ ){1,4}?"
_A = r"(?=an? )"
_COUNTED = rf"(?=(?:an?|another|\d+|{'|'.join(words.NUMBERS)}) )"
_STILL = r"(?=.* (?:since|for) )"

_LIVE = r"(?:live|reside|be living|been living|be based|be settled)(?: \w+ly| alone| here)?"
_MOVED = r"(?:moved|relocated|emigrated)(?: back| house| here| over| out)?"
_TRIP = r"(?:an?|my|our) (?:\S+ ){0,3}(?:trip|vacation|holiday) (?:to|in)"
# "I left Porto on Friday" is a journey.
_FOR_GOOD = r"(?=(?: (?-i:[A-Z])\S*+)+(?:$| for good| last (?:month|year)| in \w+$| .*(?:month|year)s? ago))"
_HOME = (
    _state("lives_in", read.place, f"{_LIVE} in", f"live with {_FEW}in", f"have lived in{_STILL}"),
    _start("lives_in", read.place, f"{_MOVED} (?:to|into)", "settled in"),
    _start("lives_in", read.new_place, f"{_MOVED} from"),
    _end("lives_in", read.place, "moved (?:out of|away from)", f"left{_FOR_GOOD}"),
    _state("address", read.thing, r"live at(?= \d+\w? (?-i:[A-Z]))")._replace(exclusive=True),
    _state("from", read.place, "be from", "come from"),
    _state("grew_up_in", read.place, "grew up in"),
    _state("born_in", read.place, "was born in"),
    _start("travelled_to", read.destination, "(?:flew|flown|travell?ed)(?: back)?(?: to| (?=home))"),
    _start("travelled_to", read.place, f"(?:(?:got|came) back from|returned from|went on|took) {_TRIP}"),
    _start("visited", each(read.place), "visited"),
)

_WORKING = r"(?:work|be working|be employed|been working)(?: (?:full|part)[- ]time| remotely)?"
_HIRED = (
    r"(?:(?:started|began) work(?:ing)?|got hired|was hired|started(?= at| as)"
    r"|(?:started|got|took|landed|accepted|have|began) (?:a|my) (?:new )?(?:job|position|role))"
)
_FIRED = r"(?:got|was|been) (?:fired|laid off)"
_LEFT_JOB = r"(?:quit|left|lost) (?:my|her|his) job"
_JOBLESS = r"be (?:unemployed|retired|between jobs|out of work)(?= now$|$)"
_WORK = (
    _state("works_at", read.employer, f"{_WORKING}(?: as {_FEW}| )(?:at|for)"),
    _state("works_at", read.employer, f"have worked (?:at|for){_STILL}", f"teach(?: {_FEW}| )at"),
    _state("works_at", read.employer, f"be an? (?:{_FEW})?(?:{'|'.join(words.JOBS)}) at"),
    _start("works_at", read.company, f"{_HIRED}(?: as {_FEW}| )(?:at|with|for|by)"),
    _start("works_at", read.company, "joined(?!.* (?:for|at) )", "(?:switched|changed|moved) jobs to"),
    _state("works_as", read.thing, f"{_WORKING}(?: (?:at|for|in) {_FEW}| )as(?! (?:much|hard|fast|well))"),
    _state("works_as", read.job, f"be {_A}"),
    _start("works_as", read.job, "became", "(?:got|was|been) promoted to", "started as"),
    _start("works_as", read.thing, f"(?:{_HIRED} (?:at|with)|joined) {_FEW}as {_A}"),
    _start("works_as", read.thing, f"(?!started as){_HIRED} as {_A}"),
    _end("works_at", name, f"{_LEFT_JOB} at", "quit", "resigned from", f"{_FIRED} (?:from|by)"),
    _end("works_at", name, r"left(?!.* (?:at \d|early|late|around|in an? ))", "be no longer (?:at|with)"),
    _end("works_at", read.anything, f"{_LEFT_JOB}(?! at| as)", "retired", f"{_FIRED}(?! from| by| up)"),
    _end("works_as", read.anything, _LEFT_JOB, "retired"),
    _end("works_at", read.anything, _JOBLESS),
    _end("works_as", read.anything, "be retired(?= now$|$)"),
    _state("works_in", one_of(words.FIELDS), f"{_WORKING} in(?! an? | the )")._replace(exclusive=True),
    _state("works_from", one_of({"home"}), f"{_WORKING} from")._replace(exclusive=True),
)

_STUDYING = r"(?:study|be studying|been studying|(?:started|began) studying)"
_DEGREE = r"be (?:pursuing|doing|getting) (?:a|an|my) (?:\S+ )?(?:degree|master'?s|bachelor'?s|phd|mba)"
_LEARNING = r"(?:be|been|started) learning"
_STUDY = (
    _state("studies", each(read.subject_of_study), _STUDYING, f"(?:major|be majoring|{_DEGREE}) in"),
    _state("studies", each(read.language), _LEARNING),
    _state("studies", each(read.known_tool), _LEARNING),
    _state("studies", one_of(words.PLAYED), f"{_LEARNING}(?:(?: how)? to play)?"),
    _state("studies_at", name, f"(?:{_STUDYING}|{_DEGREE})(?: {_FEW}| )at"),
    _state("studies_at", name, f"be an? (?:{_FEW})?student at", "be enrolled at"),
    _state("studies_at", read.school, "go to", "attend", "be attending"),
    _end("studies_at", name, "graduated from", "dropped out of"),
    _end("studies_at", read.anything, "graduated(?!.* (?:from|to) )"),
    _start("graduated_from", name, "graduated from"),
    _state("takes", read.lessons, "take", "(?:be|been|started) taking"),
)

_BROKE_UP = r"(?:broke|broken|split) up"
_PARTNER = r"(?:girlfriend|boyfriend|partner|fianc[eé]e?)"
_SPOUSE = r"(?:wife|husband|spouse)"
_PARTED = (
    rf"(?:{_BROKE_UP} with|split (?:with|from)|(?:be |got )?(?:separated|divorced) from|divorced|dumped)"
)
_FAMILY = (
    _state("married_to", read.person, "be married to"),
    _start("married_to", read.person, "married", "got married to"),
    _end("married_to", read.anything, "(?:got|be) divorced", "got a divorce", "be (?:widowed|separated)"),
    _end("married_to", read.anything, f"(?:{_PARTED}|left) my {_SPOUSE}"),
    _state("partner_of", read.person, "be dating", "be engaged to"),
    _start("partner_of", read.person, "got engaged to", "started dating"),
    # `held` makes this the end of a marriage, if that is what the two had.
    _end("partner_of", read.person, f"{_PARTED}(?: my (?:{_PARTNER}|{_SPOUSE}))?"),
    _end("partner_of", read.anything, f"{_PARTED} my {_PARTNER}", "be single(?= now$| again$|$)"),
    _end("partner_of", read.anything, "(?:broke|broken) up(?= last |.* ago$| yesterday|$)"),
    _state("has", each(one_of(words.KIN)), f"have {_COUNTED}"),
    _state("has_pet", each(read.pet), f"(?:have|own|keep) {_COUNTED}"),
    _start("has_pet", each(read.pet), f"(?:adopted|rescued|got) {_COUNTED}"),
    _end("has_pet", read.own_thing, "rehomed", "gave away", "(?:had to )?put down"),
    _state("keeps", one_of(words.LIVESTOCK), "keep"),
)

_THINGS = (
    _state("owns", each(read.property_), "own"),
    _state("owns", each(read.possession), "have"),
    _state("owns", read.car, f"(?:have|got) {_A}"),
    _state("owns", read.vehicle, f"drive {_A}"),
    _start("owns", each(read.possession), "(?:bought|purchased|got)(?: myself)?"),
    _start("owns", read.branded, f"(?:bought|purchased) {_A}"),
    _start("owns", one_of({"house", "flat", "apartment", "condo"}), "bought", "purchased"),
    _end("owns", read.own_thing, "sold", "(?:gave|given) away", "got rid of"),
    _end("owns", read.own_thing, "scrapped", "traded in", "donated"),
)

_FAN = r"(?:much of )?a (?:big |huge )?fan of"
_TASTES = (
    _state("likes", tastes, "like", "love", "enjoy", "adore", "prefer"),
    _state("likes", tastes, f"be (?:into|passionate about|fond of|{_FAN})", "been (?:enjoying|loving)"),
    _state("dislikes", tastes, "hate", "dislike", "detest", "loathe", "can not (?:stand|bear)"),
    _state("dislikes", tastes, "do not (?:like|enjoy|care for)(?!.* any ?more)"),
    _state("dislikes", tastes, f"be not (?:keen on|fond of|{_FAN})", "(?:gone|went) off"),
)

_DIETS = {"diet": read.diet, "eats": read.restriction, "avoids": read.left_out}
_EATING = r"(?:be|been)(?: on| following| doing| eating)?|eat|follow|keep"
_TURNED = r"went|gone|bec[ao]me|turned|switched to"
_DIET = (
    *(_state(predicate, each(reader), _EATING) for predicate, reader in _DIETS.items()),
    *(_start(predicate, each(reader), _TURNED) for predicate, reader in _DIETS.items()),
    _end("avoids", read.kind, r"(?:eat|drink|(?:be|started) (?:eating|drinking)) (?P<value>\w+) again"),
    _state("intolerant_to", read.thing, r"be (?P<value>lactose|gluten|dairy|fructose)[- ]intolerant"),
    _end("diet", read.anything, "(?:eat|be eating|started eating) meat (?=again|now)"),
    _state("avoids", each(read.kind), "(?:do not|can not|never) (?:eat|drink)"),
    _start("avoids", each(read.kind), "(?:stopped|quit|gave up) (?:eating|drinking)"),
    _state("allergic_to", each(read.thing), r"be (?:\w+ly |super )?allergic to", "have an allergy to"),
    _state("allergic_to", read.thing, r"have an? (?:\w+ )?(?!severe|mild|bad|food)(?P<value>\w+) allergy"),
)

_TO_WORK = r"(?:to|into) (?:work|the office|school|campus)"
_AGAIN = r"(?:again|these days|nowadays|instead|any ?more|every (?:day|morning))(?: now)?\W*$"
# "I am driving now" is about this minute, and "I drive now" about a habit.
_ONGOING = f"(?:{_TO_WORK}|{_AGAIN})"
_HABIT = rf"(?:{_ONGOING}|now\W*$)"
_UNAIDED = r"(?P<value>cycle|bike|walk|drive|cycling|biking|walking|driving)"
_VEHICLE = r"(?P<value>(?:the|a|my|her|his) \S+)"
_BACK_TO = r"(?:started|(?:switched|went|gone|be)(?: back)? to)"
_COMMUTE = (
    _state("commutes_by", read.transport, f"{_UNAIDED} {_HABIT}"),
    _state("commutes_by", read.transport, f"(?:be|been) {_UNAIDED} {_ONGOING}"),
    _state("commutes_by", read.transport, f"(?:take|catch|ride|get|use) {_VEHICLE} {_HABIT}"),
    _state("commutes_by", read.transport, f"(?:be|been) (?:taking|riding) {_VEHICLE} {_HABIT}"),
    _state("commutes_by", read.transport, f"(?:commute|be commuting)(?: {_TO_WORK})? (?:by|on)"),
    _state("commutes_by", read.transport, f"(?:go|get|travel) {_TO_WORK} (?:by|on)"),
    _start("commutes_by", read.transport, f"{_BACK_TO} {_UNAIDED}(?: {_HABIT}|$)"),
    _start("commutes_by", read.transport, f"{_BACK_TO} (?:taking|riding)", "be back on"),
    _start("commutes_by", read.transport, f"switched(?: back | from {_FEW}| )to (?=the )"),
)

_SWITCHED = r"(?:switched|changed(?= over| back| from))(?: over| back)?"
_DECIDED = r"(?:decided|agreed|chose|chosen|opted)"
# These verbs are also said of people and places, so they need a tool that is known to be one.
_MIGRATED = r"(?:moved|migrated|upgraded)"
_MOVED_TO = rf"(?:{_MIGRATED}|changed) to"
_AWAY = rf"(?: to {_FEW}| away | )(?:from|off)"
_TOOLS = (
    _state("uses", each(read.tool), "use", "be using", "been using"),
    _start("uses", read.tool, "started using", f"{_DECIDED} to (?:use|go with|adopt|switch to)"),
    _start("uses", read.tool, f"{_SWITCHED}(?: from {_FEW}| )to", f"replaced {_FEW}with"),
    _start("uses", read.known_tool, f"{_DECIDED}(?: on| for)?", "picked", "adopted", _MOVED_TO),
    _start("uses", read.known_tool, "went with", "be going with", "(?:settled|standardi[sz]ed|be) on"),
    _start("uses", read.new_tool, f"{_MIGRATED} from"),
    _end("uses", read.tool, f"{_SWITCHED}{_AWAY}", "replaced", "dropped", "ditched"),
    _end("uses", read.known_tool, f"{_MIGRATED}{_AWAY}"),
    _end("uses", read.tool, f"(?:use|be using) {_FEW}instead of"),
    # A move "for analytics" leaves the old tool in use for the rest.
    _end("uses", read.rival, f"(?:{_SWITCHED} to|{_MOVED_TO})(?!.* (?:from|off|for|on|at|in [a-z]))"),
)

_HABITS = (
    _state("speaks", each(read.language), "speak", "can speak", "be fluent in"),
    _state("plays", each(read.game), "play", "been playing"),
    _state("does", each(read.pastime), "do", "practi[sc]e", "been (?:doing|practi[sc]ing)"),
    _start("does", read.pastime, "took up", "taken up", "started"),
    _state("collects", each(read.kind), "collect", "(?:been|started) collecting"),
    *(_state(f"{verb}s", each(read.kind), verb) for verb in ("breed", "brew", "grow", "repair", "restore")),
    _state("teaches", each(read.kind), "teach"),
    _state("runs", one_of({"marathons", "triathlons"}), "run"),
    _state("volunteers_at", read.organisation, "volunteer at", "(?:be|been|started) volunteering at"),
    _state("member_of", read.organisation, "(?:be|been) a member of"),
)

_SELF = (
    _state("name", read.person, "be called", "go by"),
    _state(
        "age", read.age, r"be (?P<value>\d{1,3})(?: years? old|(?: now| btw| lol| too)?$)", r"turned (?=\d)"
    ),
    _state("born_on", read.date, "was born on"),
)

RULES = _SELF + _HOME + _WORK + _STUDY + _FAMILY + _THINGS + _TASTES + _DIET + _COMMUTE + _TOOLS + _HABITS


def rules_for(phrase: str) -> tuple[Rule, ...]:
    """Those that may match. Compiling them all would take longer than the rest of a process's first `add`."""
    opener = re.match(rf"\w{{1,{OPENER_LETTERS}}}", phrase)
    return _spelling_out(opener[0].lower()) if opener else ()


@lru_cache(4096)
def _spelling_out(opener: str) -> tuple[Rule, ...]:
    return tuple(rule for rule in RULES if opener in rule.pattern.pattern)
