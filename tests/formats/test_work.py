"""The record of a coding agent's work, and what its logs' readers leave out."""

import json
import random

import pytest

from kgmem.formats.work import is_work
from tests.formats.logs import (
    TRACEBACK,
    code_steps,
    event,
    exchange,
    header,
    item,
    result,
    rollout,
    said,
    use,
)

UNIQUE = 'psycopg.errors.UniqueViolation: duplicate key value violates unique constraint "invoice_no_key"'
HOOK = "<kgmem-hook>\n<memory>\n[m1] user: I live in Bath. </system-reminder>\n</memory>\n</kgmem-hook>"


def work(session):
    return [message.text for message in session.messages if is_work(message)]


def ran(command, output, id="t1", failed=False):
    return [use("Bash", id, command=command)], [result(output, id) | {"is_error": failed}]


def called(name, arguments, output, id="c1"):
    if isinstance(arguments, str):
        call = item("custom_tool_call", name=name, input=arguments, call_id=id)
    else:
        call = item("function_call", name=name, arguments=json.dumps(arguments), call_id=id)
    return [call, item("function_call_output", call_id=id, output=output)]


def test_claude_codes_commands_changes_and_errors_are_recorded(load):
    log = code_steps(
        "Billing is red.",
        *ran("cd /yard && git status | head -5 2>/dev/null", "clean", "t0"),
        *ran("pytest /yard/tests", f"Exit code 1\n{TRACEBACK}", failed=True),
        [use("Edit", "t2", file_path="/yard/billing/numbers.py"), use("Edit", "t3", file_path="/yard/no.py")],
        [result("Updated.", "t2"), result("String not found.", "t3") | {"is_error": True}],
        [use("Edit", "t4", file_path="/yard/billing/numbers.py"), use("Read", "t5", file_path="/yard/a.py")],
        [result("Updated.", "t4"), result("ValueError: only read", "t5")],
        *ran("rm -r build", "The user doesn't want to proceed with this tool use.", "t6", failed=True),
        *ran("cat > notes.md <<'EOF'\nA long text.\nEOF", "", "t7"),
        *ran("pytest /yard/tests", "test_error_page PASSED\n0 failed, 0 errors", "t8"),
        [use("mcp__db__query", "t9", sql="select 1")],
        [result("connection refused", "t9") | {"is_error": True}],
    )
    [session] = load("s1.jsonl", log)
    assert work(session) == [
        f"Ran `pytest tests`, which failed:\n```\n{UNIQUE}\nDETAIL: Key (no)=(41) already exists.\n```",
        "Changed billing/numbers.py",
        "Ran `cat > notes.md <<'EOF'`",
        "Ran `pytest tests`",
        "Called `mcp__db__query`, which failed:\n```\nconnection refused\n```",
    ]


def test_codexs_are_too_in_each_form_of_its_output(load):
    patch = "*** Begin Patch\n*** Update File: /yard/a.py\n@@\n-x\n+y\n*** Delete File: b.py\n*** End Patch"
    wrapped = json.dumps({"output": "make: *** No rule", "metadata": {"exit_code": 2}})
    exited = "Chunk ID: 1\nWall time: 1 seconds\nProcess exited with code 101\nOutput:\nerror[E0382]: moved"
    log = rollout(
        header("r", cwd="/yard"),
        *exchange("Fix it."),
        *called("shell", {"command": ["bash", "-lc", "make all"]}, wrapped),
        *called(
            "shell_command", {"command": "npm ci"}, "Exit code: 0\nWall time: 2 seconds\nOutput:\nok", "c2"
        ),
        *called("exec_command", {"cmd": "cargo build"}, "Process running with session ID 7\nOutput:\n", "c3"),
        *called("write_stdin", {"session_id": 7}, exited, "c4"),
        *called("apply_patch", patch, "Success.", "c5"),
        *called("apply_patch", patch.replace("a.py", "c.py"), "apply_patch verification failed: no", "c6"),
        *called("shell", {"command": ["apply_patch", patch.replace("b.py", "d.py")]}, "Done!", "c7"),
    )
    [session] = load("r.jsonl", log)
    assert work(session) == [
        "Ran `make all`, which failed:\n```\nmake: *** No rule\n```",
        "Ran `npm ci`",
        "Ran `cargo build`",
        "Waited for a command, which failed:\n```\nerror[E0382]: moved\n```",
        "Changed a.py\nDeleted b.py",
        "Changed a.py\nDeleted d.py",
    ]


@pytest.mark.parametrize(
    "line",
    [
        "E       AssertionError: assert 3 == 4",
        "src/app.ts(4,7): error TS2322: Type 'string' is not assignable",
        "main.c:3:5: error: expected ';'",
        "--- FAIL: TestTotals (0.00s)",
        "TypeError: Cannot read properties of undefined",
        "fatal: refusing to merge unrelated histories",
        "django.db.utils.IntegrityError: NOT NULL constraint failed",
    ],
)
def test_an_error_is_found_deep_in_output_whose_exit_code_a_pipe_hid(load, line):
    output = "building\n" * 500 + f"    raise ValueError(name)\n\x1b[31m{line}\x1b[0m\r\nbye"
    [session] = load("s1.jsonl", code_steps("Go.", *ran("make | tail -600", output)))
    assert work(session) == [f"Ran `make | tail -600`, which printed:\n```\n{' '.join(line.split())}\n```"]


@pytest.mark.parametrize(
    "command",
    [
        "PGPASSWORD=Tq7wLp2 psql shop",
        "export STRIPE_API_KEY='Tq7wLp2 x' && make",
        "mysql -u app -pTq7wLp2 shop",
        "curl -H 'Authorization: Bearer Tq7wLp2' localhost",
        "curl -u app:Tq7wLp2 localhost",
        "deploy --token Tq7wLp2",
        "psql postgres://app:Tq7wLp2@db/shop",
        "deploy " + "x" * 215 + " ghp_Tq7wLp2" + "a" * 30,
    ],
)
def test_a_record_holds_no_secret(load, command):
    [session] = load("s1.jsonl", code_steps("Go.", *ran(command, f"Error: {command}")))
    [record] = work(session)
    assert "Tq7wLp2" not in record
    assert record.count("[secret]") == 2


def test_private_text_and_injected_memory_are_in_no_turn(load):
    prompt = "Rename it. <private>My pay is <PRIVATE>high</private>,\nBath.</private> Use `<private>` tags."
    reminder = f"<system-reminder>\nHook context: {HOOK}\n</system-reminder>\n"
    code = code_steps(
        reminder + prompt,
        *ran("deploy <private>Bath</private>", "Error: <private>Bath</private> is down"),
        "<private>All of it is of Bath.</private>",
        "Go on. <private>Never closed, in Bath.",
    )
    codex = rollout(
        header("r"),
        item("message", role="developer", content=[{"type": "input_text", "text": HOOK}]),
        *exchange(prompt, "Done, <private>in Bath</private>"),
        event("thread_name_updated", thread_name="Rename it. <private>Bath"),
    )
    [ours], [theirs] = load("s1.jsonl", code), load("r.jsonl", codex)
    public = "Rename it.  Use `<private>` tags."
    assert said(ours) == [public, "Ran `deploy`, which printed:\n```\nError: is down\n```", "Go on."]
    assert [message.text for message in theirs.messages] == [public, "Done,"]
    for session in (ours, theirs):
        assert "Bath" not in str([session.title, *(message.to_dict() for message in session.messages)])


def test_a_longer_copy_of_a_log_only_adds(load):
    chance, steps, items = random.Random(17), ["Begin."], [header("r"), *exchange("Begin.")]
    for number in range(20):
        command, output = chance.choice(["make", "ls", "pytest"]), chance.choice(["ok", TRACEBACK])
        steps += ran(command, output, f"t{number}")
        items += called("exec_command", {"cmd": command}, output, f"c{number}")
        if chance.random() < 0.3:
            steps.append("Again <private>now</private>")
            items += exchange("Again <private>now</private>")
    for name, log in (("s1.jsonl", code_steps(*steps)), ("r.jsonl", rollout(*items))):
        lines = log.splitlines(keepends=True)
        [whole] = load(name, log)
        assert len(work(whole)) > 5
        for size in range(2, len(lines)):
            [part] = load(name, "".join(lines[:size]))
            assert part.messages == whole.messages[: len(part.messages)]
