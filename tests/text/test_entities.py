"""Entities on both pipelines, and how the pipeline is found."""

import json
import logging
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import huggingface_hub
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgmem.errors import ModelError
from kgmem.models import spacy_loading
from kgmem.models.spacy_pipeline import Pipeline
from kgmem.text.entities import full_name, name_key


@pytest.fixture(scope="module")
def trained():
    if not Pipeline().trained:
        pytest.skip("no trained spaCy pipeline is installed")
    return Pipeline()


@pytest.fixture(scope="module", params=["blank", "trained"])
def pipeline(request):
    return Pipeline("blank") if request.param == "blank" else request.getfixturevalue("trained")


def names(pipeline, text):
    return [name.text for name in pipeline.entities([text])[0]]


CASES = {
    "Locker 214 holds skis. Locker 215 holds paint. Roman visited Oman.": "Locker 214|Locker 215|Roman|Oman",
    "the skis are in locker 214": "locker 214",
    "Tavi repairs bikes.": "Tavi",
    "Mark bought a van.": "Mark",
    "Ana met Bo": "Ana|Bo",
    "Bo met Ana": "Bo|Ana",
    "Brightmill is about to close.": "Brightmill",
    "ask brightmill about it": "brightmill",
    "Hey Mel! Thanks, Dr. Zoë O'Neil is in New York.": "Mel|Zoë O'Neil|New York",
    "Grand Canyon trips are run by a Ghent-based firm.": "Grand Canyon|Ghent",
    "What did we tell April? We met in April.": "April",
    "Set max_retry_count in src/app/config.py.": "max_retry_count|src/app/config.py",
    "Call parseConfig, os.path.join() or `spawn` on PROJ-142.": "parseConfig|os.path.join|spawn|PROJ-142",
    "We like C++ and C#.": "C++|C#",
    "Painting helps me relax. Good things happen on Monday at 5 pm, haha.": "",
    "THIS IS SO GOOD": "",
    "Thanks, Kat! Hi Katarina.": "Katarina",
    "I met Dan and Daniela.": "Dan|Daniela",
    "I shop at Salt & Timber.": "Salt & Timber",
    "What a rollercoaster of a week.": "",
    "did you recieve it in the end, or is it still at the adress": "",
    "Next Steps: see https://example.org/Some/Page and/or wait.": "",
    "Mi hermana cultiva tomates.": "",
    "a lone \ud83d and a \0 near Ghent": "Ghent",
    "": "",
}


@pytest.mark.parametrize("text", CASES, ids=ascii)
def test_names(pipeline, text):
    assert "|".join(names(pipeline, text)) == CASES[text]


def test_three_spellings_of_a_name_have_one_key(pipeline):
    found = pipeline.entities(["QZL is late.", "I asked qzl about it.", "That is QZL's budget.", "qzl"])
    assert [[name_key(name.text) for name in each] for each in found] == [["qzl"]] * 4


def test_a_text_has_the_same_names_in_any_batch_and_thread(pipeline):
    with ThreadPoolExecutor(4) as pool:
        alone = list(pool.map(lambda text: pipeline.entities([text])[0], CASES))
    assert pipeline.entities(CASES) == alone


def test_a_text_of_a_million_characters(pipeline):
    text = "We met Tavi. " + "nevertheless_" * 40_000 + " " + "approximately " * 40_000 + "in Ghent."
    assert names(pipeline, text) == ["Tavi", "Ghent"]


@pytest.mark.parametrize("filler", ["a.", "a/", "A-", "`", "Aa ", "a@"])
def test_long_runs_of_one_shape_are_read_to_the_end(filler):
    assert "Ghent" in names(Pipeline("blank"), filler * 20_000 + "\nWe saw Ghent.")


def test_the_trained_pipeline_gives_types(trained):
    assert trained.entities(["Sarah Jones flew to Spain."]) == [
        [("Sarah Jones", "person"), ("Spain", "place")]
    ]


def test_the_trained_pipeline_is_loaded_only_for_a_text_that_may_hold_a_name(trained):
    fresh = Pipeline(trained.description)
    texts = ["I prefer short answers.", "Write to ana@example.org about it."]
    assert fresh.entities(texts) == trained.entities(texts)
    assert "_nlp" not in vars(fresh)
    assert fresh.entities(["We met Ana in Lisbon."]) == trained.entities(["We met Ana in Lisbon."])
    assert "_nlp" in vars(fresh)


def test_the_trained_pipeline_keeps_no_words(trained):
    trained.entities(["We met Tavi."])
    strings = spacy_loading.load(trained.description).vocab.strings
    before = len(strings)
    assert all(trained.entities([f"We met Tavi{letter}x." for letter in "abcdefghij"]))
    assert len(strings) == before


@pytest.mark.parametrize(
    ("one", "other"), [("QZL's", "qzl"), ("Zoë", "ZOE"), ("The  Hague", "hague"), ("James’", "James")]
)
def test_spellings_that_fold(one, other):
    assert name_key(one) == name_key(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [("C++", "C#"), ("Roman", "Oman"), ("Locker 214", "Locker 215"), ("かき", "かぎ"), ("The", "")],
)
def test_spellings_that_stay_apart(one, other):
    assert name_key(one) != name_key(other)


@pytest.mark.parametrize(
    ("short", "known", "expected"),
    [
        ("Kat", ["Kat", "Katarina", "KATARINA", "Oslo"], "Katarina"),
        ("ben", ["Ben Okafor"], "Ben Okafor"),
        ("Okafor", ["Ben Okafor"], "Ben Okafor"),
        ("Kat", ["Katarina", "Kathleen"], None),
        ("Ben", ["Ben Okafor", "Ben Adler"], None),
        ("Oman", ["Roman"], None),
        ("Roman", ["Oman", "Romania"], None),
        ("Locker 214", ["Locker 215", "Locker 2140"], None),
        ("York", ["New York"], None),
        ("Paul", ["Paula"], None),
        ("Java", ["JavaScript"], None),
        ("", ["Ana"], None),
    ],
)
def test_a_short_name_has_a_full_one_only_if_exactly_one_fits(short, known, expected):
    assert full_name(short, known) == expected


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(" ".join(CASES).split()) | st.text(max_size=4), max_size=10).map(" ".join))
def test_every_name_is_a_distinct_part_of_its_text(text):
    found = names(Pipeline("blank"), text)
    assert all(name in text and name_key(name) for name in found)
    assert len(set(map(name_key, found))) == len(found)


def test_a_pipeline_that_is_named_but_missing_or_broken_is_an_error(tmp_path):
    missing = Pipeline("no_such_pipeline")
    assert (missing.trained, missing.description) == (False, "no_such_pipeline (not found)")
    for pipeline in (missing, Pipeline(str(tmp_path))):
        with pytest.raises(ModelError, match="KGMEM_SPACY_MODEL"):
            pipeline.entities(["Ana"])


@pytest.fixture
def nothing_installed(monkeypatch, tmp_path):
    monkeypatch.delenv("KGMEM_SPACY_MODEL", raising=False)
    monkeypatch.setenv("KGMEM_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(spacy_loading, "_PACKAGES", ())
    spacy_loading._say_once.cache_clear()


def test_the_pipeline_is_fetched_once(nothing_installed, monkeypatch, tmp_path):
    import spacy

    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "PERSON", "pattern": "Ana"}])
    nlp.to_disk(hub := tmp_path / "hub")
    files = [path.relative_to(hub).as_posix() for path in hub.rglob("*") if path.is_file()]
    fetched = []

    def download(repository, name, *, local_dir, **options):
        fetched.append(name)
        (local_dir / name).parent.mkdir(exist_ok=True)
        (local_dir / name).write_bytes((hub / name).read_bytes())

    listing = [SimpleNamespace(rfilename=name) for name in (*files, "model.whl", "parser/model")]
    monkeypatch.setattr(
        huggingface_hub, "model_info", lambda *a, **k: SimpleNamespace(sha="0", siblings=listing)
    )
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    assert not Pipeline().trained
    for _ in range(2):
        assert Pipeline().entities(["We met Ana."]) == [[("Ana", "person")]]
    assert fetched == files
    assert Pipeline().trained


def test_a_failed_fetch_is_said_once_and_tried_again_after_a_week(
    nothing_installed, monkeypatch, caplog, tmp_path
):
    tries = []

    def unreachable(*arguments, timeout, **options):
        tries.append(timeout)
        raise TimeoutError

    monkeypatch.setattr(huggingface_hub, "model_info", unreachable)
    for _ in range(2):
        assert names(Pipeline(), "We met Ana.") == ["Ana"]
    assert tries == [5]
    [warning] = [record for record in caplog.records if record.levelno == logging.WARNING]
    assert "spacy download" in warning.message

    [marker] = tmp_path.rglob("*.failed")
    os.utime(marker, (0, time.time() - 8 * 24 * 3600))
    names(Pipeline(), "We met Ana.")
    assert len(tries) == 2


SCRIPT = """
import json, sys
started = []
sys.addaudithook(lambda event, args: started.append(str(args[:2])) if event == "subprocess.Popen" else None)
from kgmem.models.spacy_pipeline import Pipeline
from kgmem.models import spacy_loading
spacy_loading._PACKAGES = ()
pipeline = Pipeline()
print(json.dumps([pipeline.entities(["We met Ana."]), pipeline.description, started, "spacy" in sys.modules]))
"""


def test_a_hub_that_refuses_leaves_the_blank_pipeline_and_installs_nothing(tmp_path):
    asked = []

    class Refusing(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(403)

    with ThreadingHTTPServer(("127.0.0.1", 0), Refusing) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        env = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HUB_OFFLINE": "0", "no_proxy": "*"}
        env |= {"KGMEM_SPACY_MODEL": "", "KGMEM_CACHE": str(tmp_path)}
        run = subprocess.run(
            [sys.executable, "-c", SCRIPT], env=os.environ | env, capture_output=True, text=True
        )
        hub.shutdown()
    assert json.loads(run.stdout) == [[[["Ana", None]]], "blank", [], False]
    assert "spacy download" in run.stderr
    assert asked == ["/api/models/spacy/en_core_web_sm"]


def test_a_headings_plain_words_are_no_names():
    text = "**Tips for Packing**\n1. Late Cancellations: ask Tavi.\n## Getting to Osaka\nWe use Slack."
    assert [name.text for name in Pipeline("blank").entities([text])[0]] == ["Tavi", "Osaka", "Slack"]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Plug the USB into the TV, says NASA.", ["NASA"]),
        ("Tavi and Ana listen to audiobooks.", ["Tavi", "Ana"]),
        ("we moved it all to dropbox", ["dropbox"]),
        ("I bought a Logitech G Pro.", ["Logitech G Pro"]),
        ("Try these:\n1. Injury Reserve - a group", ["Injury Reserve"]),
        ("| item | Wholesale Price Range | made in the United States |", ["United States"]),
    ],
)
def test_common_nouns_are_no_names_and_titles_stay_whole(text, names):
    assert [name.text for name in Pipeline("blank").entities([text])[0]] == names
