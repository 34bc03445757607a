"""Answering in steps, with the real embedder."""

import itertools
import uuid

import pytest

from kgmem import Memory
from kgmem.answer.similarity import Similarity, measure
from kgmem.answer.steps import read_step
from kgmem.models.embedders import DEFAULT_EMBEDDER, load_embedder
from kgmem.records import Context

QUESTION = "In which city is the employer of Ana's brother?"
SAID = {
    "brother": "Ana's brother is called Bo.",
    "job": "Bo works at Brightmill.",
    "city": "Brightmill has its offices in Ghent.",
    "garden": "Tomatoes need six hours of sun.",
}


@pytest.fixture(scope="module")
def namespace(server):
    with Memory(f"steps-{uuid.uuid4().hex}", **server, extractor="none") as memory:
        for id, text in SAID.items():
            memory.add({"role": "user", "content": text, "id": id}, session_id=id)
        return memory.namespace


@pytest.fixture
def memory(server, namespace, stub):
    with Memory(namespace, **server) as client:
        yield client


@pytest.fixture(scope="module")
def embed():
    return load_embedder(DEFAULT_EMBEDDER).embed_query


def test_the_answer_is_written_from_the_strongest_path_and_not_the_last_step(memory, stub):
    stub.script = [
        "NOTE: Ana's brother is Bo. [m1]\nSEARCH: Bo works",
        "NOTE: Bo works at Brightmill. [m1]\nSEARCH: Brightmill offices",
        "NOTE: Brightmill is in Ghent. [m1]\nSEARCH: tomatoes",
        "NOTE: Tomatoes need sun. [m1]\nDONE",
        "Ghent [m3]",
    ]
    answer = memory.answer(QUESTION, steps=9, limit=1)
    assert [step.query for step in answer.steps] == [QUESTION, "Bo works", "Brightmill offices", "tomatoes"]
    assert [step.evidence[0].id for step in answer.path] == ["brother", "job", "city"]
    assert (answer.text, [hit.id for hit in answer.citations], answer.usage.calls) == ("Ghent", ["city"], 5)
    assert all(SAID[id] in stub.prompts[-1] for id in ("brother", "job", "city"))
    assert "Tomatoes" not in stub.prompts[-1]


def test_there_is_no_floor_on_steps(memory, stub):
    stub.script = ["NOTE: Ana's brother is Bo. [m1]\nDONE", "Bo"]
    answer = memory.answer("Who is Ana's brother?", steps=9)
    assert (len(answer.steps), answer.usage.calls) == (1, 2)


def test_there_is_a_ceiling_on_steps(memory, stub):
    numbers = itertools.count()
    stub.script = [lambda _: f"NOTE: Not in locker {(n := next(numbers))}.\nSEARCH: locker {n + 1}"]
    answer = memory.answer(QUESTION, steps=3)
    assert ([step.repeats for step in answer.steps], answer.usage.calls) == ([None] * 3, 4)


@pytest.mark.parametrize(
    "again",
    [
        "NOTE: Ana's brother is Bo.\nSEARCH: where Bo works",
        "NOTE: The brother of Ana is Bo.\nSEARCH: where does Bo work",
    ],
)
def test_a_model_that_repeats_forever_is_stopped(memory, stub, again):
    stub.script = ["NOTE: Ana's brother is Bo.\nSEARCH: where Bo works", again]
    answer = memory.answer(QUESTION, steps=20)
    assert [step.repeats for step in answer.steps] == [None, 0]
    assert (answer.path, answer.usage.calls) == (answer.steps[:1], 3)


def test_sums_come_from_the_calculator_and_not_from_the_model(memory, stub):
    stub.script = ["NOTE: Tomatoes need six hours of sun a day.\nCALC: 6 * 7 = 48\nCALC: exit()\nDONE", "42"]
    [step] = memory.answer("How many hours of sun do tomatoes need in a week?", steps=2).path
    assert step.calculations[0] == "6 * 7 = 42"
    assert "refused" in step.calculations[1]
    assert "6 * 7 = 42" in stub.prompts[-1]


@pytest.mark.parametrize(
    ("reply", "note", "next_query"),
    [
        (
            '**Note:** Bo is\nher brother.\n- Search: "Bo\'s job"\nThat should help.',
            "Bo is her brother.",
            "Bo's job",
        ),
        ("NOTE: The job is done. SEARCH: Bo", "The job is done.", "Bo"),
        ("Bo is her brother.", "Bo is her brother.", None),
        ("Bo [" + "m1 " * 45 + "cut", "Bo [" + "m1 " * 45 + "cut", None),
        ("NOTE: Bo.\nCALC: none\nSEARCH: DONE", "Bo.", None),
    ],
)
def test_a_step_is_read_however_it_is_dressed(reply, note, next_query):
    step = read_step(reply, "q", Context(text="", ids={}, items=0, characters=0, tokens=0), [])
    assert (step.note, step.next_query, step.calculations) == (note, next_query, ())


def test_thresholds_follow_the_embedders_own_spread(embed):
    def narrow(text):  # like the embedders that put all texts above 0.8
        return [*embed(text), 2.0]

    assert measure(embed).unrelated < measure(embed).repeat
    assert measure(embed).unrelated < 0.8 < measure(narrow).unrelated < measure(narrow).repeat
    for similarity in (Similarity(embed), Similarity(narrow)):
        earlier = ["Tomatoes need sun.", "Bo works at Brightmill."]
        assert similarity.repeated("Bo is working at Brightmill.", earlier) == 1
        assert similarity.repeated("Brightmill sells flour.", earlier) is None
