"""Reads one verb phrase against the table, with its negation and its tense."""

import re
from typing import Literal, NamedTuple

from kgmem.extract.rules import extent
from kgmem.extract.rules.table import rules_for
from kgmem.text.patterns import deferred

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
    r"|happily|honestly|literally|basically|seriously|sadly|unfortunately)"
)
_ADVERBS = deferred(
    rf"^(?:{_ADVERB} )*"
    rf"(?:((?:am|are|is|have|has|do|does|can)(?: not)? (?:(?:{_ADVERB} )*been )?)(?:{_ADVERB} )*)?",
    re.IGNORECASE,
)
_PLAIN = {"am": "be", "are": "be", "is": "be", "has": "have", "does": "do", "goes": "go", "studies": "study"}
_PLAIN |= {"was": "was", "were": "was"}
_PERFECT = deferred(
    r"^have (?=(?:been|gone|become|taken|given|chosen|broken|flown|quit|left|sold|bought|lost|got"
    r"|(?!lived|worked)[a-z]+ed) )|^do (?=like|love|enjoy|have|live|work|own|use|speak|play)"
)
PAST = (
    r"\w+ed|got|left|quit|sold|bought|went|grew|flew|took|became|gave|came|began|lost|broke|split|chose|had"
)
_THIRD_PERSON = deferred(rf"\w+s|no|never|can|{PAST}")
_STOPPED = deferred(
    r"no longer |used to |do not |(?P<be>be) (?:no longer|not) |(?P<ing>stopped|quit|gave up|given up) "
)
_NEVER = deferred(r"(?:have )?never (?:actually |really |even )?(\w+)")
_PRESENT = {"lived": "live", "worked": "work", "owned": "own", "had": "have", "studied": "study"}
_PRESENT |= {"used": "use", "was": "be", "been": "be", "moved": "moved", "bought": "bought"}
_PLANNED = deferred(
    r"\b(?:tomorrow|next (?!to|door)\w+|soon|in (?:a few|two|three|\d+) (?:day|week|month)s)\b"
)
_PASSING = deferred(r"\b(?:today|tonight|this (?:morning|afternoon|evening|week|weekend|time)|in spirit)\b")
_INSTEAD = deferred(
    r"(?<!^do)(?<!^be)(?<!^can),? (?:and )?not (?!long )(?:in |at |for |to |by |from )?(?P<wrong>[^,]+)$"
)


def findings(phrase: str, *, third_person: bool) -> list[Finding]:
    """What the words after a subject say of it."""
    plain = _plain_phrase(phrase, third_person)
    if not plain or _PLANNED.search(plain):
        return []
    if found := _apply(plain):
        found += _denied(found[0], plain)
        if _PASSING.search(plain):
            return [finding for finding in found if finding.event]
        return found
    if (never := _NEVER.match(plain)) and never[1] in _PRESENT:
        return _unqualified(_undone(_PRESENT[never[1]] + plain[never.end() :], "retract"), plain)
    if stopped := _STOPPED.match(plain):
        return _ended(stopped, third_person)
    return []


def opens_a_rule(phrase: str) -> bool:
    """Whether words start with a verb that the table knows, in either person."""
    plain = {_plain_phrase(phrase, third_person) for third_person in (False, True)}
    return any(rule.pattern.match(each) for each in plain for rule in rules_for(each))


def wrong_value(text: str) -> str:
    """The B of "A, not B"."""
    denied = _INSTEAD.search(text)
    return extent.phrase(denied["wrong"]) if denied else ""


def _plain_phrase(phrase: str, third_person: bool) -> str:
    """A phrase as the table expects it: no adverbs, the verb in its plain form, and any "now" at the end."""
    verb, _, rest = _ADVERBS.sub(lambda m: re.sub(f"{_ADVERB} ", "", m[1] or ""), phrase).partition(" ")
    verb = verb.lower()
    # A bare verb after a name is an order to that person, not news of them.
    if third_person and not _THIRD_PERSON.fullmatch(verb):
        return ""
    if "now" in phrase.lower().split()[:2] and not rest.endswith("now"):
        rest += " now"
    return _PERFECT.sub("", f"{_plain(verb, third_person)} {rest}".strip())


def _plain(verb: str, third_person: bool) -> str:
    if verb in _PLAIN:
        return _PLAIN[verb]
    if third_person:
        return re.sub(r"(?<=[cs]h)es$|s$", "", verb)
    return verb


def _apply(phrase: str) -> list[Finding]:
    found = []
    for rule in rules_for(phrase):
        if match := rule.pattern.match(phrase):
            for value in rule.reader(match.groupdict().get("value") or phrase[match.end() :].lstrip()):
                found.append(Finding(rule.predicate, value, rule.action, rule.event, rule.exclusive))
    return found


def _ended(stopped: re.Match[str], third_person: bool) -> list[Finding]:
    """What "no longer", "used to", "stopped" or "not" puts an end to."""
    phrase = stopped.string[stopped.end() :]
    verb, _, rest = phrase.partition(" ")
    if stopped["ing"]:
        verb = {"being": "be", "playing": "play", "liking": "like"}.get(verb, f"be {verb}")
        return _undone(f"{verb} {rest}", "end") or _undone(f"do {phrase}", "end")
    verb = f"be {verb}" if stopped["be"] else _plain(verb, third_person)
    ended = _undone(f"{verb} {rest}", "end")
    if not stopped[0].endswith("not ") or re.search(r"(?:any ?more|any longer|now|after all)\b", rest):
        return ended
    return _unqualified(ended, rest)


def _unqualified(denials: list[Finding], phrase: str) -> list[Finding]:
    """The denials that nothing follows. "I do not work at Brightmill on Fridays" ends nothing."""
    phrase = re.sub(r",? (?:at all|actually|in my life|lol|though)$", "", phrase)
    return [finding for finding in denials if phrase.endswith(finding.value)]


def _undone(phrase: str, action: Action) -> list[Finding]:
    found = _apply(phrase.strip()) or _apply(f"{phrase.strip()} now")
    return [finding._replace(action=action) for finding in found if finding.action == "assert"]


def _denied(finding: Finding, phrase: str) -> list[Finding]:
    """ "I live in Ghent, not Porto" takes Porto back; with "now" it only tells of a change."""
    wrong = wrong_value(phrase)
    if not wrong or finding.action != "assert" or " but not " in phrase:
        return []
    if re.search(r"\b(?:now|any ?more|these days)\b", phrase):
        return [Finding(finding.predicate, wrong, "end")]
    return [Finding(finding.predicate, wrong, "retract")]
