import json

import pytest

from kgmem.lifecycle.spellings import Spellings


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Nilo", json.dumps("Dear\nNilo")),
        ("José", json.dumps(json.dumps({"to": "JOSÉ"}))),
        ("José", "Jose\u0301 and Jose"),
        ("José", "/people/Jos%C3%A9"),
        ("José", "Jos&eacute;"),
        ("Nilo Perez", "ask nilo\r\n> perez"),
        ("Nilo Perez", json.dumps("Nilo\nPerez")),
        ("Nilo", "Ni-\nlo"),
        ("Nilo", "Ni\u00adlo"),
        ("nilo", "C:\\nilo\\notes"),
        ("Nilo", "get_nilo_status"),
        ("𠮷田", json.dumps("𠮷田さん")),
    ],
)
def test_a_name_is_found_however_it_was_written(name, text):
    assert Spellings([name]).occur_in([{"arguments": text}])


@pytest.mark.parametrize(
    ("name", "text"), [("Nilo", "Danilo"), ("Will", "it will"), ("Noor", "no\nor yes"), ("राम", "रामायण")]
)
def test_another_word_is_not_the_name(name, text):
    assert not Spellings([name]).occur_in(text)
