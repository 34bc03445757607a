"""The formats, the signals, the settings and the limits."""

import inspect
import pkgutil
import re
from collections.abc import Iterator
from pathlib import Path

import kgmem
from kgmem.formats.registry import FORMATS
from kgmem.recall.rank.signals import SIGNALS, Group
from kgmem.recall.weights import load_ranking
from scripts.reference.markdown import code, table

# Each variable's meaning and default. One that the source reads and this lacks is an error.
_VARIABLES = {
    "NEO4J_URI": ("The server to use", "the local server"),
    "NEO4J_USERNAME": ("Its account", "`neo4j`"),
    "NEO4J_PASSWORD": ("That account's password", ""),
    "NEO4J_DATABASE": ("Its database", "the server's default"),
    "KGMEM_LOCAL_SERVER": ("`0` makes a missing `NEO4J_URI` an error. Set it in production", "on"),
    "KGMEM_TIMEOUT": (
        "[Seconds that Neo4j may be silent](../guides/server.md#time-limits), 1 to 86400",
        "30",
    ),
    "KGMEM_SERVER_IDLE": ("Seconds that the local server stays up with no client", "900"),
    "KGMEM_SERVER_MEMORY": ("[Its memory](../guides/server.md#memory), such as `4g`", "`1280m`, the least"),
    "KGMEM_START_CACHE": ("`0` does without [the start cache](../guides/server.md#the-start-cache)", "on"),
    "KGMEM_HOME": ("Where the local store is", "`~/.local/share/kgmem` on Linux"),
    "KGMEM_CACHE": ("Where downloads go. Deletable while the server is stopped", "`~/.cache/kgmem` on Linux"),
    "KGMEM_EMBEDDER": ("[The embedding model](../guides/models.md#embedders)", "the store's own"),
    "KGMEM_SPACY_MODEL": ("A spaCy pipeline's name or folder, or `blank`", "`en_core_web_sm`"),
    "KGMEM_LLM": ("A litellm model, or several with commas between, tried in order", ""),
    "KGMEM_LLM_API_BASE": ("One address for all those models, or one for each", "the provider's own"),
    "KGMEM_LLM_TIMEOUT": ("Seconds to wait for a model's reply", "120"),
}
_LIMITS = {
    "Characters in a message, a document, or its metadata as JSON": "validation:MAX_TEXT_CHARACTERS",
    "Characters in an id, a name or a predicate": "validation:MAX_NAME_CHARACTERS",
    "Characters in a fact's subject, value or reason": "validation:MAX_VALUE_CHARACTERS",
    "Levels of nesting in metadata and tool calls": "validation:MAX_NESTING",
    "New messages of a session that commit together": "write.preparing:MAX_BATCH_MESSAGES",
    "Characters of their text, metadata and tool calls": "write.preparing:MAX_BATCH_CHARACTERS",
    "Characters in a query": "recall.request:MAX_QUERY_CHARACTERS",
    "Recall's `limit`": "recall.request:MAX_LIMIT",
    "Ids in `exclude`": "recall.request:MAX_EXCLUDED",
    "Keys in `where`": "recall.request:MAX_WHERE_KEYS",
    "An answer's `steps`": "answer.reader:MAX_STEPS",
    "Characters in a JSON record: a line, a list's item or a lone object": (
        "formats.json_records:MAX_RECORD_CHARACTERS"
    ),
    "Bytes unpacked from an archive and those inside it": "formats.archives:MAX_UNZIPPED_BYTES",
    "That size over the packed size": "formats.archives:MAX_COMPRESSION_RATIO",
    "Archives inside one another": "formats.archives:MAX_ARCHIVE_DEPTH",
    "Bytes in the body of an HTTP request": "interfaces.api.gate:MAX_BODY_BYTES",
    "Bytes in an upload": "interfaces.api.gate:MAX_UPLOAD_BYTES",
    "Bytes unpacked from an upload": "interfaces.api.gate:MAX_UNPACKED_BYTES",
    "Namespaces in a request's `shared`": "interfaces.api.shapes:MAX_SHARED",
    "Sessions or messages in a page": "interfaces.api.shapes:MAX_PAGE",
    "A request's `max_tokens` and `context_tokens`": "interfaces.api.shapes:MAX_TOKENS",
    "An embedder's dimensions": "store.schema:MAX_DIMENSIONS",
}


def formats() -> Iterator[str]:
    yield "# Formats"
    yield (
        "An [import](../guides/import.md) takes the first of these that recognises a file's content, unless "
        "`--format` names one. In a folder or a zip, only files with these endings are opened, packed or not."
    )
    rows = []
    for format in FORMATS.values():
        summary = inspect.getdoc(inspect.getmodule(format.read)).partition("\n\n")[0]
        rows.append([code(format.name, *format.aliases), summary, code(*sorted(format.suffixes))])
    yield table(["Format", "Reads", "Endings"], rows)


def signals() -> Iterator[str]:
    yield "# Signals"
    yield (
        "[Ranking](../how-it-works.md#ranking) orders hits by a weighted sum of these, each from 0 to 1. "
        "A fit leaves a fixed weight alone. A signal with no weight is there for `rrf` and for weights "
        "files. Those that read the form of a question know only English, and are 0 in other languages."
    )
    weights = load_ranking("fitted").weights
    for group in Group:
        rows = []
        for signal in SIGNALS.values():
            if signal.group is not group:
                continue
            weight = ""
            if signal.name in weights:
                weight = f"{weights[signal.name]:.2f}"
            if signal.by_hand:
                weight += " (fixed)"
            rows.append([code(signal.name), weight, signal.label])
        yield f"## {group.value}"
        yield table(["Signal", "Weight", "High when"], rows)


def settings() -> Iterator[str]:
    if undescribed := _variables_in_source() - set(_VARIABLES):
        raise SystemExit(f"Describe {', '.join(sorted(undescribed))} in {__file__}.")
    yield "# Settings and limits"
    yield "## Settings"
    yield (
        "An argument of `Memory` takes precedence over its variable, and an empty variable counts as unset. "
        "Downloads follow `HTTPS_PROXY` and `REQUESTS_CA_BUNDLE`."
    )
    yield table(["Variable", "Meaning", "Default"], [(code(name), *row) for name, row in _VARIABLES.items()])
    yield "## Limits"
    yield (
        "Input past a limit is refused. The exception is a session too large to commit together: it commits "
        "in order, in batches, and has `complete=False` until its import has run to the end."
    )
    rows = []
    for what, constant in _LIMITS.items():
        rows.append([what, f"{pkgutil.resolve_name(f'kgmem.{constant}'):,}"])
    yield table(["What", "At most"], rows)


def _variables_in_source() -> set[str]:
    names = set()
    for path in Path(kgmem.__file__).parent.rglob("*.py"):
        names.update(re.findall(r'"((?:KGMEM|NEO4J)_[A-Z_]+)"', path.read_text("utf-8")))
    return names - {"NEO4J_HOME"}  # Neo4j's own
