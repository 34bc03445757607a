"""Moving about the page: the address, long texts, long sessions and paging. In Chromium."""

import pytest
from playwright.sync_api import expect

from kgmem import Document
from tests.support.pages import ask, believe, follow, is_within, press

pytestmark = pytest.mark.slow


def test_back_and_reload_keep_the_hit_its_session_and_a_walk_through_the_graph(visit, demo):
    page = visit(demo, "ask")
    ask(page, "Who has the spare key?")
    third = page.locator(".face").nth(2)
    third.click()
    page.locator(".why:visible button").first.click()
    opened = page.locator("dialog :is([aria-current], .headline)").first
    text = opened.text_content()
    page.reload()
    expect(opened).to_have_text(text)
    page.go_back()
    expect(page.locator("dialog")).to_be_hidden()
    expect(third).to_have_attribute("aria-expanded", "true")

    centre = page.locator(".kinds + .graph .node.lit")
    press(page, "Neighbours")
    first = centre.get_attribute("title")
    step = page.locator(".kinds + .graph .node:not(.lit, [data-kind=session])").first
    second = step.get_attribute("title")
    step.click()
    expect(centre).to_have_attribute("title", second)
    page.reload()
    expect(centre).to_have_attribute("title", second)
    page.go_back()
    expect(centre).to_have_attribute("title", first)
    page.go_back()
    expect(page.locator(".node.lit", has_text="hit 3")).to_be_visible()


def test_an_address_from_the_first_release_or_a_mistyped_one_still_opens(visit, demo):
    page = visit(demo)
    expect(page.locator(".groups")).to_be_visible()
    page.evaluate("location.hash = 'q=Where+does+Maya+live&scope=x&hit=99'")
    expect(page.locator(".hits")).to_contain_text("Ghent")
    page.evaluate("location.hash = 'view=beliefs&page=900&date=2025-02-31&kind=constructor'")
    expect(page.locator(".count")).to_contain_text("held now")


def test_a_long_text_opens_on_the_marked_passage_and_can_be_read_to_both_ends(visit, memory):
    filler = "\n\n".join(
        f"Line {n} of the log 🙂 shows nothing new at all today, as ever." for n in range(420)
    )
    text = f"The walrus sleeps under the pier.\n\n{filler}\n\nThe spare fuse is in the teapot.\n\nThe end."
    memory.add([{"role": "assistant", "content": text}, "Thanks."], session_id="s")
    memory.ingest([Document(id="d", title="Diary", text=f"A heron nests on the crane.\n\n{filler[:4000]}")])
    assert text.index("teapot") > 20_000
    page = visit(memory, "ask")
    sheet, mark, shown = (
        page.locator(".sheet-body"),
        page.locator("dialog mark"),
        page.locator("dialog div.text"),
    )

    for word, more in (("walrus", "Read on"), ("teapot", "Show what comes before"), ("heron", None)):
        ask(page, word)
        expect(page.locator(".hit").first).to_contain_text(word)
        page.locator(".why:visible button").first.click()
        expect(mark).to_contain_text(word)
        assert is_within(mark, sheet)
        while more and (control := page.get_by_role("button", name=more)).count():
            length = len(shown.text_content())
            control.click()
            page.wait_for_function(
                "(was) => [...document.querySelector('dialog div.text').textContent].length > was", arg=length
            )
        assert not more or shown.text_content() == text
        press(page, "Close")


def test_an_entity_has_each_kind_of_neighbour_with_a_count_and_paging(visit, memory, server):
    memory.add([f"Note {n} is about Lisbon." for n in range(20)], session_id="s")
    believe(
        memory,
        server,
        [{"subject": f"Person {n}", "predicate": "likes", "value": "Lisbon"} for n in range(14)],
    )
    page = visit(memory, "ask")
    ask(page, "Note 3")
    press(page, "Neighbours")
    page.locator(".kinds + .graph .node[data-kind=entity]", has_text="Lisbon").click()
    expect(page.locator(".kinds > button")).to_have_text(["Some of each", "14 beliefs", "20 messages"])
    messages, seen = page.locator(".node[data-kind=message] .text"), []
    expect(messages).to_have_count(4)
    press(page, "20 messages")
    for span in ("1 to 8", "9 to 16", "17 to 20"):
        expect(page.locator(".pager small")).to_have_text(f"{span} of 20")
        seen += messages.all_text_contents()
        page.get_by_role("button", name="Next").press("Enter")
    assert sorted(seen) == sorted(f"Note {n} is about Lisbon." for n in range(20))

    follow(page, "Open its page")
    expect(page.locator(".pair h3")).to_have_text(["14 beliefs", "20 mentions"])
    beliefs, mentions = page.locator(".pair section").all()
    for section, last in ((beliefs, "11 to 14 of 14"), (mentions, "11 to 20 of 20")):
        # By keyboard, and past the end: the focus stays on the button.
        section.get_by_role("button", name="Next").press("Enter")
        expect(section.locator(".pager small")).to_have_text(last)
        page.keyboard.press("Enter")
        expect(section.get_by_role("button", name="Next")).to_be_focused()
        expect(section.get_by_role("button", name="Next")).to_be_disabled()
    page.reload()
    expect(page.locator(".pair .pager small")).to_have_text(["11 to 14 of 14", "11 to 20 of 20"])


def test_a_long_session_unfolds_where_the_reader_is_with_no_dead_button(visit, memory):
    turns = [{"role": "user", "id": f"m{n}", "content": f"Turn {n}" + "\nand so on" * 4} for n in range(41)]
    memory.add(turns, session_id="long")
    page = visit(memory, "sessions&open=m20&as=message")
    sheet = page.locator(".sheet-body")
    expect(page.locator(".turn")).to_have_count(21)
    for label, nearest in (("Later turns", "Turn 31"), ("Earlier turns", "Turn 9")):
        press(page, label)
        turn = page.locator(".turn", has_text=nearest)
        expect(turn).to_be_focused()
        assert is_within(turn, sheet)
        expect(page.get_by_role("button", name=label)).to_have_count(0)  # exactly ten were left
    assert page.locator(".turn .text").all_text_contents() == [turn["content"] for turn in turns]

    box = page.locator(".turn", has_text="Turn 9").locator(".text").bounding_box()
    page.mouse.move(box["x"] + 60, box["y"] + 10)
    page.mouse.down()
    page.mouse.move(200, box["y"] + 10, steps=3)
    page.mouse.up()
    assert page.locator("dialog").is_visible()
    page.mouse.click(200, 400)
    expect(page.locator("dialog")).to_be_hidden()
