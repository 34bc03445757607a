"""Whether a turn, or the question before it, speaks of a fact that a model would end or retract.

A model's verdict alone retires nothing. What the turn says of the fact is the model's to judge.
"""

import re
from collections.abc import Mapping

from kgmem.beliefs.predicates import PREDICATES, STATEMENT
from kgmem.extract.llm.evidence import Evidence
from kgmem.extract.llm.support import refers_to_earlier
from kgmem.extract.llm.window import Known, Window
from kgmem.extract.llm.wording import Word, any_of, is_foreign, own_words, text_of, words
from kgmem.protocols import Claim
from kgmem.text.terms import STOP_WORDS

# How people speak of such a fact without its value. "I quit my job" needs no name if there is only the one.
_JOB = any_of(
    r"(?<!good_)(?<!great_)job work(?:s|ing)?_there quit(?!_\w+ing) resign* retire* fired sacked laid_off "
    "redundan* unemployed last_day"
)
_COUPLE = "broke_up split separated single dumped ex"
_TOPICS: Mapping[str, re.Pattern[str]] = {
    "works_at": _JOB,
    "works_as": _JOB,
    "lives_in": any_of("liv*_t?here mov(?:ed|ing)(?!_(?:the|my|an?|it)_) relocat*"),
    "studies_at": any_of("graduat* dropped_out degree uni* college school studies"),
    "married_to": any_of(f"divorc* widow* marri* wife husband {_COUPLE}"),
    "partner_of": any_of(f"partner girlfriend boyfriend gf bf {_COUPLE}"),
    "has_pet": any_of("pet dog cat pupp(?:y|ies) kitten"),
    "allergic_to": any_of("allerg*"),
    "diet": any_of("diet meat eat*"),
    "commutes_by": any_of("commut*"),
    "born_on": any_of("born birthday"),
}
# Too common to tie a turn to a fact.
_COMMON = text_of(
    "always never use go get make take keep like want need new old one day week month year time"
)
_CORRECTS = any_of("meant typo sorry wrong mistake* misspoke correction actually oops")
# What may follow a name and leave it the thing itself: "sold the Corsa yesterday", "the Brightmill job".
_NOT_A_NOUN = any_of(
    r"last next yesterday today tonight earlier back away now ago any\w+ since due \w+ly \w+ed \w+ing left "
    "broke went got job role gig contract flat house place account subscription membership plan thing"
)


def speaks_of(fact: Known, evidence: Evidence, window: Window) -> bool:
    if _only_names_another_thing(fact, "\n".join(evidence.own_text())):
        return False
    text = "\n".join(evidence.text())
    if shares_a_word(text, fact.value) or text_of(text).names(fact.value):
        return True
    if refers_to_earlier(fact.value, evidence, window):
        return True
    alike = [known for known in window.known if known[:2] == fact[:2]]
    if len(alike) > 1 or fact.predicate == STATEMENT:
        return False
    if fact.predicate in _TOPICS:
        return bool(_TOPICS[fact.predicate].search(text))
    return fact.predicate not in PREDICATES and shares_a_word(text, fact.predicate)


def takes_back(fact: Known, evidence: Evidence) -> bool:
    """As "Sorry, I meant Ghent" does with what was just said."""
    if not evidence.context or not any(map(_CORRECTS.search, evidence.own_text())):
        return False
    return text_of(own_words(evidence.context[-1].text)).names(fact.value)


def replaces(claim: Claim, fact: Known, evidence: Evidence) -> bool:
    """Whether an assertion from the same turns puts a new value in the fact's place."""
    if (claim.subject, claim.predicate) != fact[:2] or claim.value == fact.value:
        return False
    if not any(source.id in claim.sources for source in evidence.sources):
        return False
    if PREDICATES.get(fact.predicate) or claim.exclusive:
        return True
    is_variant = fact.predicate != STATEMENT and shares_a_word(claim.value, fact.value)
    return is_variant or any(map(_CORRECTS.search, evidence.own_text()))


def shares_a_word(value: str, other: str) -> bool:
    return text_of(value).has_any(_telling_words(other))


def _telling_words(value: str) -> list[Word]:
    """Those that would bring the value to mind. A number does only if there is nothing else."""
    uncommon = _COMMON.lacks(words(value))
    return [word for word in uncommon if not word.is_number] or uncommon


def _only_names_another_thing(fact: Known, text: str) -> bool:
    """As "runs the Brightmill chess club" does, which says nothing of a job at Brightmill."""
    if not fact.value[:1].isupper() or is_foreign(text):
        return False
    name = re.escape(fact.value)
    # A make or a product does name its thing, as in "returned the Sony headphones".
    if not PREDICATES.get(fact.predicate) and re.search(rf"(?:ed|sold|lost) the {name}", text, re.IGNORECASE):
        return False
    longer = re.findall(rf"\w (?:the|an?) {name}(?:'s)? ([^\W\d]+)\b(?!')", text, re.IGNORECASE)
    if not longer or len(longer) < len(re.findall(name, text, re.IGNORECASE)):
        return False
    topic = _TOPICS.get(fact.predicate, _NOT_A_NOUN)
    for word in longer:
        if word.lower() in STOP_WORDS or _NOT_A_NOUN.match(word) or topic.match(word):
            return False
        if shares_a_word(fact.predicate, word):
            return False
    return True
