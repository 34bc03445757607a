"""What a clause says with a possessive: "my rent is 900", "my sister Ana", "my cat died"."""

import re
from collections.abc import Iterator

from kgmem.extract.rules import values
from kgmem.extract.rules import vocabulary as words
from kgmem.extract.rules.phrases import Finding, wrong_value
from kgmem.text.english import CALENDAR, FUNCTION_WORDS, word_set

NAME = r"(?-i:[A-ZÀ-ÞĀ-Ž][^\W\d_]+(?:-\w+)?(?: [A-ZÀ-ÞĀ-Ž][^\W\d_]+)?)"
KIND = r"(?:(?:best|good|close|old|older|younger|little|big|baby|twin|new|eldest|youngest|\w+-year-old) )*"
RELATION = "|".join(sorted(words.RELATIONS, key=len, reverse=True))
_KNOWN = f"{RELATION}|{'|'.join(sorted(words.PETS))}"

_APPOSITION = re.compile(
    rf"\b(?:my|our) {KIND}(?P<kind>{_KNOWN}) (?:named |called )?(?P<name>{NAME})(?![\w-])",
    re.IGNORECASE,
)
_NEW = re.compile(r"\b(?:my|our) new ", re.IGNORECASE)
_NOT_YET = re.compile(
    r"\b(?:buy|get|getting|buying|choos\w+|pick\w*|find\w*|shop\w*|order\w*|wait\w*|will|be|sold|lost"
    r"|returned)\b"
)
_NAMING = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"{KIND}(?P<kind>{_KNOWN})(?:'s name is| is called| is named) (?P<name>.+)",
        rf"{KIND}(?P<kind>{RELATION}) is (?P<name>{NAME})$",
    )
]
_HAVING = re.compile(
    rf"(?:have|has)(?: got)? an? {KIND}(?P<kind>{RELATION}),? (?:named|called) (?P<name>.+)", re.IGNORECASE
)
_SEVERAL = re.compile(
    rf"(?:have (?:an?|two|three|four) )?{KIND}(?P<kind>{RELATION})(?:s|ren)?"
    r"(?:,| are(?=.* and )| named| called)"
    rf" (?P<names>{NAME}(?:(?:, |,? and ){NAME})*)$",
    re.IGNORECASE,
)
_BEING = re.compile(rf"is my {KIND}(?P<kind>{RELATION})$", re.IGNORECASE)
_DEATH = r"(?:has |just |recently |sadly )*(?:died|passed away|was put (?:down|to sleep))\b"
_DIED = re.compile(rf"(?P<pet>\w+(?: \w+)?) {_DEATH}(?! (?:laughing|in the game))", re.IGNORECASE)
_MOURNED = re.compile(
    rf"({NAME}) {_DEATH}|(?:i|we) (?:had to put ({NAME}) (?:down|to sleep)|rehomed ({NAME}))", re.IGNORECASE
)
_STOLEN = re.compile(r"(?P<thing>[\w -]+?) (?:was|got|has been) (?:stolen|totall?ed|written off)\b")
_PARTED = re.compile(rf"\b(?:{_DEATH}|(?:broke|broken|split) up|divorced|rehomed|had to put)", re.IGNORECASE)
_ATTRIBUTE = re.compile(
    r"(?:(?:new|current|monthly|usual|all-time|absolute) )*(?P<name>[\w-]+(?: [\w-]+){0,2}?) (?:"
    r"(?P<over>is no longer|is not|used to be)|(?:is|are)(?! up | down )(?: now| currently| still| actually)*"
    r"|(?P<changed>(?:has |just )*(?:(?:went|gone|is) (?:up|down)|changed|rose|increased|dropped|moved)"
    r"(?: from \S+)? to)) (?P<value>.+)",
    re.IGNORECASE,
)
_CHANGING = re.compile(r"(?:have |just )*(?:changed|updated) (?:my|our) (.+?) to (.+)", re.IGNORECASE)
_PASSING = word_set("old previous last first next former recent other only main biggest second latest")
_QUALIFIERS = word_set("a an the on at in about around number under roughly")
_PLACES = word_set("room floor level bay gate building row seat spot size version")
# A profile goes into every prompt, which is no place for these.
_SECRETS = word_set("password passphrase passcode pin key token secret")
_BUILT_IN = {"employer": "works_at", "job": "works_as", "occupation": "works_as", "profession": "works_as"}
_BUILT_IN |= {"job_title": "works_as", "hometown": "from", "major": "studies", "hobby": "likes"}
_BUILT_IN |= {"date_of_birth": "born_on", "email_address": "email", "time_zone": "timezone"}


def granted(clause: str) -> Iterator[Finding]:
    """What a clause takes for granted, wherever it stands: "my sister Ana", "my new bike"."""
    for match in _NEW.finditer(clause):
        if not _NOT_YET.search(clause, 0, match.start()):
            yield from (Finding("owns", value) for value in values.possession(clause[match.start() :]))
            yield from (Finding("has_pet", value) for value in values.pet(clause[match.start() :]))
    for match in _APPOSITION.finditer(clause):
        for tie in relative(match["kind"], match["name"]):
            if tie.predicate not in ("has_pet", "partner_of", "married_to") or not _PARTED.search(clause):
                yield tie


def mourned(clause: str) -> list[Finding]:
    """What "Rex died" says of the speaker, if they have a pet of that name."""
    match = _MOURNED.match(clause)
    names = filter(None, match.groups()) if match else ()
    return [Finding("has_pet", values.NAMED + name, "end", event=True) for name in names]


def relative(kind: str, text: str) -> list[Finding]:
    kind = kind.lower()
    names = [name for name in values.person(text) if not _is_adjective(name)]
    if kind in words.PETS:
        return [Finding("has_pet", f"{kind} named {name}") for name in names]
    return [Finding(words.RELATIONS[kind], name) for name in names]


def had(phrase: str) -> list[Finding]:
    """The verb phrases that are about a noun: "have a son called Bo", "changed my address to ..."."""
    if match := _HAVING.match(phrase):
        return relative(match["kind"], match["name"])
    if match := _CHANGING.match(phrase):
        return owned(f"{match[1]} changed to {match[2]}")
    return _several(phrase) if phrase.startswith("have ") else []


def _several(phrase: str) -> list[Finding]:
    """The relatives in "two sisters, Ana and Eva" or "kids are Mia and Leo"."""
    match = _SEVERAL.match(phrase)
    return (
        [tie for name in re.findall(NAME, match["names"]) for tie in relative(match["kind"], name)]
        if match
        else []
    )


def introduced(name: str, phrase: str) -> list[Finding]:
    """What "Ana is my sister" says of the speaker."""
    match = _BEING.match(phrase)
    return relative(match["kind"], name) if match else []


def owned(phrase: str) -> list[Finding]:
    """What the words after "my" say of their owner."""
    for pattern in _NAMING:
        if match := pattern.match(phrase):
            return relative(match["kind"], match["name"])
    if relatives := _several(phrase):
        return relatives
    if stolen := _STOLEN.match(phrase):
        return [Finding("owns", lost, "end", event=True) for lost in values.possession(f"a {stolen[1]}")]
    if home := re.match(r"(?:new )?home is (?:now )?in (.+)", phrase):
        return [Finding("lives_in", place) for place in values.place(home[1])]
    if (died := _DIED.match(phrase)) and died["pet"].split()[0].lower() in words.PETS:
        return [Finding("has_pet", died["pet"], "end", event=True)]
    match = _ATTRIBUTE.match(phrase)
    if not match or not _is_attribute(match["name"]):
        return []
    parts = [words.SAME_WORD.get(part, part) for part in match["name"].lower().split()]
    value = _value(match["value"], plain=parts[0] == "favourite" or parts[-1] in words.ATTRIBUTES)
    if not value:
        return []
    predicate = "_".join(parts)
    found = Finding(_BUILT_IN.get(predicate, predicate), value, event=bool(match["changed"]), exclusive=True)
    if match["over"]:
        return [found._replace(action="end")]
    wrong = wrong_value(match["value"])
    is_mistake = wrong and not re.search(r"\bnow\b", phrase)
    return [found, found._replace(value=wrong, action="retract")] if is_mistake else [found]


def _is_adjective(name: str) -> bool:
    return name.lower() in words.LANGUAGES | words.DIETS | words.RESTRICTIONS or bool(
        re.fullmatch(r"\w{3,}(?:ican|ese|lian|dian)", name)
    )


def _is_attribute(name: str) -> bool:
    parts = name.lower().split()
    if parts[-1] in words.REMARKS or parts[-1].removesuffix("s") in words.REMARKS or parts[0] in _PASSING:
        return False
    if parts[-1] in _SECRETS:
        return False
    is_someone = any(part in words.RELATIONS or part.removesuffix("s") in words.RELATIONS for part in parts)
    is_someone |= not words.PETS.isdisjoint(parts) or parts[-1] in ("family", "parents", "children")
    return not is_someone and FUNCTION_WORDS.isdisjoint(parts)


def _value(text: str, *, plain: bool) -> str:
    """A number, a name or a colour, with what qualifies it; any short phrase if `plain`."""
    value = values.date(text)[0] if re.match(r"\w+ \d+\w*, \d{4}", text) else values.trimmed(text)
    value = re.split(r" (?:and|but|so|which|with|for|because|not|by(?! \d)|from) ", value)[0]
    parts = value.split()
    core = [part for part in parts if part.lower() not in _QUALIFIERS]
    if (
        not core
        or len(parts) > 6
        or "or" in parts
        or parts[-1] in ("old", "away", "late")
        or core[0].lower() in FUNCTION_WORDS - {"may"}
    ):
        return ""
    first = core[0]
    telling = any(map(str.isdigit, core[1] if first in _PLACES and core[1:] else first))
    telling = telling or core[1:] == ["floor"] or "@" in first or values.is_name(first)
    known = first.lower() in words.COLOURS | words.NUMBERS | words.TOOLS | CALENDAR and first != "one"
    if telling or (known and (len(core) == 1 or first.lower() not in words.TOOLS)):
        return re.sub(r"^an? ", "", value)
    if not plain or re.search(r"(?:ing|ed|ly) ", value) or first in ("pretty", "quite", "really", "great"):
        return ""
    return values.phrase(value) if len(values.phrase(value).split()) == len(core) else ""
