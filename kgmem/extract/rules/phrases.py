"""Reads one verb phrase against the table, with its negation and its tense."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from kgmem.extract.rules import values
from kgmem.extract.rules.table import RULES

Action = Literal["assert", "end", "retract"]


class Finding(NamedTuple):
    predicate: str
    value: str
    action: Action = "assert"
    event: bool = False
    exclusive: bool = False  # said only of a predicate that is not built in


_ADVERB = (
    r"(?:really|also|just|recently|currently|now|still|actually|finally|always|absolutely|usually|mostly"
    r"|mainly|normally|generally|totally|definitely|truly|both|all|already|originally|officially|even"
    r"|simply|quite|personally|especially|particularly|typically|primarily|only|since|then|severely|very"
    r"|happily|honestly)"
)
_ADVERBS = re.compile(
    rf"^(?:{_ADVERB} )*"
    rf"(?:((?:am|are|is|have|has|do|does|can)(?: not)? (?:(?:{_ADVERB} )*been )?)(?:{_ADVERB} )*)?",
    re.IGNORECASE,
)
_PLAIN = {"am": "be", "are": "be", "is": "be", "has": "have", "does": "do", "goes": "go", "studies": "study"}
_PLAIN |= {"was": "was", "were": "was", "catches": "catch", "teaches": "teach"}
_PERFECT = re.compile(
    r"^have (?=(?:been|gone|become|taken|given|chosen|broken|flown|quit|left|sold|bought|lost|got"
    r"|(?!lived|worked)[a-z]+ed) )|^do (?=like|love|enjoy|have|live|work|own|use|speak|play)"
)
_THIRD_PERSON = re.compile(
    r"\w+(?:s|ed)|no|never|can|got|left|quit|sold|bought|went|grew|flew|took|became|gave"
)
_STOPPED = re.compile(
    r"no longer |used to |do not |(?P<be>be) (?:no longer|not) |(?P<ing>stopped|quit|gave up|given up) "
)
_NEVER = re.compile(r"(?:have )?never (?:actually |really |even )?(\w+)")
_PRESENT = {"lived": "live", "worked": "work", "owned": "own", "had": "have", "studied": "study"}
_PRESENT |= {"used": "use", "was": "be", "been": "be", "moved": "moved", "bought": "bought"}
_PLANNED = re.compile(
    r"\b(?:tomorrow|next (?!to|door)\w+|soon|in (?:a few|two|three|\d+) (?:day|week|month)s)\b"
)
_PASSING = re.compile(r"\b(?:today|tonight|this (?:morning|afternoon|evening|week|weekend|time)|in spirit)\b")
_INSTEAD = re.compile(
    r"(?<!^do)(?<!^be)(?<!^can),? (?:and )?not (?!long )(?:in |at |for |to |by |from )?(?P<wrong>[^,]+)$"
)


def findings(phrase: str, *, third_person: bool) -> list[Finding]:
    """What the words after a subject say of it."""
    verb, _, rest = _ADVERBS.sub(lambda m: re.sub(f"{_ADVERB} ", "", m[1] or ""), phrase).partition(" ")
    verb = verb.lower()
    # A bare verb after a name is an order to that person, not news of them.
    if third_person and not _THIRD_PERSON.fullmatch(verb):
        return []
    if _PLANNED.search(rest):
        return []
    if "now" in phrase.lower().split()[:2] and not rest.endswith("now"):
        rest += " now"
    plain = _PERFECT.sub("", f"{_plain(verb, third_person)} {rest}".strip())
    if found := list(_apply(plain)):
        passing = _PASSING.search(rest)
        return [f for f in (*found, *_denied(found, plain)) if f.event or not passing]
    if (never := _NEVER.match(plain)) and never[1] in _PRESENT:
        return _undone(_PRESENT[never[1]] + plain[never.end() :], "retract")
    if stopped := _STOPPED.match(plain):
        verb, _, rest = plain[stopped.end() :].partition(" ")
        if stopped["ing"]:
            verb = {"being": "be", "playing": "play", "liking": "like"}.get(verb, f"be {verb}")
            return _undone(f"{verb} {rest}".strip(), "end") or _undone(f"do {plain[stopped.end() :]}", "end")
        ended = _undone(
            f"be {verb} {rest}" if stopped["be"] else f"{_plain(verb, third_person)} {rest}", "end"
        )
        # "I do not work at Brightmill on Fridays" ends nothing.
        for_good = not stopped[0].endswith("not ") or re.search(
            r"(?:any ?more|any longer|now|after all)\b", rest
        )
        return [finding for finding in ended if for_good or rest.endswith(finding.value)]
    return []


def wrong_value(text: str) -> str:
    """The B of "A, not B"."""
    denied = _INSTEAD.search(text)
    return values.phrase(denied["wrong"]) if denied else ""


def _plain(verb: str, third_person: bool) -> str:
    return _PLAIN.get(verb) or (verb.removesuffix("s") if third_person else verb)


def _apply(phrase: str) -> Iterator[Finding]:
    for rule in RULES:
        if match := rule.pattern.match(phrase):
            for value in rule.reader(match.groupdict().get("value") or phrase[match.end() :].lstrip()):
                yield Finding(rule.predicate, value, rule.action, rule.event, rule.exclusive)


def _undone(phrase: str, action: Action) -> list[Finding]:
    found = list(_apply(phrase.strip())) or list(_apply(f"{phrase.strip()} now"))
    return [finding._replace(action=action) for finding in found if finding.action == "assert"]


def _denied(found: list[Finding], phrase: str) -> Iterator[Finding]:
    """ "I live in Ghent, not Porto" takes Porto back; with "now" it only tells of a change."""
    if (wrong := wrong_value(phrase)) and found[0].action == "assert":
        changed = re.search(r"\b(?:now|any ?more|these days)\b", phrase)
        yield Finding(found[0].predicate, wrong, "end" if changed else "retract")
