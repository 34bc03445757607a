import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgmem.text.terms import MAX_TERM_CHARACTERS, terms


@pytest.mark.parametrize(
    ("asked", "stored"),
    [
        ("cafe", "We met at the Café."),
        ("ZÜRICH", "zurich"),
        ("Lodz", "Łódź"),
        ("strasse", "Straße"),
        ("painted", "She paints."),
        ("buy", "I bought it."),
        ("retry", "Set max_retry_count."),
        ("user", "Call getUserName()."),
        ("server", "class HTTPServer"),
        ("config.py", "Edit src/app/config.py now"),
        ("config.py", r"C:\app\config.py"),
        ("3.11", "Python 3.11.7"),
        ("1.2.3", "Tagged v1.2.3."),
        ("ERR_CONN_RESET", "It fails with err_conn_reset."),
        ("1500", "It cost 1,500."),
        ("QZL", "QZL's office"),
        ("陶艺", "我周末在杭州学陶艺"),
        ("猫", "我的猫很胖"),
        ("Rust", "我在学Rust语言"),
        ("ラーメン", "昨日ラーメンを食べた"),
        ("서울", "서울에서 살아요"),
        ("Who is Will?", "Will fixed the tap."),
        ("who is will", "I had lunch with Will."),
        ("May", "May's birthday"),
        ("the US", "She moved to the US."),
    ],
)
def test_a_question_finds_another_spelling(asked, stored):
    assert terms(asked)
    assert set(terms(asked)) <= set(terms(stored))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("C++", "C"),
        ("C#", "C++"),
        ("3.11", "3.12"),
        ("E1101", "E1102"),
        ("Will", "I will go"),
        ("Will", "Will you go?"),
        ("May", "It may rain"),
        ("Don", "I don't"),
        ("कल", "काल"),
    ],
)
def test_different_things_share_no_term(one, other):
    assert terms(one)
    assert set(terms(one)).isdisjoint(terms(other))


def test_stop_words_and_punctuation_give_nothing():
    assert terms("??? What is it, and why isn't it?") == []


@given(st.text())
def test_a_term_is_one_token_to_a_whitespace_analyzer(text):
    for term in terms(text):
        assert term.split() == [term]
        assert len(term) <= MAX_TERM_CHARACTERS
        assert not {'"', "\\"} & set(term)
