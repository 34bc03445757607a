"""The names in a question: which are speakers', and what else the same person is called."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from kgmem.recall.question import possible_names
from kgmem.store.search import Search
from kgmem.text.english import is_also_a_name, is_common
from kgmem.text.entities import name_key, other_names
from kgmem.text.terms import STOP_WORDS

_SHORTEST_NAME = 3


@dataclass
class Names:
    """Both are by the name as the question spells it."""

    speakers: dict[str, str]  # the speaker's whole name
    others: Mapping[str, Sequence[str]] = field(default_factory=dict)  # guesses: "Katarina" for "Kat"


def names_in(search: Search, namespace: str, text: str) -> Names:
    asked = possible_names(text)
    speakers, entities = search.names(namespace, asked, _whole_names(asked))
    others = {}
    for name, known in entities.items():
        if guesses := other_names(name, known.namesakes):
            others[name] = guesses
        spellings = [each for each in (known.spelling, *guesses) if each and each != name]
        if name not in speakers:
            for speaker in search.names(namespace, spellings)[0].values():
                speakers.setdefault(name, speaker)
    return Names(speakers, others)


def speakers_but_for_accents(text: str, heard: Iterable[str]) -> dict[str, str]:
    """The stored key of a speaker keeps its accents, so "Zoe" finds Zoë only among those who were heard."""
    by_key = {}
    for speaker in sorted(heard):
        by_key[name_key(speaker).partition(" ")[0]] = by_key[name_key(speaker)] = speaker
    found: dict[str, str] = {}
    for name in possible_names(text):
        speaker = by_key.get(name_key(name), "")
        if speaker and speaker not in found.values() and not (name + speaker).isascii():
            found[name] = speaker
    return found


def _whole_names(asked: Sequence[str]) -> list[str]:
    """The capitalised ones, without the parts of a longer one: Ilse Varga is not any other Ilse."""
    parts: set[str] = set()
    for name in asked:
        first, *rest = name.split()
        if rest and first.lower() not in STOP_WORDS and (is_also_a_name(first) or not is_common(first)):
            parts.update((first, *rest))  # not "Does Kat" or "Remind Kat"
    return [name for name in asked if name[0].isupper() and len(name) >= _SHORTEST_NAME and name not in parts]
