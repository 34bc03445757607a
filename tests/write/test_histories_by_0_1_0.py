"""Importing again the histories that release 0.1.0 misread corrects them, and nothing forgotten returns."""

import runpy
from pathlib import Path
from types import SimpleNamespace

from tests.formats.logs import assistant, code_log, exchange, header, rollback, rollout, user
from tests.support.chats import exported, saved

SAVED = Path(__file__).with_name("histories-by-0.1.0")
steps = SimpleNamespace(**runpy.run_path(str(SAVED / "steps.py")))

CORRECTED = [
    ["Looking.", "Thanks."],
    ["Two poems.", "The otter swims."],
    ["Draft a letter.", "```\nThe lease ends in May.\n```", "Dear Ilse,"],
    ["Hi.", "Hello.", "Move the tides.", "Which name?", "otter", "Or redis://app:[secret]@cache.example"],
    ["And now?"],
    ["I live in Porto.", "Noted."],
    ["I live in Ghent.", "Noted.", "Fix it.", "Fixed.", "Named."],
    ["Go on.", "Noted."],
    ["Yes.", "Two."],  # the "Yes." that was forgotten is the one that was rolled back
    ["Two."],
]


def said(memory):
    return sorted([m.text for m in memory.messages(s.id) if m.is_speech] for s in memory.sessions())


def test_importing_again_corrects_and_nothing_forgotten_returns(memory, tmp_path):
    folder = tmp_path.resolve() / "histories"
    steps.lay_out(folder)
    export = (SAVED / "export.jsonl").read_text("utf-8").replace(steps.FOLDER, folder.as_posix())
    memory.restore(saved(tmp_path / "export.jsonl", export))
    assert [fact.value for fact in memory.facts(predicate="lives_in")] == ["Porto"]
    ids = {(m.session_id, m.text, m.at): m.id for m in memory.messages() if not m.tool_calls and m.at}

    assert memory.ingest(folder).rejected == ()
    assert said(memory) == sorted(CORRECTED)
    assert [fact.value for fact in memory.facts(predicate="lives_in")] == ["Ghent"]
    for message in memory.messages():
        assert ids.get((message.session_id, message.text, message.at), message.id) == message.id
    assert not any(word in str(exported(memory)) for word in (*steps.FORGOTTEN, "weir", "Tq7wLp2"))

    again = memory.ingest(folder)
    assert (again.ids, again.removed) == ((), 0)
    assert memory.status(check=True).problems == []


def test_a_first_prompt_that_is_taken_back_after_an_import_is_removed(plain, tmp_path):
    code = [user("a", None, "I live in Bath."), assistant("b", "a", "Noted.")]
    codex = [header("r"), *exchange("I live in Bath.")]
    for _ in range(2):
        saved(tmp_path / "s1.jsonl", code_log(*code))
        saved(tmp_path / "r.jsonl", rollout(*codex))
        plain.ingest(tmp_path)
        code += [user("c", None, "Hi."), assistant("d", "c", "Hello.")]
        codex += [rollback(1), *exchange("Hi.", "Hello.")]
    assert said(plain) == [["Hi.", "Hello."]] * 2
