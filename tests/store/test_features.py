"""The codec of a passage's stored features. No database is needed."""

import json
import runpy
from datetime import UTC, datetime
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from kgmem import Message
from kgmem.store import features
from kgmem.store.features import Description, Features, decode, encode

TEXT = "I adopted two cats from Ilse yesterday. Do you like cats?"
MESSAGE = Message(id="m", session_id="s", text=TEXT, speaker="Ana", at=datetime(2021, 3, 10, 18, tzinfo=UTC))
# What 0.1.0 stores for that message.
RELEASED = '["n","m","message","s","Ana","user",null,[true,true,1,true,true,[1615248000,1615334400]]]'


def features_of(text, at=None):
    return decode(encode("n", Message(text=text, at=at), None, text)).features


def test_what_the_first_release_stored_decodes():
    known = Features(
        asks=True,
        has_question=True,
        name_count=1,
        has_number=True,
        tells_time=True,
        about_times=[1615248000, 1615334400],
    )
    assert decode(RELEASED) == Description("n", "m", "message", "s", "Ana", "user", None, known)


def test_the_released_features_keep_their_places_and_change_only_with_the_revision():
    *who, values = json.loads(encode("n", MESSAGE, None, TEXT))
    assert [*who, values[:6]] == json.loads(RELEASED) or features.REVISION > 1


def test_a_passage_records_the_days_that_it_speaks_of():
    stored = features_of("I adopted a cat yesterday. Do you like cats?", MESSAGE.at)
    days = [str(datetime.fromtimestamp(time, UTC).date()) for time in stored.about_times]
    assert days == ["2021-03-09", "2021-03-10"]
    assert (stored.asks, stored.name_count, stored.tells_time) == (True, 0, True)
    assert features_of("I adopted a cat yesterday.").about_times == []


def test_one_line_adds_a_feature_and_both_releases_read_each_others_passages(tmp_path):
    line = "    length: int = feature(lambda source: len(source.text), default=-1)\n"
    source = Path(features.__file__).read_text("utf-8")
    (tmp_path / "later.py").write_text(source.replace("\n\n_DECLARED =", f"{line}\n\n_DECLARED ="), "utf-8")
    later = runpy.run_path(tmp_path / "later.py")
    stored, stored_later = encode("n", MESSAGE, None, TEXT), later["encode"]("n", MESSAGE, None, TEXT)

    assert later["VERSION"] != features.VERSION
    assert later["decode"](stored_later).features.length == len(TEXT)
    assert later["decode"](RELEASED).features.length == -1
    assert decode(stored_later) == decode(stored)


@given(st.text(), st.text(min_size=1), st.none() | st.integers(0, 99))
def test_any_names_come_back_as_they_went_in(text, name, chunk):
    found = decode(encode(name, Message(id=name, session_id=name, speaker=name, text=text), chunk, text))
    assert (found.namespace, found.id, found.session_id, found.speaker, found.chunk) == (*[name] * 4, chunk)
