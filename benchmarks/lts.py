"""Recall on Neo4j 5.26 as a namespace grows. It needs Java 17 or 21 on PATH or in JAVA_HOME."""

import tempfile
from dataclasses import replace
from pathlib import Path

from benchmarks.blends import SIZES, Blender, running, warm_up
from benchmarks.common import save
from benchmarks.timing import milliseconds, questions
from kgmem import Memory
from kgmem.server import LocalServer
from tests.support.servers import long_term_support


def main() -> None:
    blender, asked, figures, stored = Blender(), questions(60), {}, 0
    with tempfile.TemporaryDirectory(prefix="kgmem-benchmark-") as home:
        server = LocalServer(Path(home), distribution=replace(long_term_support(), java_options=()))
        with running(server) as (driver, _), Memory("large", driver=driver, embedder=blender) as large:
            warm_up(large, blender)
            small = large.for_namespace("small")
            small.ingest(blender.sessions(0, 400))
            for size in SIZES:
                large.ingest(blender.sessions(stored, size))
                milliseconds(large.recall, asked[:10])
                figures[str(size)] = {
                    "recall": milliseconds(large.recall, asked),
                    "small_recall": milliseconds(small.recall, asked),
                }
                stored = size
                print(size, figures[str(size)], flush=True)
    save("lts", figures)


if __name__ == "__main__":
    main()
