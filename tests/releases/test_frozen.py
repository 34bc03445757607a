"""What a release left behind never changes. If this fails, restore the file from Git."""

import hashlib
from pathlib import Path

import pytest

TESTS = Path(__file__).parents[1]
# Add a line for each folder that scripts/save_release.py makes, and never edit one.
CHECKSUMS = {
    "releases/0.1.0": "f700cd64ae30e7a664fc437d660894e0bd130dd4f7fa29ec982998da5aba4962",
    "store/releases/0.1.0": "3da45b6399a785fff6576375a9df128b9525d91522d56e0751755ac4eebfd29c",
}


def checksum(folder):
    digest = hashlib.sha256()
    for path in sorted(folder.rglob("*")):
        if path.is_file() and not path.name.startswith("."):
            content = path.read_bytes().replace(b"\r\n", b"\n")  # Git may check text out either way
            digest.update(f"{path.relative_to(folder).as_posix()} {len(content)}\n".encode() + content)
    return digest.hexdigest()


@pytest.mark.parametrize("name", CHECKSUMS)
def test_a_release_is_as_it_was_saved(name):
    assert checksum(TESTS / name) == CHECKSUMS[name]


def test_every_release_has_a_checksum():
    assert {path.relative_to(TESTS).as_posix() for path in TESTS.glob("**/releases/[0-9]*")} == set(CHECKSUMS)
