"""A capable model's replies to thirty conversations, and wrong lines made from them."""

import pytest

from benchmarks import llm_replies
from kgmem import LLMExtractor
from kgmem.protocols import Excerpt

READINGS = {part: llm_replies.load(part) for part in llm_replies.PARTS}
ALL = READINGS["development"] + READINGS["held_out"]


def test_the_saved_prompts_are_those_that_a_model_is_sent():
    saved = "".join(llm_replies.path_of(part).read_text("utf-8") for part in READINGS).replace("\\n", " ")
    prompts = []
    extractor = LLMExtractor(lambda messages: prompts.append(messages[-1]["content"]) or "NONE")
    for reading in ALL:
        extractor.extract(Excerpt(session_id="s", messages=reading.turns, known_facts=reading.facts))
        assert f"{prompts[-1]}\nReply:\n{reading.lines[0]}" in saved
    assert len({reading.conversation for reading in ALL}) == 30


def test_right_lines_are_kept():
    figures = llm_replies.right_lines(ALL)
    assert min(figures["kept_rate"], figures["fact_lines_kept_rate"]) >= 95


@pytest.mark.parametrize("mutation", llm_replies.MUTATIONS)
def test_wrong_lines_are_rejected(mutation):
    is_not_the_speakers = mutation in ("pasted", "quoted", "recalled", "assistant_guesses")
    floor = 100 if is_not_the_speakers else 95
    assert llm_replies.wrong_lines(ALL, mutation)["rejected_rate"] >= floor
