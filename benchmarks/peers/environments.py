"""A virtual environment for each system, made once and kept in kgmem's cache."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
import venv
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from benchmarks.common import ROOT
from benchmarks.peers.systems import KGMEM, System
from kgmem.settings import cache_dir


@dataclass(frozen=True, slots=True)
class Environment:
    python: Path
    package_mb: float  # the package and its own dependencies
    as_run_mb: float  # with the additions


def prepare(system: System) -> Environment:
    """The system's environment. It is made anew if it is unfinished or its requirements have changed."""
    folder = cache_dir() / "peers" / system.name
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    receipt = folder / "installed.json"
    wanted = [
        sys.version,
        *(_own_dependencies() if system is KGMEM else [system.requirement]),
        *system.additions,
    ]
    if not receipt.is_file() or json.loads(receipt.read_bytes())["wanted"] != wanted:
        print(f"Installing {system.package} into {folder}", flush=True)
        venv.create(folder, clear=True, symlinks=os.name != "nt")
        _install(python, system.requirement)
        package_mb = megabytes(folder)
        if system.additions:
            _install(python, system.requirement, *system.additions)
        receipt.write_text(json.dumps({"wanted": wanted, "sizes": [package_mb, megabytes(folder)]}))
    return Environment(python, *json.loads(receipt.read_bytes())["sizes"])


def megabytes(folder: Path, pattern: str = "*") -> float:
    """The size of the files below a folder. Links, such as the one to Python itself, do not count."""
    files = (path for path in folder.rglob(pattern) if path.is_file() and not path.is_symlink())
    return sum(path.stat().st_size for path in files) / 1e6


def _own_dependencies() -> list[str]:
    return list(tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"])


def _install(python: Path, *requirements: str) -> None:
    """Neither installer compiles bytecode here, so the sizes do not depend on which one ran."""
    if shutil.which("uv") or find_spec("uv"):
        uv = ["uv"] if shutil.which("uv") else [sys.executable, "-m", "uv"]
        command = [*uv, "pip", "install", "--python", str(python)]
    else:
        command = [sys.executable, "-m", "pip", "--python", str(python), "install", "--no-compile"]
    settings = {"UV_NATIVE_TLS": "1", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
    if subprocess.run([*command, "--quiet", *requirements], env=os.environ | settings).returncode:
        raise SystemExit(f"Could not install {' '.join(requirements)}. Mend the cause above and run again.")
