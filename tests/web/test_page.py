"""The main paths through the page, in Chromium, mounted under a prefix."""

import re

import pytest
from playwright.sync_api import expect

from kgmem import Document, Memory, Message, Session
from tests.support.pages import ALL_POWERS, ask, follow, press, unfold

pytestmark = pytest.mark.slow

MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>'
VIEWS = ("About me", "Ask", "Context", "Beliefs", "Sessions", "Documents", "Entities")


def test_the_first_page_leads_from_the_profile_to_the_words_and_tells_what_changed(visit, demo):
    page = visit(demo)
    expect(page.locator(".heading h2")).to_have_text("What it knows about me")
    expect(page.locator("[data-group=health] .title")).to_have_text(["Maya is allergic to peanuts"])
    expect(page.locator("[data-group=about]")).to_contain_text("Maya lives in Ghent")
    expect(
        page.locator(".groups .title", has_text=re.compile("lives in Porto|works at Kestrel"))
    ).to_have_count(0)
    changed = page.locator("aside .group", has_text="Changed lately").locator(".row")
    expect(changed).to_have_text(
        [re.compile("Kestrel.*only an interview.*retracted"), re.compile("Porto.*Ghent.*ended")]
    )

    page.locator("[data-group=health] .row").click()
    page.locator("dialog .quote").click()
    expect(page.locator(".turn[aria-current]")).to_contain_text("no satay tho")
    expect(page.locator(".turn mark")).to_have_text("peanuts")
    assert "token" not in page.url


def test_a_question_leads_to_a_hit_its_shares_its_route_and_its_session(visit, demo):
    page = visit(demo, "ask")
    expect(page.get_by_label("Question")).to_be_focused()
    page.keyboard.type("What does Wout keep on the roof?\n")
    hits = demo.recall("What does Wout keep on the roof?", limit=8)
    expect(page.locator(".hit .text")).to_have_text([hit.text for hit in hits])

    page.locator(".face").first.press("ArrowDown")
    expect(page.locator(".hit").nth(1).get_by_role("table")).to_contain_text("%")
    expect(page.locator(".node.lit", has_text="hit 2")).to_be_visible()

    page.locator("button.node[data-kind=message]", has_text="jar of honey").press("Enter")
    press(page, "Open in its session")
    expect(page.locator(".turn")).to_have_count(10)
    expect(page.locator(".turn[aria-current]")).to_contain_text("jar of honey")
    page.keyboard.press("Escape")

    press(page, "Neighbours")
    page.locator(".kinds + .graph .node[data-kind=entity]", has_text="Wout").click()
    expect(page.locator(".node", has_text="Fireworks")).to_be_visible()
    follow(page, "Open its page")
    expect(page.locator(".heading h2")).to_have_text("Wout")


def test_an_answer_lights_its_path_and_is_never_asked_for_twice(visit, demo, server):
    prompts = []

    def llm(messages):
        prompts.append(messages[-1]["content"])
        return "Bees " + re.search(r"(\[m\d+\]).*yep.*jar of honey", prompts[-1])[1]

    with Memory(demo.namespace, **server, llm=llm) as memory:
        page = visit(memory, "ask")
        ask(page, "What does Wout keep on the roof?", "Answer")
        expect(page.locator(".answer:not(.doubtful) p")).to_have_text("Bees")
        expect(page.locator(".node.lit[data-kind=answer]")).to_contain_text("Bees")
        expect(page.locator(".node.lit[data-kind=message]")).to_contain_text(["jar of honey"])
        expect(page.locator(".way.lit", has_text="cited")).to_be_visible()
        page.locator(".face").nth(1).click()
        expect(page.locator(".answer p")).to_have_text("Bees")
        page.reload()
        expect(page.locator(".reading")).to_be_visible()
    assert len(prompts) == 1


def test_the_context_is_the_very_text_that_a_model_gets(visit, demo):
    page = visit(demo, "context")
    page.get_by_label("Turn").fill("What shall I cook tonight?")
    page.get_by_label("Token limit").fill("300")
    press(page, "Show")
    context = demo.context("What shall I cook tonight?", max_tokens=300)
    expect(page.locator(".count")).to_contain_text(f"{context.tokens} tokens of 300")
    assert page.locator(".prompt").text_content() == context.text
    press(page, "[m1]")
    expect(page.locator(".headline")).to_contain_text(demo.get(context.ids["m1"]).text)


def test_sessions_documents_and_entities_are_listed_filtered_and_opened(visit, demo):
    page = visit(demo, "sessions")
    titles = page.locator(".results .title")
    expect(titles).to_have_text([session.title for session in demo.sessions()])
    page.get_by_label("Up to").fill("2025-03-22")
    expect(titles).to_have_text(["New noises", "A slow Sunday"])
    page.get_by_label("Filter sessions").fill("sunday")
    expect(titles).to_have_text(["A slow Sunday"])
    titles.click()
    expect(page.locator(".turn")).to_have_count(10)
    press(page, "Close")

    follow(page, "Documents")
    page.get_by_label("Filter documents").fill("flat")
    expect(titles).to_have_count(1)
    titles.click()
    expect(page.locator("dialog .text")).to_contain_text("red button")
    press(page, "Close")

    follow(page, "Entities")
    page.get_by_label("Filter entities").fill("ines")
    expect(titles).to_have_text(["Inês"])
    titles.click()
    expect(page.locator(".belief-row")).to_contain_text(["has sibling Inês"])
    expect(page.locator(".quote mark")).to_have_text(["Inês", "Inês"])


def test_a_belief_is_followed_through_time_to_its_evidence_and_retracted(visit, memory):
    memory.add("I live in Porto.", session_id="a", at="2023-01-10")
    memory.add(["I moved to Ghent.", "I love olives."], session_id="b", at="2024-06-08")
    page = visit(memory, "beliefs")
    held = page.locator(".belief[data-standing=held]")
    expect(page.locator(".timeline .belief")).to_have_text(["Porto", "Ghent"])  # olives never changed
    expect(held).to_have_text(["Ghent"])
    page.get_by_label("On", exact=True).fill("2024-06-07")
    expect(held).to_have_text(["Porto"])
    page.get_by_role("slider").press("ArrowRight")
    expect(held).to_have_text(["Ghent"])
    expect(page.get_by_label("On", exact=True)).to_have_value("2024-06-08")

    held.click()
    page.locator(".quote").click()
    expect(page.locator(".turn[aria-current]")).to_contain_text("I moved to Ghent.")
    press(page, "Back")
    expect(page.locator("dialog summary")).to_have_text(["It was never true"])  # no other power was given
    form = unfold(page, "It was never true")
    page.get_by_label("Reason").fill(" ")
    press(page, "Retract")
    expect(form.get_by_role("alert")).to_contain_text("reason")
    page.get_by_label("Reason").fill("Only a holiday")
    press(page, "Retract")
    expect(page.locator("dialog dl")).to_contain_text("Only a holiday")
    expect(page.locator("main .belief-row[data-standing=retracted]")).to_contain_text("Ghent")
    assert [fact.value for fact in memory.facts(predicate="lives_in")] == ["Porto"]

    unfold(page, "It was true after all")
    press(page, "Reinstate")
    expect(held).to_have_text(["Ghent"])


def test_stored_markup_stays_text_everywhere(visit, memory):
    memory = memory.for_namespace(f"{memory.namespace} &#{MARKUP}")
    memory.configure(user_name=MARKUP)
    said = Message(id="__proto__", text=f"The walrus said {MARKUP}", speaker=MARKUP)
    document = Document(id="constructor", title=MARKUP, text=MARKUP)
    memory.ingest([Session(id=MARKUP, title=MARKUP, messages=[said]), document])
    memory.end_fact(memory.assert_fact(MARKUP, MARKUP, f"{MARKUP}!", sources=[said.id]).id)
    memory.assert_fact(MARKUP, "likes", MARKUP, sources=[said.id])
    page = visit(memory, **ALL_POWERS)

    def shows_it(*selectors):
        for selector in selectors:
            expect(page.locator(selector).first).to_contain_text(MARKUP)
        expect(page.locator("b, main img, dialog img")).to_have_count(0)

    shows_it(".groups .title", ".groups q", "aside .title", "#namespace option:checked")
    follow(page, "Ask")
    ask(page, f"walrus said {MARKUP}")
    shows_it(".hit .text", ".node[data-kind=question]", ".node[data-kind=message]")
    follow(page, "Context")
    page.get_by_label("Turn").fill("walrus\n")
    press(page, "Show")
    shows_it(".prompt")
    for view in ("Sessions", "Documents", "Entities"):
        follow(page, view)
        shows_it(".results .title")
    follow(page, "Beliefs")
    page.locator(".belief").click()
    shows_it(".subject h4", ".belief", ".headline", "dialog dl", ".quote")
    page.locator(".quote").click()
    unfold(page, "Forget this message")
    shows_it("#sheet-title", ".turn .who", ".turn .text", ".loss li")


def test_empty_states_say_what_to_do_and_another_namespace_can_be_picked(visit, memory, demo):
    page = visit(memory)
    for view, words in zip(
        VIEWS,
        ("kgmem ingest", "Ask it", "Type a turn", "No beliefs", "No sessions", "No documents", "No entities"),
        strict=True,
    ):
        follow(page, view)
        expect(page.locator(".state")).to_contain_text(words)
    follow(page, "Ask")
    expect(page.get_by_role("button", name="Answer")).to_have_count(0)
    ask(page, "Anything?")
    expect(page.locator(".state")).to_contain_text("holds nothing")
    follow(page, "Beliefs")
    page.get_by_label("Namespace").select_option(demo.namespace)
    expect(page.locator(".belief")).to_have_text(["Porto", "Ghent"])
    page.go_back()
    expect(page.locator(".state")).to_contain_text("No beliefs yet")


def test_a_failed_call_can_be_tried_again(visit, demo):
    page = visit(demo, "ask")
    page.route("**/api/recall", lambda route: route.abort(), times=1)
    ask(page, "Where does Maya live?")
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    press(page, "Try again")
    expect(page.locator(".hits")).to_contain_text("Ghent")


def test_it_follows_the_system_theme_until_told_and_fits_a_phone(visit, demo):
    page = visit(demo, **ALL_POWERS)
    body, light, dark = page.locator("body"), "rgb(247, 246, 243)", "rgb(18, 20, 22)"
    expect(body).to_have_css("background-color", light)
    page.emulate_media(color_scheme="dark")
    expect(body).to_have_css("background-color", dark)
    press(page, "Switch between light and dark")
    page.reload()
    expect(body).to_have_css("background-color", light)

    page.set_viewport_size({"width": 360, "height": 700})
    for view in VIEWS:
        follow(page, view)
        if view in ("Ask", "Context"):
            page.get_by_role("searchbox").fill("Where does Maya live?")
            page.keyboard.press("Enter")
        expect(page.locator(".results .card").first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 360, view
