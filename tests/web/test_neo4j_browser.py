"""The demo's query in the local server's own Neo4j Browser, with no style loaded."""

from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from kgmem import Memory
from kgmem.interfaces.cli.demo import load
from kgmem.interfaces.cli.demo.tour import NAMESPACE, QUERY
from kgmem.server import LocalServer
from tests.support import servers

pytestmark = [pytest.mark.slow, pytest.mark.long]

# Each node's name, from the data that the Browser binds to it, and the caption that it shows.
CAPTIONS = "(nodes) => nodes.map((node) => [node.__data__.propertyMap.name, node.textContent.trim()])"


def is_cut_from(name, caption):
    """The Browser shortens a caption, and leaves out a word that does not fit its line."""
    shown, letters = caption.rstrip("…"), iter(name)
    return bool(shown) and all(letter in letters for letter in shown)


@pytest.fixture
def address(tmp_path):
    """The shared servers have no Browser, so this one is the test's own."""
    server = LocalServer(tmp_path, distribution=servers.CURRENT)
    yield server.start()
    server.stop()


def test_every_node_of_the_demo_is_captioned_by_its_name(chromium, address):
    login = {"uri": address.uri, "auth": (address.username, address.password)}
    with Memory(NAMESPACE, **login) as memory:
        load(memory)
    with servers.connect(login) as driver:
        nodes = driver.execute_query(QUERY, result_transformer_=lambda result: list(result.graph().nodes))

    with chromium.new_context(viewport={"width": 1400, "height": 900}) as context:
        page = context.new_page()
        page.goto(f"{address.browser}?connectURL={quote(address.uri)}")
        page.get_by_test_id("username").fill(address.username)
        page.get_by_test_id("password").fill(address.password)
        page.get_by_test_id("connect").click()
        expect(page.get_by_text("You are connected as user")).to_be_visible()
        page.get_by_test_id("activeEditor").get_by_role("code").click()
        page.keyboard.insert_text(QUERY)
        page.get_by_test_id("editor-Run").click()
        drawn = page.locator("svg g.node")
        expect(drawn).to_have_count(len(nodes))
        captions = drawn.evaluate_all(CAPTIONS)

    assert sorted(name for name, _ in captions) == sorted(node["name"] for node in nodes)
    assert [(name, caption) for name, caption in captions if not is_cut_from(name, caption)] == []
    assert {"Maya", "Porto", "Ghent"} <= {caption for _, caption in captions}
