import json

import pytest
from typer.testing import CliRunner

from kgmem import InvalidInputError
from kgmem.evaluation.fitting import refit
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
