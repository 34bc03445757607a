"""A short tour. Every result in it is what the client has just returned."""

import re

from rich.console import RenderableType
from rich.padding import Padding
from rich.text import Text

from kgmem import Fact, Memory, Recall, Status
from kgmem.interfaces.cli import views
from kgmem.interfaces.cli.demo.sample import NAMESPACE, load
from kgmem.interfaces.cli.options import Json
from kgmem.interfaces.cli.terminal import details, line, print_json, progress, show

QUESTION = "What musical instrument is she studying?"
EARLIER = "2025-03-01"
QUERY = f"MATCH p = (:Fact {{namespace: '{NAMESPACE}'}})-->() RETURN p"


def demo(json: Json = False) -> None:
    """See it work on sample chats, in a namespace of their own."""
    with Memory(NAMESPACE) as memory:
        with progress() as advance:
            mistake = load(memory, advance)
        status = memory.status()
        hits = memory.recall(QUESTION, scope="session", limit=1)
        homes = [
            past for home in memory.facts("Maya", predicate="lives_in") for past in memory.history(home.id)
        ]
        earlier = memory.facts("Maya", predicate="lives_in", as_of=EARLIER)
        jobs = memory.history(mistake.id)
        if json:
            print_json(
                {
                    "namespace": NAMESPACE,
                    "counts": status.counts,
                    "question": QUESTION,
                    "hits": hits,
                    "replaced": homes,
                    "retracted": jobs,
                    "browser": status.server.get("browser"),
                    "query": QUERY,
                }
            )
            return
        _show_sample(status)
        _show_recall(hits)
        _section("2. Beliefs that change", views.history_list(memory, homes, ids=False), _then(earlier))
        _section("3. A mistake, retracted", views.history_list(memory, jobs, ids=False))
        _show_graph(status)
        _section("5. Your turn")
        show(
            Text(f'   kgmem recall -n {NAMESPACE} "Where does Maya live?" --explain', "cyan"),
            Text(f"   kgmem facts -n {NAMESPACE}", "cyan"),
            Text.assemble(
                ("   kgmem ingest PATH", "cyan"), ("   a ChatGPT or Claude export, logs, notes", "dim")
            ),
        )


def _section(title: str, *parts: RenderableType) -> None:
    show("", Text(title, "bold"), *(Padding(part, (0, 0, 0, 3), expand=False) for part in parts))


def _show_sample(status: Status) -> None:
    kinds = ("sessions", "messages", "documents", "entities", "facts")
    counts = ", ".join(f"{status.counts[kind]} {kind}" for kind in kinds)
    show(
        Text.assemble(
            ("kgmem", "bold cyan"), " read a year of Maya's chats and notes, with no LLM and no key."
        )
    )
    show(Text(f"The graph holds {counts}.", "dim"))


def _show_recall(hits: Recall) -> None:
    def words(text: str) -> set[str]:
        return set(re.findall(r"\w+", text.casefold()))

    parts: list[RenderableType] = [Text(QUESTION, "cyan"), views.hit_list(hits, NAMESPACE, ids=False)]
    if hits and not words(QUESTION) & words(hits[0].text):
        parts.append(Text("The best hit shares no word with the question.", "dim"))
    _section("1. Recall by meaning", *parts)


def _then(facts: list[Fact]) -> Text:
    return line(f"Asked as of {EARLIER}: {'; '.join(fact.text for fact in facts) or 'nothing'}", "dim")


def _show_graph(status: Status) -> None:
    server = status.server
    if browser := server.get("browser"):
        login = f"{server['uri']}, as neo4j"
        rows = {
            "open": Text(browser, "underline"),
            "connect to": login,
            "password": Text("kgmem server status --password", "cyan"),
        }
        rows["stays up"] = "15 minutes by default; `kgmem server start` keeps it up"
    else:
        rows = {"connect to": server["uri"]}
    _section("4. See the graph in Neo4j Browser", details(rows))
    show(Text.assemble(("   paste       ", "dim"), (QUERY, "cyan")))
