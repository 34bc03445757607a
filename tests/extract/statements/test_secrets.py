"""Secrets never become statements, and what only looks like one may."""

import pytest

from kgmem.extract.statements.secrets import reveals_secret

SECRETS = [
    "My password is tulip",
    "I changed my password to correct horse battery",
    "I use marmalade as my password for everything",
    "my wifi pw is sunnyday",
    "I reset my password yesterday and it's now marigold",
    "Always use hunter22 as my password",
    "My PIN is 4417",
    "I've used 4417 as my pin since 2010",
    "Our door code is 2019",
    "The code for the side gate is 8812#",
    "We keep the spare key in a key safe, 5521",
    "My bike lock is set to 0912",
    "My Visa is 4111 1111 1111 1111",
    "I paid for the sofa with 4111111111111111 last week",
    "I pay the rent with 3782 822463 10005",
    "My social is 078-05-1120",
    "I rotated our key to [secret] last week",
    f"We use ghp_{'a1' * 18} for deploys",
    "Our database is at postgres://app:opensesame@db/app",
    "I typed Sunfl0wer#88 five times yesterday",
    "My mother's maiden name is Okoro",
    "i log into the bank with Tulip2024",
    "my p/w is sunnyday",
    "my bank pincode is 5521",
    "the three digits on the back are 482",
    "our wifi is CasaVerde, key is limoncello",
    "i set the alarm to four seven one one",
    "the root account uses toor123",
]


@pytest.mark.parametrize("text", SECRETS)
def test_a_secret_is_never_kept(kept, text):
    assert reveals_secret(text)
    assert kept(f"{text}.") == []


@pytest.mark.parametrize(
    "turns",
    [
        [{"role": "assistant", "text": "What is your password?"}, "It's marigold."],
        [
            {"role": "assistant", "text": "Please confirm your PIN."},
            "I have used 4417 since I was a student.",
        ],
        ["I changed my password last week. It's marigold now."],
        ["I got a new PIN last week. I chose 4417 for my birthday."],
    ],
)
def test_a_secret_is_known_by_the_words_before_it(kept, turns):
    assert not [value for value in kept(*turns) if "marigold" in value or "4417" in value]


@pytest.mark.parametrize(
    "text",
    [
        "I forgot my password twice this year",
        "We use a password manager at work",
        "My phone number is +44 7700 900123",
        "My order number is 20483317",
        "My zip code is 98101",
        "We replaced the garage door in 2019",
        "We pin every dependency",
        "I code in C# and Python3",
        "i have a pin in my left ankle",
        "my bus pass is free",
        "my visa runs out March 2027",
        "we store api keys in vault",
    ],
)
def test_what_only_looks_like_a_secret_is_none(text):
    assert not reveals_secret(text)
