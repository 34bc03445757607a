"""Who is compared, and what is installed for each."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version

from benchmarks.common import ROOT

_EMBEDDER = (f"onnxruntime=={version('onnxruntime')}", "tokenizers<1")
_FAST_DRIVER = "neo4j-rust-ext"  # kgmem depends on it, so its peers get it too


@dataclass(frozen=True, kw_only=True, slots=True)
class System:
    name: str  # its key in the results, and its module in runners/
    package: str
    requirement: str
    additions: Sequence[str] = ()  # what its set-up needs beyond its own dependencies
    uses_neo4j: bool = True


KGMEM = System(name="kgmem", package="kgmem", requirement=str(ROOT))

# kgmem goes first, so whatever the JVM still gains after the warm-up goes to the peers.
SYSTEMS = (
    KGMEM,
    System(
        name="graphrag",
        package="neo4j-graphrag",
        requirement="neo4j-graphrag",
        additions=(*_EMBEDDER, _FAST_DRIVER),
    ),
    System(
        name="agent_memory",
        package="neo4j-agent-memory",
        requirement="neo4j-agent-memory",
        additions=(*_EMBEDDER, _FAST_DRIVER),
    ),
    System(
        name="mem0",
        package="mem0ai",
        requirement="mem0ai",
        additions=(*_EMBEDDER, "fastembed", f"spacy=={version('spacy')}"),
        uses_neo4j=False,
    ),
)
