"""A copy of release 0.1.0's skill, and a dump that it wrote, still work. The files in v0_1_0 never change."""

from datetime import UTC, datetime
from pathlib import Path

from kgmem import Excerpt, LLMExtractor, Message

RELEASED = Path(__file__).parent / "v0_1_0"


def test_a_released_dump_replays_to_the_claims_that_it_gave_then():
    text = "I moved to Ghent yesterday, and I sold the canoe. My locker is 5120."
    message = Message(id="m", text=text, at=datetime(2024, 5, 8, tzinfo=UTC))
    found = LLMExtractor(replay=RELEASED / "dump").extract(Excerpt(session_id="move", messages=[message]))
    assert [(c.action, c.predicate, c.value, c.at, c.confidence, c.exclusive) for c in found.claims] == [
        ("assert", "lives_in", "Ghent", datetime(2024, 5, 7, tzinfo=UTC), 1, None),
        ("end", "owns", "canoe", None, 1, None),
        ("assert", "locker", "5120", None, 0.8, True),
    ]
    assert (found.mentions, found.summary) == ({"m": ["Ghent"]}, "The user moved to Ghent and sold a canoe.")
    assert [line.place for line in found.report.rejected_lines] == ["ASSERT t1 | user | likes | waffles"]


def test_an_echo_of_the_released_skill_is_no_reading():
    extractor = LLMExtractor(lambda messages: messages[0]["content"], skill=RELEASED / "skill.md")
    found = extractor.extract(Excerpt(session_id="s", messages=[Message(id="m", text="我住在杭州。")]))
    assert (found.unread, found.claims, found.summary) == (["m"], (), None)
