"""The main paths in a stock Firefox, which Playwright cannot drive. Mozilla's own Marionette client can."""

import json
import os
import shutil
import subprocess
import time

import pytest

from tests.support.pages import ALL_POWERS

# The client imports telnetlib, for Android's emulator.
pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:'telnetlib':DeprecationWarning")]

PATIENCE = 120
PREFERENCES = {
    "marionette.port": 0,
    # Without these, Firefox calls its makers. The last leaves it no way to find any other host.
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.newtabpage.enabled": False,
    "browser.region.network.url": "",
    "browser.safebrowsing.downloads.enabled": False,
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "browser.startup.homepage_override.mstone": "ignore",
    "browser.startup.page": 0,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.getAddons.cache.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.trr.mode": 5,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "toolkit.telemetry.enabled": False,
    "toolkit.telemetry.unified": False,
    "network.dns.disabled": True,
}
# With the first, Firefox stops rather than connect to another machine.
ENVIRONMENT = {"MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1", "MOZ_CRASHREPORTER_DISABLE": "1"}

FIND = """const [selector, text] = arguments;
if (document.querySelector("[aria-busy]")) return null;
return [...document.querySelectorAll(selector)]
    .find((each) => each.checkVisibility() && each.textContent.includes(text)) ?? null;"""


def until(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, f"Firefox never had {what}."
        time.sleep(0.05)
    return found


class Page:
    def __init__(self, client):
        self.client = client

    def sees(self, selector, text=""):
        return until(lambda: self.client.execute_script(FIND, [selector, text]), f"{selector} with {text!r}")

    def click(self, selector, text=""):
        self.sees(selector, text).click()

    def type(self, selector, keys):
        control = self.sees(selector)
        control.clear()
        control.send_keys(keys)


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    if not (path := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("there is no firefox on PATH")
    from marionette_driver.marionette import Marionette

    home = tmp_path_factory.mktemp("firefox")
    lines = [f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in PREFERENCES.items()]
    (home / "user.js").write_text("".join(lines))
    command = [path, "--headless", "--marionette", "--no-remote", "--profile", home]
    environment = os.environ | ENVIRONMENT | {"HOME": str(home)}
    with (
        (home / "log").open("w") as log,
        subprocess.Popen(command, env=environment, stdout=log, stderr=log) as process,
    ):
        try:
            told = home / "MarionetteActivePort"
            client = Marionette(port=int(until(lambda: told.exists() and told.read_text(), "a port")))
            client.start_session()
            client.set_window_rect(width=1280, height=900)
            yield Page(client)
            client.delete_session()
        finally:
            process.terminate()


def test_the_profile_a_question_its_graph_and_the_lists(firefox, link, demo):
    page = firefox
    page.client.navigate(link(demo))
    page.click("[data-group=health] .row", "allergic to peanuts")
    page.click("dialog .quote")
    page.sees(".turn[aria-current] mark", "peanuts")
    page.click("dialog button", "Close")

    page.click("nav a", "Ask")
    page.type("[type=search]", "Where does Maya live?")
    page.click("button", "Recall")
    page.click(".face", "living in Porto")
    page.client.refresh()
    lit, frame = page.sees(".node.lit", "living in Porto").rect, page.sees(".graph").rect
    assert frame["x"] < lit["x"] < frame["x"] + frame["width"] - lit["width"]
    page.click(".why button", "Neighbours")
    page.sees(".node[data-standing=ended]", "lives in Porto")
    page.client.go_back()
    page.sees(".panel h2", "How they were found")

    page.click("nav a", "Context")
    page.type("[type=search]", "What shall I cook?")
    page.click("button", "Show")
    page.sees(".prompt", "allergic to peanuts")

    page.click("nav a", "Beliefs")
    page.sees(".belief[data-standing=held]", "Ghent")
    page.type("[type=search]", "ines")
    page.sees(".count", f"{sum('Inês' in fact.text for fact in demo.facts())} held now")
    for view, row in (("Sessions", "New noises"), ("Documents", "The flat"), ("Entities", "Wout")):
        page.click("nav a", view)
        page.sees(".results .row", row)
    page.click("a.row", "Wout")
    page.sees(".quote", "jar of honey")


def test_a_belief_is_corrected_and_retracted_and_its_message_forgotten(firefox, link, memory):
    memory.add("I live in Gent.", session_id="s", at="2024-06-08")
    page = firefox
    page.client.navigate(link(memory, **ALL_POWERS))
    page.click(".groups .row", "Gent")
    page.click("summary", "Correct it")
    page.type("details[open] input", "Ghent")
    page.click("details[open] button", "Correct")
    page.sees(".headline", "Ghent")
    assert [fact.value for fact in memory.facts()] == ["Ghent"]
    page.click("summary", "It was never true")
    page.type("details[open] input", "A holiday")
    page.click("details[open] button", "Retract")
    page.sees(".headline", "retracted")

    page.click("dialog .row", "Gent")
    page.click("dialog .quote")
    page.click("summary", "Forget this message")
    page.sees(".loss", "1 message")
    page.click("details[open] button", "Erase for good")
    page.sees(".news", "Forgotten")
    assert memory.messages() == []
