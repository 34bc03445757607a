"""The page must not mislead: what is drawn, counted and dated is so. In Chromium."""

import re
import threading
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from kgmem import Document, Memory, Message, Session
from tests.support.pages import ask, believe, follow, hold, press, unfold, wait_until

pytestmark = pytest.mark.slow

ARROWS = """() => {
    const nodes = [...document.querySelectorAll(".node")];
    const said = (place) => [nodes[place].dataset.kind, nodes[place].title];
    return [...document.querySelectorAll(".way:not([hidden])")]
        .map((way) => [...said(way.dataset.start), way.textContent, ...said(way.dataset.end)]);
}"""
SMALLEST_TEXT = """() => Math.min(...[...document.querySelectorAll(".stage span:not([hidden])")]
    .map((part) => parseFloat(getComputedStyle(part).fontSize) * part.currentCSSZoom))"""
# The left edge of each run of characters, wherever it is in an element's text.
LEFT_EDGES = """(element, runs) => runs.map((run) => {
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    while (walker.nextNode() && !walker.currentNode.data.includes(run));
    const [range, start] = [new Range(), walker.currentNode.data.indexOf(run)];
    range.setStart(walker.currentNode, start);
    range.setEnd(walker.currentNode, start + run.length);
    return range.getBoundingClientRect().left;
})"""


def left_to_right(element, *runs):
    edges = element.evaluate(LEFT_EDGES, runs)
    return edges == sorted(edges)


def test_a_retracted_or_an_ended_belief_is_never_drawn_like_one_that_holds(visit, memory):
    memory.add("I am allergic to peanuts. I live in Porto.", session_id="a", at="2023-01-10")
    memory.add("I moved to Ghent.", session_id="b", at="2024-06-08")
    [allergy] = memory.facts(predicate="allergic_to")
    memory.retract(allergy.id, reason="The test was wrong")
    page = visit(memory, "ask")
    ask(page, "Am I allergic to peanuts?")
    beliefs = page.locator(".node[data-kind=fact]")
    page.locator("button.node[data-kind=message]", has_text="peanuts").click()
    for title in ("How they were found", "Next to this message"):
        if "Next" in title:
            press(page, "Neighbours")
        expect(page.locator(".panel h2")).to_have_text(title)
        expect(beliefs.filter(has_text="user is allergic").locator(".standing")).to_have_text("retracted")
        expect(beliefs.filter(has_text="lives in Porto").locator(".standing")).to_have_text("ended")
    expect(beliefs.filter(has_text="user is allergic").locator(".text")).to_have_css(
        "text-decoration-line", "line-through"
    )
    beliefs.filter(has_text="lives in Porto").click()
    expect(beliefs.filter(has_text="lives in Ghent")).to_have_attribute("data-standing", "held")
    expect(page.locator(".node.lit .standing")).to_have_text("ended")


def test_every_arrow_is_true_as_it_is_read(visit, demo):
    true_between = {
        "outdated by": {("message", "fact")},
        "replaces": {("fact", "fact")},
        "rests on": {("fact", "message")},
        "supports": {("message", "fact")},
        "mentions": {("message", "entity"), ("document", "entity")},
        "named in": {("entity", "message"), ("entity", "document")},
        "is about": {("fact", "entity")},
        "is in": {("message", "session")},
        "holds": {("session", "message")},
        "said near": {("message", "message")},
    }
    page, arrows = visit(demo, "ask"), []
    for question in ("What does the neighbour with the spare key keep?", "Where does Maya live?"):
        ask(page, question)
        expect(page.locator(".node[data-kind=question]")).to_contain_text(question)
        arrows += page.evaluate(ARROWS)
    press(page, "Neighbours")
    expect(page.locator(".panel h2")).to_have_text("Next to this belief")
    arrows += page.evaluate(ARROWS)

    for start_kind, _, reading, end_kind, _ in arrows:
        assert start_kind == "question" or (start_kind, end_kind) in true_between[reading]
    sentences = [f"{start} | {reading} | {end}" for _, start, reading, _, end in arrows]
    assert any(re.search(r"in Porto.* \| outdated by \| Maya lives in Ghent", each) for each in sentences)
    assert "Maya lives in Ghent | replaces | Maya lives in Porto" in sentences


def test_dates_and_counts_cover_every_belief_and_not_one_page(visit, memory, server):
    start = datetime(2020, 1, 1, 12, tzinfo=UTC)
    owned = {"subject": "Ana", "predicate": "owns"}
    believe(memory, server, [owned | {"value": f"coin {n}", "at": start + timedelta(n)} for n in range(331)])
    page = visit(memory, "beliefs")
    expect(page.locator(".count")).to_have_text("331 of 331 held now")
    page.get_by_label("On", exact=True).fill("2020-04-20")
    expect(page.locator(".count")).to_have_text("111 of 331 held at the end of 20 Apr 2020, UTC")
    expect(page.locator(".belief-row[data-standing=upcoming]")).to_have_count(100)
    page.get_by_label("Only those that held").check()
    expect(page.locator(".pager small").first).to_have_text("1 to 100 of 111")
    expect(page.locator(".belief-row[data-standing=held]")).to_have_count(100)

    # The address holds the filter, the page and the date.
    page.get_by_label("Filter beliefs").fill("coin")
    page.wait_for_url("**filter=coin*")
    expect(page.locator("[aria-busy]")).to_have_count(0)
    press(page, "Next")
    last = [f"Ana owns coin {n}" for n in range(10, -1, -1)]
    for come_back in (page.reload, lambda: (follow(page, "Sessions"), page.go_back())):
        expect(page.locator(".belief-row .title")).to_have_text(last)
        come_back()
        expect(page.get_by_label("Filter beliefs")).to_have_value("coin")
        expect(page.get_by_label("On", exact=True)).to_have_value("2020-04-20")
    expect(page.locator(".belief-row .title")).to_have_text(last)
    page.go_back()
    expect(page.locator(".pager small").first).to_have_text("1 to 100 of 111")


def test_right_to_left_words_keep_to_their_own_place(visit, memory, server):
    name, title, question = "שרה", "פגישה 2", "מה אמרה Sara היום?"
    said = Message(text="מה נשמע Sara היום? הכל טוב", speaker=name, at=datetime(2025, 3, 12, tzinfo=UTC))
    memory.ingest([Session(id="s", title=title, messages=[said])])
    memory.assert_fact(name, "statement", "אני גרה בחיפה", valid_from="2025-03-12")
    with Memory(memory.namespace, **server, llm=lambda _: "היא אמרה hello לכולם [m1]") as answering:
        page = visit(answering, "ask")
        page.set_viewport_size({"width": 1700, "height": 800})  # so that a hit's details take one line
        ask(page, question, "Answer")
        assert left_to_right(page.locator(".answer p"), "לכולם", "hello", "היא")
        assert left_to_right(page.locator(".node[data-kind=question]"), "אמרה", "מה")
        expect(page.get_by_label("Question")).to_have_css("direction", "rtl")
        hit = page.locator(".hit[data-kind=message]")
        assert left_to_right(hit.locator(".said"), name, "12", "Mar", "2025", "פגישה")
        hit.locator(".face").click()
        press(page, "Open in its session")
        expect(page.locator("#sheet-title")).to_contain_text(title)
        assert left_to_right(page.locator("#sheet-title"), "פגישה", "1 ", "message")
        assert left_to_right(page.locator(".turn .who"), name, "12", "Mar")
        press(page, "Close")
        follow(page, "Beliefs")
        assert left_to_right(
            page.locator(".belief-row small", has_text=name).first, name, "said", "12", "Mar"
        )


def test_a_belief_in_english_reads_from_the_left_whatever_script_its_subject_is_in(visit, memory):
    name = "ليلى"
    memory.configure(user_name=name)
    memory.assert_fact(name, "lives_in", "Cairo")
    page = visit(memory)

    def reads_in_order(selector):
        return left_to_right(page.locator(selector, has_text="lives in").first, name, "lives", "Cairo")

    assert reads_in_order(".groups .title")
    assert reads_in_order(".belief-row")
    page.locator(".groups .title").click()
    assert reads_in_order(".headline")
    press(page, "Close")
    follow(page, "Ask")
    ask(page, "Cairo")
    assert reads_in_order(".hit .text")
    assert reads_in_order(".node .text")
    follow(page, "Context")
    page.get_by_label("Turn").fill("Cairo")
    press(page, "Show")
    assert reads_in_order(".prompt bdi")


def test_an_answer_is_asked_for_once_can_be_cancelled_and_says_when_it_rests_on_nothing(visit, demo, server):
    calls, replies, release = [], ["Ghent [m1]", None, "Paris", "unanswerable"], threading.Event()

    def llm(messages):
        calls.append(messages)
        if (reply := replies[len(calls) - 1]) is None:
            release.wait(120)
        return reply or "Too late [m1]"

    with Memory(demo.namespace, **server, llm=llm) as memory:
        page = visit(memory, "ask")
        page.get_by_label("Question").fill("Where does Maya live?")
        page.get_by_role("button", name="Answer", exact=True).dblclick()
        expect(page.locator(".answer:not(.doubtful) p")).to_have_text("Ghent")
        assert len(calls) == 1

        try:
            ask(page, "What does Wout keep?", "Answer")
            expect(page.get_by_role("status")).to_contain_text("Asking the model")
            assert page.locator(".answer").count() == 0
            wait_until(page, lambda: len(calls) == 2)
            press(page, "Answer")
            press(page, "Cancel")
            expect(page.locator(".reading")).to_contain_text("Wout")
        finally:
            release.set()

        ask(page, "Where was Maya born?", "Answer")
        expect(page.locator(".answer.doubtful")).to_contain_text(re.compile("Paris.*cited nothing"))
        ask(page, "Where will Maya retire?", "Answer")
        expect(page.locator(".answer.doubtful p")).to_have_text(
            "The model found no answer in what was recalled."
        )
    assert len(calls) == 4


def test_an_answer_gives_way_to_a_plain_recall_once_the_memory_has_changed(visit, memory, server):
    memory.assert_fact("Ana", "likes", "figs")
    calls = []
    with Memory(memory.namespace, **server, llm=lambda sent: calls.append(sent) or "Figs [m1]") as answering:
        page = visit(answering, "ask")
        ask(page, "What does Ana like?", "Answer")
        page.locator(".face").click()
        press(page, "See its evidence")
        unfold(page, "It was never true").get_by_label("Reason").fill("A typo")
        press(page, "Retract")
        expect(page.locator("main .state")).to_contain_text("Nothing was recalled")
    assert len(calls) == 1


def test_a_database_that_is_starting_is_said_to_be(visit, demo, monkeypatch):
    started, status = threading.Event(), demo.status
    monkeypatch.setattr(demo, "status", lambda: started.wait(120) and status())
    try:
        page = visit(demo)
        expect(page.get_by_role("status")).to_contain_text("it is starting again")
    finally:
        started.set()
    expect(page.locator(".groups")).to_be_visible()
    expect(page.locator(".waiting")).to_have_count(0)


def test_a_retraction_that_fails_after_its_sheet_closed_is_told(visit, memory):
    fact = memory.assert_fact("Ana", "likes", "figs")
    page = visit(memory, "beliefs")
    held = hold(page, "retract")
    page.locator(".belief-row").click()
    unfold(page, "It was never true").get_by_label("Reason").fill("A typo")
    press(page, "Retract")
    press(page, "Close")
    wait_until(page, lambda: held)
    memory.forget(fact_id=fact.id)
    held[0].continue_()
    expect(page.get_by_role("alert")).to_contain_text("“Ana likes figs” was not retracted.")

    page.go_back()  # to the belief's own link
    expect(page.locator("dialog .failure h2")).to_have_text("This is no longer here")


def test_an_old_link_and_half_a_link_each_get_their_own_advice(visit, demo):
    page = visit(demo, token="from-an-earlier-run-é")
    expect(page.get_by_role("alert")).to_contain_text("makes a new one each time it starts")
    expect(page.get_by_role("button", name="Try again")).to_have_count(0)
    page.evaluate("sessionStorage.clear()")
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("Open the whole link")


def test_one_namespace_never_shows_under_the_name_of_another(visit, demo, memory):
    memory.assert_fact("Ana", "likes", "figs")
    page = visit(demo, "beliefs")
    expect(page.locator("main")).to_contain_text("Ghent")
    held = hold(page, "overview")
    page.get_by_label("Namespace").select_option(memory.namespace)
    wait_until(page, lambda: held)
    assert "Ghent" not in page.locator("main").text_content()
    assert page.locator("#counts").text_content() == ""
    expect(page.get_by_role("status")).to_contain_text("Waiting")
    held[0].continue_()
    expect(page.locator(".belief-row .title")).to_have_text(["Ana likes figs"])


def test_a_history_is_readable_a_name_is_found_without_accents_and_a_moment_has_one_date(visit, memory):
    name = "Zoë Wolfeschlegelsteinhausen-Bergerdorff of the Harbour Survey Department"
    for text, at in (("I live in Porto.", "2024-01-05"), ("I moved to Ghent.", "2025-03-01T21:00-05:00")):
        memory.add({"role": "user", "name": name, "content": text}, session_id="s", at=at)
    memory.assert_fact("Ana", "likes", "figs")
    page = visit(memory, "beliefs")
    page.set_viewport_size({"width": 360, "height": 700})
    page.get_by_label("Filter beliefs").fill("zoe")
    expect(page.locator(".belief-row .title")).to_have_text([re.compile("Ghent"), re.compile("Porto")])
    page.locator(".belief-row").first.click()
    versions = page.locator("dialog section", has_text="History").locator(".title")
    expect(versions).to_have_text([f"{name} lives in Porto", f"{name} lives in Ghent"])
    for version in versions.all():
        box = version.bounding_box()
        assert version.evaluate(LEFT_EDGES, ["lives in"])[0] < box["x"] + box["width"] <= 360
        assert version.evaluate(
            "(own) => own.scrollWidth <= own.clientWidth && own.scrollHeight <= own.clientHeight"
        )
    expect(page.locator("dialog dl")).to_contain_text("from 2 Mar 2025")
    expect(page.locator(".quote .who small")).to_have_text("2 Mar 2025, 02:00 UTC (21:00 in UTC−05:00)")


def test_a_result_shows_the_words_typed_what_lowered_a_hit_and_titles_in_legible_text(visit, memory):
    turns = [
        "Caroline studies marine biology in Bergen.",
        "Does Caroline still study?",
        "It rained all week.",
    ]
    notes = Document(id="d1", title="Term dates", text="Caroline studies until the end of June.")
    memory.ingest([Session(id="s-81f3", title="Catching up", messages=turns), notes])
    page = visit(memory, "ask")
    ask(page, "What are Caroline's studies?")
    expect(page.locator(".term")).to_have_text(["Caroline's", "studies"])
    expect(page.locator(".hit[data-kind=document] .said")).to_have_text("Term dates")
    expect(page.locator(".node[data-kind=document] .text")).to_have_text("Term dates")
    hit = page.locator(".hit", has_text="Does Caroline still study?")
    expect(hit.locator(".said")).to_contain_text("Catching up")
    expect(hit.locator(".lowered")).to_contain_text("It ends in a question")
    page.locator(".hit[data-kind=message] .face[aria-expanded=false]").first.click()
    press(page, "Neighbours")
    page.locator(".kinds + .graph .node[data-kind=session]", has_text="Catching up").click()
    expect(page.locator("#sheet-title")).to_contain_text("Catching up")
    assert "s-81f3" not in page.locator("body").text_content()


def test_the_graph_is_legible_on_a_laptop(visit, demo):
    page = visit(demo, "ask")
    ask(page, "Where does Maya live?")
    page.wait_for_function("() => document.querySelector('.stage')?.style.zoom")
    assert page.evaluate(SMALLEST_TEXT) >= 11
