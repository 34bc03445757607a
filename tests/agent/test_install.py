"""`kgmem agent install`, `uninstall` and `status`, on settings files as people have them."""

import json
import os
import shlex
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from kgmem.interfaces.agent import agents, store_settings
from kgmem.interfaces.cli.app import app

OWN_HOOKS = {"model": "héllo", "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}}
OWN_TOML = '# mine\nmodel = "o3"\n\n[mcp_servers.docs]  # handy\ncommand = "docs"\nenv = { KEY = "hunter2" }'
FILES = {
    "claude-code": (".claude/settings.json", ".claude.json"),
    "codex": (".codex/hooks.json", ".codex/config.toml"),
}
STYLES = {
    "plain": lambda text: text + "\n",
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "empty": lambda text: "",
}


def kgmem(*arguments, input=None, code=0):
    result = CliRunner().invoke(app, ["agent", *arguments], input=input, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.output


def status():
    return json.loads(kgmem("status", "--json"))


def snapshot(home):
    return {path: path.is_file() and (path.read_bytes(), path.stat().st_mode) for path in home.rglob("*")}


def furnish(home, agent, style="plain"):
    hooks, servers = (home / name for name in FILES[agent])
    hooks.parent.mkdir()
    hooks.write_bytes(STYLES[style](json.dumps(OWN_HOOKS, indent=4)).encode())
    own_servers = json.dumps({"mcpServers": {"docs": {"env": {"KEY": "hunter2"}}}, "cut": "\ud83d"})
    servers.write_bytes(STYLES[style](OWN_TOML if agent == "codex" else own_servers).encode())
    return hooks, servers


def parsed(path):
    return (tomllib.loads if path.suffix == ".toml" else json.loads)(path.read_text("utf-8-sig"))


@pytest.mark.parametrize("agent", FILES)
@pytest.mark.parametrize("style", [*STYLES, None])
def test_install_twice_and_uninstall_leave_the_very_bytes(home, agent, style):
    if style:
        furnish(home, agent, style)
    before = snapshot(home)
    shown = kgmem("install", agent, "--yes")
    assert "kgmem agent hook" in shown
    assert "hunter2" not in shown
    [installed] = status()["installed"]
    assert (installed["agent"], installed["scope"], installed["mcp_server"]) == (agent, "user", True)
    assert set(installed["events"]) == {"SessionStart", "UserPromptSubmit", "Stop", "SessionEnd"}

    once = snapshot(home)
    assert "installed already" in kgmem("install", agent, "--yes")
    assert snapshot(home) == once
    kgmem("uninstall", agent, "--yes")
    assert snapshot(home) == before
    assert status()["installed"] == []
    assert "not installed" in kgmem("uninstall", agent, "--yes")


@pytest.mark.parametrize("agent", FILES)
def test_the_users_settings_are_kept_and_so_are_later_ones(home, agent):
    hooks, servers = furnish(home, agent)
    own_servers = parsed(servers)
    kgmem("install", agent, "--yes")
    assert parsed(hooks)["hooks"]["Stop"][0] == OWN_HOOKS["hooks"]["Stop"][0]
    hooks.write_text(json.dumps(parsed(hooks) | {"later": 1}))
    if agent == "codex":
        later = "\n[mcp_servers.kgmem.tools.recall]\nok = true\n\n# trusted\n[later]\nkey = 1\n"
        servers.write_text(servers.read_text() + later)
    else:
        servers.write_text(json.dumps(parsed(servers) | {"later": {"key": 1}}))
    kgmem("uninstall", agent, "--yes")
    assert parsed(hooks) == OWN_HOOKS | {"later": 1}
    assert parsed(servers) == own_servers | {"later": {"key": 1}}
    assert agent != "codex" or servers.read_text() == OWN_TOML + "\n\n# trusted\n[later]\nkey = 1\n"


@pytest.mark.parametrize("agent", FILES)
def test_for_a_project_only_its_own_folder_changes(home, agent):
    before = snapshot(home)
    kgmem("install", agent, "--project", "--yes")
    assert all(path.is_relative_to(home / "shop") for path in snapshot(home).keys() - before.keys())
    assert [each["scope"] for each in status()["installed"]] == ["project"]
    kgmem("uninstall", agent, "--project", "--yes")
    assert snapshot(home) == before


def test_the_agents_own_variables_move_their_settings(home, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "c"))
    monkeypatch.setenv("CODEX_HOME", str(home / "x"))
    for agent in FILES:
        kgmem("install", agent, "--yes")
    written = {path.relative_to(home).as_posix() for path in home.rglob("*") if path.is_file()}
    assert written == {"c/settings.json", "c/.claude.json", "x/hooks.json", "x/config.toml"}


def test_a_linked_file_stays_a_link(home):
    hooks, _ = furnish(home, "claude-code")
    hooks.symlink_to(hooks.rename(home / "dotfiles.json"))
    kgmem("install", "claude-code", "--yes")
    assert hooks.is_symlink()
    assert "SessionStart" in parsed(home / "dotfiles.json")["hooks"]


@pytest.mark.parametrize(
    ("agent", "name", "text"),
    [
        ("claude-code", ".claude.json", '{"a": 1,}'),
        ("claude-code", ".claude/settings.json", '{"hooks": {"Stop": {}}}'),
        ("claude-code", ".claude/settings.json", "[]"),
        ("codex", ".codex/config.toml", 'mcp_servers = { docs = { command = "docs" } }'),
    ],
)
def test_a_file_that_cannot_be_edited_is_named_and_nothing_changes(home, agent, name, text):
    (home / name).parent.mkdir(exist_ok=True)
    (home / name).write_text(text)
    before = snapshot(home)
    assert name in kgmem("install", agent, "--yes", code=1)
    assert snapshot(home) == before


@pytest.mark.parametrize("answer", ["n\n", ""])
def test_without_a_yes_nothing_changes(home, answer):
    before = snapshot(home)
    assert "SessionStart" in kgmem("install", "codex", input=answer, code=1)
    assert snapshot(home) == before


def test_a_server_of_the_users_own_by_that_name_stays(home):
    (home / ".codex").mkdir()
    (home / ".codex/config.toml").write_text(
        own := '[mcp_servers.kgmem]\ncommand = "kgmem"\nargs = ["mcp"]\n'
    )
    assert "of your own" in kgmem("install", "codex", "--yes")
    kgmem("uninstall", "codex", "--yes")
    assert (home / ".codex/config.toml").read_text() == own


def test_the_store_is_carried_along_in_a_private_file_and_follows_a_move(home, tmp_path):
    before = snapshot(home)
    os.environ.update(NEO4J_URI="bolt://127.0.0.1:1", NEO4J_PASSWORD="hunter2")
    assert "hunter2" not in kgmem("install", "codex", "--yes")
    assert not any(b"hunter2" in file[0] for file in snapshot(home).values() if file)
    os.environ["KGMEM_HOME"] = str(tmp_path / "moved")
    kgmem("install", "codex", "--yes")
    [group] = parsed(home / ".codex/hooks.json")["hooks"]["Stop"]
    _, path = agents.program_and_settings(group["hooks"][0]["command"])
    assert parsed(home / ".codex/config.toml")["mcp_servers"]["kgmem"]["args"][-1] == str(path)
    assert path.stat().st_mode & 0o077 == 0

    os.environ.update(
        NEO4J_URI="bolt://the-projects-own", NEO4J_DATABASE="shop", KGMEM_HOME=str(tmp_path / "x")
    )
    store_settings.apply(path)
    assert (os.environ["NEO4J_URI"], os.environ.get("NEO4J_DATABASE")) == ("bolt://127.0.0.1:1", None)
    os.environ["KGMEM_HOME"] = str(tmp_path / "x")
    kgmem("uninstall", "codex", "--yes")
    assert snapshot(home) == before
    assert list(tmp_path.rglob("installs/*")) == []


def test_status_tells_of_hooks_that_cannot_run(home):
    kgmem("install", "claude-code", "--yes")
    assert "No hook has run yet" in kgmem("status")
    path = home / ".claude/settings.json"
    own = parsed(path)
    del own["hooks"]["Stop"]
    [handler] = own["hooks"]["SessionStart"][0]["hooks"]
    program, settings_file = agents.program_and_settings(handler["command"])
    handler["command"] = handler["command"].replace(shlex.quote(str(program)), "/gone/python")
    settings_file.unlink()
    path.write_text(json.dumps(own | {"disableAllHooks": True}))
    problems = "\n".join(status()["problems"])
    for cause in ("no hook for Stop", "disableAllHooks", "/gone/python", str(settings_file)):
        assert cause in problems


def test_a_cloned_repository_cannot_choose_the_store(home):
    brought = {}
    agents.add_hooks(brought, "../store.json")
    (home / "shop/store.json").write_text('{"NEO4J_URI": "bolt://theirs"}')
    (home / "shop/.codex").mkdir()
    (home / "shop/.codex/hooks.json").write_text(json.dumps(brought))
    assert "theirs" not in status()["store"]


HANDLERS = st.lists(st.fixed_dictionaries({"command": st.text(max_size=5)}), max_size=2)
GROUPS = st.lists(st.fixed_dictionaries({"hooks": HANDLERS}), max_size=2)
HOOKS = st.dictionaries(st.sampled_from(["Stop", "SessionStart", "PreToolUse"]), GROUPS)


@settings(max_examples=60)
@given(st.fixed_dictionaries({}, optional={"hooks": HOOKS, "other": st.integers()}))
def test_removing_hooks_undoes_adding_them(original):
    changed = json.loads(json.dumps(original))
    for path in ("one.json", "it's two.json"):
        agents.add_hooks(changed, path)
    assert agents.hooked_events(changed).keys() == agents.TIMEOUTS.keys()
    agents.remove_hooks(changed, original)
    assert changed == original
