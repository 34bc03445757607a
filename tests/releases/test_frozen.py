"""What a release left behind never changes. If this fails, restore the file from Git."""

import hashlib
from pathlib import Path

import pytest

TESTS = Path(__file__).parents[1]
# Add a line for each folder that scripts/save_release.py makes, and never edit one.
CHECKSUMS = {
    "releases/0.1.0": "f700cd64ae30e7a664fc437d660894e0bd130dd4f7fa29ec982998da5aba4962",
    "store/releases/0.1.0": "3da45b6399a785fff6576375a9df128b9525d91522d56e0751755ac4eebfd29c",
    "releases/0.2.0": "092b9407f9c808549c3c5ac9586b7275abbca86f949c497a2cf65584c7d15d49",
    "store/releases/0.2.0": "f6cfe8122fa8c4bbe1a521871eb254d2e9cf3fc4f5e81f5eaee299853c637a15",
    "formats/read-by-0.1.0": "41aa30608935ac57041d296b92486cec2dfd1aded7ba37493cdf40e8dd902b01",
    "write/histories-by-0.1.0": "fa4567940132237f55a94a1d78b66af925995b42e5e81ca82b00b1836b53b05e",
    "write/imported-by-0.1.0": "50a55869f1889c3f91573c709b61b00439ba4767ffe7eec497856866daa6bdc4",
    "write/misread-by-0.1.0": "6f6badcb146fed646c47a8e64d2bedde7bef8a1d6b13480a52ccd5625867203c",
}


def checksum(folder):
    digest = hashlib.sha256()
    for path in sorted(folder.rglob("*")):
        if path.is_file() and not path.name.startswith(".") and path.suffix != ".pyc":
            content = path.read_bytes().replace(b"\r\n", b"\n")  # Git may check text out either way
            digest.update(f"{path.relative_to(folder).as_posix()} {len(content)}\n".encode() + content)
    return digest.hexdigest()


@pytest.mark.parametrize("name", CHECKSUMS)
def test_a_release_is_as_it_was_saved(name):
    assert checksum(TESTS / name) == CHECKSUMS[name]


def test_every_release_has_a_checksum():
    folders = [*TESTS.glob("**/releases/[0-9]*"), *TESTS.glob("**/*-by-[0-9]*")]
    assert {path.relative_to(TESTS).as_posix() for path in folders} == set(CHECKSUMS)
