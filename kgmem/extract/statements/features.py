"""What the model sees of a clause: its words, and the classes that they belong to, hashed."""

import zlib
from collections.abc import Iterator
from functools import lru_cache

from kgmem.extract.statements.candidates import Candidate
from kgmem.extract.statements.tense import IRREGULAR_PAST, cues
from kgmem.text.english import CALENDAR, CHATTER, FUNCTION_WORDS, is_common
from kgmem.text.patterns import deferred
from kgmem.text.terms import terms

DIMENSIONS = 2**16
_FEW_WORDS = 7
_CUE_COPIES = 4  # the fit shrinks every weight alike, so copies let a cue outweigh a word

# A class lets what is learned of "sister" or "went" hold for "nephew" or "swam" too.
_CLASSES = {
    "KIN": """aunt baby boss boyfriend brother buddy cat child children client colleague cousin coworker dad
        daughter dog family father fiance fiancee flatmate friend girlfriend gran grandad granddaughter
        grandfather grandma grandmother grandpa grandson husband kid kitten landlord manager mom mother mum
        neighbor neighbour nephew niece parent partner pup puppy roommate sibling sister son teammate twin
        uncle wife""",
    "COUNT": """two three four five six seven eight nine ten eleven twelve fifteen twenty thirty forty fifty
        sixty hundred thousand dozen twice half first second third fourth fifth""",
    "PERIOD": """minute min hour day night week wk weekend weekday fortnight month year yr decade morning
        afternoon evening spring summer autumn winter semester""",
    "HABIT": "usually normally typically mostly daily weekly monthly often regularly rarely",
    "PAST": IRREGULAR_PAST,
    "PRAISE": """amazing awesome beautiful cool excellent exciting fantastic fun good gorgeous great helpful
        important incredible inspiring interesting lovely nice perfect rewarding special wonderful""",
    "MOOD": """confused curious determined excited frustrated glad grateful happy intrigued lucky motivated
        nervous proud pumped sorry stoked sure thankful thrilled worried""",
    "LIKING": "adore dislike enjoy fan fave favorite favourite hate loathe love passion passionate prefer",
    "ABSTRACT": """advice chance difference dream effort example experience idea impact information
        inspiration journey joy moment option question recommendation stuff suggestion support thing tip
        way""",
    "THINKING": """agree appreciate assume believe bet doubt expect feel forget forgot guess hear heard hope
        imagine knew know mean meant notice realize realise reckon remember said say see seem sound suppose
        swear think thinking thought understand wish wonder wondering""",
    "WANTING": "ask check considering look looking need start try trying want wanted",
    "STANDING": "always default forward future henceforth rule stop whenever",
    "REPLY": """answer bullet comment emoji explanation format paragraph reply replies response sentence
        summary tone unit word""",
    "DEGREE": "actually bit definitely honestly kind little lot pretty quite really super totally",
    "VAGUE": """big blast busy crazy get getting going got happen happened happening huge life new news
        time tough wild""",
    "ASKING": """add create describe draft explain find generate give help list make provide recommend show
        suggest tell write""",
}
_CONCRETE = ("WORD", "NAME", "RARE", "KIN", "NUMBER", "-s", "-er", "-ing", "-tion")
_CLASS_OF = {word: name for name, words in _CLASSES.items() for word in words.split()}

_SPELLED_OUT = {
    "im": "i am",
    "ive": "i have",
    "weve": "we have",
    "its": "it is",
    "hes": "he is",
    "shes": "she is",
    "dont": "do not",
    "doesnt": "does not",
    "didnt": "did not",
    "cant": "can not",
    "cannot": "can not",
    "ca": "can",
    "n't": "not",
    "'m": "am",
    "'ve": "have",
    "'re": "are",
    "'ll": "will",
    "u": "you",
    "ur": "your",
    "pls": "please",
}
_TOKEN = deferred(r"\w+(?=n't)|n't|'(?:m|ve|re|ll|s|d)\b|\d[\w.,:]*\w|\w+|[$£€%\"`,?]")
_ENDING = deferred(r".{3}(ing|ed|ly|tion|er|s)$")


def features(candidate: Candidate) -> list[int]:
    """The indexes of the features that a clause has."""
    return sorted({zlib.crc32(name.encode()) % DIMENSIONS for name in _names(candidate)})


def stem_keys(text: str) -> set[int]:
    return {zlib.crc32(term.encode()) for term in terms(text)}


def _names(candidate: Candidate) -> Iterator[str]:
    text = candidate.clause.text
    words, classes = _read(text)
    yield from _ngrams("word", words, longest=2)
    yield from _ngrams("class", classes, longest=3)
    if len(words) <= _FEW_WORDS:
        # With so few features, each must count for more than it does in a long clause.
        yield from _ngrams("brief word", words, longest=1)
        yield from _ngrams("brief class", classes, longest=2)
        yield f"brief opening {words[:1]} in turn of {candidate.turn_length.bit_length() // 2}"
    for length in (3, 4):
        yield f"opening {' '.join(words[:length])}"
    for index in range(len(words) - 1):
        yield f"mixed {words[index]} {classes[index + 1]}"
    content = terms(text)
    for term in content:
        yield f"term {term}"
    yield from _counts(classes, len(content))
    yield from _setting(candidate, words)
    found = list(cues(text))
    yield f"cues {found}"
    for cue in found or ["none"]:
        for copy in range(_CUE_COPIES):
            yield f"cue {cue} {copy}"


def _counts(classes: list[str], content_words: int) -> Iterator[str]:
    for least in (1, 2, 3, 4, 6, 8, 11):
        if content_words >= least:
            yield f"content {least}"
    concrete = sum(name in _CONCRETE for name in classes)
    yield f"concrete {min(concrete, 5)}"
    yield f"concrete {min(concrete, 3)} of {len(classes).bit_length()}"
    specific = sum(name in ("NAME", "NUMBER", "COUNT", "RARE", "DATE", "PERIOD", "KIN") for name in classes)
    for least in range(1, min(specific, 4) + 1):
        yield f"specific {least}"


def _setting(candidate: Candidate, words: list[str]) -> Iterator[str]:
    """Whom the clause speaks of, and what it leans on."""
    person = "nobody"
    if {"i", "me"} & set(words):
        person = "speaker"
    elif {"my", "our", "we", "us"} & set(words):
        person = "theirs"
    leaning = "alone"
    if candidate.dangling:
        leaning = "dangling"
    elif candidate.antecedent:
        leaning = "antecedent"
    elif candidate.question:
        leaning = "question"
    yield from (person, leaning, f"{person} {leaning}", f"{leaning} {words[:1]}")
    yield f"{person} in turn of {candidate.turn_length.bit_length()}"
    if candidate.context:
        context_words, context_classes = _read(candidate.context)
        yield f"{leaning} opening {' '.join(context_words[:2])}"
        for name in {*context_words, *context_classes}:
            yield f"{leaning} has {name}"


def _ngrams(prefix: str, tokens: list[str], *, longest: int) -> Iterator[str]:
    padded = ["^", *tokens, "$"]
    for token in tokens:
        yield f"{prefix} {token}"
    for length in range(2, longest + 1):
        for start in range(len(padded) - length + 1):
            yield f"{prefix} {' '.join(padded[start : start + length])}"


def _read(text: str) -> tuple[list[str], list[str]]:
    """A text's words in lower case, and the class of each."""
    words, classes = [], []
    for index, token in enumerate(_TOKEN.findall(text.replace("’", "'"))):
        for word in _SPELLED_OUT.get(token.lower(), token.lower()).split():
            words.append(word)
            classes.append(_class(word, capital=token.istitle(), first=index == 0))
    return words, classes


@lru_cache(maxsize=50_000)
def _class(word: str, *, capital: bool, first: bool) -> str:
    if word in FUNCTION_WORDS or word in ("will", "last", "next") or not word[0].isalnum():
        return word
    if named := _CLASS_OF.get(word) or _CLASS_OF.get(word.removesuffix("s")):
        return named
    if word in CALENDAR:
        return "DATE"
    if word[0].isdigit():
        return "NUMBER"
    if word in CHATTER:
        return "CHATTER"
    if capital and not (first and is_common(word)):
        return "NAME"
    if not is_common(word):
        return "RARE"
    if ending := _ENDING.search(word):
        return f"-{ending[1]}"
    return "WORD"
