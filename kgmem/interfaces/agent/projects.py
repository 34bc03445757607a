"""Which project a folder belongs to. A hook asks on every prompt, so this reads files and runs no git."""

import hashlib
import os
import re
import unicodedata
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

SHARED_NAMESPACE = "projects/shared"  # no project's own, since those end in a hash

_LONGEST_NAME = 40
_LONGEST_GIT_FILE = 100_000
_GIT_DIR = re.compile(r"^gitdir: (.+)$", re.MULTILINE)
_WORKING_TREE = re.compile(r'^\s*worktree = "?(.+?)"?$', re.MULTILINE)


class Project(NamedTuple):
    root: Path  # a repository's main working tree, a bare repository, or a folder that is in neither
    namespace: str

    @property
    def is_repository(self) -> bool:
        return self.root != _home() and _exists(self.root / ".git")


def project_of(folder: str | os.PathLike[str]) -> Project:
    """The same from any subfolder, symlink or worktree of a repository. The folder need not exist."""
    if not _is_local(folder):
        return _project_at(Path(PureWindowsPath(folder).as_posix()))
    return _project_at(_main_tree(checkout_of(folder)))


def checkout_of(folder: str | os.PathLike[str]) -> Path:
    """The top of the working tree that a folder is in, or else the folder itself."""
    start, home = _real(folder), _home()
    for candidate in (start, *start.parents):
        if candidate == home:
            break  # a repository of dotfiles would make one project of all that lies in no other
        if _exists(candidate / ".git"):
            return candidate
    return start


def _project_at(root: Path) -> Project:
    """The name is for people to read. The hash tells apart two folders of one name."""
    path = unicodedata.normalize("NFC", os.path.normcase(root))
    digest = hashlib.sha256(path.encode(errors="surrogatepass")).hexdigest()[:10]
    name = re.sub(r"[^\w.]+", "-", Path(path).name.removesuffix(".git"))[:_LONGEST_NAME].strip("-.")
    return Project(root, f"projects/{name or 'root'}-{digest}")


def _main_tree(checkout: Path) -> Path:
    """In a linked worktree or a submodule, `.git` is a file that points to the repository."""
    pointer = _GIT_DIR.search(_read(checkout / ".git"))
    if not pointer:
        return checkout
    repository = _real(checkout / pointer[1].strip())
    if repository.parent.name == "worktrees" and not _exists(repository / "config"):
        repository = repository.parent.parent
    if repository.name == ".git":
        return repository.parent
    if submodule := _WORKING_TREE.search(_read(repository / "config")):
        return _real(repository / submodule[1])
    beside = _GIT_DIR.search(_read(repository.parent / ".git"))
    if beside and _real(repository.parent / beside[1].strip()) == repository:
        return repository.parent  # a bare clone kept in the folder that holds its worktrees
    return repository


def _is_local(folder: str | os.PathLike[str]) -> bool:
    """A log from Windows names folders that here would be taken to lie in the working folder."""
    return Path(folder).is_absolute() or not PureWindowsPath(folder).is_absolute()


def _home() -> Path:
    return _real(os.path.expanduser("~"))  # noqa: PTH111 - Path.home raises where there is none


def _real(path: str | os.PathLike[str]) -> Path:
    try:
        return Path(os.path.realpath(path))
    except ValueError:  # a character that no file's name can hold
        return Path(path).absolute()


def _exists(path: Path) -> bool:
    return os.path.lexists(path)  # unlike Path.exists, it raises nothing where it may not look


def _read(path: Path) -> str:
    if not os.path.isfile(path):  # noqa: PTH113 - as in _exists
        return ""
    try:
        with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
            return file.read(_LONGEST_GIT_FILE)
    except OSError:
        return ""
