"""Putting a memory right from the page, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.pages import ALL_POWERS, follow, press, unfold

pytestmark = pytest.mark.slow


def texts(facts):
    return sorted(fact.text for fact in facts)


def test_a_belief_is_corrected_added_and_ended(visit, memory):
    memory.add("I live in Gent.", session_id="s", at="2024-06-08")
    page = visit(memory, **ALL_POWERS)
    profile, headline = page.locator(".groups .title"), page.locator(".headline")
    profile.click()
    unfold(page, "Correct it").get_by_role("textbox").fill("Ghent")
    press(page, "Correct")
    expect(headline).to_have_text("user lives in Ghentheld")
    expect(page.locator("dialog dl")).to_contain_text("from 8 Jun 2024")
    expect(profile).to_have_text(["user lives in Ghent"])
    press(page, "Close")

    form = unfold(page, "Add a belief")
    form.get_by_label("Relation").select_option("plays")
    form.get_by_label("What").fill("the cello")
    form.get_by_label("Since").fill("2025-01-01")
    press(page, "Add")
    expect(headline).to_contain_text("plays the cello")
    ended_on = unfold(page, "It has ended").get_by_label("Ended on")
    expect(ended_on).to_have_attribute("min", "2025-01-01")
    ended_on.fill("2025-05-31")
    press(page, "End")
    expect(page.locator("dialog dl")).to_contain_text("1 Jan 2025 to 31 May 2025")
    assert texts(memory.facts()) == ["user lives in Ghent"]
    unfold(page, "It has not ended")
    press(page, "Reinstate")
    expect(headline).to_contain_text("held")
    assert texts(memory.facts()) == ["user lives in Ghent", "user plays the cello"]


def test_a_message_is_edited_and_then_forgotten_and_so_is_a_session(visit, memory):
    memory.add(["I live in Porto.", "I am allergic to peanuts.", "I love olives."], session_id="s")
    page = visit(memory, "sessions", **ALL_POWERS)
    page.locator(".results .row").click()
    page.locator(".turn", has_text="peanuts").get_by_role("button", name="Change").click()
    unfold(page, "Edit this message").get_by_role("textbox").fill("I am allergic to cashews.")
    press(page, "Save")
    expect(page.locator("[aria-current] > .text")).to_have_text("I am allergic to cashews.")
    assert texts(memory.facts(predicate="allergic_to")) == ["user is allergic to cashews"]

    form = unfold(page, "Forget this message")
    expect(form.locator(".loss")).to_contain_text("This erases 1 message")
    expect(form.locator(".loss li", has_text="user is allergic to cashews")).to_be_visible()
    assert len(memory.messages()) == 3
    press(page, "Erase for good")
    expect(page.locator(".results .row")).to_contain_text("2 messages")
    assert memory.facts(predicate="allergic_to") == []

    page.locator(".results .row").click()
    form = unfold(page, "Forget this session")
    expect(form.locator(".loss")).to_contain_text("This erases 2 messages, 1 session")
    memory.add("One more thing.", session_id="s")
    press(page, "Erase for good")
    expect(form.get_by_role("alert")).to_contain_text("nothing was erased")
    expect(form.locator(".loss")).to_contain_text("This erases 3 messages")
    press(page, "Erase for good")
    expect(page.locator("main .state")).to_contain_text("No sessions yet")
    assert memory.messages() == []


def test_what_would_go_comes_into_view_at_the_foot_of_a_phone(visit, memory):
    memory.add([f"Note number {number}." for number in range(11)], session_id="s")
    page = visit(memory, "sessions", **ALL_POWERS)
    page.set_viewport_size({"width": 375, "height": 640})
    page.locator(".results .row").click()
    form = unfold(page, "Forget this session")
    expect(form.locator(".loss")).to_contain_text("This erases 11 messages")
    expect(form.get_by_role("button", name="Erase for good")).to_be_in_viewport(ratio=1, timeout=5000)


def test_two_entities_are_merged_and_then_forgotten(visit, memory):
    memory.add(["We met Katarina at noon.", "Later on Kasia called.", "It rained."], session_id="s")
    page = visit(memory, "entities", **ALL_POWERS)
    page.get_by_role("link", name="Katarina").click()
    form = unfold(page, "Merge another entity into this one")
    form.get_by_label("Other name").fill("kas")
    form.get_by_role("radio", name="Kasia").check()
    press(page, "Merge")
    expect(page.locator(".heading")).to_contain_text("also called Kasia")
    expect(page.locator(".pair h3").last).to_have_text("2 mentions")
    expect(page.locator(".pair mark")).to_have_count(2)  # the other name is marked too

    form = unfold(page, "Forget this entity")
    expect(form.locator(".loss li[data-kind=message]")).to_have_text([re.compile("Katarina|Kasia")] * 2)
    press(page, "Erase for good")
    expect(page.locator(".heading h2")).to_have_text("entities")
    assert [message.text for message in memory.messages()] == ["It rained."]
    follow(page, "Sessions")
    expect(page.locator(".results .row")).to_contain_text("1 message")
