"""Tells English, which is all that the model was fitted on, from other languages."""

import re

from kgmem.text.english import looks_english
from kgmem.text.patterns import deferred

_ENGLISH_SHARE = 0.6
_WORD = deferred(r"[^\W\d_]+(?:'\w+)?")
# Other short words, such as "in" and "a", belong to too many languages to count.
_SHORT_ENGLISH = ("i", "im", "my", "we", "to", "of", "it", "at", "by", "is", "go", "up")
_ONLY_ENGLISH = deferred(r"\b(?:the|and|with|our|uses|i'm|i've|ive|i am|i have|im on)\b", re.IGNORECASE)
# Other languages' commonest words. Beside a name, one of them would pass for a typo.
_FOREIGN = deferred(
    r"\b(?:[Ii]ch|und|ist|[Mm]eine?|[Ww]ir|[Jj]e|suis|est|une|[Nn]ous|[Ss]oy de|[Tt]engo|[Mm]is? \w+ es|una"
    r"|que|[Ii]k|een|[Mm]ijn|[Ss]ono|[Mm]i[ao] [a-z]+ è|[Ee]u sou|[Jj]ag|[Jj]eg|och)\b"
)


def is_english(text: str) -> bool:
    """Whether most of its words are. Names count for nothing, being in no dictionary."""
    text = text.replace("’", "'")
    votes: list[float] = []
    for index, word in enumerate(_WORD.findall(text)):
        if len(word) <= 2 and word.lower() not in _SHORT_ENGLISH:
            continue
        english = looks_english(re.split("n?'", word)[0]) or word.lower().endswith("n't")
        if english or not word[0].isupper():
            votes.append(english)
        elif index == 0:
            votes.append(0.5)  # a name, or a foreign word
    if _ONLY_ENGLISH.search(text):
        # Jargon and typos are in no dictionary either: "the frontend is plain js with jquery".
        return sum(votes) >= _ENGLISH_SHARE / 2 * len(votes)
    return bool(votes) and sum(votes) >= _ENGLISH_SHARE * len(votes) and not _FOREIGN.search(text)
