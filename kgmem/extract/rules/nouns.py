"""What a clause says with a possessive: "my rent is 900", "my sister Ana", "my cat died"."""

import re

from kgmem.extract.rules import extent, values
from kgmem.extract.rules import vocabulary as words
from kgmem.extract.rules.phrases import Finding, wrong_value
from kgmem.extract.rules.tastes import tastes
from kgmem.text.english import CALENDAR, FUNCTION_WORDS, is_also_a_name, is_common, word_set
from kgmem.text.patterns import deferred
from kgmem.text.shapes import is_filler

NAME = r"(?-i:[A-ZÀ-ÞĀ-Ž][^\W\d_]+(?:-\w+)?(?: [A-ZÀ-ÞĀ-Ž][^\W\d_]+)?)"
KIND = r"(?:(?:best|good|close|old|older|younger|little|big|baby|twin|new|eldest|youngest|\w+-year-old) )*"
RELATION = "|".join(sorted(words.RELATIONS, key=len, reverse=True))
_KNOWN = f"{RELATION}|{'|'.join(sorted(words.PETS))}"

_APPOSITION = deferred(
    rf"\b(?:my|our) {KIND}(?P<kind>{_KNOWN}) (?:named |called )?"
    rf"(?:(?P<name>{NAME})|(?P<hasty>[a-z]{{3,}}))(?![\w-])",
    re.IGNORECASE,
)
_NEW = deferred(r"\b(?:my|our) new ", re.IGNORECASE)
_NOT_YET = deferred(
    r"\b(?:buy|get|getting|buying|choos\w+|pick\w*|find\w*|shop\w*|order\w*|wait\w*|will|be|sold|lost"
    r"|returned)\b"
)
_NAMING = [
    deferred(pattern, re.IGNORECASE)
    for pattern in (
        rf"{KIND}(?P<kind>{_KNOWN})(?:'s name is| is called| is named) (?P<name>.+)",
        rf"{KIND}(?P<kind>{RELATION}) is (?P<name>{NAME})$",
    )
]
_HAVING = deferred(
    rf"(?:have|has)(?: got)? an? {KIND}(?P<kind>{RELATION}),? (?:named|called) (?P<name>.+)", re.IGNORECASE
)
_SEVERAL = deferred(
    rf"(?:have (?:an?|two|three|four) )?{KIND}(?P<kind>{RELATION})(?:s|ren)?"
    r"(?:,| are(?=.* and )| named| called)"
    rf" (?P<names>{NAME}(?:(?:, |,? and ){NAME})*)$",
    re.IGNORECASE,
)
_BEING = deferred(rf"is my {KIND}(?P<kind>{RELATION})$", re.IGNORECASE)
_DEATH = r"(?:has |just |recently |sadly )*(?:died|passed away|was put (?:down|to sleep))\b"
_DIED = deferred(rf"(?P<who>\w+(?: \w+)?) {_DEATH}(?! (?:laughing|in the game))", re.IGNORECASE)
_EX = r"ex(?:[- ](?:wife|husband|partner|\w+friend))?"
_LOSSES = [
    (predicate, deferred(pattern, re.IGNORECASE))
    for predicate, pattern in {
        "has_pet": rf"^(?:(\w+) {_DEATH}|(?:i|we) (?:had to put (\w+) (?:down|to sleep)|rehomed (\w+)))",
        "partner_of": rf"^(?:my \w+ )?({NAME}|\w+) (?:{_DEATH}|is (?:now )?my {_EX}(?: now)?$)"
        rf"|\bmy {_EX},? ({NAME})",
    }.items()
]
_TITLE = deferred(r"(?:[A-Z][\w']+ ){1,3}(?:and|with|for|from|by) the(?: [A-Z][\w']+){1,3}")
_STOLEN = deferred(r"(?P<thing>[\w -]+?) (?:was|got|has been) (?:stolen|totall?ed|written off)\b")
_PARTED = deferred(rf"\b(?:{_DEATH}|(?:broke|broken|split) up|divorced|rehomed|had to put)", re.IGNORECASE)
_ATTRIBUTE = deferred(
    r"(?:(?:new|current|monthly|usual|all-time|absolute) )*(?P<name>[\w-]+(?: [\w-]+){0,2}?) (?:"
    r"(?P<over>is no longer|is not|used to be)|(?:is|are)(?! up | down )(?: now| currently| still| actually)*"
    r"|(?P<changed>(?:has |just )*(?:(?:went|gone|is) (?:up|down)|changed|rose|increased|dropped|moved)"
    r"(?: from \S+)? to)) (?P<value>.+)",
    re.IGNORECASE,
)
_CHANGING = deferred(r"(?:have |just )*(?:changed|updated) (?:my|our) (.+?) to (.+)", re.IGNORECASE)
_OWN_NAME = deferred(r"am (?P<name>[^\W\d_]{2,}(?: [A-Z][a-z]+)?)(?P<aside>,? (?:btw|by the way))?")
_NOT_NAMES = word_set(
    """arab aussie baptist black brit buddhist catholic coeliac celiac deaf filipina
    filipino hindu hispanic indigenous iraqi israeli jain kiwi latina latino maori mormon
    muslim orthodox protestant quaker saudi sikh swiss white aries taurus gemini virgo libra scorpio
    sagittarius capricorn aquarius pisces"""
)
_PEOPLES = deferred(r"\w{3,}(?:an|ish|ist|ali|ani)")  # "Megan" is lost, but "Cuban" replaces no name
_PASSING = word_set("old previous last first next former recent other only main biggest second latest")
_BODY = word_set("face cheeks nose lips hands fingers feet toes knee ankle")  # red or blue only for a while
_QUALIFIERS = word_set("a an the on at in about around number under roughly")
_PLACES = word_set("room floor level bay gate building row seat spot size version")
_BUILT_IN = {"employer": "works_at", "job": "works_as", "occupation": "works_as", "profession": "works_as"}
_BUILT_IN |= {"job_title": "works_as", "hometown": "from", "major": "studies", "hobby": "likes"}
_BUILT_IN |= {"date_of_birth": "born_on", "email_address": "email", "time_zone": "timezone"}


def granted(clause: str) -> list[Finding]:
    """What a clause takes for granted, wherever it stands: "my sister Ana", "my new bike"."""
    found = []
    for match in _NEW.finditer(clause):
        if not _NOT_YET.search(clause, 0, match.start()):
            for value in values.possession(clause[match.start() :]):
                found.append(Finding("owns", value))
            for value in values.pet(clause[match.start() :]):
                found.append(Finding("has_pet", value))
    for match in _APPOSITION.finditer(clause):
        is_a_dish = match["kind"] == "chicken"
        if match["hasty"] and (is_a_dish or not _is_hasty_name(match["hasty"], clause[match.end() :])):
            continue
        for tie in relative(match["kind"], match["name"] or match["hasty"]):
            if tie.predicate not in ("has_pet", "partner_of", "married_to") or not _PARTED.search(clause):
                found.append(tie)
    return found


def own_name(phrase: str) -> list[Finding]:
    """The name in "I am Maya". Most words there are adjectives, so a common one needs a "btw"."""
    match = _OWN_NAME.fullmatch(phrase)
    if match is None:
        return []
    first = match["name"].split()[0]
    if _is_adjective(first) or first.lower() in _NOT_NAMES or _PEOPLES.fullmatch(first):
        return []
    if is_common(first):
        is_name = bool(match["aside"]) and first.istitle() and is_also_a_name(first)
    else:
        is_name = first.istitle() or (bool(match["aside"]) and is_also_a_name(first))
    if is_name and not is_filler(first):
        return [Finding("name", match["name"])]
    return []


def lost(clause: str) -> list[Finding]:
    """What "Rex died" or "my ex-wife Ana" says of the speaker, if a pet or a partner has that name."""
    found = []
    for predicate, pattern in _LOSSES:
        if match := pattern.search(clause):
            name = "".join(filter(None, match.groups()))
            found.append(Finding(predicate, values.NAMED + name, "end", event=True))
    return found


def relative(kind: str, text: str) -> list[Finding]:
    kind = kind.lower()
    name = "".join(values.person(text))
    if not name or _is_adjective(name):
        return []
    if kind in words.PETS:
        return [Finding("has_pet", f"{kind} named {name}")]
    return [Finding(words.RELATIONS[kind], name)]


def had(phrase: str) -> list[Finding]:
    """The verb phrases that are about a noun: "have a son called Bo", "changed my address to ..."."""
    if match := _HAVING.match(phrase):
        return relative(match["kind"], match["name"])
    if match := _CHANGING.match(phrase):
        return owned(f"{match[1]} changed to {match[2]}")
    if phrase.startswith("have "):
        return _several(phrase)
    return []


def introduced(name: str, phrase: str) -> list[Finding]:
    """What "Ana is my sister" says of the speaker."""
    if match := _BEING.match(phrase):
        return relative(match["kind"], name)
    return []


def owned(phrase: str) -> list[Finding]:
    """What the words after "my" say of their owner."""
    for pattern in _NAMING:
        if match := pattern.match(phrase):
            return relative(match["kind"], match["name"])
    if relatives := _several(phrase):
        return relatives
    if stolen := _STOLEN.match(phrase):
        return [Finding("owns", thing, "end", event=True) for thing in values.possession(f"a {stolen[1]}")]
    if home := re.match(r"(?:new )?home is (?:now )?in (.+)", phrase):
        return [Finding("lives_in", place) for place in values.place(home[1])]
    if died := _DIED.match(phrase):
        kind = died["who"].split()[0].lower()
        if kind in words.PETS:
            return [Finding("has_pet", died["who"], "end", event=True)]
        if words.RELATIONS.get(died["who"].lower()) in ("married_to", "partner_of"):
            return [Finding(words.RELATIONS[kind], "", "end", event=True)]
    return _attribute(phrase)


def _several(phrase: str) -> list[Finding]:
    """The relatives in "two sisters, Ana and Eva" or "kids are Mia and Leo"."""
    found = []
    if match := _SEVERAL.match(phrase):
        for name in re.findall(NAME, match["names"]):
            found += relative(match["kind"], name)
    return found


def _attribute(phrase: str) -> list[Finding]:
    """The "rent is 900" of "my rent is 900"."""
    match = _ATTRIBUTE.match(phrase)
    if not match or not _is_attribute(match["name"]) or words.CARD_NUMBER.search(match["value"]):
        return []
    parts = [words.SAME_WORD.get(part, part) for part in match["name"].lower().split()]
    is_favourite = parts[0] == "favourite"
    value = _value(match["value"], plain=is_favourite or parts[-1] in words.ATTRIBUTES)
    if is_favourite and " and " in match["value"]:
        value = "".join(tastes(match["value"], as_one=True))
    if not value:
        return []
    predicate = "_".join(parts)
    changed = bool(match["changed"]) or phrase.lower().startswith("new ")
    found = Finding(_BUILT_IN.get(predicate, predicate), value, event=changed, exclusive=True)
    if match["over"]:
        return [found._replace(action="end")]
    wrong = wrong_value(match["value"])
    if wrong and not re.search(r"\bnow\b", phrase):
        return [found, found._replace(value=wrong, action="retract")]
    return [found]


def _is_hasty_name(word: str, rest: str) -> bool:
    """Whether the word after "my sister" is her name in lower case, and not a mistyped verb."""
    acts = re.match(r" (?:is|has|was|and|\w+(?:s|ed))\b", rest)
    return extent.is_name(word) and acts is not None


def _is_adjective(name: str) -> bool:
    if name.lower() in words.LANGUAGES | words.DIETS | words.RESTRICTIONS:
        return True
    return re.fullmatch(r"\w{3,}(?:ican|ese|lian|dian)", name) is not None


def _is_attribute(name: str) -> bool:
    parts = name.lower().split()
    head = parts[-1]
    if head in words.REMARKS or head.removesuffix("s") in words.REMARKS or parts[0] in _PASSING:
        return False
    if head in _BODY or head in words.SECRETS or head in ("family", "parents", "children"):
        return False
    for part in parts:
        if part in words.PETS or part.removesuffix("s") in words.RELATIONS or part in words.RELATIONS:
            return False
    return FUNCTION_WORDS.isdisjoint(parts)


def _value(text: str, *, plain: bool) -> str:
    """A number, a name or a colour, with what qualifies it; any short phrase if `plain`."""
    if title := _TITLE.match(text):
        return title[0]
    value = extent.trimmed(text)
    if re.match(r"\w+ \d+\w*, \d{4}", text):
        value = "".join(values.date(text))
    value = re.split(r" (?:and|but|so|which|with|for|because|not|by(?! \d)|from) ", value)[0]
    parts = value.split()
    core = [part for part in parts if part.lower() not in _QUALIFIERS]
    if not core or len(parts) > 6 or "or" in parts or parts[-1] in ("old", "away", "late"):
        return ""
    is_a_reading = re.fullmatch(r"(?:at|on) \d\d?(?:%| percent)", value)  # as of a battery
    if is_a_reading or core[0].lower() in FUNCTION_WORDS - {"may"}:
        return ""
    if _is_specific(core):
        return re.sub(r"^an? ", "", value)
    if not plain or re.search(r"(?:ing|ed|ly) ", value) or core[0] in ("pretty", "quite", "really", "great"):
        return ""
    found = extent.phrase(value)
    return found if len(found.split()) == len(core) else ""


def _is_specific(core: list[str]) -> bool:
    """Whether a value opens with a number, an address, a name, a colour, a day or a tool."""
    first = core[0]
    numbered = "".join(core[:2]) if first in _PLACES else first
    if any(map(str.isdigit, numbered)) or core[1:] == ["floor"] or "@" in first or extent.is_name(first):
        return True
    if first.lower() in words.TOOLS:
        return len(core) == 1
    return first.lower() in words.COLOURS | words.NUMBERS | CALENDAR and first != "one"
