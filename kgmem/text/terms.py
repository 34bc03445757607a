"""Text as search terms.

Neo4j's analyzers find no `cafe` in `Café`, no `retry` in `max_retry_count` and no `Will`, and read `C++`
as `c`. So the terms are made here, and the index only splits them at spaces. A term holds no space, quote
or backslash.
"""

import threading
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

import regex
import Stemmer

MAX_TERM_CHARACTERS = 64

_STOP_WORDS = """
a about above after again against all also am an and any are as at be because been before being below
between both but by can cannot could did do does doing done down during each either ever few for from
further had has have having he her here hers herself him himself his how i if in into is it its itself
just may me might more most much must my myself neither no nor not of off on once only or other ought our
ours ourselves out over same shall she should so some such than that the their theirs them themselves then
there these they this those through to too under until up upon us very was we were what when where whether
which while who whom whose why will with would yet you your yours yourself yourselves
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())

# A stemmer only trims endings, so "Where did you go?" would miss "I went".
_IRREGULAR_FORMS = """
become:became begin:began,begun break:broke,broken bring:brought build:built buy:bought catch:caught
child:children choose:chose,chosen come:came draw:drew,drawn drink:drank drive:drove,driven eat:ate,eaten
feed:fed feel:felt fight:fought find:found fly:flew,flown foot:feet forget:forgot,forgotten get:got,gotten
give:gave,given go:went,gone,goes grow:grew,grown hear:heard hide:hid,hidden hold:held keep:kept
know:knew,known lend:lent lose:lost make:made man:men meet:met mouse:mice pay:paid ride:rode,ridden run:ran
say:said see:saw,seen sell:sold send:sent shoot:shot sing:sang,sung sit:sat sleep:slept speak:spoke,spoken
spend:spent steal:stole,stolen swim:swam take:took,taken teach:taught tell:told think:thought
throw:threw,thrown tooth:teeth wear:wore,worn win:won woman:women write:wrote,written
"""
_BASE_FORMS = {
    form: entry.split(":")[0] for entry in _IRREGULAR_FORMS.split() for form in entry.split(":")[1].split(",")
}

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]+"
_TOKEN = regex.compile(
    rf"(?P<unspaced>[{_UNSPACED}]+)"
    rf"|(?P<compound>{_WORD}(?:(?:[-./@']|_+|::?|(?<=\d),(?=\d{{3}}\b)){_WORD})*(?:(?:\+\+|#)(?!\p{{L}}))?)"
    r"|\p{Emoji_Presentation}",
    regex.V1,
)
# Latin, Greek and Cyrillic accents, Hebrew and Arabic vowel points, and invisible joiners. Other scripts'
# marks are letters in their own right.
_ACCENTS = regex.compile("[\u0300-\u036f\u0591-\u05bd\u064b-\u0652\u00ad\u200c\u200d\ufe0f]")
_PLAIN = str.maketrans(
    dict(zip("øØłŁđĐı’‘ʼ\\", "oOlLdDi'''/", strict=True)) | {"æ": "ae", "Æ": "Ae", "œ": "oe", "Œ": "Oe"}
)
_CLITIC = regex.compile(r"(?i)^\p{L}+n't$|'(?:s|m|d|re|ve|ll)$")
_VERSION = regex.compile(r"v?(\d+\.\d+)((?:\.\d+)*)")
_PART = regex.compile(r"[\p{L}\p{N}\p{M}]+(?:\+\+|#)?")
_HUMP = regex.compile(r"(?<=\p{Ll}\d*)(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})|(?<=^\d+)(?=\p{L}{1,4}$)")
_HAN = regex.compile(r"\p{Han}")

_ACRONYMS = frozenset({"US", "IT", "WHO"})
_SUBJECT_NEXT = regex.compile(r"(?i) (?:i|you|he|she|it|we|they|there|the|this|that|my|your|our|be|do)\b")
_NOUN_BEFORE = regex.compile(r"(?i)\b(?:in|of|to|with|for|about|from|did|does|is|was|and|my|last|next) $")
_NOUN_AFTER = regex.compile(r"(?i)'s| (?:is|was|has|had|said|says)\b")

_thread = threading.local()  # a Stemmer must not be shared between threads


def terms(text: str) -> list[str]:
    """The terms of a text or a question, in order and with repeats."""
    text = _unaccented(text)
    found: list[str] = []
    for match in _TOKEN.finditer(text):
        token = match[0]
        if match.lastgroup == "unspaced":
            found += _character_pairs(token)
        elif match.lastgroup is None or _is_name(token, text, match.start()):
            found.append(_CLITIC.sub("", token).casefold())
        else:
            found += _compound_terms(token[: 4 * MAX_TERM_CHARACTERS])
    return found


def _unaccented(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
    return text.translate(_PLAIN)


def _is_name(token: str, text: str, start: int) -> bool:
    """Whether a stop word is used as a name here: Will, May, the US."""
    word = token.removesuffix("'s")
    if word.lower() not in ("will", "may"):
        return word in _ACRONYMS
    end = start + len(word)
    if _NOUN_AFTER.match(text, end):
        return True
    if word[0].isupper():
        opens_sentence = text[max(0, start - 3) : start].rstrip()[-1:] in ".!?"
        return not (opens_sentence and _SUBJECT_NEXT.match(text, end))
    return bool(_NOUN_BEFORE.search(text[max(0, start - 7) : start])) and not _SUBJECT_NEXT.match(text, end)


def _character_pairs(run: str) -> list[str]:
    """Scripts without spaces give overlapping pairs. One Han character is often a word, too."""
    if len(run) == 1:
        return [run]
    return [run[i : i + 2] for i in range(len(run) - 1)] + _HAN.findall(run)


@lru_cache(maxsize=50_000)
def _compound_terms(token: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(term[:MAX_TERM_CHARACTERS] for term in _spellings(_CLITIC.sub("", token))))


def _spellings(token: str) -> Iterator[str]:
    """An identifier or a path counts whole, so that an exact match leads, and by its parts."""
    token = token.replace(",", "")
    whole = token.casefold()
    if version := _VERSION.fullmatch(whole):
        yield from (version[1] + version[2], version[1])
        return
    parts = _PART.findall(token)
    if len(parts) > 1 and not token.replace("-", "").isalpha():
        yield whole
    if "/" in token:
        for segment in token.split("/"):
            yield from _spellings(segment)
        return
    for part in parts:
        humps = _HUMP.split(part)
        for word in (part, *humps) if len(humps) > 1 else humps:
            if word.casefold() not in STOP_WORDS:
                yield _stem(word.casefold())


def _stem(word: str) -> str:
    if not hasattr(_thread, "stemmer"):
        _thread.stemmer = Stemmer.Stemmer("english")
    return str(_thread.stemmer.stemWord(_BASE_FORMS.get(word, word)))
