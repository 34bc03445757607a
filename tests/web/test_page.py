"""The page itself, in Chromium, mounted under a prefix."""

import re

import pytest
from playwright.sync_api import expect
from starlette.applications import Starlette
from starlette.routing import Mount

from kgmem import Document, Memory, Message, Session
from kgmem.interfaces.web import create_app

pytestmark = pytest.mark.slow

MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>'


@pytest.fixture
def visit(chromium, host):
    """Opens a memory's explorer. The page may raise nothing, break no policy and call no other host."""
    with chromium.new_context(viewport={"width": 1280, "height": 800}) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda said: "Failed to load" in said.text or faults.append(said.text))

        def open_page(memory, token=None):
            app = create_app(memory)
            address = host(Starlette(routes=[Mount("/memory", app)]))
            page.on("request", lambda sent: sent.url.startswith(address) or faults.append(sent.url))
            page.goto(f"{address}/memory#token={token or app.state.token}")
            return page

        yield open_page
    assert faults == []


def ask(page, question, button="Recall"):
    page.get_by_label("Question").fill(question)
    press(page, button)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_a_question_leads_to_a_hit_its_shares_its_route_and_its_session(visit, demo):
    page = visit(demo)
    expect(page.get_by_label("Question")).to_be_focused()
    page.keyboard.type("What does Wout keep on the roof?\n")
    hits = demo.recall("What does Wout keep on the roof?", limit=8)
    expect(page.locator(".hit .text")).to_have_text([hit.text for hit in hits])
    assert "token" not in page.url

    page.locator(".face").first.press("ArrowDown")
    expect(page.locator(".hit").nth(1).get_by_role("table")).to_contain_text("%")
    expect(page.locator(".node.lit", has_text="hit 2")).to_be_visible()

    page.locator("button.node[data-kind=message]", has_text="jar of honey").press("Enter")
    press(page, "Open in its session")
    expect(page.locator(".turn")).to_have_count(10)
    expect(page.locator(".turn[aria-current]")).to_contain_text("jar of honey")
    page.keyboard.press("Escape")

    press(page, "Neighbours")
    page.locator(".node[data-kind=entity]", has_text="Wout").click()
    expect(page.locator(".node", has_text="Fireworks")).to_be_visible()

    page.reload()
    expect(page.locator(".hit")).to_have_count(len(hits))


def test_an_answer_lights_its_path_and_is_never_asked_for_twice(visit, demo, server):
    prompts = []

    def llm(messages):
        prompts.append(messages[-1]["content"])
        return "Bees " + re.search(r"(\[m\d+\]).*jar of honey", prompts[-1])[1]

    with Memory(demo.namespace, **server, llm=llm) as memory:
        page = visit(memory)
        ask(page, "What does Wout keep on the roof?", "Answer")
        expect(page.locator(".answer p")).to_have_text("Bees")
        expect(page.locator(".node.lit[data-kind=answer]")).to_contain_text("Bees")
        expect(page.locator(".node.lit[data-kind=message]")).to_contain_text(["jar of honey"])
        expect(page.locator(".way.lit", has_text="cited")).to_be_visible()
        page.reload()
        expect(page.locator(".reading")).to_be_visible()
    assert len(prompts) == 1


def test_a_belief_is_followed_through_time_to_its_evidence_and_retracted(visit, memory):
    memory.add("I live in Porto.", session_id="a", at="2023-01-10")
    memory.add("I moved to Ghent.", session_id="b", at="2024-06-08")
    page = visit(memory)
    page.get_by_role("link", name="Beliefs").click()
    held = page.locator(".belief[data-standing=held]")
    expect(held).to_have_text(["Ghent"])
    page.get_by_label("Exact date").fill("2024-06-07")
    expect(held).to_have_text(["Porto"])
    page.get_by_role("slider").press("ArrowRight")
    expect(held).to_have_text(["Ghent"])
    expect(page.get_by_label("Exact date")).to_have_value("2024-06-08")

    held.click()
    page.locator(".quote").click()
    expect(page.locator(".turn[aria-current]")).to_contain_text("I moved to Ghent.")
    press(page, "Back")
    page.get_by_label("Reason").fill(" ")
    press(page, "Retract")
    expect(page.get_by_role("alert")).to_contain_text("reason")
    page.get_by_label("Reason").fill("Only a holiday")
    press(page, "Retract")
    expect(page.locator("dialog dl")).to_contain_text("Only a holiday")
    expect(held).to_have_text(["Porto"])
    assert [fact.value for fact in memory.facts()] == ["Porto"]

    press(page, "Reinstate")
    expect(held).to_have_text(["Ghent"])


def test_a_long_session_unfolds_on_request(visit, memory):
    memory.add([f"Turn {n}" for n in range(25)], session_id="long")
    page = visit(memory)
    page.locator(".recent button").click()
    for shown in (11, 21):
        expect(page.locator(".turn")).to_have_count(shown)
        press(page, "Earlier turns")
    expect(page.locator(".turn .text")).to_have_text([f"Turn {n}" for n in range(25)])
    expect(page.get_by_role("button", name="Earlier turns")).to_have_count(0)


def test_stored_markup_stays_text_everywhere(visit, memory):
    memory = memory.for_namespace(f"{memory.namespace} &#{MARKUP}")
    said = Message(id="__proto__", text=f"The walrus said {MARKUP}", speaker=MARKUP)
    memory.ingest(
        [Session(id=MARKUP, title=MARKUP, messages=[said]), Document(id="constructor", text=MARKUP)]
    )
    fact = memory.assert_fact(MARKUP, MARKUP, MARKUP, sources=[said.id])
    memory.retract(fact.id, reason=MARKUP)
    page = visit(memory)

    def shows_it(*selectors):
        for selector in selectors:
            expect(page.locator(selector).first).to_contain_text(MARKUP)
        expect(page.locator("b, main img, dialog img")).to_have_count(0)

    shows_it(".recent .title", "#namespace option:checked")
    ask(page, f"walrus said {MARKUP}")
    shows_it(".hit .text", ".node[data-kind=question]", ".node[data-kind=message]")
    page.get_by_role("link", name="Beliefs").click()
    shows_it(".subject h2", ".belief")
    page.locator(".belief").click()
    shows_it(".headline", "dialog dl", ".quote")
    page.locator(".quote").click()
    shows_it("#sheet-title", ".turn .who", ".turn .text")


def test_empty_states_say_what_to_do_and_another_namespace_can_be_picked(visit, memory, demo):
    page = visit(memory)
    expect(page.locator(".state")).to_contain_text("kgmem ingest")
    expect(page.get_by_role("button", name="Answer")).to_have_count(0)
    ask(page, "Anything?")
    expect(page.locator(".state")).to_contain_text("holds nothing")
    page.get_by_role("link", name="Beliefs").click()
    expect(page.locator(".state")).to_contain_text("No beliefs yet")
    page.get_by_label("Namespace").select_option(demo.namespace)
    expect(page.locator(".belief").first).to_be_visible()  # or the words go into the view that is leaving
    page.get_by_label("Filter beliefs").fill("kestrel")
    expect(page.locator(".belief")).to_have_text([re.compile("Kestrel")] * 2)
    page.go_back()
    expect(page.locator(".state")).to_contain_text("No beliefs yet")


def test_a_wrong_token_is_explained(visit, demo):
    expect(visit(demo, token="é").get_by_role("alert")).to_contain_text("needs its token")


def test_a_failed_call_can_be_tried_again(visit, demo):
    page = visit(demo)
    page.route("**/api/recall", lambda route: route.abort(), times=1)
    ask(page, "Where does Maya live?")
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    press(page, "Try again")
    expect(page.locator(".hits")).to_contain_text("Ghent")


def test_it_follows_the_system_theme_until_told_and_fits_a_phone(visit, demo):
    page = visit(demo)
    body, light, dark = page.locator("body"), "rgb(247, 246, 243)", "rgb(18, 20, 22)"
    expect(body).to_have_css("background-color", light)
    page.emulate_media(color_scheme="dark")
    expect(body).to_have_css("background-color", dark)
    press(page, "Switch between light and dark")
    page.reload()
    expect(body).to_have_css("background-color", light)

    page.set_viewport_size({"width": 360, "height": 700})
    ask(page, "Where does Maya live?")
    expect(page.locator(".node").first).to_be_attached()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
