"""Programs rely on each release's surface. It may grow, and no file needs saving again when it does."""

import dataclasses
import json
from pathlib import Path

import pytest

import kgmem
from tests.support import replies, surface
from tests.support.compatibility import breaks

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("releases/*/surface.json"))


def saved(release):
    return json.loads((release / "surface.json").read_text("utf-8"))


def assert_kept(part, current):
    assert part in saved(RELEASES[-1])
    for release in RELEASES:
        broken = breaks(saved(release).get(part), current, part)
        assert not broken, "\n".join([f"This breaks programs written for {release.name}:", *broken])


@pytest.mark.parametrize("part", surface.DECLARED)
def test_what_was_declared_is_kept(part):
    assert_kept(part, surface.DECLARED[part]())


def test_the_explorer_keeps_its_routes(memory):
    assert_kept("routes", surface.routes(memory))


def test_the_explorer_and_the_retriever_keep_their_keys(server, memory):
    with kgmem.Memory(memory.namespace, llm=lambda messages: replies.ANSWER, **server) as answering:
        assert_kept("integration keys", replies.integrations(answering))


@pytest.mark.slow
def test_the_commands_keep_their_json_keys(server_env, tmp_path):
    assert_kept("command keys", replies.commands(server_env, tmp_path))


@pytest.mark.slow
def test_the_evaluations_keep_their_json_keys(server_env, tmp_path):
    assert_kept("evaluation keys", replies.evaluations(server_env, tmp_path))


@pytest.mark.slow
def test_the_commands_for_a_whole_server_keep_their_json_keys(tmp_path):
    assert_kept("server keys", replies.server_commands(tmp_path))


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_a_weights_file_of_a_release_still_ranks(release, server, memory, tmp_path):
    """A signal that has been renamed or dropped since must still load."""
    every_signal = tmp_path / "every-signal.json"
    every_signal.write_text(json.dumps({"weights": dict.fromkeys(saved(release)["signals"], 1.0)}))
    memory.add("The boiler makes a noise.", session_id="monday")
    memory.add(replies.TURNS[1], session_id="friday")
    for path in (release / "weights.json", release / "rrf.json", every_signal):
        with kgmem.Memory(memory.namespace, ranking=path, **server) as ranked:
            assert ranked.recall(replies.QUESTION)[0].id == "key", path


def test_records_are_frozen_and_keyword_only():
    records = [value for name in kgmem.__all__ if dataclasses.is_dataclass(value := getattr(kgmem, name))]
    assert kgmem.Hit in records
    for record in records:
        assert record.__dataclass_params__.frozen, record
        assert all(field.kw_only for field in dataclasses.fields(record)), record
