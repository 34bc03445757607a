"""The real ONNX model, and the real hub and litellm clients against a server on loopback."""

import json
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from kgmem import Embedder, InvalidInputError, ModelError
from kgmem.models.embedders import DEFAULT_EMBEDDER, canonical_name, load_embedder
from kgmem.models.embedders.hub import fetch
from kgmem.models.embedders.local import OnnxEmbedder

TEXTS = ["A kitten sleeps.", "The cat is napping.", "Bond yields rose again. " * 9, "", "陶艺 [SEP] \0"] * 3


@pytest.fixture(scope="module")
def model():
    return load_embedder(DEFAULT_EMBEDDER)


@pytest.fixture
def folder(tmp_path):
    """Makes a folder with the default model's weights and the given settings."""

    def make(name, configs):
        (tmp_path / name / "1_Pooling").mkdir(parents=True)
        (tmp_path / name / "model.onnx").symlink_to(fetch(DEFAULT_EMBEDDER) / "onnx/model_quantized.onnx")
        (tmp_path / name / "tokenizer.json").symlink_to(fetch(DEFAULT_EMBEDDER) / "tokenizer.json")
        for file, content in configs.items():
            (tmp_path / name / file).write_text(json.dumps(content))
        return str(tmp_path / name)

    return make


@pytest.fixture
def api():
    """Embeds a text as its length, last text first. It has nothing else, and counts what it is asked."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.reply(404, {"error": "no such thing"})

        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            rows = [{"index": i, "embedding": [len(text), 1.0]} for i, text in enumerate(request["input"])]
            if request["model"] == "unknown":
                self.reply(404, {"error": {"message": "no such model"}})
            else:
                self.reply(200, {"data": rows[::-1], "usage": {"prompt_tokens": 1, "total_tokens": 1}})

        def reply(self, status, content):
            http.requests += 1
            body = json.dumps(content).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        http.requests, http.url = 0, f"http://127.0.0.1:{http.server_port}"
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield http
        http.shutdown()


def run(code, **env):
    done = subprocess.run(
        [sys.executable, "-c", f"from kgmem.models.embedders import *\n{code}"],
        env=os.environ | env,
        capture_output=True,
        text=True,
        timeout=300,
    )
    return done.stdout + done.stderr


def test_vectors_are_units_and_close_in_meaning(model):
    kitten, cat, bonds = np.array(model.embed_documents(TEXTS[:3]))
    assert isinstance(model, Embedder)
    assert (model.dimensions, np.linalg.norm(kitten)) == (384, pytest.approx(1))
    assert kitten @ cat > 0.5 > 0.2 > kitten @ bonds


def test_a_vector_is_the_same_in_any_batch_and_thread(model):
    threads = threading.active_count()
    alone = [model.embed_documents([text])[0] for text in TEXTS]
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(model.embed_documents, [TEXTS] * 3)) == [alone] * 3
    assert threading.active_count() <= threads


def test_a_query_past_the_limit_is_cut_there(model):
    assert model.embed_query("tea " * 2000) == model.embed_query("tea " * model.max_tokens)
    assert model.embed_query("tea " * 2000) != model.embed_query("tea " * (model.max_tokens - 1))


def test_spellings_of_one_model_have_one_name(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert load_embedder(" sentence-transformers/all-MiniLM-L6-v2") is model
    assert canonical_name("./a/../b") == canonical_name("b") == str(tmp_path / "b")
    assert [canonical_name(name) for name in ("a/b", "litellm:a/b")] == ["a/b", "litellm:a/b"]


@pytest.mark.parametrize("name", ["", "litellm:", "a\0", "./no-such-folder", "text-embedding-3-small"])
def test_a_name_that_is_no_embedder_is_refused_with_the_spellings(name):
    with pytest.raises(InvalidInputError, match="litellm:"):
        load_embedder(name)


def test_a_folder_sets_prefixes_and_length(model, folder):
    e5 = load_embedder(folder("e5-small", {"sentence_bert_config.json": {"max_seq_length": 64}}))
    assert e5.embed_query("tea") == model.embed_query("query: tea")
    assert e5.embed_documents(["tea"]) == model.embed_documents(["passage: tea"])
    assert (e5.max_tokens, e5.encode_query("green tea").spans) == (60, [(0, 5), (6, 9)])


def test_a_folder_sets_the_pooling(model, folder):
    first = load_embedder(folder("other", {"1_Pooling/config.json": {"pooling_mode_cls_token": True}}))
    assert 0 < np.dot(first.embed_query(TEXTS[0]), model.embed_query(TEXTS[0])) < 0.9


def test_broken_weights_are_named(tmp_path):
    (tmp_path / "tokenizer.json").symlink_to(fetch(DEFAULT_EMBEDDER) / "tokenizer.json")
    (tmp_path / "model.onnx").write_text("half a download")
    with pytest.raises(ModelError, match=tmp_path.name):
        load_embedder(str(tmp_path))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.usefixtures("model")
def test_a_cached_model_needs_no_hub_and_works_after_a_fork(api):
    code = """
import os, sys
vectors = load_embedder(DEFAULT_EMBEDDER).embed_documents(["tea"] * 16)
if not os.fork():
    os._exit(load_embedder(DEFAULT_EMBEDDER).embed_documents(["tea"] * 16) != vectors)
print(os.wait()[1], "huggingface_hub" in sys.modules)
"""
    assert (run(code, HF_ENDPOINT=api.url), api.requests) == ("0 False\n", 0)


def test_a_failed_download_says_what_to_do_and_leaves_no_model(api, tmp_path):
    output = run("load_embedder(DEFAULT_EMBEDDER)", HF_ENDPOINT=api.url, KGMEM_CACHE=str(tmp_path))
    assert output.splitlines()[-1].startswith("kgmem.errors.UnavailableError: Cannot download")
    assert "KGMEM_EMBEDDER" in output.splitlines()[-1]
    assert not [path for path in (tmp_path / "embedders").iterdir() if path.is_dir()]


def test_a_hosted_model_is_called_in_batches_and_keeps_the_order(api, monkeypatch):
    monkeypatch.setenv("OPENAI_API_BASE", api.url)
    monkeypatch.setenv("OPENAI_BASE_URL", api.url)
    monkeypatch.setenv("OPENAI_API_KEY", "scripted")
    hosted = load_embedder("litellm:openai/scripted")
    assert hosted.embed_documents(["x" * n for n in range(1, 101)]) == [[n, 1] for n in range(1, 101)]
    assert (api.requests, hosted.dimensions) == (2, 2)
    assert hosted.embed_query("tea " * 5000)[0] < 2000
    with pytest.raises(ModelError, match="no such model"):
        load_embedder("litellm:openai/unknown").embed_query("tea")


def test_the_kept_optimised_graph_gives_the_same_vectors_and_is_mended(tmp_path, monkeypatch):
    outside = fetch(DEFAULT_EMBEDDER)
    monkeypatch.setenv("KGMEM_CACHE", str(tmp_path))
    (tmp_path / "model").symlink_to(outside)
    text = "The boiler in the Lisbon flat was serviced in March."
    expected = list(OnnxEmbedder("plain", outside).embed_query(text))
    assert not (tmp_path / "optimised").exists()

    assert list(OnnxEmbedder("saving", tmp_path / "model").embed_query(text)) == expected
    [kept] = (tmp_path / "optimised").iterdir()
    saved = kept.stat()
    assert list(OnnxEmbedder("kept", tmp_path / "model").embed_query(text)) == expected
    assert kept.stat().st_ino == saved.st_ino

    kept.write_bytes(b"cut short")
    assert list(OnnxEmbedder("mended", tmp_path / "model").embed_query(text)) == expected
    assert kept.stat().st_size > 1_000_000
