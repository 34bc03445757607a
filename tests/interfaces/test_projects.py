"""A folder's project, on repositories that git itself made."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from kgmem.interfaces.agent.projects import checkout_of, project_of

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


def git(folder: Path, *arguments: object) -> None:
    settings = ["-c", "user.name=Ana", "-c", "user.email=ana@example.com", "-c", "protocol.file.allow=always"]
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "GIT_CONFIG_NOSYSTEM": "1"}
    command = ["git", *settings, *map(str, arguments)]
    subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)


def repository(folder: Path) -> Path:
    (folder / "src").mkdir(parents=True)
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", "Begin")
    return folder.resolve()


def test_subfolders_symlinks_and_worktrees_are_one_project(tmp_path):
    shop = repository(tmp_path / "shop")
    git(shop, "worktree", "add", tmp_path / "fix")
    (tmp_path / "link").symlink_to(shop / "src")
    project = project_of(shop)
    assert project.root == shop
    assert project.namespace.startswith("projects/shop-")
    for folder in (shop / "src", shop / "since" / "deleted", tmp_path / "link", tmp_path / "fix" / "src"):
        assert project_of(folder) == project
    assert checkout_of(tmp_path / "fix" / "src") == (tmp_path / "fix").resolve()
    shutil.rmtree(shop / ".git" / "worktrees")
    assert project_of(tmp_path / "fix") == project


def test_two_repositories_of_one_name_differ(tmp_path):
    ours, theirs = repository(tmp_path / "a" / "api"), repository(tmp_path / "b" / "api")
    assert project_of(ours).namespace != project_of(theirs).namespace


def test_a_submodule_and_a_bare_clone_are_projects_of_their_own(tmp_path):
    shop, library = repository(tmp_path / "shop"), repository(tmp_path / "library")
    git(shop, "submodule", "add", library, "worktrees/library")
    git(shop / "worktrees" / "library", "worktree", "add", tmp_path / "fix")
    assert project_of(tmp_path / "fix").root == shop / "worktrees" / "library"
    assert project_of(shop / "worktrees" / "library") == project_of(tmp_path / "fix")

    git(tmp_path, "clone", "--bare", library, "trees/.bare")
    (tmp_path / "trees" / ".git").write_text("gitdir: ./.bare\r\n")
    git(tmp_path / "trees", "worktree", "add", "one")
    assert project_of(tmp_path / "trees" / "one").root == (tmp_path / "trees").resolve()


def test_a_folder_keeps_its_memory_when_it_becomes_a_repository_and_when_it_is_gone(tmp_path):
    before = project_of(tmp_path / "shop")
    assert project_of(repository(tmp_path / "shop")) == before
    assert project_of(tmp_path / "other") != before


def test_a_home_folder_under_git_does_not_join_its_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(repository(tmp_path)))
    assert project_of(tmp_path / "notes") != project_of(tmp_path / "scripts")


@pytest.mark.parametrize("folder", ["C:\\Users\\ana\\shop", "/", "/a\0b", "/\ud800", "/" + "long" * 2000])
def test_any_folder_in_a_log_names_a_project_and_not_the_current_one(folder, tmp_path, monkeypatch):
    monkeypatch.chdir(repository(tmp_path))
    namespace = project_of(folder).namespace
    assert namespace.isprintable()
    assert len(namespace) < 70
    assert namespace != project_of(".").namespace
