"""The manual's links, and its generated reference."""

import re
from pathlib import Path

import pytest

from benchmarks.claims import documents
from scripts import reference

ROOT = Path(__file__).parents[1]
FENCED = re.compile(r"^```.*?^```", re.DOTALL | re.MULTILINE)


def prose(page):
    return FENCED.sub("", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    for link in re.findall(r"\]\(([^):\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        path, _, anchor = link.partition("#")
        yield (page.parent / (path or page.name)).resolve(), anchor


def test_relative_links_lead_to_a_file_and_its_heading():
    broken = []
    for page in documents(ROOT):
        for target, anchor in links(page):
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {target.name}#{anchor}")
    assert broken == []


def test_the_readme_lists_every_page():
    readme, *pages = documents(ROOT.resolve())
    assert set(pages) - {target for target, _ in links(readme)} == set()


@pytest.mark.slow
def test_the_reference_is_what_the_code_gives():
    stale = [path.name for path, text in reference.pages().items() if path.read_text("utf-8") != text]
    assert stale == [], "Run `python -m scripts.reference`."
