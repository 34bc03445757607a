"""Words for relatives and acquaintances. Recall needs them too, and must not wait for the rules' import."""

from kgmem.text.english import word_set


def by_word(groups: dict[str, str]) -> dict[str, str]:
    """Each of a group's words, with the group's name."""
    names: dict[str, str] = {}
    for name, words in groups.items():
        names |= dict.fromkeys(words.split(), name)
    return names


# What a relative or acquaintance is to the speaker. Any other relation becomes "has_" and its own word.
RELATIONS = by_word(
    {
        "married_to": "wife husband spouse",
        "partner_of": "girlfriend boyfriend fiancé fiancée fiance fiancee partner",
        "has_child": "son daughter child kid",
        "has_sibling": "brother sister sibling",
        "has_parent": "mother father mom mum dad",
        "has_friend": "friend buddy pal",
        "has_neighbour": "neighbour neighbor",
        "has_colleague": "colleague coworker co-worker teammate",
        "has_roommate": "roommate flatmate housemate",
        "has_manager": "manager boss",
    }
) | {
    word: f"has_{word}"
    for word in word_set(
        """aunt uncle cousin niece nephew grandmother grandfather grandma grandpa grandson granddaughter
        landlord doctor dentist therapist teacher mentor coach"""
    )
}
