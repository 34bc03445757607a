"""What a user does on the explorer's page, and a quick way to many beliefs."""

from kgmem import Claim, Extraction, Memory

ALL_POWERS = {"allow_edit": True, "allow_forget": True}


def ask(page, question, button="Recall"):
    page.get_by_label("Question").fill(question)
    press(page, button)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def unfold(page, summary):
    """Opens one of the forms that put things right, and gives it."""
    page.get_by_text(summary, exact=True).click()
    return page.locator("details[open]")


def is_within(inner, outer):
    """Whether the top of one element shows inside another."""
    box, frame = inner.bounding_box(), outer.bounding_box()
    return frame["y"] <= box["y"] < frame["y"] + frame["height"] - 10


def hold(page, action):
    """Keeps the page's calls of an action waiting, and gives the list that they gather in."""
    held = []
    page.route(f"**/api/{action}", lambda route: held.append(route))
    return held


def wait_until(page, condition):
    """Playwright runs a route's handler only while it is being called."""
    for _ in range(1200):
        if condition():
            return
        page.wait_for_timeout(50)
    raise AssertionError("It never happened.")


def believe(memory, server, claims):
    """Stores claims, each a dict of a Claim's fields, in one write."""

    class Script:
        def extract(self, excerpt):
            return Extraction(claims=[Claim(sources=[excerpt.messages[0].id], **claim) for claim in claims])

    with Memory(memory.namespace, **server, extractor=Script()) as scripted:
        report = scripted.add("A list of things.", session_id="list", at="2025-01-01")
    assert report.extraction.executed == len(claims), report
