"""Bad input, a missing server or extra, and the command as a process."""

import json
import os
import signal
import socket
import subprocess
import sys
import textwrap

import pytest

from kgmem.interfaces.cli.app import app


@pytest.fixture
def dead_server():
    with socket.socket() as held:  # bound and not listening, so nothing else can answer there
        held.bind(("127.0.0.1", 0))
        yield {"NEO4J_URI": f"bolt://127.0.0.1:{held.getsockname()[1]}", "NEO4J_PASSWORD": "any"}


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["recall", "x", "--since", "last tuesday"], "ISO"),
        (["recall", "x", "--where", "colour"], "KEY=VALUE"),
        (["recall", "x", "--limit", "-1"], "limit"),
        (["recall", "x", "--min-score", "nan"], "min_score"),
        (["recall", "x", "--ranking", "no-such.json"], "no-such.json"),
        (["recall", "x", "--max-tokens", "5"], "--context"),
        (["recall", "x", "--expand"], "KGMEM_LLM"),
        (["facts", "--as-of", "2024-13-45"], "2024-13-45"),
        (["facts", "--history", "f_none"], "f_none"),
        (["assert", "Ana", "likes", " "], "empty"),
        (["assert", "Ana", "likes", "tea", "--confidence", "7"], "confidence"),
        (["retract", "f_none"], "--reason"),
        (["retract", "f_none", "--reason", "wrong"], "f_none"),
        (["forget", "--yes"], "exactly one"),
        (["forget", "--everything", "--entity", "Ana", "--yes"], "exactly one"),
        (["ingest", "no-such-file"], "no-such-file"),
        (["ingest", ""], "no file"),
        (["ingest", "-", "--max-calls", "3"], "--extractor llm"),
        (["ingest", "-", "--extractor", "llm"], "KGMEM_LLM"),
        (["restore", "no-such-file"], "no-such-file"),
        (["export", "no-such-folder/file"], "no-such-folder"),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_bad_input_is_one_line_that_names_it(kgmem, arguments, named):
    assert named in kgmem.error(*arguments)


def test_a_wrong_password_and_a_dead_server_name_the_remedy(kgmem, dead_server):
    # An unknown user, since wrong passwords lock the real one out for the tests that follow.
    assert "NEO4J_PASSWORD" in kgmem.error("facts", env={"NEO4J_USERNAME": "nobody"})
    assert "Start it" in kgmem.error("facts", "--json", env=dead_server)


def test_status_reports_a_dead_server_as_a_problem(bare, dead_server):
    status = bare.json("status", env=dead_server, code=1)
    assert status["ok"] is False
    assert dead_server["NEO4J_URI"] in status["problems"][0]


def test_server_commands_start_nothing_just_to_look(bare, tmp_path):
    env = {"KGMEM_HOME": str(tmp_path)}
    assert bare.json("server", "status", env=env, code=1) == {"running": False}
    assert bare.json("server", "stop", env=env) == {"stopped": False}
    assert bare.json("server", "logs", env=env) == {"lines": []}
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(("command", "package"), [("mcp", "mcp"), ("ui", "starlette")])
def test_a_missing_extra_says_how_to_install_it(bare, monkeypatch, command, package):
    for name in list(sys.modules):
        if name.startswith(("kgmem.interfaces.mcp", "kgmem.interfaces.web", f"{package}.")):
            monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, package, None)
    assert f'pip install ".[{command}]"' in bare.error(command)


def test_the_manual_names_every_command_and_flag(pytestconfig):
    from typer.main import get_command

    def names(group):
        for name, command in group.commands.items():
            if name != "eval":  # it has a page of its own
                yield name
                yield from (p.opts[0] for p in command.params if p.param_type_name == "option")
                yield from names(command) if hasattr(command, "commands") else ()

    manual = (pytestconfig.rootpath / "docs/reference/command.md").read_text("utf-8")
    negatives = {"--mask-secrets", "--browser"}
    assert [name for name in set(names(get_command(app))) - negatives if name not in manual] == []


def test_import_and_help_load_no_model_and_recalls_connect_only_to_neo4j(blank_server, pytestconfig):
    script = """
        import json, sys, threading
        contacted = []
        def record(event, args):
            if event in ("socket.connect", "socket.sendto"):
                contacted.append(args[1][:2])
            elif event == "socket.getaddrinfo":
                contacted.append(args[:2])
        sys.addaudithook(record)

        import kgmem
        from kgmem.interfaces.cli.app import app
        app(["--help"], standalone_mode=False)
        heavy = {"spacy", "litellm", "onnxruntime", "huggingface_hub", "tokenizers", "langchain_core", "mcp"}
        found = {"loaded": sorted(heavy & sys.modules.keys()), "early": list(contacted), "threads": []}

        from tests.support.embedders import StubEmbedder
        uri, *auth = sys.argv[1:]
        with kgmem.Memory(uri=uri, auth=tuple(auth), embedder=StubEmbedder(), extractor="none") as memory:
            memory.add("The key is red.", session_id="s")
            for _ in range(200):
                assert memory.recall("red key")
                found["threads"].append([thread.name for thread in threading.enumerate()])
        print(json.dumps(found | {"ports": sorted({int(port) for _, port in contacted})}))
    """
    result = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(script), blank_server["uri"], *blank_server["auth"]],
        cwd=pytestconfig.rootpath,
        env=os.environ | {"KGMEM_SPACY_MODEL": "blank"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    found = json.loads(result.stdout.splitlines()[-1])
    assert (found["loaded"], found["early"]) == ([], [])
    assert found["ports"] == [int(blank_server["uri"].rpartition(":")[2])]
    # The watchdog's come and go with slow calls: one ticks, one checks, and the last to tick may be ending.
    for names in found["threads"]:
        assert [name for name in names if name != "kgmem-watchdog"] == ["MainThread"]
        assert names.count("kgmem-watchdog") <= 3


@pytest.mark.slow
@pytest.mark.parametrize("arguments", [["facts"], ["facts", "--json"], ["export", "-"]], ids=" ".join)
def test_a_closed_pipe_ends_it_quietly(process, memory, arguments):
    memory.assert_fact("Ana", "likes", "tea")
    read, write = os.pipe()
    os.close(read)
    result = subprocess.run(
        **process(*arguments, "-n", memory.namespace), stdout=write, stderr=subprocess.PIPE
    )
    os.close(write)
    assert result.stderr == b""


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(("reply", "code", "left"), [(b"y\n", 0, 0), (b"\n", 1, 1), (signal.SIGINT, 1, 1)])
def test_forget_asks_on_a_terminal_and_ctrl_c_leaves_no_traceback(process, memory, reply, code, left):
    memory.add("One.", session_id="s")
    keyboard, terminal = os.openpty()
    arguments = process("forget", "--everything", "-n", memory.namespace)
    with subprocess.Popen(
        **arguments, stdin=terminal, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as child:
        assert b"1 message, 1 session" in child.stderr.readline()
        child.stderr.read(len("It cannot be undone."))
        os.write(keyboard, reply) if isinstance(reply, bytes) else child.send_signal(reply)
        assert b"Traceback" not in child.communicate(timeout=60)[1]
    os.close(keyboard)
    os.close(terminal)
    assert (child.returncode, len(memory.messages())) == (code, left)


@pytest.mark.slow
def test_the_local_server_is_started_used_and_stopped(bare, tmp_path):
    env = {"KGMEM_HOME": str(tmp_path)}
    try:
        started = bare.json("server", "start", env=env)
        assert started.keys() == {"uri", "username", "password", "browser", "pid"}
        assert bare.json("server", "status", env=env) == started | {"running": True}
        assert started["password"] not in bare("server", "status", env=env).output
        assert bare("server", "status", "--password", env=env).stdout == started["password"] + "\n"
        assert len(bare("server", "logs", "--lines", 2, env=env).stdout.splitlines()) == 2
        assert started["browser"] in bare("demo", env=env).stdout
    finally:
        stopped = bare.json("server", "stop", env=env)
    assert stopped == {"stopped": True}
