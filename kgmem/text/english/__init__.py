"""Which words are ordinary English, and so are no evidence of a name."""

import gzip
from functools import cache
from importlib.resources import files
from string import ascii_lowercase

from kgmem.text.patterns import deferred


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


FUNCTION_WORDS = word_set(
    """a about above after again all also although am an and another any anybody anyone anything anyway are
    as at be because been before being below both but by can cannot could did do does each either even
    ever every everybody everyone everything few for from had has have he her here hers him his how
    however i if in into is it its just let many maybe me might mine more most much must my neither
    never no nobody none nor not nothing now of off on once one only or other our ours out over same
    shall she should since so some somebody someone something still such than that the their theirs them
    then there these they this those though through to too under unless until up us very was we were
    what whatever when where whether which while who whom whose why with within without would yet you
    your yours"""
)

# Greetings and chat spellings. A dictionary lacks some of them, and lists others as surnames.
CHATTER = word_set(
    """afaik ah aha aint alright anyways app apps arent asap aw awesome bday best brb bro btw bye cant
    cheers cmon congrats cool couldnt coz cuz dear didnt doesnt dont dude dunno eg em etc fam fav fave
    faves fine fyi gimme glad gonna good gosh gotcha gotta great gtg hadnt happy hasnt havent heh hello
    hes hey hi hm hope huh idk ie im imho imo irl isnt ive kinda lemme lil lmao lmk lol long love mhm
    nah nice nope np oh ok okay omg oof ooh oops phew pic pics please pls plz ppl rn shes shouldnt smh
    sorry sorta sry sure tbh thank thanks thats theres theyre tho thx tldr true ttyl ty ugh uh um ur vs
    wanna wasnt welcome well werent whats whew whoa woah woo woohoo wouldnt wow wtf xoxo y'all ya yall
    yay yea yeah yep yes yikes yo youll youre youve yum yup"""
)

CALENDAR = word_set(
    """apr april aug august dec december feb february fri friday fridays jan january jul july jun june mar
    march may mon monday mondays nov november oct october saturday saturdays sep sept september sunday
    sundays thu thur thurs thursday thursdays today tomorrow tonight tue tues tuesday tuesdays wed
    wednesday wednesdays yesterday"""
)

_NOISE = deferred(r".*([a-z])\1\1.*|(?:a?h[aeio]){2,}h?|(?:aw|hm|oh|ah|um|ew|so)[whmo]+")
_DERIVED = deferred(r"(?:un|re|non|pre|over|under|multi|sub|co|de|mis|super|anti)(.{4,})")
_ENDING = deferred(r".{3,}(?:ing|ed|ly|ness|ful|less|able|ible|ment|tion|ity|ive|ous|ize|ise|ish|al|ic)s?")


@cache
def _dictionary() -> frozenset[str]:
    return word_set(gzip.decompress(files(__name__).joinpath("words.txt.gz").read_bytes()).decode())


def is_common(word: str) -> bool:
    """Whether a word, in lower case, is in the dictionary or is chatter."""
    lower = word.lower()
    return lower in _dictionary() or lower in CHATTER or _NOISE.fullmatch(lower) is not None


def is_also_a_name(word: str) -> bool:
    """Whether a common word is a proper name too, as Mark, Rose and Apple are."""
    lower = word.lower()
    return word.title() in _dictionary() and lower not in FUNCTION_WORDS and lower not in CHATTER


def is_verb(word: str) -> bool:
    """Whether a word can be a verb in its plain form: English has a form of it in "-ing"."""
    lower = word.lower()
    forms = (f"{lower}ing", f"{lower.removesuffix('e')}ing", f"{lower}{lower[-1:]}ing")
    return lower in _dictionary() and not _dictionary().isdisjoint(forms)


def is_a_typo(word: str) -> bool:
    """Whether a lower-case word is a common one with two letters swapped, or one dropped or doubled."""
    for index in range(1, len(word)):
        head, tail = word[:index], word[index:]
        mended = [head[:-1] + tail[0] + head[-1] + tail[1:]]
        if head[-1] == tail[0]:
            mended.append(head + tail[1:])
        if len(word) > 4:  # nearly any shorter name is a word less a letter
            mended += [head + letter + tail for letter in ascii_lowercase]
        if not _dictionary().isdisjoint(mended):
            return True
    return False


def looks_english(word: str) -> bool:
    """Whether a word is common, or is built as English builds words: "rewatching", "unfollow"."""
    lower = word.lower()
    if is_common(lower) or _ENDING.fullmatch(lower) or (lower.endswith("in") and is_common(f"{lower}g")):
        return True
    derived = _DERIVED.fullmatch(lower)
    return derived is not None and is_common(derived[1])
