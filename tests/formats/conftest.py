from pathlib import Path

import pytest

from kgmem.formats import read


@pytest.fixture(scope="session")
def fixtures():
    return Path(__file__).parent / "fixtures"


@pytest.fixture
def load(tmp_path):
    """Writes a file and gives everything that `read` finds in it."""

    def write_and_read(name, content, **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read(path, **options))

    return write_and_read
