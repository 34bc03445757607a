"""A temporary home with the variables that lead there. No test sees an agent's real settings or logs."""

import os

import pytest

from kgmem.settings import cache_dir
from tests.agent.hooks import Hooks


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("KGMEM_CACHE", str(cache_dir()))
    home = tmp_path.resolve() / "a person's home"
    (home / "shop" / ".git").mkdir(parents=True)
    (home / "shop" / "src").mkdir()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("KGMEM_HOME", str(tmp_path / "kgmem's home"))
    monkeypatch.chdir(home / "shop" / "src")
    before = dict(os.environ)
    yield home
    os.environ.clear()  # the commands take over an install's settings
    os.environ.update(before)


@pytest.fixture
def hooks(home, server_env):
    os.environ.update(server_env, KGMEM_TIMEOUT="300", KGMEM_SPACY_MODEL="blank")
    hooks = Hooks(home)
    yield hooks
    hooks.settle()
