"""Whether a label in a text is someone's name, and whose turn it opens."""

import re

from kgmem.formats import fields
from kgmem.text.english import CALENDAR, is_also_a_name, is_common
from kgmem.validation import as_text

# With no speaker a turn would be the user's, and its "I" would be the user.
UNKNOWN = "Unknown speaker"
LOG_LEVELS = frozenset(("TRACE", "DEBUG", "INFO", "WARN", "WARNING", "ERROR", "FATAL"))

# Labels of documents and of lists inside a turn, which are no one's name.
_NOT_NAMES = re.compile(
    r"(?:notes?|n\.?b\.?|p\.?s\.?|warning|caution|important|tip|hint|todo|example|summary|title|subject|topic|date"
    r"|time|location|attendees|participants|present|agenda|author|from|to|cc|re|tags|status|version|source|url"
    r"|link|e-?mail|phone|address|name|description|error|input|output|result|usage|ingredients|pros|cons|total"
    r"|edit|update|question|answer|https?|(?:step|option|day|part|chapter|phase|week|item) \w+)",
    re.IGNORECASE,
)
# Those who speak under what they are.
_PARTIES = re.compile(
    r"(?:speaker|person|participant|guest|host|interviewer|interviewee|moderator|facilitator|chair|narrator"
    r"|caller|operator|support|representative|doctor|patient|nurse|therapist|counsell?or|coach|teacher|tutor"
    r"|student|candidate|recruiter|reporter|presenter|panell?ist|judge|witness|mum|mom|dad|mother|father|son"
    r"|daughter|grandma|grandpa|wife|husband|friend|man|woman|unknown|unidentified)(?:[ _]\w+)?",
    re.IGNORECASE,
)
# Trades and teams. They label a note's lines too, so they speak only where the words read as talk.
_TRADES = re.compile(
    r"(?!(?:dinner|supper|weather|water|order|number|answer|reminder|chapter|colou?r|error|event|comment|rent"
    r"|content|list|coffee|.*[^r]ment)$)(?:\w+ )?(?:\w{2,}(?:er|or|ista?|ant|ent|ian|ee|man)|sales|legal"
    r"|finance|marketing|engineering|design|product|accounts|accounting|billing|security|operations|reception"
    r"|dispatch|staff|team|desk|chef|cook|clerk|pilot|captain|boss|landlord|landlady|waitress|mechanic|vet"
    r"|guide|guard|police|child|boy|girl)",
    re.IGNORECASE,
)
_PARTICLES = ("de", "da", "del", "di", "van", "von", "der", "den", "la", "le", "bin", "al", "y")
_ALSO_NAMES = ("april", "august", "jan", "june", "jun", "may", "mar", "thu")


def may_be_name(label: str) -> bool:
    """Whether it has the shape of a name: one word, or a few capitalised ones."""
    words = label.split()
    if not words or not label[0].isalpha() or _NOT_NAMES.fullmatch(label) or label in LOG_LEVELS:
        return False
    if re.search(r"[,;!?=/。，]", label):
        return False
    capitalised = all(not word[0].islower() or word in _PARTICLES for word in words)
    return len(words) == 1 or (len(words) <= 4 and capitalised)


def may_be_display_name(label: str) -> bool:
    """Meeting apps also show "Ruiz, Ana (she/her)", "Ana | Sales" and "Ana's iPhone"."""
    bare = re.split(r" [(\[|/–-]|['’]s ", label)[0].replace(", ", " ", 1)
    return len(label) <= 80 and may_be_name(bare)


def is_party(label: str) -> bool:
    """Whether it says what a speaker is, as Customer and Interviewer do."""
    return bool(fields.role_of(label) or _PARTIES.fullmatch(label))


def can_speak(label: str) -> bool:
    """Whether it may be a person or a team, as Ana, Barista and Legal may, and Bins and Lunch may not."""
    return not names_a_thing(label) or bool(_TRADES.fullmatch(label))


def names_a_thing(label: str) -> bool:
    """Whether it is ordinary English, as Bins, Plumber and Monday are, and Mark and Interviewer are not."""
    if is_party(label):
        return False
    words = re.findall(r"[^\W\d_]+", label)
    return bool(words) and all(map(_is_ordinary, words))


def _is_ordinary(word: str) -> bool:
    if word.lower() in CALENDAR:
        return word.lower() not in _ALSO_NAMES
    return len(word) > 2 and (word.lower() == "wifi" or is_common(word)) and not is_also_a_name(word)


def role_and_speaker(label: str) -> tuple[str, str | None]:
    """A turn that no one said, such as a notice, has no label."""
    if not label:
        return "system", None
    if role := fields.role_of(label):
        return role, None
    return "user", as_text(label, "The speaker")
