import os
import subprocess
import sys

import pytest
import tiktoken
from hypothesis import given
from hypothesis import strategies as st

from kgmem.providers import import_litellm
from kgmem.text import tokens

OFFLINE = """
import sys

def refuse(event, _):
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise OSError("refused by the test")

sys.addaudithook(refuse)
from kgmem.text.tokens import count_tokens
print(count_tokens("Mañana, the ferry leaves at 07:45."), "litellm" in sys.modules)
"""


@given(st.text())
def test_counts_are_tiktokens_own(text):
    import_litellm().encode(model="gpt-4", text="size")
    assert tokens.count_tokens(text) == len(tiktoken.get_encoding("cl100k_base").encode_ordinary(text))


def test_a_damaged_copy_is_replaced_and_a_cache_that_cannot_be_written_is_no_failure(tmp_path, monkeypatch):
    whole, copy = tokens._vocabulary(), tmp_path / "cl100k_base.tiktoken"
    copy.write_bytes(whole[:1000])
    monkeypatch.setenv("KGMEM_CACHE", str(tmp_path))
    assert tokens._vocabulary() == copy.read_bytes() == whole
    monkeypatch.setenv("KGMEM_CACHE", str(copy / "under-a-file"))
    assert tokens._vocabulary() == whole


@pytest.mark.slow
def test_no_count_needs_the_network_and_only_the_first_needs_litellm(tmp_path):
    settings = os.environ | {"KGMEM_CACHE": str(tmp_path)}
    printed = [
        subprocess.check_output([sys.executable, "-c", OFFLINE], env=settings).split() for _ in range(2)
    ]
    assert printed == [[b"12", b"True"], [b"12", b"False"]]
