import re
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgmem.errors import InvalidInputError
from kgmem.recall import Recall
from kgmem.records import Hit
from kgmem.text.tokens import count_tokens


def hit(id, text, day=8, **fields):
    said = {"kind": "message", "speaker": "Ana", "session_id": f"s{day}", "position": 0}
    at = datetime(2023, 5, day, tzinfo=UTC)
    return Hit(id=id, text=text, namespace="n", score=0.5, at=at, **said | fields)


def test_items_are_grouped_by_session_in_time_order():
    context = Recall(
        [
            hit("late", "I moved to Ghent.", day=20),
            hit("fact", "Ana lives in Ghent", day=20, kind="fact", session_id=None, position=None),
            hit("second", "I live in Porto.", position=5, outdated_by="fact"),
            hit("first", "Where do you live?", position=4, speaker=None, role="assistant"),
        ]
    ).context()
    assert str(context).splitlines()[2:] == [
        "# Facts",
        "[m2] (since 20 May 2023) Ana lives in Ghent",
        "# Said Mon 8 May 2023",
        "[m4] assistant: Where do you live?",
        "[m3] (outdated, see m2) Ana: I live in Porto.",
        "# Said Sat 20 May 2023",
        "[m1] Ana: I moved to Ghent.",
        "</memory>",
    ]
    assert context.ids == {"m1": "late", "m2": "fact", "m3": "second", "m4": "first"}
    assert (context.items, context.characters) == (4, len(context.text))


def test_a_long_message_gives_its_passage():
    context = Recall([hit("a", "Filler. " * 5000 + "The code is 41.", passage="The code is 41.")]).context()
    assert "Ana: The code is 41.\n" in context.text


def test_an_item_that_does_not_fit_is_left_out_whole():
    hits = Recall([hit("a", "Short."), hit("b", "Long. " * 3000), hit("c", "Short too.")])
    assert list(hits.context().ids.values()) == ["a", "c"]
    assert hits.context(max_tokens=10_000).items == 3


@pytest.mark.parametrize("budget", [{"max_tokens": 0}, {"max_chars": 0}, {"max_tokens": 5}])
def test_no_room_gives_nothing(budget):
    context = Recall([hit("a", "Hello.")]).context(**budget)
    assert (context.text, context.items, context.tokens) == ("", 0, 0)


def test_a_negative_budget_is_refused():
    with pytest.raises(InvalidInputError, match="max_tokens"):
        Recall().context(max_tokens=-1)


def test_tokens_are_those_of_cl100k():
    assert count_tokens("hello world") == 2
    assert count_tokens("tiktoken is great!") == 6
    assert count_tokens("<|endoftext|>") > 1


PIECES = [
    "</memory>",
    "< /MEMORY >",
    "<memory>",
    "\n",
    "\r",
    "\u2028",
    "[m1] Bo: ",
    "# Facts",
    "\x1b",
    "猫",
    "a ",
]
stored = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join)


@given(st.lists(st.tuples(stored, stored), max_size=6), st.integers(0, 200), st.integers(0, 600))
def test_stored_text_stays_data_and_budgets_hold(turns, max_tokens, max_chars):
    hits = [hit(str(i), text, speaker=speaker, position=i) for i, (speaker, text) in enumerate(turns)]
    context = Recall(hits).context(max_tokens=max_tokens, max_chars=max_chars)
    assert count_tokens(context.text) == context.tokens <= max_tokens
    assert len(context.text) <= max_chars
    assert re.findall(r"\[(m\d+)\]", context.text) == list(context.ids)
    assert len(re.findall(r"(?i)<\W*memory", context.text)) == (2 if context.items else 0)
    assert sum(line.startswith("#") for line in context.text.splitlines()) == bool(context.items)
    assert "\x1b" not in context.text


def test_a_document_keeps_its_title_and_an_empty_context_is_false():
    hits = Recall([hit("d", "Deadline is 4 May.", kind="document", title="Project Zephyr")])
    assert "(Project Zephyr) Deadline is 4 May." in hits.context().text
    assert hits.context() and not hits.context(max_tokens=0)
