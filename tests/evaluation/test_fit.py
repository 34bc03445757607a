import json

import numpy as np
import pytest
from typer.testing import CliRunner

from kgmem import InvalidInputError
from kgmem.evaluation.fitting import Example, fit, refit
from kgmem.evaluation.questions import Question
from kgmem.interfaces.cli.app import app
from kgmem.recall import load_ranking

THINGS = ["kayak", "ladder", "violin", "tent", "passport", "kettle"]


def test_the_command_writes_weights_that_follow_the_labels(server_env, tmp_path):
    """Here the evidence is always the turn that asks, which the built-in weights hold against it."""
    labelled = {
        "sessions": [{"messages": [f"Is the {thing} dry?", f"The {thing} is dry."]} for thing in THINGS],
        "questions": [{"question": f"dry {thing}", "evidence": [f"{thing} dry?"]} for thing in THINGS],
    }
    data, out = tmp_path / "mine.json", tmp_path / "weights.json"
    data.write_text(json.dumps(labelled))
    result = CliRunner().invoke(app, ["eval", "fit", str(data), "--out", str(out), "--json"], env=server_env)
    assert result.exit_code == 0, result.output
    fitted, built_in = load_ranking(out).weights, load_ranking("fitted").weights
    assert json.loads(result.stdout)["weights"] == fitted
    assert fitted["asks"] > 0 > built_in["asks"]
    assert (fitted["latest"], fitted["near_period"]) == (built_in["latest"], built_in["near_period"])


def test_a_file_that_cannot_be_written_is_refused_before_any_work(memory, tmp_path):
    with pytest.raises(InvalidInputError, match="folder that exists"):
        refit(memory, [], tmp_path / "missing" / "weights.json", print)


def examples(count):
    """Evidence drawn by a softmax of 3 * vector - 2 * echo."""
    random, question = np.random.default_rng(0), Question(id="", text="", category="", evidence=("e",))
    for _ in range(count):
        signals = dict(zip(("vector", "echo", "asks", "bridge"), random.random((4, 40)), strict=True))
        score = 3 * signals["vector"] - 2 * signals["echo"] + random.gumbel(size=40)
        yield Example("c", question, range(40), signals | {"role": np.zeros(40)}, score == score.max())


def test_a_fit_recovers_the_weights_that_made_the_labels_from_any_start():
    start = {"vector": 0.0, "echo": 0.0, "asks": 0.0, "bridge": 0.01, "role": 7.0}
    fitted = fit(list(examples(500)), start)
    assert fitted == pytest.approx(start | {"vector": 3, "echo": -2}, abs=0.5)
    assert (fitted["bridge"], fitted["role"]) == (0.01, 7)
    assert fit(list(examples(500)), start | {"vector": -30, "asks": 20}) == pytest.approx(fitted, abs=0.02)


def test_a_fit_needs_something_to_learn_from():
    with pytest.raises(InvalidInputError, match="evidence"):
        fit([], {"vector": 1})
